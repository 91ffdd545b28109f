"""Did they really come back, and did they stay?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from tracker.dashboard import markup, plot, widgets
from tracker.dashboard.context import PageContext
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.presentation.wording import SOURCE_UNREAD
from tracker.reports.change.trend import weekly_reasons
from tracker.reports.reenables import stats
from tracker.reports.state.targets import list_targets
from tracker.text import plural, spaced
from tracker.times import DAY

_DAYS_DRAWN = 120
_MOST_ROWS = 10
_MOST_SKIPS = 500


def show(context: PageContext) -> None:
    context = replace(context, where=context.where.tests)
    tiles = widgets.tiles()
    _reasons(context)
    with tiles:
        _tiles(context)
    _survival(context)
    _relapses(context)
    _offenders(context)
    _skipped(context)


def _tiles(context: PageContext) -> None:
    ends = context.cached(stats.count_ends, context.where)
    curve = context.cached(stats.survival, context.where).get("")
    month = next(reversed(context.cached(stats.relapses, context.where)), None)
    apart = ", ".join(f"{count:,} {spaced(name)}" for name, count in ends.not_back.items())
    period = f"since {context.where.since:%Y-%m-%d}" if context.where.since else "in all"
    half = curve and curve.median_days
    _figure("Re-enabled", f"{ends.reenabled:,}", period, "Ends after which the test ran again.")
    _figure("Closed, not back", f"{ends.all_not_back:,}", period, f"{apart}.")
    _figure(
        "Median time off",
        f"{half:.1f} days" if half else "not reached",
        f"of {plural(curve.episodes if curve else 0, 'episode')}",
        "The Kaplan-Meier median, in which open episodes count too.",
    )
    _figure(
        "Relapse in 30 days",
        f"{month.rate:.0%}" if month and month.rate is not None else "no sample",
        f"of {plural(month.sample if month else 0, 're-enable')}",
        "Among re-enables at least 30 days old, those that were disabled again within 30 days.",
    )


def _figure(label: str, value: str, sample: str, explanation: str) -> None:
    st.metric(label, value, sample, "off", delta_arrow="off", help=explanation, border=True)


def _reasons(context: PageContext) -> None:
    markup.section(
        "Why they ended", "Re-enables go up, by reason. Tests that did not come back go down."
    )
    series = context.cached(weekly_reasons, context.recent(weeks=52))
    if series.times:
        plot.show(figures.weekly(series, list(Reason), list(Outcome), "Episodes ended"), "reasons")
    else:
        widgets.empty("No episode ended in these weeks.")


def _grouping(key: str, options: list[str]) -> Any:
    return st.segmented_control(
        "Split by", options, default=options[0], required=True, key=key, bind="query-params",
        label_visibility="collapsed",
    )  # fmt: skip


def _survival(context: PageContext) -> None:
    markup.section(
        "Time to re-enable",
        "The share still off, by Kaplan-Meier. A test that is still off, or did not come back, "
        "counts for as long as it was seen. A split shows the nine largest groups.",
    )
    by = _grouping("curves", ["together", "platform", "owner"])
    if curves := context.cached(
        stats.survival, context.where, None if by == "together" else by, DAY
    ):
        plot.show(figures.survival(curves, _DAYS_DRAWN, by_platform=by == "platform"), "survival")
    else:
        widgets.empty("No episode began in this period.")


def _relapses(context: PageContext) -> None:
    markup.section(
        "Relapse rates",
        "The share disabled again, among re-enables old enough to have had the chance.",
    )
    by = _grouping("relapses", ["reason", "platform", "suite", "owner"])
    groups = list(stats.by_group(context.cached(stats.relapses, context.where, by)).items())[
        :_MOST_ROWS
    ]
    if not groups:
        widgets.empty("Nothing was re-enabled in this period.")
        return
    header = [by.title(), *(f"Within {days} days" for days in stats.RELAPSE_DAYS)]
    named = (
        (markup.dotted(g) if by in ("reason", "platform") else g, rates) for g, rates in groups
    )
    markup.table(header, ([name, *(rate.text for rate in rates)] for name, rates in named))


def _offenders(context: PageContext) -> None:
    markup.section("Repeat offenders", "The tests with the most episodes in this period.")
    rows = [
        [
            widgets.target_link(context, Kind.TEST, o.name, o.suite),
            o.suite,
            o.episodes,
            int(o.days_off),
            "yes" if o.off_now else "no",
        ]
        for o in context.cached(stats.repeat_offenders, context.where, _MOST_ROWS)
    ]
    if rows:
        markup.table(["Test", "Suite", "Episodes", "Days off", "Off now"], rows)
    else:
        widgets.empty("No test was disabled twice.")


def _skipped(context: PageContext) -> None:
    markup.section("Skipped in source", "The issue is closed, but a skip in the code cites it.")
    where = replace(context.where, statuses=(Status.SKIPPED_IN_SOURCE,))
    if rows := context.cached(list_targets, where, _MOST_SKIPS):
        widgets.target_table(context, "skipped", rows, most_rows=_MOST_ROWS)
    elif context.reader.knows_skips(context.where):
        st.success("The last scan found no such skip for these filters.")
    else:
        st.warning(SOURCE_UNREAD)
