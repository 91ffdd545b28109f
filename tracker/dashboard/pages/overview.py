"""Is it getting better, and what needs me today?"""

import streamlit as st

from tracker.dashboard import markup, results, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, go_to, not_running_address
from tracker.history.reasons import Outcome
from tracker.history.state import Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.change.moves import Change, Move
from tracker.reports.change.overview import Tile, headlines, latest_changes
from tracker.reports.change.trend import daily_counts, weekly_flow
from tracker.reports.change.waves import WaveRow, find_waves, largest, shares_of
from tracker.reports.findings.audit import CODES, count_by_code
from tracker.reports.query.filter import Filter
from tracker.reports.state.targets import list_targets
from tracker.text import plural, spaced

_DEFAULT_WEEKS = 26
_MOST_WAVES = 8
_MOST_ITEMS = 6
_MOST_TARGETS = 300


def show(context: PageContext) -> None:
    _show_headlines(context)
    # The count stands above the top chart but is made after it, so that the chart need not wait.
    ready_place = st.container()
    _show_history(context)
    with ready_place:
        _show_ready(context)
    _show_weekly_flow(context)
    with st.grid(2, min_column_width=340, gap="medium"):
        with st.container():
            _show_findings(context)
        with st.container():
            _show_changes(context)
    _show_targets(context)


def _show_headlines(context: PageContext) -> None:
    numbers = context.cached(headlines, context.where)
    source_read = context.reader.knows_skips(context.where)
    parts = wording.two_parts(
        by_issue=numbers.tests_off.value, in_source=numbers.in_source.value, source_read=source_read
    )
    with widgets.tile_row():
        _show_tile(
            wording.NOT_RUNNING,
            numbers.not_running,
            "Tests that an open issue makes CI skip, or else a skip in source that cites an issue.",
        )
        _show_tile(
            "Unstable jobs",
            numbers.unstable_jobs,
            f"Jobs that run but may fail. Disabled jobs: {numbers.disabled_jobs.value}.",
        )
        _show_tile(
            "Weekly re-enables",
            numbers.reenabled,
            "Tests that really came back in the last 7 days, against the 7 days before.",
            more_is_good=True,
            doubt="" if source_read else wording.MAY_HAVE_MOVED,
        )
        _show_tile(
            "Weekly relapses",
            numbers.relapsed,
            "Tests that were disabled again in the last 7 days, against the 7 days before.",
        )

    total = f"{plural(numbers.not_running.value, 'test')} not running"
    address = not_running_address(context.where)
    markup.show(markup.inner_link(total, address) + f": {parts}.")
    if not source_read:
        st.caption(wording.SOURCE_UNREAD)


def _show_ready(context: PageContext) -> None:
    """Say how many tests could come back, with links to their rows and to the steps."""
    why_no_results = results.why_none(context, Kind.TEST)
    if why_no_results:
        st.caption(f"Which tests could come back is not known. {why_no_results}")
        return

    when = "on that day" if context.where.until else "today"
    count = results.count_ready(context)
    if not count:
        markup.show(markup.joined([f"No test could come back {when}."]))
        return
    rows = Destination("tests", {"verdict": str(Verdict.READY)}).address(context.where)
    steps = Destination("triage", {"list": "ready"}).address(context.where)
    headline = markup.inner_link(f"{plural(count, 'test')} could come back {when}", rows)
    markup.show(headline + ". " + markup.inner_link("See what to do", steps) + ".")


def _show_tile(
    label: str, tile: Tile, explanation: str, *, more_is_good: bool = False, doubt: str = ""
) -> None:
    """Show a number with its change in a week, in green if that is for the better.

    A `doubt` about the number takes the place of its change.
    """
    if doubt and tile.value:
        widgets.plain_tile(label, f"{tile.value:,}", note=doubt, help_text=explanation)
    elif tile.change:
        st.metric(
            label,
            f"{tile.value:,}",
            delta=f"{tile.change:+,}",
            delta_color="normal" if more_is_good else "inverse",
            delta_description="in 7 days",
            help=explanation,
            border=True,
        )
    else:
        widgets.plain_tile(
            label, f"{tile.value:,}", note="no change in 7 days", help_text=explanation
        )


