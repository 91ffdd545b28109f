"""Is my test off, where, and since when?"""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import detail, markup, place, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.filters import Filter
from tracker.formats import to_csv
from tracker.history.state import WITH_OPEN_ISSUE, Status
from tracker.parsing import Kind
from tracker.presentation.wording import SOURCE_UNREAD
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, count_by_status, list_targets
from tracker.text import spaced

_FIRST_ROWS = 500
_MOST_ROWS = 10_000
_ROWS_PER_PAGE = 100


def show(context: PageContext) -> None:
    """Show all tests, or the one that the URL names."""
    name = st.query_params.get("test")
    if name:
        detail.show(context, Kind.TEST, name, suite=st.query_params.get("in", ""))
    else:
        _show_list(context)


def _show_list(context: PageContext) -> None:
    # A search asks whether a test runs, so it must find a skip in source too.
    is_plain_search = bool(context.filters.search) and not context.filters.statuses
    filters = context.with_skips.tests if is_plain_search else context.filters.tests
    no_suite = bool(st.query_params.get("no_suite"))
    is_expanded = bool(st.query_params.get(place.SHOW_MORE))
    limit = _MOST_ROWS if is_expanded else _FIRST_ROWS
    rows = context.cached(_list_tests, filters, limit, no_suite=no_suite)

    # Someone who searches for a test that runs again wants to hear that, and not "no match".
    searches_the_past = is_plain_search and not rows
    if searches_the_past:
        filters = replace(filters, statuses=tuple(Status))
        rows = context.cached(_list_tests, filters, limit, no_suite=no_suite)

    markup.section("Tests with no suite" if no_suite else "Tests", _summary(rows, limit))
    sidebar.say_ignored(context.filters, ["from"], why="The list is of one moment, which To sets.")
    if not rows:
        _say_why_empty(context, filters, no_suite=no_suite)
        return
    if is_plain_search:
        _say_if_no_issue_is_open(context, rows)
    elif Status.REENABLED in count_by_status(rows) and not context.reader.knows_skips(filters):
        st.warning(SOURCE_UNREAD)
    tables.target_table(context, rows, key="tests", most_rows=_ROWS_PER_PAGE)

    with st.container(horizontal=True):
        _offer_csv(context, filters, no_suite=no_suite)
        if len(rows) == limit and not is_expanded:
            st.button("Show more", on_click=place.step_to, args=[{place.SHOW_MORE: "true"}])


def _list_tests(
    reader: Reader, filters: Filter, most: int | None, *, no_suite: bool
) -> list[TargetRow]:
    if not no_suite:
        return list_targets(reader, filters, most)
    rows = [row for row in list_targets(reader, filters) if not row.suite]
    return rows[:most]


def _say_why_empty(context: PageContext, filters: Filter, *, no_suite: bool) -> None:
    """Advise another Status only if that would find something."""
    with_any_status = replace(filters, statuses=tuple(Status))
    if not context.cached(_list_tests, with_any_status, 1, no_suite=no_suite):
        widgets.empty("No test matches the filters, whatever its status.")
        return
    wanted = "that status" if context.filters.statuses else "an open issue"
    widgets.empty(f"No test matches: none under the other filters has {wanted}.")
    address = Destination("tests", {"status": "all"}).address(context.filters)
    markup.show(markup.inner_link("Show those of any status", address))


def _say_if_no_issue_is_open(context: PageContext, rows: list[TargetRow]) -> None:
    """All is well only if the source has been read, and skips none of the tests."""
    statuses = {row.status for row in rows}
    if statuses.intersection(WITH_OPEN_ISSUE):
        return
    no_issue = "No open issue matches this search."
    if Status.SKIPPED_IN_SOURCE in statuses:
        st.warning(f"{no_issue} These tests are still not running: the source skips them.")
    elif context.reader.knows_skips(context.filters):
        st.success(f"{no_issue} These tests had one earlier.")
    else:
        st.info(f"{no_issue} These tests had one earlier. {SOURCE_UNREAD}")


def _summary(rows: list[TargetRow], limit: int) -> str:
    """The line under the heading: how many rows of each status the table holds."""
    if not rows:
        return "Search by name, file or issue."
    if len(rows) == limit:
        return f"The {limit:,} most recent; the CSV has all. Click a row for its history."
    counts = [f"{count:,} {spaced(status)}" for status, count in count_by_status(rows).items()]
    return f"{', '.join(counts)}. Click a row for its history."


def _offer_csv(context: PageContext, filters: Filter, *, no_suite: bool) -> None:
    """Offer every matching test as a download, however few the table shows."""

    def make_csv(reader: Reader) -> str:
        return to_csv(_list_tests(reader, filters, None, no_suite=no_suite), TargetRow)

    widgets.offer_csv("tests.csv", context.on_demand(make_csv))
