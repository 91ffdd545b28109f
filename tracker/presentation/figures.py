"""The Plotly figures. They set no font or background, and so take the page's theme."""

import html
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from tracker.history.state import Change
from tracker.history.survival import Curve
from tracker.history.timeline import seconds
from tracker.presentation import colours, wording
from tracker.presentation.colours import colour
from tracker.reports.detail import TimelineBar
from tracker.reports.evidence.red_runs import WeekOfRuns
from tracker.reports.trend import Trend, Weeks
from tracker.reports.waves import WaveRow
from tracker.text import one_line, plural, shorten, spaced
from tracker.times import WEEK, readable

# The options of a layout or an axis, by Plotly's names for them.
Options = dict[str, Any]

_MILLISECOND = timedelta(milliseconds=1)  # Plotly's unit for a length on a date axis
_BAR_NAMES = {str(change): words for change, words in wording.CHANGES.items()}
_BAR_NAMES[Change.NEW] = "disabled for the first time"
_WAVE_NUMBERS_ACROSS = 14  # how many fit side by side
_WAVE_LIFT = 0.07  # of the chart's height, so that a click tells a mark from the line

# In characters. A lane's name must fit across a phone's screen.
_LEGEND_WIDTH = 28
_CURVE_NAME_WIDTH = 24
_LANE_NAME_WIDTH = 58
_HOVER_WIDTH = 90

# Plotly reports a click only on a line that has markers, though it need not draw them.
_CLICKABLE_LINE: Options = {
    "mode": "lines+markers",
    "marker": {"opacity": 0, "maxdisplayed": 1},
    "selected": {"marker": {"opacity": 0}},
}

_MOST_NAME_LINES = 2
_LINE_PIXELS = 15


def history(
    trend: Trend, title: str, waves: Sequence[WaveRow] = (), height: int = 300
) -> go.Figure:
    """Counts over time: a line for each group, or a shaded total with its parts stacked.

    If there are waves, their marks are the last trace.
    """
    # Plotly checks and copies a list item by item, but an array at once.
    dates = np.array([seconds(at) for at in trend.times], dtype="datetime64[s]")
    if "" in trend.not_running:
        traces = _total_lines(trend, title, dates)
    else:
        traces = []
        for group, counts in trend.not_running.items():
            traces.append(_step_line(_label(group, _LEGEND_WIDTH), dates, counts, colour(group)))
    has_legend = len(traces) > 1 or "" not in trend.not_running
    if waves:
        traces.append(_wave_marks(trend, waves))

    return _figure(
        traces,
        height=height,
        right_margin=36,  # for the number of a wave at the edge
        xaxis=_time_axis(
            "Date (UTC)",
            hoverformat="%Y-%m-%d %H:%M UTC",
            range=_dates([trend.times[0], trend.times[-1]]),
        ),
        yaxis=_count_axis(title),
        showlegend=has_legend,
    )


def _total_lines(trend: Trend, title: str, dates: NDArray[np.datetime64]) -> list[go.Scatter]:
    """What issues disable, and on top of that what the source skips, if it ever skips any."""
    by_issue = _step_line(title, dates, trend.by_issue[""], colours.BLUE)
    by_issue.fill = "tozeroy"
    by_issue.fillcolor = colours.translucent(colours.BLUE, opacity=0.13)
    if not any(trend.in_source[""]):
        return [by_issue]

    by_issue.name = wording.BY_ISSUE
    skip_colour = colour("skipped_in_source")
    on_top = _step_line(wording.IN_SOURCE, dates, trend.not_running[""], skip_colour)
    on_top.fill = "tonexty"
    on_top.fillcolor = colours.translucent(skip_colour, opacity=0.45)
    on_top.line.width = 0  # or it would hide the line below it, where there are no skips
    on_top.customdata = np.array(trend.in_source[""])
    on_top.hovertemplate = "%{x}<br>%{customdata:,}, so %{y:,} not running"
    return [by_issue, on_top]


def _step_line(
    name: str, dates: NDArray[np.datetime64], counts: list[int], line_colour: str
) -> go.Scatter:
    return go.Scatter(
        name=name,
        x=dates,
        y=np.array(counts),
        # A count holds at its instant, so "vh" draws each step on the day of the change.
        line={"shape": "vh", "width": 1.6, "color": line_colour},
        hovertemplate="%{x}<br>%{y:,}",
        **_CLICKABLE_LINE,
    )


