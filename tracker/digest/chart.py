"""The trend as a PNG, which is all that mail programs show."""

import io
from datetime import datetime

from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tracker.digest.facts import Digest
from tracker.presentation import colours, wording
from tracker.times import DAY

_HEADROOM = 1.1


def draw(digest: Digest) -> bytes:
    """A chart of the tests not running in the last weeks, with the digest's period shaded."""
    days = [_day_number(at) for at in digest.trend.times]
    by_issue = digest.trend.by_issue[""]  # an ungrouped trend has one series, with no name
    counts = digest.trend.not_running[""]

    figure = Figure(figsize=(6, 1.9), dpi=200, layout="constrained")
    axes = figure.subplots()
    _draw_part(axes, days, [0] * len(days), by_issue, colours.BLUE, wording.BY_ISSUE)
    if counts != by_issue:
        _draw_part(axes, days, by_issue, counts, colours.VIOLET, wording.IN_SOURCE)
    figure.legend(loc="outside upper left", ncols=2, fontsize=8, frameon=False)

    # After a long downtime, the period begins before the chart does.
    period_start = max(_day_number(digest.start), days[0])
    axes.axvspan(period_start, days[-1], color=colours.ORANGE, alpha=0.2, linewidth=0)
    _style(axes, highest=max(*counts, 1))

    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()


def _draw_part(
    axes: Axes, days: list[float], bottom: list[int], top: list[int], colour: str, label: str
) -> None:
    """One band of the stack."""
    axes.step(days, top, where="pre", color=colour, linewidth=1.4, label=label)
    axes.fill_between(days, bottom, top, step="pre", color=colour, alpha=0.15, linewidth=0)


def _day_number(at: datetime) -> float:
    """An instant as Matplotlib counts it: in days since 1970."""
    return at.timestamp() / DAY.total_seconds()


def _style(axes: Axes, highest: int) -> None:
    axes.margins(x=0)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(7, integer=True))
    axes.xaxis.set_major_formatter(dates.DateFormatter("%b %d"))  # type: ignore[no-untyped-call]

    axes.set_ylim(0, highest * _HEADROOM)
    axes.set_ylabel(wording.NOT_RUNNING, fontsize=8)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))

    axes.tick_params(labelsize=8, length=0)
    axes.grid(axis="y", color=colours.GREY, alpha=0.35, linewidth=0.5)
    axes.spines[:].set_visible(False)
