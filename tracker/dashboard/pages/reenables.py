"""Did they really come back, and did they stay?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from tracker.dashboard import markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.change.trend import weekly_reasons
from tracker.reports.reenables import stats
from tracker.reports.state.targets import list_targets
from tracker.text import plural, spaced
from tracker.times import DAY

_DEFAULT_WEEKS = 52
_SURVIVAL_DAYS = 120
_MOST_ROWS = 10
_MOST_SKIPS = 500


def show(context: PageContext) -> None:
    context = replace(context, where=context.where.tests)  # no part of this page is about jobs
    if not context.reader.knows_skips(context.where):
        st.warning(wording.SOURCE_UNREAD)
    with widgets.tile_row():
        _show_end_tiles(context)
        _show_median_tile(context)
        _show_relapse_tile(context)
    _show_who_stayed(context)
    _show_reasons(context)
    _show_survival(context)
    _show_relapses(context)
    _show_offenders(context)
    _show_skipped(context)


def _show_end_tiles(context: PageContext) -> None:
    ends = context.cached(stats.count_ends, context.where)
    period = "in all"
    if context.where.since:
        period = f"since {context.where.since:%Y-%m-%d}"
    outcomes = [f"{count:,} {spaced(outcome)}" for outcome, count in ends.not_back.items()]

    widgets.plain_tile(
        "Re-enabled",
        f"{ends.reenabled:,}",
        note=period,
        help_text="Ends after which the test ran again.",
    )
    widgets.plain_tile(
        "Closed, not back",
        f"{ends.all_not_back:,}",
        note=period,
        help_text=f"{', '.join(outcomes)}.",
    )


def _show_median_tile(context: PageContext) -> None:
    curve = context.cached(stats.survival, context.where).get("")
    episodes = curve.episodes if curve else 0
    median = "not reached"
    if curve and curve.median_days is not None:
        median = f"{curve.median_days:.1f} days"

    widgets.plain_tile(
        "Median time off",
        median,
        note=f"of {plural(episodes, 'episode')}",
        help_text="The Kaplan-Meier median, in which open episodes count too.",
    )


def _show_relapse_tile(context: PageContext) -> None:
    days = max(stats.RELAPSE_DAYS)
    rate = "no sample"
    sample = 0
    for relapse in context.cached(stats.relapses, context.where):
        if relapse.days == days and relapse.rate is not None:
            rate = f"{relapse.rate:.0%}"
            sample = relapse.sample

    widgets.plain_tile(
        f"Relapse in {days} days",
        rate,
        note=f"of {plural(sample, 're-enable')}",
        help_text=(
            f"Among re-enables at least {days} days old, "
            f"those that were disabled again within {days} days."
        ),
    )


def _show_who_stayed(context: PageContext) -> None:
    ends = context.cached(stats.count_ends, context.where)
    if ends.reenabled:
        markup.section("How many came back, and how many stayed", wording.came_back(ends))


def _show_reasons(context: PageContext) -> None:
    markup.section(
        "Why they ended", "Re-enables go up, by reason. Tests that did not come back go down."
    )
    series = context.cached(weekly_reasons, context.recent(weeks=_DEFAULT_WEEKS))
    if not series.times:
        widgets.empty("No episode ended in these weeks.")
        return
    figure = figures.weekly(series, above=list(Reason), below=list(Outcome), title="Episodes ended")
    widgets.chart(figure, key="reasons")


def _choose_split(options: list[str], *, key: str) -> Any:
    """Offer ways to split a report into groups, and return the chosen one, or else the first."""
    return st.segmented_control(
        "Split by",
        options,
        default=options[0],
        required=True,
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )


def _show_survival(context: PageContext) -> None:
    markup.section(
        "Time to re-enable",
        "The share still off, by Kaplan-Meier. A test that is still off, or did not come back, "
        "counts for as long as it was seen. A split shows the nine largest groups.",
    )
    split = _choose_split(["together", "platform", "owner"], key="curves")
    by = None if split == "together" else split
    curves = context.cached(stats.survival, context.where, by, DAY)
    if not curves:
        widgets.empty("No episode began in this period.")
        return
    figure = figures.survival(curves, days=_SURVIVAL_DAYS, by_platform=by == "platform")
    widgets.chart(figure, key="survival")


def _show_relapses(context: PageContext) -> None:
    markup.section(
        "Relapse rates",
        "The share disabled again, among re-enables old enough to have had the chance.",
    )
    by = _choose_split(["reason", "platform", "suite", "owner"], key="relapses")
    rates_by_group = stats.by_group(context.cached(stats.relapses, context.where, by))
    if not rates_by_group:
        widgets.empty("Nothing was re-enabled in this period.")
        return

    groups_have_colours = by in ("reason", "platform")
    rows = []
    for group in list(rates_by_group)[:_MOST_ROWS]:
        name = markup.dotted(group) if groups_have_colours else group
        rates = [rate.text for rate in rates_by_group[group]]
        rows.append([name, *rates])
    periods = [f"Within {days} days" for days in stats.RELAPSE_DAYS]
    markup.table(rows, header=[by.title(), *periods])


def _show_offenders(context: PageContext) -> None:
    markup.section("Repeat offenders", "The tests with the most episodes in this period.")
    offenders = context.cached(stats.repeat_offenders, context.where, _MOST_ROWS)
    if not offenders:
        widgets.empty("No test was disabled twice.")
        return

    rows = []
    for test in offenders:
        name = widgets.target_link(context, Kind.TEST, test.name, test.suite)
        off_now = "yes" if test.off_now else "no"
        rows.append([name, test.suite, test.episodes, int(test.days_off), off_now])
    markup.table(rows, header=["Test", "Suite", "Episodes", "Days off", "Off now"])


def _show_skipped(context: PageContext) -> None:
    markup.section(
        "Skipped in source", "No issue keeps them off, but a skip in the code cites one."
    )
    where = replace(context.where, statuses=(Status.SKIPPED_IN_SOURCE,))
    rows = context.cached(list_targets, where, _MOST_SKIPS)
    if rows:
        tables.target_table(context, rows, key="skipped", most_rows=_MOST_ROWS)
    elif context.reader.knows_skips(context.where):
        st.success("The source has no such skip for these filters.")
    else:
        widgets.empty("This is unknown until the source has been read.")
