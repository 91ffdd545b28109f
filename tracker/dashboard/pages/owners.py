"""The Owners page: whose tests are not running, in which suites, and how each owner is doing."""

from dataclasses import replace
from operator import attrgetter

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import charts, markup, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import page_address
from tracker.dashboard.tables import TableColumn
from tracker.filters import NOBODY
from tracker.history.state import Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.presentation.colours import heat
from tracker.reports.owners import (
    OwnerTotals,
    Progress,
    SuiteGrid,
    owner_totals,
    progress,
    suite_grid,
)
from tracker.reports.query import Query, What
from tracker.reports.rows import Order, TargetRow, rows
from tracker.reports.trend import daily_counts
from tracker.text import one_line, plural

_DEFAULT_WEEKS = 12
_MOST_ITEMS = 3
_MOST_SUITES = 16
_OWNERS_PER_PAGE = 12
_CHART_HEIGHT = 230


def show(context: PageContext) -> None:
    """Show the progress of any chosen owners, and then all owners and their suites."""
    if widgets.say_if_no_issues(context, Kind.TEST, title="Owners"):
        return

    filters = context.filters
    if filters.owners:
        why = "They would hide the tests that came back."
        sidebar.say_ignored(filters, ["status", "verdict"], why=why)
        context = context.under(replace(filters.tests, statuses=(), verdicts=()))
        _show_progress(context)
        _show_first_tests(context)
    else:
        sidebar.say_ignored(filters, ["from"], why="This page counts one moment, which To sets.")
        context = context.under(filters.tests)

    totals = context.cached(owner_totals, context.filters)
    _show_owners(context, totals)
    if totals:
        _show_suites(context)


# The chosen owners


def _show_progress(context: PageContext) -> None:
    filters = context.filters
    start = context.start(weeks=_DEFAULT_WEEKS)
    came_in = Query(filters, What.CAME_IN, start=start)
    went_out = Query(filters, What.WENT_OUT, start=start)
    markup.heading(", ".join(filters.owners), wording.as_of(context.now))
    _show_answer(context, context.cached(progress, filters, start))

    trend = context.cached(daily_counts, replace(filters, since=start))
    if not trend.times:
        widgets.empty("No test of this owner that matches the filters had been disabled by then.")
        return
    with st.grid(2, min_column_width=340, gap="medium"):
        with st.container(gap="xxsmall"):
            hint = markup.for_mouse("Click a point for its tests.")
            markup.section("Tests not running over time", "The count at each midnight. " + hint)
            charts.show_history(trend, filters, key="owner history", height=_CHART_HEIGHT)
        with st.container(gap="xxsmall"):
            markup.section("In and out each week", "Tests that joined that count, and left it.")
            above, below = {"came_in": came_in}, {"went_out": went_out}
            if not charts.show_weeks(
                context, above=above, below=below, key="owner flow", height=_CHART_HEIGHT
            ):
                widgets.empty("No test came in or went out in these weeks.")


def _show_answer(context: PageContext, recent: Progress) -> None:
    """Say whether things are better or worse, and name the waves that the charts show."""
    filters = context.filters
    answer = "No change"
    if recent.now != recent.before:
        answer = "Better" if recent.now < recent.before else "Worse"
    not_running = Query(filters, What.NOT_RUNNING)
    in_source = Query(filters, What.IN_SOURCE)
    skipped = ""
    if count := context.count(in_source):
        skipped = Markup(", including {}").format(
            markup.count_link(count, in_source, words=wording.IN_SOURCE)
        )
    sentence = Markup("<b>{}</b>: {} on {}, and {} now{}. {}").format(
        answer,
        markup.count_link(recent.before, not_running.at(recent.start), "test", "not running"),
        markup.day(recent.start),
        markup.count_link(recent.now, not_running),
        skipped,
        markup.inner_link("All owners", page_address("owner", replace(filters, owners=()))),
    )
    markup.show(sentence)
    if recent.waves:
        markup.waves("The period of the charts includes:", recent.waves)


def _show_first_tests(context: PageContext) -> None:
    """Show three short lists of the tests to look at first."""
    not_running = Query(context.filters, What.NOT_RUNNING)
    with st.grid(3, min_column_width=260, gap="medium"):
        with st.container(gap="xxsmall"):
            _show_oldest(context, not_running, "Oldest", "not running.")
        with st.container(gap="xxsmall"):
            unassigned = not_running.in_group("assignee", NOBODY)
            _show_oldest(context, unassigned, "Nobody is assigned", "with no assignee.")
        with st.container(gap="xxsmall"):
            if why_no_results := context.why_no_results(Kind.TEST):
                markup.section("Could come back", "This is not known.")
                st.caption(why_no_results)
                return
            steps = page_address("triage", context.filters, {"list": "ready"})
            words = "passed often enough. " + markup.inner_link("See what to do", steps)
            ready = not_running.in_group("verdict", Verdict.READY)
            _show_oldest(context, ready, "Could come back", words)


