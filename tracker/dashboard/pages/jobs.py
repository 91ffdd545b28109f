"""Which jobs have overstayed?"""

import streamlit as st

from tracker.dashboard import charts, detail, markup, plot, widgets
from tracker.dashboard.visit import Visit
from tracker.parsing import Kind
from tracker.reports.detail import job_stretches
from tracker.reports.targets import list_targets, oldest_first, overdue
from tracker.reports.trend import daily_counts

_MOST_LANES = 30


def show(visit: Visit) -> None:
    if name := st.query_params.get("job"):
        detail.show(visit, Kind.JOB, name, "")
        return
    _timeline(visit)
    _table(visit)
    markup.section("Jobs off over time", "Unstable and disabled jobs together, at each midnight.")
    series = visit.ask(daily_counts, visit.where.jobs)
    if series.times:
        plot.show(charts.history(series, "Jobs off", height=240), "job history")
    else:
        widgets.empty("No job that matches the filters has been off.")


def _timeline(visit: Visit) -> None:
    markup.section(
        "Jobs by workflow", f"Up to {_MOST_LANES}: those that are off now, then the most recent."
    )
    where = visit.recent(weeks=26)
    if stretches := visit.ask(job_stretches, where, _MOST_LANES):
        plot.show(charts.timeline(stretches, where.since, visit.now), "job timeline")
    else:
        widgets.empty("No job that matches the filters was off in this period.")


def _table(visit: Visit) -> None:
    rows = oldest_first(visit.ask(list_targets, visit.where.jobs))
    limit = visit.site.settings.overdue_job_days
    if rows:
        late = f"{len(overdue(rows, limit, visit.now))} of {len(rows)} have been off"
        markup.section(
            "Longest first", f"{late} for over {limit} days. Click a row for its history."
        )
        widgets.target_table(visit, "jobs", rows)
