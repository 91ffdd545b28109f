"""Is it getting better, and what needs me today?"""

from dataclasses import replace
from datetime import datetime

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import bars, days, history_chart, markup, results, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, not_running_address
from tracker.history.reasons import Outcome
from tracker.history.state import DISABLED_OR_UNSTABLE, Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.change.moves import Change, Move
from tracker.reports.findings.audit import CODES, count_by_code
from tracker.reports.rows import list_targets
from tracker.reports.trend import Headlines, Tile, headlines, latest_changes, weekly_flow
from tracker.text import plural, spaced

_DEFAULT_WEEKS = 26
_MOST_ITEMS = 6
_MOST_TARGETS = 300

# The views of the rows behind the history, by the value of the parameter `section`.
_ROW_VIEWS = {days.SECTION: days.show_rows, "wave": history_chart.show_wave}

_UNSTABLE_JOBS = Destination("jobs", {"status": str(Status.UNSTABLE)})
_DISABLED_JOBS = Destination("jobs", {"status": str(Status.DISABLED)})
_OFF_BY_ISSUE = Destination("tests", {"status": [str(status) for status in DISABLED_OR_UNSTABLE]})
_IN_SOURCE = Destination("tests", {"status": str(Status.SKIPPED_IN_SOURCE)})
_REENABLES = Destination("changes", {"week": "last", "section": str(Outcome.REENABLED)})
_RELAPSES = Destination("changes", {"week": "last", "section": str(Move.AGAIN)})
_RECENT = Destination("changes", {"recent": "true"})


def show(context: PageContext) -> None:
    any_status = replace(context, filters=replace(context.filters, statuses=()))
    show_rows = _ROW_VIEWS.get(st.query_params.get("section", ""))
    if show_rows:
        widgets.way_back(context, "Back to the Overview", "")
        sidebar.say_ignored(
            context.filters, ["status"], why="The history does not go by it either."
        )
        show_rows(any_status)
        return

    # A status is of one day, and the history of only today's disabled tests would always rise.
    if context.filters.statuses:
        st.info("Status looks at one day only, so it narrows just the list at the bottom.")
    if context.filters.verdicts:
        st.info("Verdict picks tests as they stand now, so the trend is of those tests alone.")
    _show_numbers(any_status)
    _show_targets(context)


def _show_numbers(context: PageContext) -> None:
    _show_headlines(context)
    # The count stands above the top chart but is made after it, so that the chart need not wait.
    ready_place = st.container()
    history_chart.show(context)
    with ready_place:
        _show_ready(context)
    _show_weekly_flow(context)
    with st.grid(2, min_column_width=340, gap="medium"):
        with st.container():
            _show_findings(context)
        with st.container():
            _show_changes(context)


def _show_headlines(context: PageContext) -> None:
    filters = context.filters
    numbers = context.cached(headlines, filters)
    source_read = context.reader.knows_skips(filters)
    with widgets.tile_row():
        _show_tile(
            f"[{wording.NOT_RUNNING}]({not_running_address(filters)})",
            numbers.not_running,
            "Tests that an open issue makes CI skip, or else a skip in source that cites an issue.",
        )
        _show_tile(
            f"[Unstable jobs]({_UNSTABLE_JOBS.address(filters)})",
            numbers.unstable_jobs,
            "Jobs that run but may fail.",
        )
        _show_tile(
            f"[Weekly re-enables]({_REENABLES.address(filters)})",
            numbers.reenabled,
            "Episodes whose test really came back in the last 7 days, against the 7 days before.",
            more_is_good=True,
            doubt="" if source_read else wording.MAY_HAVE_MOVED,
        )
        _show_tile(
            f"[Weekly relapses]({_RELAPSES.address(filters)})",
            numbers.relapsed,
            "Episodes in which a test was disabled again, in the last 7 days against the 7 before.",
        )
    _show_in_words(context, numbers, source_read=source_read)
    if not source_read:
        st.caption(wording.SOURCE_UNREAD)


