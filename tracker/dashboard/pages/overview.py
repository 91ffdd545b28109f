"""The Overview: whether things are getting better, and what needs attention today."""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import charts, detail, markup, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import page_address, rows_address
from tracker.dashboard.pages.triage import show_today
from tracker.filters import Filter
from tracker.history.state import Change
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.evidence.red_runs import weeks_of_runs
from tracker.reports.query import Query, What
from tracker.reports.rows import transitions
from tracker.reports.trend import Tile, daily_counts, headlines
from tracker.reports.waves import WaveRow, largest_waves, waves_in
from tracker.text import plural, spaced
from tracker.times import WEEK

_DEFAULT_WEEKS = 26
_MOST_ITEMS = 6
_MOST_WAVES = 8
_ROWS_PER_PAGE = 12
_CHART_HEIGHT = 300
_COLUMN_WIDTH = 400  # on a narrower page, the charts go below today's actions

_STARTS = (Change.NEW, Change.AGAIN)
_ENDS = (Change.REENABLED, Change.REMOVED, Change.RENAMED, Change.SKIPPED_IN_SOURCE)


def show(context: PageContext) -> None:
    filters = context.filters
    if not context.count(Query(Filter(repos=filters.repos, statuses=("all",)))):
        _show_without_issues(context)
        return

    # A history of only the tests that are disabled today would always rise.
    any_status = context.under(replace(filters, statuses=()))
    with st.container():
        if filters.statuses:
            st.info("A status is of one day only, so it narrows just the list and today's actions.")
        if filters.verdicts:
            st.info("Verdict picks tests as they stand now, so the trend is of those tests alone.")
        if filters.search or filters.statuses:
            _show_list(context)
        _show_headlines(any_status)

    with st.grid(2, min_column_width=_COLUMN_WIDTH, gap="medium"):
        left, right = st.container(), st.container()
    # The charts are quicker to make than the list, so they are drawn first.
    with right:
        _show_history(any_status)
        _show_weeks(any_status)
    with left:
        _show_today(context)
    _show_red_runs(context)
    _show_changes(any_status)


def _show_without_issues(context: PageContext) -> None:
    """A project that has just begun has results at most, and every other number would be 0."""
    markup.heading("No issue has disabled a test or a job yet", f"{wording.as_of(context.now)}.")
    if why_no_results := context.why_no_results(Kind.TEST):
        widgets.empty(why_no_results)
    detail.offer_results_of_search(context)
    with st.grid(2, min_column_width=_COLUMN_WIDTH, gap="medium"):
        with st.container():
            _show_today(context)
        with st.container():
            _show_red_runs(context)


def _show_headlines(context: PageContext) -> None:
    numbers = context.cached(headlines, context.filters)
    markup.tiles(
        [
            _tile(
                wording.NOT_RUNNING,
                numbers.not_running,
                "Tests that an open issue disables, or that a skip in source keeps from running.",
            ),
            _tile("Unstable jobs", numbers.unstable_jobs, "Jobs that run but may fail."),
            _tile(
                "Re-enabled in 7 days",
                numbers.reenabled,
                "How many times a test ran again after it had been disabled.",
            ),
            _tile(
                "Disabled again in 7 days",
                numbers.disabled_again,
                "How many times a test was disabled that had been disabled before.",
            ),
        ]
    )

    tests = markup.total(
        numbers.not_running.query.filters,
        by_issue=numbers.by_issue.value,
        in_source=numbers.in_source.value,
    )
    jobs = numbers.disabled_jobs
    sentences = Markup("{}: {} and {}. {}").format(
        wording.as_of(context.now),
        tests,
        markup.count_link(jobs.value, jobs.query, "job", "disabled"),
        _ready(context),
    )
    markup.show(sentences)
    # The tiles compare this week with the one before.
    fortnight = Query(context.filters, What.CHANGES, start=context.now - 2 * WEEK)
    if parts := context.cached(waves_in, fortnight):
        markup.waves("These numbers include:", [part.wave for part in parts])
    if why_no_results := context.why_no_results(Kind.TEST):
        st.caption(f"Which tests could come back is not known. {why_no_results}")


def _tile(label: str, tile: Tile, explanation: str) -> Markup:
    value = markup.inner_link(f"{tile.value:,}", rows_address(tile.query))
    before = markup.count_link(tile.before, tile.query_before)
    if tile.change:
        arrow = "▲ up" if tile.change > 0 else "▼ down"
        note = Markup("{} from {} a week earlier").format(arrow, before)
    else:
        note = Markup("the same as a week earlier")
    return markup.tile(label, value, note, explanation)


def _ready(context: PageContext) -> str:
    """A sentence on how many tests could come back. It is empty if there are no results."""
    if context.why_no_results(Kind.TEST):
        return ""
    when = "on that day" if context.filters.until else "today"
    ready = Query(context.filters.tests, What.NOT_RUNNING).in_group("verdict", Verdict.READY)
    count = context.count(ready)
    if not count:
        return f"No test could come back {when}."
    return markup.count_link(count, ready, "test", f"could come back {when}") + "."


