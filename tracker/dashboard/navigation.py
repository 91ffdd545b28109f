"""Ways from one page to another, by a callback or by a link. Both keep the viewer's filters."""

import json
from dataclasses import dataclass, field
from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st

from tracker.filters import Filter, to_query
from tracker.history.state import NOT_RUNNING, Status
from tracker.parsing import Kind

_DESTINATION_KEY = "_destination"
_SAME_STEP_KEY = "_same_step"


@dataclass(frozen=True)
class Destination:
    """A page's path, and the parameters that it takes besides the filters."""

    path: str
    query: dict[str, str | list[str]] = field(default_factory=dict)

    def address(self, filters: Filter) -> str:
        """Its relative URL, under this filter."""
        parameters = to_query(filters)
        if filters.since:
            parameters["from"] = [f"{filters.since:%Y-%m-%d}"]
        if filters.until:
            parameters["to"] = [f"{filters.until:%Y-%m-%d}"]
        query = urlencode(parameters | self.query, doseq=True)
        path = self.path or "./"  # an empty path would mean the page that is open
        return f"{path}?{query}" if query else path


def page_of(kind: Kind, name: str, suite: str) -> Destination:
    """The page of one test or job."""
    if kind is Kind.JOB:
        return Destination("jobs", {"job": name})
    return Destination("tests", {"test": name, "in": suite})


def not_running_statuses(filters: Filter) -> list[str]:
    """The values of the Status filter that list just what "not running" counts under `where`."""
    chosen = [str(status) for status in NOT_RUNNING if status in filters.statuses]
    if chosen and len(chosen) < len(NOT_RUNNING):
        return chosen
    return ["not_running"]


def not_running_address(filters: Filter) -> str:
    """The relative URL of the list of the filter's tests that are not running."""
    return Destination("tests", {"status": not_running_statuses(filters)}).address(filters)


def off_by_issue_address(filters: Filter) -> str:
    """The relative URL of the part of those tests that an issue switches off."""
    both = [Status.DISABLED, Status.PARTLY_REENABLED]
    chosen = [status for status in both if status in filters.statuses]
    return Destination("tests", {"status": list(map(str, chosen or both))}).address(filters)


def in_source_address(filters: Filter) -> str:
    """The relative URL of the part of those tests that the source skips."""
    return Destination("tests", {"status": str(Status.SKIPPED_IN_SOURCE)}).address(filters)


def shows_one_target() -> bool:
    """Whether the URL is that of a single test or job."""
    return "test" in st.query_params or "job" in st.query_params


def go_to(destination: Destination, *, same_step: bool = False) -> None:
    """From a callback: open that page. A callback cannot switch pages, so the run after it does.

    A filter has already added a step for Back to undo, so its callback asks for the `same_step`.
    """
    st.session_state[_DESTINATION_KEY] = destination
    st.session_state[_SAME_STEP_KEY] = same_step


def follow_if_asked(filters: Filter) -> None:
    """Send the browser to the page that `go_to` asked for, if any, as a link would."""
    destination = st.session_state.pop(_DESTINATION_KEY, None)
    if destination:
        _send_browser(destination.address(filters), same_step=st.session_state[_SAME_STEP_KEY])


def replace_address(destination: Destination) -> NoReturn:
    """End this run, and open that address in place of the present one, which Back then skips."""
    _send_browser(destination.address(Filter()), same_step=True)
    st.stop()


def _send_browser(address: str, *, same_step: bool) -> None:
    # `st.switch_page` puts the path and the query in the history apart, so Back takes two.
    method = "replace" if same_step else "assign"
    script = f"<script>location.{method}({json.dumps(address)})</script>"
    st.html(script, unsafe_allow_javascript=True)
