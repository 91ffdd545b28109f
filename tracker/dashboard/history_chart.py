"""The Overview's history of tests not running, and the rows behind its waves."""

import streamlit as st

from tracker.dashboard import days, episode_table, markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.filters import Filter
from tracker.presentation import figures, wording
from tracker.reports.trend import Series, daily_counts
from tracker.reports.waves import WaveRow, find_waves, largest, members_of, shares_of
from tracker.text import plural
from tracker.times import readable

_MOST_WAVES = 8


def show(context: PageContext) -> None:
    """Show the chart, in total or by platform."""
    filters = context.filters
    if st.query_params.get("by_platform") == "true":
        explanation = "A test counts on every platform that skips it, so the lines overlap."
        series = context.cached(daily_counts, filters.tests, "platform")
        waves = []
        other_view = markup.inner_link("In total", Destination("").address(filters))
    else:
        explanation = "The count at each midnight. Triangles mark the largest waves. Drag to zoom."
        series = context.cached(daily_counts, filters.tests)
        waves = context.cached(
            shares_of, filters, largest(_all_waves(context), filters, _MOST_WAVES)
        )
        address = Destination("", {"by_platform": "true"}).address(filters)
        other_view = markup.inner_link("By platform", address)

    parts = [explanation, days.invitation(context, ""), other_view]
    markup.section("Tests not running over time", markup.joined(parts, between=" "))
    if not series.times:
        widgets.empty("No test that matches the filters has been disabled.")
        return
    _show_chart(series, waves)
    _show_wave_links(context, waves)


def _all_waves(context: PageContext) -> list[WaveRow]:
    # Looking for waves is slow, so every filter shares those of the whole repository.
    return context.cached(find_waves, Filter(repos=context.filters.repos))


def _show_chart(series: Series, waves: list[WaveRow]) -> None:
    figure = figures.history(series, wording.NOT_RUNNING, waves)
    figures.make_lines_clickable(figure)
    rows_of_point = days.rows_of_point(series, "")

    def leads_to(trace: int, point: int) -> Destination:
        if waves and trace == len(figure.data) - 1:
            return _rows_of_wave(waves[point])
        return rows_of_point(trace, point)

    widgets.clickable_chart(figure, key="history", leads_to=leads_to)


def _rows_of_wave(wave: WaveRow) -> Destination:
    return Destination("", {"section": "wave", "wave": wave.key})


def _show_wave_links(context: PageContext, waves: list[WaveRow]) -> None:
    if not waves:
        return
    rows = []
    for wave in sorted(waves, key=lambda wave: wave.start):
        link = markup.inner_link(wave.label, _rows_of_wave(wave).address(context.filters))
        rows.append([wave.start, link])
    markup.folded_table("The marked waves", rows, header=["From (UTC)", "Wave"], is_open=False)


def show_wave(context: PageContext) -> None:
    """List the episodes of the wave that the URL names."""
    waves_by_key = {wave.key: wave for wave in _all_waves(context)}
    wave = waves_by_key.get(st.query_params.get("wave", ""))
    if wave is None:
        widgets.empty("The data has no such wave. The Overview marks the largest that it has.")
        return

    rows = context.cached(members_of, context.filters, wave)
    markup.section(
        wave.label,
        f"From {readable(wave.start)} to {readable(wave.end)}. "
        f"The filters keep {len(rows):,} of its {plural(wave.count, 'episode')}.",
    )
    episode_table.show(context, rows)
