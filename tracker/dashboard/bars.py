"""Weekly bars that lead to their rows: by a click, or by a link in the table below them."""

from collections.abc import Callable, Sequence
from datetime import datetime

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.presentation import figures
from tracker.reports.trend import Series


def show(
    context: PageContext,
    series: Series,
    *,
    above: Sequence[str],
    below: Sequence[str],
    title: str,
    key: str,
    rows_of: Callable[[datetime, str], Destination],
) -> None:
    """Show these groups above and below the axis. `rows_of` takes a Monday and a group."""
    groups = [str(group) for group in [*above, *below] if group in series.values]

    def leads_to(trace: int, point: int) -> Destination:
        return rows_of(series.times[point], groups[trace])

    figure = figures.weekly(series, above=above, below=below, title=title)
    figure.update_traces(hovertemplate="%{x}: %{customdata:,}")
    widgets.clickable_chart(figure, key=key, leads_to=leads_to)

    rows = []
    for index, monday in enumerate(series.times):
        row = [f"{monday:%Y-%m-%d}"]
        for group in groups:
            address = rows_of(monday, group).address(context.filters)
            row.append(markup.count_link(series.values[group][index], address))
        rows.append(row)
    header = ["Week from", *(figures.group_name(group).capitalize() for group in groups)]
    markup.folded_table("The weeks in numbers", rows[::-1], header=header, is_open=False)
