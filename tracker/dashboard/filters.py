"""The filters in the sidebar. Each is bound to the URL, so that any view can be shared."""

from datetime import UTC, date, datetime, time
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.errors import UsageError
from tracker.history.standing import Status
from tracker.parsing.platforms import canonical
from tracker.reports.choices import Choices
from tracker.reports.filter import Filter, statuses_named
from tracker.reports.links import from_query, to_query
from tracker.reports.reader import owner_labels
from tracker.text import one_line, shorten

_FIRST_DAY, _LAST_DAY = date(2008, 1, 1), date(2100, 1, 1)
_BOUND: dict[str, Any] = {"bind": "query-params"}
_BLANK: dict[str, Any] = {
    "named_only": False,
    "triaged": None,
    "search": "",
    "from": None,
    "to": None,
}
_NAMED_ONLY = (
    "A test is off on rocm if its issue names rocm, names linux, or names no platform. "
    "Tick this to count only the first."
)
_DROPPED = "_dropped"


def check_link(page: st.Page, known: Choices) -> None:
    """Before any widget reads the URL: respell what can be, and say what had to be dropped."""
    if _DROPPED not in st.session_state:
        given = {key: st.query_params.get_all(key) for key in st.query_params}
        read = {(k, value): _respelled(k, value, known) for k in given for value in given[k]}
        st.session_state[_DROPPED] = [pair for pair, found in read.items() if pair[1] and not found]
        query = {key: [x for value in given[key] for x in read[key, value]] for key in given}
        if query != given:
            st.switch_page(
                page, query_params={key: values for key, values in query.items() if values}
            )
    for key, value in st.session_state[_DROPPED][:5]:
        shown = shorten(one_line(value), 60).replace("`", "'")
        st.warning(f"The link's `{key}={shown}` matches nothing here, so it was left out.")
    st.session_state[_DROPPED] = []


def draw(known: Choices, side: DeltaGenerator, dates: DeltaGenerator) -> Filter:
    options = _options(known)

    def choose(label: str, key: str, placeholder: str = "Any", **more: Any) -> tuple[Any, ...]:
        return tuple(
            side.multiselect(
                label, options[key], key=key, placeholder=placeholder, **more, **_BOUND
            )
        )

    repos = choose("Repository", "repo", "All") if len(known.repos) > 1 else ()
    search = side.text_input("Search", key="search", placeholder="Name, file or issue", **_BOUND)
    platforms = choose("Platform", "platform")
    named_only = side.checkbox("Only where named", key="named_only", help=_NAMED_ONLY, **_BOUND)
    suites, owners, labels = (
        choose("Suite", "suite"),
        choose("Owner", "owner"),
        choose("Label", "label"),
    )
    statuses = choose("Status", "status", "Any open")
    triaged = side.segmented_control("Triaged", ["yes", "no"], key="triaged", **_BOUND)
    since, until = _dates(dates)
    side.button("Clear filters", on_click=_clear, args=[list(options)], type="tertiary")
    return Filter(
        repos=repos,
        platforms=platforms,
        named_only=named_only,
        suites=suites,
        owners=owners,
        labels=labels,
        triaged=triaged and triaged == "yes",
        statuses=statuses_named(statuses),
        search=(search or "").strip(),
        since=since,
        until=until,
    )


def _options(known: Choices) -> dict[str, list[str]]:
    return {
        "repo": known.repos,
        "platform": known.platforms,
        "suite": known.suites,
        "owner": known.owners,
        "label": known.labels,
        "status": ["all", *map(str, Status)],
    }


def _respelled(key: str, value: str, known: Choices) -> list[str]:
    """The value as its widget spells it; nothing if it is wrong."""
    if (options := _options(known).get(key)) is not None:
        spellings = {"platform": [canonical(value)], "owner": owner_labels([value])}
        wanted = spellings.get(key, [value.lower()])
        return [value] if value in options else [x for x in options if x.lower() in wanted]
    if key not in _BLANK:
        return [value]
    try:
        parsed = from_query({key: [value]})
    except UsageError:
        return []
    if instant := parsed.since or parsed.until:
        return [f"{instant:%Y-%m-%d}"] if _FIRST_DAY <= instant.date() <= _LAST_DAY else []
    return to_query(parsed).get(key, [value])


def _dates(place: DeltaGenerator) -> tuple[datetime | None, datetime | None]:
    days = [
        place.date_input(
            label, None, _FIRST_DAY, _LAST_DAY, key=label.lower(), format="YYYY-MM-DD", **_BOUND
        )
        for label in ("From", "To")
    ]
    since, until = (datetime.combine(d, time(), UTC) if isinstance(d, date) else None for d in days)
    if since and until and since > until:
        st.warning("The dates were the wrong way round, so they are read as swapped.")
        return until, since
    return since, until


def _clear(lists: list[str]) -> None:
    st.session_state.update({key: [] for key in lists} | _BLANK)
