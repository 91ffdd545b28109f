"""The Plotly figures. Plotly reads labels as HTML, so every stranger's word is escaped."""

import html
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from tracker.history.survival import Curve
from tracker.presentation import colours
from tracker.presentation.colours import colour
from tracker.reports.change.trend import Series
from tracker.reports.change.waves import WaveRow
from tracker.reports.state.debt import Grid
from tracker.reports.state.detail import TimelineBar
from tracker.text import one_line, shorten, spaced
from tracker.times import WEEK, readable

Spec = dict[str, Any]

_MILLISECOND = timedelta(milliseconds=1)
_MARGIN = {"l": 62, "r": 8, "t": 40, "b": 52}
_FLOW_NAMES = {"new": "first disable", "again": "disabled again"}


def history(series: Series, noun: str, waves: Sequence[WaveRow] = (), height: int = 300) -> Spec:
    """A count holds at its instant, so each step is drawn on the day in which the change fell."""
    x = _dates(series.times)
    traces: list[Spec] = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": _label(group or noun),
            "x": x,
            "y": counts,
            "line": {
                "shape": "vh",
                "width": 1.6,
                "color": colour(group) if group else colours.BLUE,
            },
            "hovertemplate": "%{y:,}",
        }
        | ({} if group else {"fill": "tozeroy", "fillcolor": "rgba(0, 114, 178, 0.13)"})
        for group, counts in series.values.items()
    ]
    if waves:
        traces.append(_wave_marks(series, waves))
    return _figure(
        traces,
        height,
        xaxis=_time_axis("Date (UTC)", hoverformat="%Y-%m-%d %H:%M UTC", range=[x[0], x[-1]]),
        yaxis=_count_axis(noun),
        hovermode="x unified",
        margin=_MARGIN | {"r": 36},  # for the number of a wave at the edge
        showlegend="" not in series.values,
    )


def _wave_marks(series: Series, waves: Sequence[WaveRow]) -> Spec:
    peaks = [series.around(wave.start, wave.end) for wave in waves]
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": "Wave",
        "x": _dates(wave.start for wave in waves),
        "y": peaks,
        "text": [_signed(wave) if _stands_alone(wave, waves, series) else "" for wave in waves],
        "textposition": ["top left" if w.kind == "disabled" else "top right" for w in waves],
        "hovertext": [_label(wave.label, 90) for wave in waves],
        "hovertemplate": "%{hovertext}<extra></extra>",
        "cliponaxis": False,
        "marker": {
            "size": 10,
            "symbol": [f"triangle-{'up' if w.kind == 'disabled' else 'down'}" for w in waves],
            "color": [colours.VERMILION if w.kind == "disabled" else colours.GREY for w in waves],
        },
    }


def _signed(wave: WaveRow) -> str:
    return f"+{wave.count:,}" if wave.kind == "disabled" else f"\u2212{wave.count:,}"


def _stands_alone(wave: WaveRow, waves: Sequence[WaveRow], series: Series) -> bool:
    """Of marks of one kind that are close together, only the largest has room for its number."""
    room = (series.times[-1] - series.times[0]) / 14
    near = (w for w in waves if w.kind == wave.kind and abs(w.start - wave.start) <= room)
    return max(near, key=lambda other: other.count) is wave


def weekly(series: Series, above: Sequence[str], below: Sequence[str], title: str) -> Spec:
    """Stacked bars for each week, some above the axis and some below."""
    x = _dates(series.times)
    traces = [
        {
            "type": "bar",
            "name": _FLOW_NAMES.get(name) or spaced(name),
            "x": x,
            "y": [sign * count for count in counts],
            "customdata": counts,
            "offset": 0,
            "width": 0.85 * WEEK / _MILLISECOND,
            "marker": {"color": colour(name), "line": {"width": 0}},
            "hovertemplate": "%{customdata:,}",
        }
        for names, sign in ((above, 1), (below, -1))
        for name in names
        if (counts := series.values.get(name))
    ]
    return _figure(
        traces,
        300,
        xaxis=_time_axis("Week (from Monday, UTC)", hoverformat="Week of %Y-%m-%d"),
        yaxis=_count_axis(title),
        barmode="relative",
        hovermode="x unified",
        showlegend=True,
    )


def survival(curves: Mapping[str, Curve], days: int, *, by_platform: bool) -> Spec:
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": f"{_label(group or 'all tests', 28)} (n={curve.episodes:,})",
            "x": [step.days for step in curve.steps],
            "y": [step.still_off for step in curve.steps],
            "line": {"shape": "hv", "width": 1.8, "color": colour(group) if by_platform else own},
            "hovertemplate": "%{y:.0%}",
        }
        for (group, curve), own in zip(curves.items(), colours.SERIES, strict=False)
    ]
    return _figure(
        traces,
        340,
        xaxis={"title": {"text": "Days since it was disabled"}, "range": [0, days]},
        yaxis={"title": {"text": "Still off"}, "tickformat": ".0%", "range": [0, 1.02]},
        hovermode="x unified",
        showlegend=True,
    )


