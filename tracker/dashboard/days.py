"""A history whose points lead to their tests or jobs, and the list that they lead to."""

from collections.abc import Callable
from datetime import UTC, datetime, time

import plotly.graph_objects as go
import streamlit as st

from tracker.dashboard import markup, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.formats import to_csv
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.change.day_rows import counted_at
from tracker.reports.choices import platform_names
from tracker.reports.rows import TargetRow
from tracker.reports.trend import Series
from tracker.text import plural
from tracker.times import readable

SECTION = "day"  # the value of the parameter `section` that asks for the list
_ROWS_PER_PAGE = 100


def invitation(context: PageContext, path: str) -> str:
    """A sentence for above the chart of this page, with a link for those who have no mouse."""
    any_day = Destination(path, {"section": SECTION}).address(context.filters)
    return "Click a point for its rows, or " + markup.inner_link("choose a day", any_day) + "."


def rows_of_point(series: Series, path: str) -> Callable[[int, int], Destination]:
    """Where each point of the series' lines leads, as `widgets.clickable_chart` asks it."""
    platforms = [group for group in series.values if group]

    def leads_to(trace: int, point: int) -> Destination:
        query: dict[str, str | list[str]] = {"section": SECTION}
        if point < len(series.times) - 1:  # the last point is "now", and no midnight
            query["day"] = f"{series.times[point]:%Y-%m-%d}"
        if platforms:
            query["on"] = platforms[trace]
        return Destination(path, query)

    return leads_to


def show_chart(figure: go.Figure, series: Series, *, path: str, key: str) -> None:
    """Show the figure of a series. A click on a point lists its rows on the page at `path`."""
    figures.make_lines_clickable(figure)
    widgets.clickable_chart(figure, key=key, leads_to=rows_of_point(series, path))


def are_asked_for() -> bool:
    """Whether the URL is that of a point's rows."""
    return st.query_params.get("section") == SECTION


def show_rows(context: PageContext) -> None:
    """List the tests of one point, or its jobs if the filter's kind says so."""
    filters = context.filters
    at, platform = _choose_point(context)
    rows = context.cached(counted_at, filters, at, platform)

    on_platform = f" on {platform}" if platform else ""
    if filters.kind is Kind.JOB:
        noun = "job"
        markup.section(f"{plural(len(rows), noun)} off{on_platform}", f"At {readable(at)}.")
    else:
        noun = "test"
        title = f"{plural(len(rows), noun)} not running{on_platform}"
        markup.section(title, f"At {readable(at)}: {_two_parts(context, rows)}.")
    sidebar.say_ignored(filters, ["from"], why="The list is of one moment, which Day sets.")
    if filters.verdicts or filters.assignees or filters.only:
        st.caption(f"Verdict, Assignee and Only choose {noun}s as they are at the history's end.")

    if not rows:
        widgets.empty(f"No {noun} that matches the filters is known to have been off then.")
        return
    widgets.offer_csv(f"{noun}s-{at:%Y-%m-%d}.csv", lambda: to_csv(rows, TargetRow))
    tables.target_table(context, rows, key="day", most_rows=_ROWS_PER_PAGE)


def _choose_point(context: PageContext) -> tuple[datetime, str | None]:
    """Offer a day and a platform's line. With no day chosen, the point is the history's last."""
    with st.container(horizontal=True, width=420):
        day = st.date_input(
            "Day",
            value=None,
            min_value=sidebar.FIRST_DAY,
            max_value=sidebar.LAST_DAY,
            key="day",
            format="YYYY-MM-DD",
            bind="query-params",
        )
        platforms = context.filters.platforms or platform_names(context.reader)
        platform = st.selectbox(
            "Line", platforms, index=None, placeholder="In total", key="on", bind="query-params"
        )

    if day is None:
        return context.now, platform
    at = datetime.combine(day, time(), UTC)
    if at > context.now:
        st.warning(f"The history ends at {readable(context.now)}. That end is used in its place.")
        return context.now, platform
    return at, platform


def _two_parts(context: PageContext, tests: list[TargetRow]) -> str:
    skipped = sum(test.status is Status.SKIPPED_IN_SOURCE for test in tests)
    return wording.two_parts(
        by_issue=len(tests) - skipped,
        in_source=skipped,
        source_read=context.reader.knows_skips(context.filters),
    )
