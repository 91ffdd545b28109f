"""The filters in the sidebar. Each is bound to the URL, so that any view can be shared.

A widget's key is also its parameter in the URL.
"""

from collections.abc import Collection
from datetime import UTC, date, datetime, time
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard import markup, place
from tracker.dashboard.navigation import Destination, go_to, shows_one_target
from tracker.filters import STATUS_NAMES, Filter, statuses_named, to_query, verdicts_named
from tracker.history.verdicts import Verdict
from tracker.reports.choices import Choices
from tracker.text import one_line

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

LABELS = {
    "repo": "Repository",
    "search": "Search",
    "platform": "Platform",
    "named_only": "Only where named",
    "only": "Only these platforms",
    "suite": "Suite",
    "owner": "Owner",
    "assignee": "Assignee",
    "label": "Label",
    "status": "Status",
    "verdict": "Verdict",
    "triaged": "Triaged",
    "from": "From",
    "to": "To",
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


def draw(known: Choices, *, path: str, sidebar: DeltaGenerator, dates: DeltaGenerator) -> None:
    """Put the two dates in one container, and the other filters in another or the same."""
    options = options_of(known)
    bound: dict[str, Any] = {"bind": "query-params"}

    def multiselect(key: str, placeholder: str = "Any") -> None:
        sidebar.multiselect(
            LABELS[key],
            options[key],
            format_func=one_line,
            key=key,
            placeholder=placeholder,
            **bound,
        )

    def date_input(key: str) -> None:
        dates.date_input(
            LABELS[key],
            value=None,
            min_value=FIRST_DAY,
            max_value=LAST_DAY,
            key=key,
            format="YYYY-MM-DD",
            **bound,
        )

    if len(known.repos) > 1:
        multiselect("repo", placeholder="All")
    sidebar.text_input(
        LABELS["search"],
        key="search",
        placeholder="Name, file or issue",
        on_change=_leave_target,
        args=[path],
        **bound,
    )
    multiselect("platform")
    sidebar.checkbox(LABELS["named_only"], key="named_only", help=_NAMED_ONLY_HELP, **bound)
    sidebar.checkbox(LABELS["only"], key="only", help=_ONLY_HELP, **bound)
    multiselect("suite")
    multiselect("owner")
    multiselect("assignee")
    multiselect("label")
    multiselect("status", placeholder="Any open")
    multiselect("verdict")
    sidebar.segmented_control(LABELS["triaged"], ["yes", "no"], key="triaged", **bound)
    date_input("from")
    date_input("to")
    with sidebar:
        markup.show(markup.inner_link("Clear filters", _address_without_filters(path)))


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


def say_ignored(filters: Filter, keys: Collection[str], *, why: str) -> None:
    """Name those of these filters that are set, on a page that cannot honour them."""
    keys_set = set(to_query(filters))
    if filters.since:
        keys_set.add("from")
    labels = [LABELS[key] for key in keys if key in keys_set]
    if labels:
        st.caption(f"Not applied here: {', '.join(labels)}. {why}")


def _midnight_of(day: date | None) -> datetime | None:
    if day is None:
        return None
    return datetime.combine(day, time(), UTC)


def _leave_target(path: str) -> None:
    """A search on the page of one test or job is a search of the list."""
    if shows_one_target():
        go_to(Destination(path), same_step=True)


def _address_without_filters(path: str) -> str:
    """The open page with only its own parameters. A callback would take a Back for each filter."""
    own: dict[str, str | list[str]] = {}
    for key in st.query_params:
        if key not in LABELS and key not in place.positions():
            own[key] = st.query_params.get_all(key)
    return Destination(path, own).address(Filter())
