"""The history chart of mail and the site. It is a PNG, which is all that mail programs show.

The dashboard's interactive charts are in `figures`.
"""

import io
from datetime import datetime
from math import ceil

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tracker.presentation import colours, wording
from tracker.reports.trend import Trend
from tracker.times import DAY

# Sizes are in CSS pixels. The image has twice as many, so that it is sharp on a dense screen.
_PIXELS_PER_INCH = 96
_DENSITY = 2
_PIXELS_PER_DATE = 80

_FONT_POINTS = 8.5
_HEADROOM = 1.1


def png(trend: Trend, *, width: int, height: int, shade_from: datetime | None = None) -> bytes:
    """The chart of an ungrouped trend, as an image to show at that width and height."""
    image = io.BytesIO()
    draw(trend, width=width, height=height, shade_from=shade_from).savefig(image, format="png")
    return image.getvalue()


def draw(trend: Trend, *, width: int, height: int, shade_from: datetime | None = None) -> Figure:
    """The tests that were disabled, with those skipped in source stacked on top of them."""
    days = [_day_number(at) for at in trend.times]
    by_issue = trend.by_issue[""]
    totals = trend.not_running[""]

    inches = (width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH)
    figure = Figure(figsize=inches, dpi=_DENSITY * _PIXELS_PER_INCH, layout="constrained")
    axes = figure.subplots()
    # The upper band comes first, so that its line is hidden wherever no test is skipped.
    if totals != by_issue:
        _add_band(axes, days, by_issue, totals, colours.VIOLET, wording.IN_SOURCE)
    _add_band(axes, days, [0] * len(days), by_issue, colours.BLUE, wording.BY_ISSUE)
    figure.legend(
        loc="outside upper left", ncols=2, reverse=True, fontsize=_FONT_POINTS, frameon=False
    )

    if shade_from:
        # After a long downtime, a digest's period begins before its chart does.
        start = max(_day_number(shade_from), days[0])
        axes.axvspan(start, days[-1], color=colours.ORANGE, alpha=0.2, linewidth=0)
    _label_dates(axes, trend.times, most=width // _PIXELS_PER_DATE)
    _style(axes, highest=max(*totals, 1))
    return figure


def describe(trend: Trend) -> str:
    """What the chart shows, for a reader who cannot see it."""
    totals = trend.not_running[""]
    peak = max(totals)
    peak_at = trend.times[totals.index(peak)]
    latest = wording.total(by_issue=trend.by_issue[""][-1], in_source=trend.in_source[""][-1])
    return (
        f"A chart of the tests not running since {trend.times[0]:%Y-%m-%d}. "
        f"The highest count was {peak:,}, on {peak_at:%Y-%m-%d}. It ends at {latest}."
    )


def _add_band(
    axes: Axes, days: list[float], bottom: list[int], top: list[int], colour: str, label: str
) -> None:
    axes.step(days, top, where="pre", color=colour, linewidth=1.2, label=label)
    axes.fill_between(days, bottom, top, step="pre", color=colour, alpha=0.2, linewidth=0)


def _day_number(at: datetime) -> float:
    return at.timestamp() / DAY.total_seconds()


def _label_dates(axes: Axes, times: list[datetime], *, most: int) -> None:
    """Label years, months or days, whichever suits the length of the history."""
    midnights = times[:-1]  # the last time is the end of the data
    months = [at for at in midnights if at.day == 1]
    years = [at for at in months if at.month == 1]
    if len(years) >= 3:
        labels = {at: f"{at:%Y}" for at in years}
    elif len(months) >= 5:
        labels = {at: f"{at:%b %Y}" for at in months}
    else:
        labels = {at: f"{at:%b} {at.day}" for at in midnights}
    shown = list(labels)[:: ceil(len(labels) / most)]
    axes.set_xticks([_day_number(at) for at in shown], [labels[at] for at in shown])


def _style(axes: Axes, *, highest: int) -> None:
    axes.margins(x=0)
    axes.set_ylim(0, highest * _HEADROOM)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.0f}")

    axes.tick_params(labelsize=_FONT_POINTS, length=0, pad=5)
    axes.grid(axis="y", color=colours.GREY, alpha=0.35, linewidth=0.5)
    axes.spines[:].set_visible(False)