def _show_oldest(context: PageContext, query: Query, title: str, words: str) -> None:
    """Show a query's count, followed by these words, and its oldest tests."""
    link = markup.count_link(context.count(query), query, "test")
    markup.section(title, markup.joined([link, words], between=" "))

    entries = []
    for row in rows(
        context.reader, query, Order("disabled_days", descending=True), slice(_MOST_ITEMS)
    ):
        assert isinstance(row, TargetRow)
        age = f"disabled for {plural(int(row.disabled_days or 0), 'day')} in all"
        if row.status is Status.SKIPPED_IN_SOURCE:
            age += f", and now {wording.IN_SOURCE}"
        issue = markup.issue_link(row.issues[0], row.urls[0])
        name = tables.name_link(context, row.kind, row.name, row.suite)
        entries.append(markup.Item(name, small_print=markup.joined([row.suite, age, issue])))
    markup.items(entries)


# All owners


def _show_owners(context: PageContext, totals: list[OwnerTotals]) -> None:
    show_title = markup.section if context.filters.owners else markup.heading
    show_title(
        "Tests not running, by owner",
        "Click an owner for its progress. A test with two owners counts for both. "
        "The days add up every time that a test was disabled.",
    )
    if not totals:
        widgets.empty("No test that matches the filters is disabled or known to be skipped.")
        return

    columns = _owner_columns(context, with_skips=any(each.in_source for each in totals))
    with tables.toolbar():
        if order := tables.choose_order(columns, key="owners"):
            totals = sorted(totals, key=attrgetter(order.column), reverse=order.descending)
        shown = widgets.one_page(totals, size=_OWNERS_PER_PAGE, key="owners")
    tables.show(shown, columns)


def _owner_columns(context: PageContext, *, with_skips: bool) -> list[TableColumn[OwnerTotals]]:
    def name(totals: OwnerTotals) -> str:
        theirs = replace(context.filters, owners=(totals.owner,))
        return markup.inner_link(totals.owner, page_address("owner", theirs))

    def counts(title: str, field: str, what: What) -> TableColumn[OwnerTotals]:
        def cell(totals: OwnerTotals) -> str:
            query = Query(context.filters, what).in_group("owner", totals.owner)
            return markup.count_link(getattr(totals, field), query)

        return TableColumn(title, cell, Order(field, descending=True))

    def days(title: str, field: str) -> TableColumn[OwnerTotals]:
        return TableColumn(title, attrgetter(field), Order(field, descending=True))

    columns = [
        TableColumn("Owner", name, Order("owner")),
        counts(wording.NOT_RUNNING, "tests", What.NOT_RUNNING),
    ]
    if with_skips:
        columns.append(counts("By issue", "by_issue", What.BY_ISSUE))
        columns.append(counts("In source", "in_source", What.IN_SOURCE))
    return [
        *columns,
        days("Median days", "median_days"),
        days("Oldest, in days", "oldest_days"),
        days("Total days", "total_days"),
    ]


# The heat map of suites. It is a table of links, because Plotly's heat map reports no clicks.


def _show_suites(context: PageContext) -> None:
    grid = context.cached(suite_grid, context.filters, _MOST_SUITES)
    which = "Every suite with a test not running."
    if len(grid.suites) < grid.all_suites:
        which = f"The {len(grid.suites)} of {grid.all_suites:,} suites with the most not running."
    parts = "The total is in brackets."
    if any(grid.in_source):
        parts = f"In brackets: the total = {wording.BY_ISSUE} + {wording.IN_SOURCE}."
    markup.section("Suites by platform", f"{which} {parts} Click a number for its tests.")

    largest = max(max(counts, default=0) for counts in grid.counts)
    body = Markup().join(_suite_row(grid, index, largest) for index in range(len(grid.suites)))
    table = Markup('<div class="heat"><table>{}<tbody>{}</tbody></table></div>')
    markup.show(table.format(markup.table_head(["", *grid.platforms]), body))


def _suite_row(grid: SuiteGrid, index: int, largest: int) -> Markup:
    """One suite's name and total, and then its count on each platform, shaded by its size."""
    suite = grid.suites[index]
    query = grid.query.in_group("suite", suite)
    total = markup.count_link(grid.totals[index], query)
    if in_source := grid.in_source[index]:
        total += Markup(" = {} + {}").format(
            markup.count_link(grid.totals[index] - in_source, replace(query, what=What.BY_ISSUE)),
            markup.count_link(in_source, replace(query, what=What.IN_SOURCE)),
        )

    name = one_line(suite) or "(no suite)"
    cells = Markup('<th scope="row">{} ({})</th>').format(name, total)
    for platform, count in zip(grid.platforms, grid.counts[index], strict=True):
        if not count:
            cells += Markup("<td></td>")
            continue
        cells += Markup('<td style="background:{}" title="{}">{}</td>').format(
            heat(count / largest),
            f"{name} on {platform}: {count:,} not running",
            markup.count_link(count, query.in_group("platform", platform)),
        )
    return Markup("<tr>{}</tr>").format(cells)