def _wave_marks(trend: Trend, waves: Sequence[WaveRow]) -> go.Scatter:
    """A triangle above the line for each wave: up for disables, and down for closes."""
    symbols = []
    mark_colours = []
    numbers = []
    positions = []
    for wave in waves:
        if wave.kind == "disabled":
            symbols.append("triangle-up")
            mark_colours.append(colour("disabled"))
            positions.append("top left")
            number = f"+{wave.count:,}"
        else:
            symbols.append("triangle-down")
            mark_colours.append(colours.GREY)
            positions.append("top right")
            number = f"\N{MINUS SIGN}{wave.count:,}"
        numbers.append(number if _has_room(wave, waves, trend) else "")

    lift = _WAVE_LIFT * max(trend.not_running[""])
    return go.Scatter(
        name="Wave",
        x=_dates(wave.start for wave in waves),
        y=[trend.around(wave.start, wave.end) + lift for wave in waves],
        mode="markers+text",
        marker={"size": 10, "symbol": symbols, "color": mark_colours},
        text=numbers,
        textposition=positions,
        hovertext=[_label(wave.line, _HOVER_WIDTH) for wave in waves],
        hovertemplate="%{hovertext}<extra></extra>",
        cliponaxis=False,
        showlegend=False,
    )


def _has_room(wave: WaveRow, waves: Sequence[WaveRow], trend: Trend) -> bool:
    """Whether to print a wave's number. Of close marks of one kind, only the largest gets it."""
    room = (trend.times[-1] - trend.times[0]) / _WAVE_NUMBERS_ACROSS
    neighbours = []
    for other in waves:
        if other.kind == wave.kind and abs(other.start - wave.start) <= room:
            neighbours.append(other)
    return wave is max(neighbours, key=lambda neighbour: neighbour.count)


def weekly(weeks: Weeks, *, below: Collection[str], height: int) -> go.Figure:
    """Stacked bars for each week, with a trace for each group. Some go below the axis."""
    mondays = _dates(weeks.mondays)

    traces = []
    for group, counts in weeks.counts.items():
        direction = -1 if group in below else 1
        bars = go.Bar(
            name=bar_name(group),
            x=mondays,
            y=[direction * count for count in counts],
            offset=0,  # a bar starts on its Monday, and is not centred on it
            width=0.85 * WEEK / _MILLISECOND,
            marker={"color": colour(group), "line": {"width": 0}},
            customdata=counts,  # so that a bar below the axis shows no minus sign
            hovertemplate="%{x}: %{customdata:,}",
        )
        traces.append(bars)

    return _figure(
        traces,
        height=height,
        xaxis=_time_axis("Week (from Monday, UTC)", hoverformat="Week of %Y-%m-%d"),
        yaxis=_count_axis("Tests"),
        barmode="relative",
        showlegend=True,
    )


def red_runs(weeks: Sequence[WeekOfRuns], *, height: int) -> go.Figure:
    """Stacked bars of the shares of each week's suite runs that were red, or were saved."""
    series = (
        ("red by flaky tests", colours.VERMILION, [week.red_by_flakes for week in weeks]),
        ("saved by quarantine", colours.BLUE, [week.saved for week in weeks]),
        (
            "red anyway (broken test or outage)",
            colours.translucent(colours.GREY, opacity=0.4),
            [week.red_anyway for week in weeks],
        ),
    )
    traces = []
    for name, bar_colour, counts in series:
        of_runs = [(count, week.runs) for count, week in zip(counts, weeks, strict=True)]
        bars = go.Bar(
            name=name,
            x=_dates(week.monday for week in weeks),
            y=[count / runs for count, runs in of_runs],
            offset=0,
            width=0.85 * WEEK / _MILLISECOND,
            marker={"color": bar_colour, "line": {"width": 0}},
            customdata=of_runs,
            hovertemplate="%{x}: %{customdata[0]:,} of %{customdata[1]:,} runs",
        )
        traces.append(bars)

    return _figure(
        traces,
        height=height,
        xaxis=_time_axis("Week (from Monday, UTC)", hoverformat="Week of %Y-%m-%d"),
        yaxis=_count_axis("Share of suite runs") | {"tickformat": ".0%"},
        barmode="stack",
        showlegend=True,
    )


def bar_name(group: str) -> str:
    """What a change, a reason or another group of the weekly bars is called."""
    return _BAR_NAMES.get(group, spaced(group))


def survival(curves: Mapping[str, Curve], days: int, *, by_platform: bool) -> go.Figure:
    """The share still disabled over the first `days`, for as many groups as there are colours."""
    traces = []
    for group, next_colour in zip(curves, colours.SERIES, strict=False):
        curve = curves[group]
        name = _label(group or "all tests", _CURVE_NAME_WIDTH)
        line_colour = colour(group) if by_platform else next_colour
        line = go.Scatter(
            name=f"{name} ({plural(curve.episodes, 'disable')})",
            x=np.array([step.days for step in curve.steps]),
            y=np.array([step.still_off for step in curve.steps]),
            line={"shape": "hv", "width": 1.8, "color": line_colour},
            hovertemplate="%{y:.0%} after %{x} days",
            **_CLICKABLE_LINE,
        )
        traces.append(line)

    return _figure(
        traces,
        height=340 + 12 * len(traces),  # on a phone, the legend takes a line for each
        xaxis={"title": {"text": "Days since it was disabled"}, "range": [0, days]},
        yaxis={"title": {"text": "Still disabled"}, "tickformat": ".0%", "range": [0, 1.02]},
        showlegend=True,
    )