def timeline(stretches: Sequence[TimelineBar], since: datetime | None, now: datetime) -> Spec:
    lanes = {lane: row for row, lane in enumerate(dict.fromkeys(s.lane for s in stretches))}
    traces = []
    for state in dict.fromkeys(stretch.state for stretch in stretches):
        bars = [stretch for stretch in stretches if stretch.state == state]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": spaced(state),
                "y": [lanes[stretch.lane] for stretch in bars],
                "base": _dates(stretch.start for stretch in bars),
                "x": [((stretch.end or now) - stretch.start) / _MILLISECOND for stretch in bars],
                "width": 0.6,
                "marker": {"color": colour(state), "line": {"width": 1, "color": colour(state)}},
                "hovertext": list(map(_describe, bars)),
                "hoverinfo": "text",
            }
        )
    first = since or min(stretch.start for stretch in stretches)
    names = [_label(lane, 48) for lane in lanes]
    return _figure(
        traces,
        110 + 22 * max(len(lanes), 3),
        xaxis=_time_axis("Date (UTC)", range=_dates([first, now]), showgrid=True),
        yaxis=_rows_axis(names),
        margin=_MARGIN | {"l": 12},
        barmode="overlay",
        showlegend=True,
    )


def _describe(stretch: TimelineBar) -> str:
    end = readable(stretch.end) if stretch.end else "now"
    return f"{_label(stretch.lane, 90)}<br>#{stretch.issue}: {readable(stretch.start)} to {end}"


def heat_map(grid: Grid) -> Spec:
    heat = {
        "type": "heatmap",
        "z": [[count or None for count in row] for row in grid.counts],
        "zmin": 0,
        "colorscale": [[0, "rgba(213, 94, 0, 0.1)"], [1, "rgba(213, 94, 0, 0.85)"]],
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "text": [[str(count or "") for count in row] for row in grid.counts],
        "texttemplate": "%{text}",
        "hovertext": [
            [f"{_label(suite, 90)}<br>on {_label(platform)}" for platform in grid.platforms]
            for suite in grid.suites
        ],
        "hovertemplate": "%{hovertext}: %{z} off<extra></extra>",
        "hoverongaps": False,
    }
    names = [
        f"{_label(suite or '(no suite)', 40)} ({total})"
        for suite, total in zip(grid.suites, grid.totals, strict=True)
    ]
    columns = {
        "side": "top",
        "automargin": True,
        "autotickangles": [0, -90],
        "range": [-0.5, len(grid.platforms) - 0.5],
    }
    return _figure(
        [heat],
        50 + 26 * len(names),
        xaxis=_rows_axis(list(map(_label, grid.platforms))) | columns,
        yaxis=_rows_axis(names),
        margin=_MARGIN | {"l": 12, "t": 50, "b": 0},
        showlegend=False,
    )


def _figure(traces: Sequence[Spec], height: int, **layout: Any) -> Spec:
    """plot.js adds the theme, and room on the left for the names of rows."""
    frame = {
        "height": height,
        "margin": _MARGIN,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    }
    return {"data": traces, "layout": frame | layout}


def _time_axis(title: str, **more: Any) -> Spec:
    return {"type": "date", "title": {"text": title}, **more}


def _count_axis(title: str) -> Spec:
    return {
        "title": {"text": title},
        "rangemode": "tozero",
        "tickformat": ",~g",
        "ticklabeloverflow": "allow",
        "fixedrange": True,
    }


def _rows_axis(names: Sequence[str]) -> Spec:
    """Rows go by position, because two long names may shorten to the same label."""
    ticks = {
        "tickvals": list(range(len(names))),
        "ticktext": list(names),
        "ticklabeloverflow": "allow",
    }
    lines = {"ticks": "", "showgrid": False, "zeroline": False, "fixedrange": True}
    return ticks | lines | {"range": [len(names) - 0.5, -0.5]}


def _dates(times: Iterable[datetime]) -> list[str]:
    return list(map(_date, times))


@lru_cache(maxsize=10_000)
def _date(at: datetime) -> str:
    """As text, because Plotly would move a number into the viewer's time zone."""
    return f"{at:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")


def _label(text: str, width: int = 40) -> str:
    return html.escape(shorten(one_line(text), width), quote=False)
