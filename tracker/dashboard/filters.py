"""The filters in the sidebar. Each is bound to the URL, so that any view can be shared."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.history.state import Status
from tracker.reports.query.choices import Choices
from tracker.reports.query.filter import Filter, statuses_named

FIRST_DAY, LAST_DAY = date(2008, 1, 1), date(2100, 1, 1)
BLANK: dict[str, Any] = {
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
_FINISHED = "_finished"
FRAGMENT = "page"


@contextmanager
def whole_run() -> Iterator[None]:
    """Note which page stands finished. Only there may a filter redraw the fragment alone."""
    st.session_state[_FINISHED] = None
    yield
    st.session_state[_FINISHED] = st.context.url


def draw(known: Choices, side: DeltaGenerator, dates: DeltaGenerator) -> None:
    options = options_of(known)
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
        limits = (FIRST_DAY, LAST_DAY)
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


def options_of(known: Choices) -> dict[str, list[str]]:
    return {
        "repo": known.repos,
        "platform": known.platforms,
        "suite": known.suites,
        "owner": known.owners,
        "label": known.labels,
        "status": ["all", *map(str, Status)],
    }


def _period(*days: date | None) -> tuple[datetime | None, datetime | None]:
    since, until = (datetime.combine(day, time(), UTC) if day else None for day in days)
    if since and until and since > until:
        st.warning("The dates were the wrong way round, so they are read as swapped.")
        return until, since
    return since, until


def _clear(lists: list[str]) -> None:
    st.session_state.update({key: [] for key in lists} | BLANK)
