"""Which jobs have overstayed?"""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import days, detail, markup, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, page_of
from tracker.history.state import DISABLED_OR_UNSTABLE, Status
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports.detail import job_timeline
from tracker.reports.rows import TargetRow, list_targets, oldest_first, overdue
from tracker.reports.state.time_off import days_off
from tracker.reports.trend import daily_counts
from tracker.text import plural

_MOST_LANES = 30
_DEFAULT_WEEKS = 26
_ROWS_PER_PAGE = 25


def show(context: PageContext) -> None:
    """Show all jobs, or the one that the URL names."""
    name = st.query_params.get("job")
    if name:
        detail.show(context, Kind.JOB, name)
        return

    sidebar.say_ignored(context.filters, ["suite"], why="A job has no suite.")
    context = replace(context, filters=replace(context.filters, suites=()))
    if st.query_params.get("overdue"):
        _show_overdue(context)
        return
    if days.are_asked_for():
        widgets.way_back(context, "← All jobs", "jobs")
        days.show_rows(_with_any_status(context))
        return
    _show_timeline(context)
    _show_longest(context)
    _show_history(context)


def _show_timeline(context: PageContext) -> None:
    markup.section(
        "Jobs by workflow",
        f"Up to {_MOST_LANES}: those that are off now, then the most recent. "
        "Click a bar for its job.",
    )
    filters = context.recent(weeks=_DEFAULT_WEEKS)
    bars = context.cached(job_timeline, filters, _MOST_LANES)
    if not bars:
        widgets.empty("No job that matches the filters was off in this period.")
        return
    figure = figures.timeline(bars, since=filters.since, now=context.now)

    def leads_to(trace: int, point: int) -> Destination:
        return page_of(Kind.JOB, name=figure.data[trace].customdata[point], suite="")

    widgets.clickable_chart(figure, key="job timeline", leads_to=leads_to)


def _show_longest(context: PageContext) -> None:
    filters = context.filters.jobs
    jobs = context.cached(list_targets, filters)
    if jobs:
        markup.section("Longest first", _summary(context, jobs))
        _show_table(context, jobs)
        return

    markup.section("Longest first", "By time spent off.")
    with_any_status = context.cached(list_targets, replace(filters, statuses=tuple(Status)))
    if not with_any_status:
        widgets.empty("No job matches the filters, whatever its status.")
    elif filters.search and not filters.statuses:
        st.info("No open issue matches this search. These jobs had one earlier.")
        _show_table(context, with_any_status)
    else:
        wanted = "that status" if filters.statuses else "an open issue"
        widgets.empty(f"No job that matches the filters has {wanted}. Set Status to all for more.")


def _summary(context: PageContext, jobs: list[TargetRow]) -> str:
    """How many of the jobs have overstayed, as a link to just those."""
    days_allowed = context.site.settings.overdue_job_days
    overdue_jobs = overdue(jobs, days_allowed, context.now)
    address = Destination("jobs", {"overdue": "true"}).address(context.filters)
    return markup.count_link(len(overdue_jobs), address) + (
        f" of {len(jobs):,} have been off for over {days_allowed} days, and still are. "
        "Click a name for its history."
    )


def _show_overdue(context: PageContext) -> None:
    widgets.way_back(context, "← All jobs", "jobs")
    days_allowed = context.site.settings.overdue_job_days
    jobs = overdue(context.cached(list_targets, context.filters.jobs), days_allowed, context.now)
    markup.section("Overdue jobs", f"{plural(len(jobs), 'job')} off for over {days_allowed} days.")
    if jobs:
        _show_table(context, jobs)


def _show_table(context: PageContext, jobs: list[TargetRow]) -> None:
    """The longest first. A mended job's date is that of its mending, so it cannot rank by that."""
    if all(job.status in DISABLED_OR_UNSTABLE for job in jobs):
        tables.target_table(context, oldest_first(jobs), key="jobs", most_rows=_ROWS_PER_PAGE)
        return
    days_by_id = context.cached(days_off, context.filters.jobs, [job.id for job in jobs])
    ranked = sorted(jobs, key=lambda job: -days_by_id[job.id])
    total = tables.Field[TargetRow]("Days off in all", lambda job: int(days_by_id[job.id]))
    tables.target_table(context, ranked, key="jobs", most_rows=_ROWS_PER_PAGE, extra=[total])


def _show_history(context: PageContext) -> None:
    explanation = "Unstable and disabled jobs together, at each midnight. "
    markup.section("Jobs off over time", explanation + days.invitation(context, "jobs"))
    series = context.cached(daily_counts, _with_any_status(context).where)
    if not series.times:
        widgets.empty("No job that matches the filters has been off.")
        return
    figure = figures.history(series, "Jobs off", height=240)
    days.show_chart(figure, series, path="jobs", key="job history")


def _with_any_status(context: PageContext) -> PageContext:
    """Leave out Status, and say so. The history of only today's jobs would always rise."""
    sidebar.say_ignored(context.filters, ["status"], why="A status is of one day only.")
    return replace(context, filters=replace(context.filters.jobs, statuses=()))
