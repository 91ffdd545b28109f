"""Which jobs have overstayed?"""

import streamlit as st

from tracker.dashboard import detail, markup, plot, widgets
from tracker.dashboard.context import PageContext
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports.change.trend import daily_counts
from tracker.reports.state.detail import job_timeline
from tracker.reports.state.targets import list_targets, oldest_first, overdue

_MOST_LANES = 30


def show(context: PageContext) -> None:
    if name := st.query_params.get("job"):
        detail.show(context, Kind.JOB, name, "")
        return
    _timeline(context)
    _table(context)
    markup.section("Jobs off over time", "Unstable and disabled jobs together, at each midnight.")
    series = context.cached(daily_counts, context.where.jobs)
    if series.times:
        plot.show(figures.history(series, "Jobs off", height=240), "job history")
    else:
        widgets.empty("No job that matches the filters has been off.")


def _timeline(context: PageContext) -> None:
    markup.section(
        "Jobs by workflow", f"Up to {_MOST_LANES}: those that are off now, then the most recent."
    )
    where = context.recent(weeks=26)
    if stretches := context.cached(job_timeline, where, _MOST_LANES):
        plot.show(figures.timeline(stretches, where.since, context.now), "job timeline")
    else:
        widgets.empty("No job that matches the filters was off in this period.")


def _table(context: PageContext) -> None:
    rows = oldest_first(context.cached(list_targets, context.where.jobs))
    limit = context.site.settings.overdue_job_days
    if rows:
        late = f"{len(overdue(rows, limit, context.now))} of {len(rows)} have been off"
        markup.section(
            "Longest first", f"{late} for over {limit} days. Click a row for its history."
        )
        widgets.target_table(context, "jobs", rows)
