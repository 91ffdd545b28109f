"""Which jobs have overstayed?"""

import streamlit as st

from tracker.dashboard import detail, markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports.change.trend import daily_counts
from tracker.reports.state.detail import job_timeline
from tracker.reports.state.targets import list_targets, oldest_first, overdue

_MOST_LANES = 30
_DEFAULT_WEEKS = 26


def show(context: PageContext) -> None:
    """Show all jobs, or the one that the URL names."""
    name = st.query_params.get("job")
    if name:
        detail.show(context, Kind.JOB, name)
        return
    _show_timeline(context)
    _show_longest(context)
    _show_history(context)


def _show_timeline(context: PageContext) -> None:
    markup.section(
        "Jobs by workflow", f"Up to {_MOST_LANES}: those that are off now, then the most recent."
    )
    where = context.recent(weeks=_DEFAULT_WEEKS)
    bars = context.cached(job_timeline, where, _MOST_LANES)
    if not bars:
        widgets.empty("No job that matches the filters was off in this period.")
        return
    figure = figures.timeline(bars, since=where.since, now=context.now)
    widgets.chart(figure, key="job timeline")


def _show_longest(context: PageContext) -> None:
    jobs = oldest_first(context.cached(list_targets, context.where.jobs))
    if not jobs:
        return
    days_allowed = context.site.settings.overdue_job_days
    overdue_jobs = overdue(jobs, days_allowed, context.now)
    markup.section(
        "Longest first",
        f"{len(overdue_jobs)} of {len(jobs)} have been off for over {days_allowed} days. "
        "Click a row for its history.",
    )
    tables.target_table(context, jobs, key="jobs")


def _show_history(context: PageContext) -> None:
    markup.section("Jobs off over time", "Unstable and disabled jobs together, at each midnight.")
    series = context.cached(daily_counts, context.where.jobs)
    if not series.times:
        widgets.empty("No job that matches the filters has been off.")
        return
    widgets.chart(figures.history(series, "Jobs off", height=240), key="job history")
