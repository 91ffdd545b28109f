"""The Tests page: whether a test is disabled, where, and since when."""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import detail, markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages import rows
from tracker.parsing import Kind
from tracker.reports.query import Query, What


def show(context: PageContext) -> None:
    """Show all tests, or the one that the URL names."""
    if name := st.query_params.get("test"):
        suite, file = st.query_params.get("in", ""), st.query_params.get("file", "")
        detail.show(context, Kind.TEST, name, suite, file)
        return

    filters = context.filters.tests
    query = Query(filters)
    any_status = Query(replace(filters, statuses=("all",)))
    # A search asks whether a test runs, so it also finds a skip in source. If it finds nothing,
    # the answer is that the test runs again, and not that there is no such test.
    is_plain_search = bool(filters.search) and not filters.statuses
    if is_plain_search:
        query = Query(context.with_skips.tests)
        if not context.count(query):
            query = any_status

    total = context.count(query)
    markup.heading(rows.title(query, total), "Click a row for its history.")
    sidebar.say_ignored(filters, ["from"], why="The list is of one moment, which To sets.")
    if not total:
        _say_why_empty(context, any_status)
        return
    if is_plain_search and not context.count(Query(filters)):
        _say_that_no_issue_is_open(context)
    tables.show_rows(context, query, key="tests")


def _say_why_empty(context: PageContext, any_status: Query) -> None:
    """Suggest another Status only if that would find something."""
    if not context.count(any_status):
        if detail.offer_results_of_search(context):
            return
        widgets.empty("No test matches the filters, whatever its status.")
        return
    wanted = "that status" if context.filters.statuses else "an open issue"
    widgets.empty(f"No test matches: none under the other filters has {wanted}.")
    address = navigation.page_address("tests", any_status.filters)
    markup.show(markup.inner_link("Show those of any status", address))


def _say_that_no_issue_is_open(context: PageContext) -> None:
    no_issue = "No open issue matches this search."
    if context.count(Query(context.filters.tests, What.IN_SOURCE)):
        st.warning(f"{no_issue} These tests are still not running: the source skips them.")
    else:
        st.info(f"{no_issue} These tests had one earlier.")
