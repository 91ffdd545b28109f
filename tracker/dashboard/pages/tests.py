"""The Tests page: whether a test is disabled, where, and since when."""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import detail, markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages import rows
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.query import Query, What

_ROWS_PER_PAGE = 25  # building the rows takes most of the time of a click


def show(context: PageContext) -> None:
    """Show all tests, or the one that the URL names."""
    if name := st.query_params.get("test"):
        suite, file = st.query_params.get("in", ""), st.query_params.get("file", "")
        detail.show(context, Kind.TEST, name, suite, file)
        return

    filters = context.filters.tests
    # A search may still find a test by its results.
    if not filters.search and widgets.say_if_no_issues(context, Kind.TEST, title="Tests"):
        return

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
    small_print = [_parts(context, query, total), "Click a row for its history." if total else ""]
    markup.heading(rows.title(query, total), markup.joined(small_print, between=" "))
    sidebar.say_ignored(filters, ["from"], why="The list is of one moment, which To sets.")
    if not total:
        _say_why_empty(context, any_status)
        return
    if is_plain_search and not context.count(Query(filters)):
        _say_that_no_issue_is_open(context)
    tables.show_rows(context, query, key="tests", page_size=_ROWS_PER_PAGE)


def _parts(context: PageContext, listed: Query, total: int) -> str:
    """Why the default list is not as long as the Overview's count of tests not running."""
    filters = listed.filters
    if filters.statuses or filters.verdicts:
        return ""

    def link(query: Query, words: str) -> str:
        count = context.count(query)
        return markup.count_link(count, query, words=words) if count else ""

    disabled = Query(filters, What.BY_ISSUE)
    sentences = []
    if context.count(disabled) < total:
        ignored = Query(replace(filters, statuses=(Status.INEFFECTIVE,)))
        parts = [
            link(disabled, "disabled"),
            link(Query(filters, What.UNSTABLE), "marked unstable"),
            link(ignored, "whose issue CI ignores"),
        ]
        sentences.append(markup.joined(parts, between=", ") + ".")
    if in_source := link(Query(filters, What.IN_SOURCE), wording.IN_SOURCE):
        sentences.append(Markup("Not listed here: {}.").format(in_source))
    return markup.joined(sentences, between=" ")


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