def _show_history(context: PageContext) -> None:
    # The heading stands before the toggle, but what it says depends on the toggle.
    with st.container(horizontal=True, vertical_alignment="bottom"):
        heading_place = st.container()
        by_platform = st.toggle("By platform", key="by_platform", bind="query-params")

    if by_platform:
        explanation = "A test counts on every platform that skips it, so the lines overlap."
        series = context.cached(daily_counts, context.where.tests, "platform")
        waves = []
    else:
        explanation = "The count at each midnight. Triangles mark the largest waves. Drag to zoom."
        series = context.cached(daily_counts, context.where.tests)
        waves = _largest_waves(context)

    with heading_place:
        markup.section("Tests not running over time", explanation)
    if not series.times:
        widgets.empty("No test that matches the filters has been disabled.")
        return
    widgets.chart(figures.history(series, wording.NOT_RUNNING, waves), key="history")


def _largest_waves(context: PageContext) -> list[WaveRow]:
    """The repository's largest waves, counting only the tests that match the filter."""
    # Looking for waves is slow, so every filter shares those of the whole repository.
    all_waves = context.cached(find_waves, Filter(repos=context.where.repos))
    largest_waves = largest(all_waves, context.where, _MOST_WAVES)
    return context.cached(shares_of, context.where, largest_waves)


def _show_weekly_flow(context: PageContext) -> None:
    markup.section(
        "Disables against re-enables",
        "Disables go up and ends go down. Only a re-enable means that the test runs again.",
    )
    series = context.cached(weekly_flow, context.recent(weeks=_DEFAULT_WEEKS).tests)
    if not series.times:
        widgets.empty("No test was disabled or re-enabled in these weeks.")
        return
    figure = figures.weekly(
        series, above=[Move.NEW, Move.AGAIN], below=list(Outcome), title="Tests"
    )
    widgets.chart(figure, key="flow")


def _show_findings(context: PageContext) -> None:
    markup.section("Needs a person", "The audit's findings by kind, the most pressing first.")
    findings = context.findings()
    if not findings:
        st.success("No open issue needs a person.")
        return

    entries = []
    for code, count in count_by_code(findings).items():
        example = next(finding for finding in findings if finding.code == code)
        entry = markup.Item(
            headline=f"{CODES[code]}: {plural(count, 'issue')}",
            small_print=markup.issue_link(example.issue, example.url, example.title),
        )
        entries.append(entry)
    markup.items(entries[:_MOST_ITEMS])
    st.button("See the fixes", on_click=go_to, args=[Destination("audit")])


def _show_changes(context: PageContext) -> None:
    changes = context.cached(latest_changes, context.where)
    markup.section("Recent changes", f"The latest of {len(changes):,} in the last 7 days.")

    entries = []
    for change in changes[:_MOST_ITEMS]:
        name = widgets.target_link(context, change.kind, change.name, change.suite)
        entries.append(markup.Item(headline=name, small_print=_describe(change)))
    markup.items(entries)
    st.button("Compare two dates", on_click=go_to, args=[Destination("compare")])


def _describe(change: Change) -> str:
    """What happened, when, where and why, in one line."""
    colour_name: str = change.outcome or change.change
    if change.is_unstable_start:
        colour_name = Status.UNSTABLE
    parts = [
        markup.dotted(colour_name, wording.what_happened(change)),
        f"{change.at:%b %d, %H:%M}",
        change.suite,
        change.where,
        spaced(change.reason or ""),
    ]
    return markup.joined(parts)


def _show_targets(context: PageContext) -> None:
    rows = context.cached(list_targets, context.with_skips, _MOST_TARGETS)
    explanation = "Click a row for its history."
    if len(rows) == _MOST_TARGETS:
        explanation += f" These are the {_MOST_TARGETS} most recent. See"
        every = markup.inner_link("all tests not running", not_running_address(context.where))
        explanation = markup.joined([explanation, every], between=" ") + "."

    markup.section("Tests and jobs", explanation)
    if not rows:
        widgets.empty("No open issue or known skip matches the filters.")
        return
    tables.target_table(context, rows, key="overview list", most_rows=12)
