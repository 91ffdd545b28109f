"""Charts whose marks lead to the rows that they count."""

from collections.abc import Callable, Mapping, Sequence

import plotly.graph_objects as go
import streamlit as st

from tracker.dashboard import markup, navigation
from tracker.dashboard.context import PageContext
from tracker.filters import Filter
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.query import Query, What
from tracker.reports.reader import Reader
from tracker.reports.trend import Trend, Weeks, weekly_counts
from tracker.reports.waves import WaveRow

# Plotly's logo links to its site, and most of its other buttons do what a drag does.
_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}


def show(figure: go.Figure, *, key: str, leads_to: Callable[[int, int], str] | None = None) -> None:
    """Show a figure across the page, in the viewer's theme.

    `leads_to` gives the address for a click, from the numbers of the trace and of its point.
    A click needs a mouse, so a page must offer links to the same rows too.
    """
    if leads_to is None:
        st.plotly_chart(figure, key=key, config=_CONFIG)
        return

    def open_clicked() -> None:
        if points := st.session_state[key].selection.points:
            navigation.go_to(leads_to(points[0]["curve_number"], points[0]["point_index"]))

    st.plotly_chart(
        figure, key=key, on_select=open_clicked, selection_mode="points", config=_CONFIG
    )


def show_history(
    trend: Trend, filters: Filter, *, key: str, height: int, waves: Sequence[WaveRow] = ()
) -> None:
    """Show the filter's daily counts: in total, or with a line for each platform."""
    # The query of each of the figure's lines, in their order.
    not_running = Query(filters, What.NOT_RUNNING)
    if "" in trend.not_running:
        lines = [Query(filters, What.BY_ISSUE), not_running]
    else:
        lines = [not_running.in_group("platform", name) for name in trend.not_running]
    title = "Disabled or unstable" if filters.kind is Kind.JOB else wording.NOT_RUNNING
    figure = figures.history(trend, title, waves, height=height)

    def leads_to(trace: int, point: int) -> str:
        if waves and trace == len(figure.data) - 1:
            return navigation.wave_address(waves[point])
        return navigation.rows_address(lines[trace].at(trend.times[point]))

    show(figure, key=key, leads_to=leads_to)


def show_weeks(
    context: PageContext,
    *,
    above: Mapping[str, Query],
    below: Mapping[str, Query],
    key: str,
    height: int = 320,
) -> bool:
    """Show each query's weekly counts as bars above or below the axis, and as a table of links.

    The queries must have the same period. Returns False, and shows nothing, if none has any rows.
    """
    queries = {**above, **below}
    weeks = context.cached(_weeks_of, tuple(queries.items()))
    if not weeks.counts:
        return False

    def rows_of_bar(trace: int, point: int) -> Query:
        name = list(weeks.counts)[trace]
        return queries[name].in_week(weeks.mondays[point])

    figure = figures.weekly(weeks, below=below, height=height)
    show(figure, key=key, leads_to=lambda *bar: navigation.rows_address(rows_of_bar(*bar)))

    lines = []
    for point, monday in enumerate(weeks.mondays):
        line = [markup.day(monday)]
        for trace, counts in enumerate(weeks.counts.values()):
            line.append(markup.count_link(counts[point], rows_of_bar(trace, point)))
        lines.append(line)
    header = ["Week from", *(figures.bar_name(name).capitalize() for name in weeks.counts)]
    markup.folded_table("The weeks in numbers", lines[::-1], header=header)
    return True


def _weeks_of(reader: Reader, queries: tuple[tuple[str, Query], ...]) -> Weeks:
    """The weekly counts of those named queries that have any rows."""
    mondays = []
    counts = {}
    for name, query in queries:
        weeks = weekly_counts(reader, query)
        if weeks.counts:
            mondays = weeks.mondays
            counts[str(name)] = weeks.counts[""]
    return Weeks(mondays, counts)
