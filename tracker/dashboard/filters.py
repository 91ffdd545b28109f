"""The filters in the sidebar. Each is bound to the URL, so that any view can be shared."""

from collections.abc import Iterator
from contextlib import contextmanager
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
_FINISHED = "_finished"
FRAGMENT = "page"


@contextmanager
def whole_run() -> Iterator[None]:
    """Note which page stands finished. Only there may a filter redraw the fragment alone."""
    st.session_state[_FINISHED] = None
    yield
    st.session_state[_FINISHED] = st.context.url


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


def draw(known: Choices, side: DeltaGenerator, dates: DeltaGenerator) -> None:
    options = _options(known)
    bound: dict[str, Any] = {"bind": "query-params", "on_change": _redraw}

    def choose(label: str, key: str, placeholder: str = "Any") -> None:
        side.multiselect(label, options[key], key=key, placeholder=placeholder, **bound)

    if len(known.repos) > 1:
        choose("Repository", "repo", "All")
    side.text_input("Search", key="search", placeholder="Name, file or issue", **bound)
    choose("Platform", "platform")
    side.checkbox("Only where named", key="named_only", help=_NAMED_ONLY, **bound)
    choose("Suite", "suite")
    choose("Owner", "owner")
    choose("Label", "label")
    choose("Status", "status", "Any open")
    side.segmented_control("Triaged", ["yes", "no"], key="triaged", **bound)
    for label in ("From", "To"):
        limits = (_FIRST_DAY, _LAST_DAY)
        dates.date_input(label, None, *limits, key=label.lower(), format="YYYY-MM-DD", **bound)
    side.button("Clear filters", on_click=_clear, args=[list(options)], type="tertiary")


def chosen() -> Filter:
    value = st.session_state.get
    since, until = _period(value("from"), value("to"))
    return Filter(
        repos=tuple(value("repo", ())),
        platforms=tuple(value("platform", ())),
        named_only=value("named_only", False),
        suites=tuple(value("suite", ())),
        owners=tuple(value("owner", ())),
        labels=tuple(value("label", ())),
        triaged=value("triaged") and value("triaged") == "yes",
        statuses=statuses_named(value("status", ())),
        search=(value("search") or "").strip(),
        since=since,
        until=until,
    )


def _redraw() -> None:
    if st.session_state.get(_FINISHED) == st.context.url:
        st.rerun(FRAGMENT)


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


def _period(*days: date | None) -> tuple[datetime | None, datetime | None]:
    since, until = (datetime.combine(day, time(), UTC) if day else None for day in days)
    if since and until and since > until:
        st.warning("The dates were the wrong way round, so they are read as swapped.")
        return until, since
    return since, until


def _clear(lists: list[str]) -> None:
    st.session_state.update({key: [] for key in lists} | _BLANK)