def _show_history(context: PageContext) -> None:
    """Show the daily counts, in total or by platform."""
    filters = context.filters.tests
    waves: list[WaveRow] = []
    if st.query_params.get("by_platform") == "true":
        explanation = "A test counts on every platform that skips it, so the lines overlap."
        trend = context.cached(daily_counts, filters, "platform")
        other_view = markup.inner_link("In total", page_address("", filters))
    else:
        explanation = "The count at each midnight. Triangles mark the largest waves."
        trend = context.cached(daily_counts, filters)
        waves = context.cached(largest_waves, filters, _MOST_WAVES)
        address = page_address("", filters, {"by_platform": "true"})
        other_view = markup.inner_link("By platform", address)

    parts = [
        explanation,
        markup.for_mouse("Drag to zoom, and click a point for its tests."),
        other_view,
    ]
    markup.section("Tests not running over time", markup.joined(parts, between=" "))
    if not trend.times:
        widgets.empty("No test that matches the filters has been disabled.")
        return
    charts.show_history(trend, filters, key="history", height=_CHART_HEIGHT, waves=waves)

    if waves:
        lines = [[markup.wave_link(wave)] for wave in sorted(waves, key=lambda wave: wave.start)]
        markup.folded_table("The marked waves", lines, header=[])


def _show_weeks(context: PageContext) -> None:
    markup.section(
        "Disables against re-enables",
        "Disables go up and closes go down. Only a re-enable means that the test runs again. "
        + markup.for_mouse("Click a bar for its rows."),
    )
    changes = Query(context.filters.tests, What.CHANGES, start=context.start(weeks=_DEFAULT_WEEKS))
    above = {str(change): changes.in_group("change", change) for change in _STARTS}
    below = {str(change): changes.in_group("change", change) for change in _ENDS}
    if not charts.show_weeks(context, above=above, below=below, key="flow"):
        widgets.empty("No test was disabled or re-enabled in these weeks.")


def _show_red_runs(context: PageContext) -> None:
    """Show what flaky tests cost CI, if there are suite runs."""
    since = context.start(weeks=_DEFAULT_WEEKS)
    weeks = context.cached(weeks_of_runs, context.filters.unfiltered, since)
    if not weeks:
        return
    explanation = Markup(
        "Of {}, flaky tests alone turned {:,} red, and quarantine saved {:,}. {}."
    ).format(
        plural(sum(week.runs for week in weeks), "suite run"),
        sum(week.red_by_flakes for week in weeks),
        sum(week.saved for week in weeks),
        markup.inner_link(
            "See the flaky tests", page_address("triage", context.filters, {"list": "candidates"})
        ),
    )
    markup.section("Runs that flaky tests turned red", explanation)
    ignored = [key for key in sidebar.LABELS if key not in ("repo", "from", "to")]
    sidebar.say_ignored(context.filters, ignored, why="A run is red or green as a whole.")
    charts.show(figures.red_runs(weeks, height=_CHART_HEIGHT), key="red runs")
    lines = [
        [markup.day(week.monday), week.runs, week.red_by_flakes, week.saved, week.red_anyway]
        for week in reversed(weeks)
    ]
    header = ["Week from", "Runs", "Red by flaky tests", "Saved", "Red anyway"]
    markup.folded_table("The runs in numbers", lines, header=header)


def _show_today(context: PageContext) -> None:
    markup.section("Today", "What to do, the most urgent first. Click an action for its details.")
    sidebar.say_ignored(context.filters, ["from", "to"], why="This list is always for today.")
    show_today(context.undated)


def _show_changes(context: PageContext) -> None:
    query = Query(context.filters, What.CHANGES, start=context.now - WEEK)
    explanation = Markup("The latest of {} to tests and jobs in the 7 days to {}.").format(
        markup.count_link(context.count(query), query, "change"), markup.day(context.now)
    )
    markup.section("Recent changes", explanation)

    widgets.name_waves(context, query, "change")

    entries = []
    for row in transitions(context.reader, replace(query, without_waves=True), slice(_MOST_ITEMS)):
        facts = [
            tables.what_happened(row),
            f"{row.at:%b %d, %H:%M}",
            row.suite,
            row.where,
            spaced(row.reason or ""),
        ]
        name = tables.name_link(context, row.kind, row.name, row.suite)
        entries.append(markup.Item(name, small_print=markup.joined(facts)))
    markup.items(entries)
    compare = page_address("changes", context.filters, {"show": "net"})
    markup.show(markup.inner_link("Compare two dates", compare))


def _show_list(context: PageContext) -> None:
    """Show the answer to a search or to a choice of status. The Tests page has the whole list."""
    query = Query(context.with_skips)
    markup.section("Tests and jobs", "Click a row for its history.")
    if context.count(query):
        tables.show_rows(context, query, key="list", page_size=_ROWS_PER_PAGE)
    elif not detail.offer_results_of_search(context):
        widgets.empty("No open issue or known skip matches the filters.")
