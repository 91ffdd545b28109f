"""The history chart's geometry. Every position is a percentage, so it fits any width."""

from dataclasses import dataclass
from datetime import datetime
from math import ceil

from tracker.presentation import wording
from tracker.reports.trend import Trend

_MOST_COUNT_STEPS = 5
_MOST_DATE_LABELS = 5  # what a phone has room for
_MOST_TOOLTIPS = 120
_MOST_DAYS_LABELLED_BY_DAY = 150


@dataclass(frozen=True, slots=True)
class Tick:
    """A label on an axis."""

    position: float
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Tooltip:
    """A strip of the chart, and the counts at its right edge."""

    left: float
    width: float
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Chart:
    """Tests not running over time, as two stacked areas."""

    by_issue: str  # the points of a line, as SVG writes them
    not_running: str
    count_ticks: list[Tick]
    date_ticks: list[Tick]
    tooltips: list[Tooltip]
    description: str  # for a reader who cannot see it


def history_chart(series: Trend) -> Chart | None:
    """The chart of an ungrouped series, or None if there is nothing to draw."""
    if len(series.times) < 2:
        return None
    totals = series.not_running[""]
    peak = max(totals)
    step = _count_step(peak)
    top = max(ceil(peak / step), 1) * step

    start = series.times[0]
    span = series.times[-1] - start
    xs = [round(100 * (at - start) / span, 2) for at in series.times]
    peak_at = series.times[totals.index(peak)]
    return Chart(
        by_issue=_line(xs, series.by_issue[""], top),
        not_running=_line(xs, totals, top),
        count_ticks=[Tick(_y(count, top), f"{count:,}") for count in range(0, top + 1, step)],
        date_ticks=_date_ticks(xs, series.times),
        tooltips=_tooltips(xs, series),
        description=(
            f"Tests not running since {start:%Y-%m-%d}. "
            f"The most was {peak:,}, on {peak_at:%Y-%m-%d}, and the last is {totals[-1]:,}."
        ),
    )


def _count_step(peak: int) -> int:
    """The smallest round number that reaches the peak in a few steps."""
    power = 1
    while True:
        for step in (power, 2 * power, 5 * power):
            if step * _MOST_COUNT_STEPS >= peak:
                return step
        power *= 10


def _y(count: int, top: int) -> float:
    return round(100 - 100 * count / top, 2)


def _line(xs: list[float], counts: list[int], top: int) -> str:
    points = []
    for index, count in enumerate(counts):
        is_inner = 0 < index < len(counts) - 1
        if is_inner and counts[index - 1] == count == counts[index + 1]:
            continue  # a flat stretch needs only its ends
        points.append(f"{xs[index]:g},{_y(count, top):g}")
    return " ".join(points)


def _date_ticks(xs: list[float], times: list[datetime]) -> list[Tick]:
    """Evenly spaced days, or firsts of months if the history is long."""
    by_day = len(times) <= _MOST_DAYS_LABELLED_BY_DAY
    ticks = []
    for x, at in zip(xs[:-1], times[:-1], strict=True):  # the last is no midnight
        if by_day:
            ticks.append(Tick(x, f"{at:%b} {at.day}"))
        elif at.day == 1:
            ticks.append(Tick(x, f"{at:%b %Y}"))
    return ticks[:: ceil(len(ticks) / _MOST_DATE_LABELS)]


def _tooltips(xs: list[float], series: Trend) -> list[Tooltip]:
    days_in_a_strip = ceil(len(xs) / _MOST_TOOLTIPS)
    tooltips = []
    for index in range(len(xs) - 1, 0, -days_in_a_strip):
        left = xs[max(index - days_in_a_strip, 0)]
        parts = wording.total(
            by_issue=series.by_issue[""][index],
            in_source=series.in_source[""][index],
        )
        text = f"{series.times[index]:%Y-%m-%d}: {parts}"
        tooltips.append(Tooltip(left=left, width=round(xs[index] - left, 2), text=text))
    return tooltips
