"""The Jobs page: which jobs have been disabled or unstable for too long."""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import charts, detail, markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports.detail import job_timeline
from tracker.reports.query import Query, What
from tracker.reports.rows import Order
from tracker.reports.trend import daily_counts
from tracker.text import plural

_MOST_LANES = 30
_DEFAULT_WEEKS = 26
_ROWS_PER_PAGE = 10


def show(context: PageContext) -> None:
    """Show all jobs, or the one that the URL names."""
    if name := st.query_params.get("job"):
        detail.show(context, Kind.JOB, name)
        return

    if widgets.say_if_no_issues(context, Kind.JOB, title="Jobs"):
        return

    # The container keeps the charts in their place, whatever the list holds.
    jobs = context.under(replace(context.filters.jobs, suites=(), everywhere=False))
    with st.container():
        sidebar.say_ignored(context.filters, ["suite", "everywhere"], why="Only tests have that.")
        if not jobs.count(Query(replace(jobs.filters, statuses=("all",)))):
            markup.heading("Jobs", "")
            widgets.empty("No job matches the filters, whatever its status.")
            return
        _show_list(jobs)
    _show_timeline(jobs)
    _show_history(jobs)


def _show_list(context: PageContext) -> None:
    filters = context.filters
    query = Query(filters)
    total = context.count(query)
    if total:
        markup.heading(
            _answer(context, query, total),
            "The oldest are first. Click a row for its history.",
        )
    else:
        markup.heading("Jobs", "")

    if not total:
        if filters.statuses or not filters.search:
            wanted = "that status" if filters.statuses else "an open issue"
            widgets.empty(f"No job that matches the filters has {wanted}. Set Status to all.")
            return
        st.info("No open issue matches this search. These jobs had one earlier.")
        query = Query(replace(filters, statuses=("all",)))

    order = Order("disabled_days", descending=True)
    tables.show_rows(context, query, key="jobs", page_size=_ROWS_PER_PAGE, default_order=order)


def _answer(context: PageContext, listed: Query, total: int) -> Markup:
    days = context.site.settings.overdue_job_days
    overdue = Query(context.filters, What.OVERDUE, days=days)
    return Markup("{} of {} disabled or unstable for over {}").format(
        markup.count_link(context.count(overdue), overdue),
        markup.count_link(total, listed, "job"),
        plural(days, "day"),
    )


def _show_timeline(context: PageContext) -> None:
    markup.section(
        "Jobs by workflow",
        f"Up to {_MOST_LANES}: those with an open issue, then the most recent. "
        + markup.for_mouse("Click a bar for its job."),
    )
    since = context.start(weeks=_DEFAULT_WEEKS)
    bars = context.cached(job_timeline, replace(context.filters, since=since), _MOST_LANES)
    if not bars:
        widgets.empty("No job that matches the filters was disabled or unstable in this period.")
        return
    figure = figures.timeline(bars, since=since, now=context.now)

    def leads_to(trace: int, point: int) -> str:
        name = figure.data[trace].customdata[point]
        return navigation.detail_address(context.filters, Kind.JOB, name)

    charts.show(figure, key="job timeline", leads_to=leads_to)


def _show_history(context: PageContext) -> None:
    markup.section(
        "Disabled or unstable jobs over time",
        "The count at each midnight. Set To for the jobs of one day. "
        + markup.for_mouse("Or click a point."),
    )
    # A history of only the jobs that are unstable today would always rise.
    sidebar.say_ignored(context.filters, ["status"], why="A status is of one day only.")
    filters = replace(context.filters, statuses=())
    trend = context.cached(daily_counts, filters)
    if trend.times:
        charts.show_history(trend, filters, key="job history", height=240)
    else:
        widgets.empty("No job that matches the filters has been disabled or unstable.")