def _show_in_words(context: PageContext, numbers: Headlines, *, source_read: bool) -> None:
    """Say what each headline counts and as of when, with a link to its rows."""
    filters = context.filters

    def counted(tile: Tile, noun: str, rows: Destination) -> str:
        return markup.inner_link(plural(tile.value, noun), rows.address(filters))

    total = f"{plural(numbers.not_running.value, 'test')} not running"
    by_issue = f"{numbers.tests_off.value:,} {wording.BY_ISSUE}"
    in_source = f"an unknown number {wording.IN_SOURCE}"
    if source_read or numbers.in_source.value:
        count = wording.in_source_count(numbers.in_source.value, source_read=source_read)
        in_source = markup.inner_link(f"{count} {wording.IN_SOURCE}", _IN_SOURCE.address(filters))

    sentences = Markup(
        "{as_of}, {total}: {by_issue}, {in_source}. {unstable} and {disabled}. "
        "In the 7 days to then, {reenables} ended in a re-enable and {relapses} began as a relapse."
    ).format(
        as_of=wording.as_of(context.now),
        total=markup.inner_link(total, not_running_address(filters)),
        by_issue=markup.inner_link(by_issue, _OFF_BY_ISSUE.address(filters)),
        in_source=in_source,
        unstable=counted(numbers.unstable_jobs, "unstable job", _UNSTABLE_JOBS),
        disabled=counted(numbers.disabled_jobs, "disabled job", _DISABLED_JOBS),
        reenables=counted(numbers.reenabled, "episode", _REENABLES),
        relapses=counted(numbers.relapsed, "episode", _RELAPSES),
    )
    markup.show(sentences)


def _show_ready(context: PageContext) -> None:
    """Say how many tests could come back, with links to their rows and to the steps."""
    why_no_results = results.why_none(context, Kind.TEST)
    if why_no_results:
        st.caption(f"Which tests could come back is not known. {why_no_results}")
        return

    when = "on that day" if context.filters.until else "today"
    count = results.count_ready(context)
    if not count:
        markup.show(markup.joined([f"No test could come back {when}."]))
        return
    rows = Destination("tests", {"verdict": str(Verdict.READY)}).address(context.filters)
    steps = Destination("triage", {"list": "ready"}).address(context.filters)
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


def _show_weekly_flow(context: PageContext) -> None:
    markup.section(
        "Disables against re-enables",
        "Episodes: starts go up and ends go down. Only a re-enable means that the test runs "
        "again. Click a bar for its rows.",
    )
    series = context.cached(weekly_flow, context.recent(weeks=_DEFAULT_WEEKS).tests)
    if not series.times:
        widgets.empty("No test was disabled or re-enabled in these weeks.")
        return
    bars.show(
        context,
        series,
        above=[Move.NEW, Move.AGAIN],
        below=list(Outcome),
        title="Episodes",
        key="flow",
        rows_of=_rows_of_bar,
    )


def _rows_of_bar(monday: datetime, group: str) -> Destination:
    return Destination("changes", {"week": f"{monday:%Y-%m-%d}", "section": group})


def _show_findings(context: PageContext) -> None:
    markup.section("Needs a person", "The audit's findings by kind, the most pressing first.")
    findings = context.findings()
    if not findings:
        st.success("No open issue needs a person.")
        return

    entries = []
    for code, count in count_by_code(findings).items():
        example = next(finding for finding in findings if finding.code == code)
        address = Destination("audit", {"finding": code}).address(context.filters)
        entry = markup.Item(
            headline=markup.inner_link(f"{CODES[code]}: {plural(count, 'finding')}", address),
            small_print=markup.issue_link(example.issue, example.url, example.title),
        )
        entries.append(entry)
    markup.items(entries[:_MOST_ITEMS])
    markup.show(markup.inner_link("See the fixes", Destination("audit").address(context.filters)))


def _show_changes(context: PageContext) -> None:
    changes = context.cached(latest_changes, context.filters)
    every = markup.inner_link(plural(len(changes), "change"), _RECENT.address(context.filters))
    explanation = Markup("The latest of {} to tests and jobs in the 7 days to {}.")
    markup.section("Recent changes", explanation.format(every, f"{context.now:%Y-%m-%d}"))

    entries = []
    for change in changes[:_MOST_ITEMS]:
        name = widgets.target_link(context, change.kind, change.name, change.suite)
        entries.append(markup.Item(headline=name, small_print=_describe(change)))
    markup.items(entries)
    compare = Destination("compare").address(context.filters)
    markup.show(markup.inner_link("Compare two dates", compare))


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
        every = markup.inner_link("all tests not running", not_running_address(context.filters))
        explanation = markup.joined([explanation, every], between=" ") + "."

    markup.section("Tests and jobs", explanation)
    if not rows:
        widgets.empty("No open issue or known skip matches the filters.")
        return
    tables.target_table(context, rows, key="overview list", most_rows=12)
