"""The filters in the sidebar. Each is bound to the URL, so that any view can be shared.

A widget's key is also its parameter in the URL.
"""

from datetime import UTC, date, datetime, time
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.history.verdicts import Verdict
from tracker.reports.query.choices import Choices
from tracker.reports.query.filter import STATUS_NAMES, Filter, statuses_named, verdicts_named

FIRST_DAY = date(2008, 1, 1)  # the year in which GitHub opened
LAST_DAY = date(2100, 1, 1)

# The filters that take one value, each with what it holds when it is not set.
BLANK_VALUES: dict[str, Any] = {
    "named_only": False,
    "only": False,
    "triaged": None,
    "search": "",
    "from": None,
    "to": None,
}

_NAMED_ONLY_HELP = (
    "A test is off on rocm if its issue names rocm, names linux, or names no platform. "
    "Tick this to count only the first."
)
_ONLY_HELP = "Leave out what is off elsewhere too: the issue names a chosen platform, and no other."


def options_of(known: Choices) -> dict[str, list[str]]:
    """The filters that take several values, each with those that it offers."""
    return {
        "repo": known.repos,
        "platform": known.platforms,
        "suite": known.suites,
        "owner": known.owners,
        "assignee": known.assignees,
        "label": known.labels,
        "status": list(STATUS_NAMES),
        "verdict": [str(verdict) for verdict in Verdict],
    }


def draw(known: Choices, *, sidebar: DeltaGenerator, dates: DeltaGenerator) -> None:
    """Put the two dates in one container, and the other filters in another or the same."""
    options = options_of(known)
    bound: dict[str, Any] = {"bind": "query-params"}

    def multiselect(label: str, key: str, placeholder: str = "Any") -> None:
        sidebar.multiselect(label, options[key], key=key, placeholder=placeholder, **bound)

    def date_input(label: str, key: str) -> None:
        dates.date_input(
            label,
            value=None,
            min_value=FIRST_DAY,
            max_value=LAST_DAY,
            key=key,
            format="YYYY-MM-DD",
            **bound,
        )

    if len(known.repos) > 1:
        multiselect("Repository", key="repo", placeholder="All")
    sidebar.text_input("Search", key="search", placeholder="Name, file or issue", **bound)
    multiselect("Platform", key="platform")
    sidebar.checkbox("Only where named", key="named_only", help=_NAMED_ONLY_HELP, **bound)
    sidebar.checkbox("Only these platforms", key="only", help=_ONLY_HELP, **bound)
    multiselect("Suite", key="suite")
    multiselect("Owner", key="owner")
    multiselect("Assignee", key="assignee")
    multiselect("Label", key="label")
    multiselect("Status", key="status", placeholder="Any open")
    multiselect("Verdict", key="verdict")
    sidebar.segmented_control("Triaged", ["yes", "no"], key="triaged", **bound)
    date_input("From", key="from")
    date_input("To", key="to")
    sidebar.button("Clear filters", on_click=_clear, args=[known], type="tertiary")


def chosen() -> Filter:
    """The filter that the widgets now stand for."""
    state = st.session_state

    since = _midnight_of(state.get("from"))
    until = _midnight_of(state.get("to"))
    if since and until and since > until:
        st.warning("The dates were the wrong way round, so they are read as swapped.")
        since, until = until, since

    triaged = None
    if state.get("triaged"):
        triaged = state["triaged"] == "yes"

    platforms = tuple(state.get("platform", ()))
    only = state.get("only", False)
    if only and not platforms:
        st.info("“Only these platforms” does nothing until you choose a platform.")
        only = False

    search = state.get("search") or ""
    return Filter(
        repos=tuple(state.get("repo", ())),
        platforms=platforms,
        named_only=state.get("named_only", False),
        only=only,
        suites=tuple(state.get("suite", ())),
        owners=tuple(state.get("owner", ())),
        assignees=tuple(state.get("assignee", ())),
        labels=tuple(state.get("label", ())),
        triaged=triaged,
        statuses=statuses_named(state.get("status", ())),
        verdicts=verdicts_named(state.get("verdict", ())),
        search=search.strip(),
        since=since,
        until=until,
    )


def choose_owner(owner: str, statuses: list[str]) -> None:
    """From a callback: filter by this owner alone, and by these statuses."""
    st.session_state["owner"] = [owner]
    st.session_state["status"] = statuses


def _midnight_of(day: date | None) -> datetime | None:
    if day is None:
        return None
    return datetime.combine(day, time(), UTC)


def _clear(known: Choices) -> None:
    for key in options_of(known):
        st.session_state[key] = []
    st.session_state.update(BLANK_VALUES)
