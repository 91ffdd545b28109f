"""The filters in the sidebar. Each is bound to the URL, so that any view can be shared."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.errors import UsageError
from tracker.history.standing import Status
from tracker.parsing.platforms import canonical
from tracker.reports.choices import Choices
from tracker.reports.filter import Filter, statuses_named
from tracker.reports.links import from_query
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
_ADOPTED = "_adopted"


def adopt_url(known: Choices) -> None:
    """When a link is opened: accept other spellings of a value, and say what had to be dropped."""
    if st.session_state.setdefault(_ADOPTED, False):
        return
    st.session_state[_ADOPTED] = True
    dropped = []
    for key, options in _options(known).items():
        if given := list(filter(None, st.query_params.get_all(key))):
            matches = {value: _matching(key, value, options) for value in given}
            st.session_state[key] = list(dict.fromkeys(x for xs in matches.values() for x in xs))
            dropped += [(key, value) for value, found in matches.items() if not found]
    for key in ("named_only", "triaged", "from", "to"):
        if (value := st.query_params.get(key)) and not _adopt_one(key, value):
            dropped.append((key, value))
    for key, value in dropped[:5]:
        shown = shorten(one_line(value), 60).replace("`", "'")
        st.warning(f"The link's `{key}={shown}` matches nothing here, so it was left out.")


def draw(known: Choices, side: DeltaGenerator, dates: DeltaGenerator | None) -> Filter:
    """`dates` is a place on the page for the two dates, if the sidebar is not."""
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
    since, until = _dates(dates or side)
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


_NAMED_ONLY = (
    "A test is off on rocm if its issue names rocm, names linux, or names no platform. "
    "Tick this to count only the first."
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


def _matching(key: str, value: str, options: Sequence[str]) -> list[str]:
    spellings: dict[str, Callable[[str], list[str]]] = {
        "platform": lambda text: [canonical(text)],
        "owner": lambda text: owner_labels([text]),
    }
    wanted = spellings.get(key, lambda text: [text.lower()])(value)
    return [value] if value in options else [x for x in options if x.lower() in wanted]


def _adopt_one(key: str, text: str) -> bool:
    try:
        parsed = from_query({key: [text]})
    except UsageError:
        return False
    if instant := parsed.since or parsed.until:
        if not _FIRST_DAY <= instant.date() <= _LAST_DAY:
            return False
        st.session_state[key] = instant.date()
    else:
        st.session_state[key] = (
            ("yes" if parsed.triaged else "no") if key == "triaged" else parsed.named_only
        )
    return True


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
