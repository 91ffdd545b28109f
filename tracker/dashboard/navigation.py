"""Ways from one page to another, by a callback or by a link. Both keep the viewer's filters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import urlencode

import streamlit as st

from tracker.history.state import NOT_RUNNING
from tracker.parsing import Kind
from tracker.reports.query.filter import Filter
from tracker.reports.query.links import to_query

_DESTINATION_KEY = "_destination"


@dataclass(frozen=True)
class Destination:
    """A page's path, and the parameters that it takes besides the filters."""

    path: str
    query: dict[str, str | list[str]] = field(default_factory=dict)

    def address(self, where: Filter) -> str:
        """Its relative URL, under this filter."""
        parameters = to_query(where)
        if where.since:
            parameters["from"] = [f"{where.since:%Y-%m-%d}"]
        if where.until:
            parameters["to"] = [f"{where.until:%Y-%m-%d}"]
        return f"{self.path}?{urlencode(parameters | self.query, doseq=True)}"


class TargetLike(Protocol):
    """Any row of a report that names a test or a job."""

    @property
    def kind(self) -> Kind: ...

    @property
    def name(self) -> str: ...

    @property
    def suite(self) -> str: ...


def page_of(kind: Kind, name: str, suite: str) -> Destination:
    """The page of one test or job."""
    if kind is Kind.JOB:
        return Destination("jobs", {"job": name})
    return Destination("tests", {"test": name, "in": suite})


def not_running_statuses(where: Filter) -> list[str]:
    """The values of the Status filter that list just what "not running" counts under `where`."""
    chosen = [str(status) for status in NOT_RUNNING if status in where.statuses]
    if chosen and len(chosen) < len(NOT_RUNNING):
        return chosen
    return ["not_running"]


def not_running_address(where: Filter) -> str:
    """The relative URL of the list of the filter's tests that are not running."""
    return Destination("tests", {"status": not_running_statuses(where)}).address(where)


def shows_one_target() -> bool:
    """Whether the URL is that of a single test or job."""
    return "test" in st.query_params or "job" in st.query_params


def open_target(row: TargetLike) -> None:
    """From a callback: open the page of this row's test or job."""
    go_to(page_of(row.kind, row.name, row.suite))


def go_to(destination: Destination) -> None:
    """From a callback: open that page. A callback cannot switch pages, so the run after it does."""
    st.session_state[_DESTINATION_KEY] = destination


def switch_if_asked(menu: Mapping[str, st.Page]) -> None:
    """At the start of a run: switch to the page that `go_to` asked for, if any."""
    destination = st.session_state.pop(_DESTINATION_KEY, None)
    if destination:
        st.switch_page(menu[destination.path], query_params=destination.query)
