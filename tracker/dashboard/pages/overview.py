"""Is it getting better, and what needs me today?"""

import streamlit as st

from tracker.dashboard import markup, plot, widgets
from tracker.dashboard.context import PageContext, go_to
from tracker.history.reasons import Outcome
from tracker.presentation import figures
from tracker.reports.change.moves import Change, Move
from tracker.reports.change.overview import headlines, latest_changes
from tracker.reports.change.trend import daily_counts, weekly_flow
from tracker.reports.change.waves import WaveRow, find_waves, largest, shares_of
from tracker.reports.findings.audit import CODES, count_by_code
from tracker.reports.query.filter import Filter
from tracker.reports.state.targets import list_targets
from tracker.text import plural, spaced

_WAVES_MARKED = 8
_LINES = 6
_MOST_LISTED = 300
_VERBS = {Move.NEW: "disabled", Move.AGAIN: "disabled again"}


def show(context: PageContext) -> None:
    tiles = widgets.tiles()
    _history(context)
    with tiles:
        _tiles(context)
    _flow(context)
    with st.grid(2, min_column_width=380, gap="medium"):
        with st.container():
            _findings(context)
        with st.container():
            _changes(context)
    _list(context)


def _tiles(context: PageContext) -> None:
    found = context.cached(headlines, context.where)
    jobs = f"Jobs that run but may fail. Disabled jobs: {found.disabled_jobs.value}."
    widgets.tile("Disabled tests", found.tests_off, "Tests that an open issue makes CI skip.")
    widgets.tile("Unstable jobs", found.unstable_jobs, jobs)
    back = "Tests that really came back in the last 7 days, against the 7 days before."
    widgets.tile("Weekly re-enables", found.reenabled, back, more_is_good=True)
    again = "Tests that were disabled again in the last 7 days, against the 7 days before."
    widgets.tile("Weekly relapses", found.relapsed, again)


def _history(context: PageContext) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        heading = st.container()
        split = st.toggle("By platform", key="by_platform", bind="query-params")
    with heading:
        markup.section(
            "Disabled tests over time",
            "A test counts on every platform that skips it, so the lines overlap."
            if split
            else "The count at each midnight. Triangles mark the largest waves. Drag to zoom.",
        )
    series = context.cached(daily_counts, context.where.tests, "platform" if split else None)
    if not series.times:
        widgets.empty("No test that matches the filters has been disabled.")
        return
    waves = [] if split else _waves(context)
    plot.show(figures.history(series, "Tests off", waves), "history")


def _waves(context: PageContext) -> list[WaveRow]:
    """The repository's largest, so that a new filter need not look for waves again."""
    waves = context.cached(find_waves, Filter(repos=context.where.repos))
    return context.cached(shares_of, context.where, largest(waves, context.where, _WAVES_MARKED))


def _flow(context: PageContext) -> None:
    caveat = (
        "Only a re-enable means that the test runs again."
        if context.reader.knows_skips(context.where)
        else "No checkout has been scanned, so a skip that moved into the source looks re-enabled."
    )
    markup.section("Disables against re-enables", f"Disables go up and ends go down. {caveat}")
    series = context.cached(weekly_flow, context.recent(weeks=26).tests)
    if series.times:
        plot.show(figures.weekly(series, [Move.NEW, Move.AGAIN], list(Outcome), "Tests"), "flow")
    else:
        widgets.empty("No test was disabled or re-enabled in these weeks.")


def _findings(context: PageContext) -> None:
    markup.section("Needs a person", "The audit's findings by kind, the most pressing first.")
    findings = context.findings()
    examples = {finding.code: finding for finding in reversed(findings)}
    markup.items(
        (
            f"{CODES[code]}: {plural(count, 'issue')}",
            markup.link(f"#{examples[code].issue}", examples[code].url)
            + f" {examples[code].title}",
        )
        for code, count in list(count_by_code(findings).items())[:_LINES]
    )
    if findings:
        st.button("See the fixes", on_click=go_to, args=["audit"])
    else:
        st.success("No open issue needs a person.")


def _changes(context: PageContext) -> None:
    changes = context.cached(latest_changes, context.where)
    markup.section("Recent changes", f"The latest of {len(changes):,} in the last 7 days.")
    markup.items(
        (widgets.target_link(context, c.kind, c.name, c.suite), _small_print(c))
        for c in changes[:_LINES]
    )
    st.button("Compare two dates", on_click=go_to, args=["compare"])


def _small_print(change: Change) -> str:
    what = str(change.outcome or change.change)
    verb = "unstable" if change.is_unstable_start else _VERBS.get(change.change) or spaced(what)
    parts = [f"{change.at:%b %d, %H:%M}", change.suite, change.where, spaced(change.reason or "")]
    return markup.joined(
        [markup.dotted("unstable" if change.is_unstable_start else what, verb), *parts]
    )


def _list(context: PageContext) -> None:
    rows = context.cached(list_targets, context.where, _MOST_LISTED)
    cut = f" These are the {_MOST_LISTED} most recent." if len(rows) == _MOST_LISTED else ""
    markup.section("Tests and jobs", f"Click a row for its history.{cut}")
    if rows:
        widgets.target_table(context, "overview list", rows, most_rows=12)
    else:
        widgets.empty("Nothing that matches the filters is off.")
