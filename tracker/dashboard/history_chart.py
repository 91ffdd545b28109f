"""The Overview's history of tests not running, and the rows behind its points and waves."""

from datetime import UTC, datetime, time

import streamlit as st

from tracker.dashboard import episode_table, filters, markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.history.state import Status
from tracker.presentation import figures, wording
from tracker.reports.change.day_rows import not_running_at
from tracker.reports.change.trend import Series, daily_counts
from tracker.reports.change.waves import WaveRow, find_waves, largest, members_of, shares_of
from tracker.reports.query.choices import platform_names
from tracker.reports.query.filter import Filter
from tracker.text import plural
from tracker.times import readable

_MOST_WAVES = 8
_ROWS_PER_PAGE = 100


def show(context: PageContext) -> None:
    """Show the chart, in total or by platform."""
    where = context.where
    if st.query_params.get("by_platform") == "true":
        explanation = "A test counts on every platform that skips it, so the lines overlap."
        series = context.cached(daily_counts, where.tests, "platform")
        waves = []
        other_view = markup.inner_link("In total", Destination("").address(where))
    else:
        explanation = "The count at each midnight. Triangles mark the largest waves. Drag to zoom."
        series = context.cached(daily_counts, where.tests)
        waves = context.cached(shares_of, where, largest(_all_waves(context), where, _MOST_WAVES))
        address = Destination("", {"by_platform": "true"}).address(where)
        other_view = markup.inner_link("By platform", address)

    any_day = markup.inner_link("choose a day", Destination("", {"section": "day"}).address(where))
    parts = [explanation, "Click a point for its tests, or", any_day + ".", other_view]
    markup.section("Tests not running over time", markup.joined(parts, between=" "))
    if not series.times:
        widgets.empty("No test that matches the filters has been disabled.")
        return
    _show_chart(series, waves)
    _show_wave_links(context, waves)


def _all_waves(context: PageContext) -> list[WaveRow]:
    # Looking for waves is slow, so every filter shares those of the whole repository.
    return context.cached(find_waves, Filter(repos=context.where.repos))


def _show_chart(series: Series, waves: list[WaveRow]) -> None:
    figure = figures.history(series, wording.NOT_RUNNING, waves)
    figures.make_lines_clickable(figure)
    platforms = [group for group in series.values if group]

    def leads_to(trace: int, point: int) -> Destination:
        if waves and trace == len(figure.data) - 1:
            return _rows_of_wave(waves[point])
        query: dict[str, str | list[str]] = {"section": "day"}
        if point < len(series.times) - 1:  # the last point is "now", and no midnight
            query["day"] = f"{series.times[point]:%Y-%m-%d}"
        if platforms:
            query["on"] = platforms[trace]
        return Destination("", query)

    widgets.clickable_chart(figure, key="history", leads_to=leads_to)


def _rows_of_wave(wave: WaveRow) -> Destination:
    return Destination("", {"section": "wave", "wave": wave.key})


def _show_wave_links(context: PageContext, waves: list[WaveRow]) -> None:
    if not waves:
        return
    rows = []
    for wave in sorted(waves, key=lambda wave: wave.start):
        link = markup.inner_link(wave.label, _rows_of_wave(wave).address(context.where))
        rows.append([wave.start, link])
    markup.folded_table("The marked waves", rows, header=["From (UTC)", "Wave"], is_open=False)


def show_day(context: PageContext) -> None:
    """List the tests of one point. With no day chosen, that is the last."""
    where = context.where
    with st.container(horizontal=True, width=420):
        day = st.date_input(
            "Day",
            value=None,
            min_value=filters.FIRST_DAY,
            max_value=filters.LAST_DAY,
            key="day",
            format="YYYY-MM-DD",
            bind="query-params",
        )
        platforms = where.platforms or platform_names(context.reader)
        platform = st.selectbox(
            "Line", platforms, index=None, placeholder="In total", key="on", bind="query-params"
        )

    at = datetime.combine(day, time(), UTC) if day else context.now
    if at > context.now:
        st.warning(f"The history ends at {readable(context.now)}. That end is used in its place.")
        at = context.now
    rows = context.cached(not_running_at, where, at, platform)

    title = f"{plural(len(rows), 'test')} not running"
    if platform:
        title += f" on {platform}"
    skipped = sum(row.status is Status.SKIPPED_IN_SOURCE for row in rows)
    parts = wording.two_parts(
        by_issue=len(rows) - skipped,
        in_source=skipped,
        source_read=context.reader.knows_skips(where),
    )
    markup.section(title, f"At {readable(at)}: {parts}.")
    filters.say_ignored(where, ["from"], why="The list is of one moment, which Day sets.")
    if where.verdicts or where.assignees or where.only:
        st.caption("Verdict, Assignee and Only choose tests as they are at the history's end.")
    if rows:
        tables.target_table(context, rows, key="day", most_rows=_ROWS_PER_PAGE)
    else:
        widgets.empty("No test that matches the filters is known to have been off then.")


def show_wave(context: PageContext) -> None:
    """List the episodes of the wave that the URL names."""
    waves_by_key = {wave.key: wave for wave in _all_waves(context)}
    wave = waves_by_key.get(st.query_params.get("wave", ""))
    if wave is None:
        widgets.empty("The data has no such wave. The Overview marks the largest that it has.")
        return

    rows = context.cached(members_of, context.where, wave)
    markup.section(
        wave.label,
        f"From {readable(wave.start)} to {readable(wave.end)}. "
        f"The filters keep {len(rows):,} of its {plural(wave.count, 'episode')}.",
    )
    episode_table.show(context, rows)