def timeline(bars: Sequence[TimelineBar], since: datetime | None, now: datetime) -> go.Figure:
    """A row of bars for each lane, coloured by state. With no `since`, from the first bar."""
    # Rows go by number, because two long names may shorten to the same label.
    rows: dict[str, int] = {}
    bars_by_state: dict[str, list[TimelineBar]] = {}
    for bar in bars:
        rows.setdefault(bar.lane, len(rows))
        bars_by_state.setdefault(bar.state, []).append(bar)

    traces = []
    for state, state_bars in bars_by_state.items():
        lengths = [(bar.end or now) - bar.start for bar in state_bars]
        trace = go.Bar(
            name=spaced(state),
            orientation="h",
            y=[rows[bar.lane] for bar in state_bars],
            base=_dates(bar.start for bar in state_bars),
            x=[length / _MILLISECOND for length in lengths],
            width=0.3,
            # The outline keeps a bar of a few minutes in sight.
            marker={"color": colour(state), "line": {"width": 1, "color": colour(state)}},
            customdata=[bar.lane for bar in state_bars],
            hovertext=[_describe(bar) for bar in state_bars],
            hoverinfo="text",
        )
        traces.append(trace)

    names = [_name_lines(lane) for lane in rows]
    line_count = max(len(lines) for lines in names)
    first = since or min(bar.start for bar in bars)
    return _figure(
        traces,
        height=110 + (21 + _LINE_PIXELS * line_count) * len(rows),
        xaxis=_time_axis("Date (UTC)", range=_dates([first, now])),
        yaxis=_lane_axis(names, line_count),
        barmode="overlay",
        showlegend=True,
    )


def _describe(bar: TimelineBar) -> str:
    """What a hover over a timeline's bar shows."""
    lane = _label(bar.lane, _HOVER_WIDTH)
    end = readable(bar.end) if bar.end else "now"
    return f"{lane}<br>#{bar.issue}: {readable(bar.start)} to {end}"


def _figure(traces: Sequence[Any], *, right_margin: int = 8, **options: Any) -> go.Figure:
    """A figure with its legend on top. Plotly widens the margins to fit the labels."""
    # Plotly would check a `go.Layout` twice.
    layout = {
        "margin": {"l": 0, "r": right_margin, "t": 32, "b": 0},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1},  # or Plotly cuts a name at 15 characters
        "hovermode": "closest",  # or a click would pick every mark of its date
        "dragmode": "zoom",  # Streamlit would make a drag pan, on a chart that takes clicks
    }
    return go.Figure(data=traces, layout=layout | options)


def _time_axis(title: str, **options: Any) -> Options:
    return {"type": "date", "title": {"text": title}, "automargin": True, **options}


def _count_axis(title: str) -> Options:
    return {
        "title": {"text": title},
        "automargin": True,
        "rangemode": "tozero",
        "tickformat": ",~g",
        "ticklabeloverflow": "allow",
        "fixedrange": True,  # a drag zooms in time only
    }


def _name_lines(lane: str) -> list[str]:
    """A lane's name in lines that fit a phone. Only a name too long for them all is cut."""
    lines = textwrap.wrap(one_line(lane), _LANE_NAME_WIDTH, break_on_hyphens=False) or [""]
    if len(lines) > _MOST_NAME_LINES:
        cut = shorten(one_line(lane), _MOST_NAME_LINES * _LANE_NAME_WIDTH)
        lines = [cut[at : at + _LANE_NAME_WIDTH] for at in range(0, len(cut), _LANE_NAME_WIDTH)]
    return [html.escape(line, quote=False) for line in lines]


def _lane_axis(lanes: Sequence[list[str]], line_count: int) -> Options:
    """The first lane is on top. Names stand above their bars: a phone has no room beside them."""
    labels = []
    for lines in lanes:
        # Plotly centres a label, so blank lines keep a short name down by its bars.
        blanks = ["\N{NO-BREAK SPACE}"] * (line_count - len(lines))
        labels.append("<br>".join([*blanks, *lines]))
    return {
        "tickvals": list(range(len(lanes))),
        "ticktext": labels,
        "ticklabelposition": "inside",
        "ticklabelshift": 10 + line_count * _LINE_PIXELS // 2,  # pixels upwards
        "showgrid": True,  # a line leads from each name to its bars
        "ticklabeloverflow": "allow",
        "range": [len(lanes) - 0.6, -0.9],
        "zeroline": False,
        "fixedrange": True,
    }


def _dates(instants: Iterable[datetime]) -> list[str]:
    """Instants as text with no zone. Plotly would move a number into the viewer's time zone."""
    return [instant.strftime("%Y-%m-%d %H:%M:%S") for instant in instants]


def _label(text: str, width: int) -> str:
    """Untrusted text as a label of one line. It is escaped, because Plotly reads HTML."""
    return html.escape(shorten(one_line(text), width), quote=False)
