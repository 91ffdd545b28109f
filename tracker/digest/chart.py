"""The trend as a PNG, which is all that mail programs show."""

import io

from matplotlib import dates, ticker
from matplotlib.figure import Figure

from tracker.digest.facts import Digest

_BLUE, _GREY = "#0072B2", "#57606a"


def draw(digest: Digest) -> bytes:
    times = [at.timestamp() / 86_400 for at in digest.trend.times]  # Matplotlib counts days
    counts = digest.trend.values[""]
    figure = Figure(figsize=(6, 1.7), dpi=200, layout="constrained")
    axes = figure.subplots()
    axes.step(times, counts, where="pre", color=_BLUE, linewidth=1.4)
    axes.fill_between(times, counts, step="pre", color=_BLUE, alpha=0.1, linewidth=0)
    start = max(digest.start.timestamp() / 86_400, times[0])
    axes.axvspan(start, times[-1], color="#E69F00", alpha=0.2, linewidth=0)
    axes.margins(x=0)
    axes.set_ylim(0, max(*counts, 1) * 1.1)
    axes.set_ylabel("Tests off", color=_GREY, fontsize=8)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(7, integer=True))
    axes.xaxis.set_major_formatter(dates.DateFormatter("%b %d"))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    axes.tick_params(colors=_GREY, labelsize=8, length=0)
    axes.grid(axis="y", color="#d8dee4", linewidth=0.5)
    axes.spines[:].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()
