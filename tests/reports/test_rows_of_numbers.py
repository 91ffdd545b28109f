"""Whatever the history and the filter, a number counts just the rows that stand behind it."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given

from tests.fakes.issues import day
from tests.reports.worlds import END, add_skips, begin, skip_lives, worlds
from tests.support import examples
from tracker.history.state import NOT_RUNNING, Status
from tracker.reports.change.day_rows import counted_at
from tracker.reports.trend import headlines
from tracker.reports.trend import daily_counts, weekly_flow, weekly_reasons
from tracker.reports.change.week_rows import flow_rows
from tracker.filters import Filter
from tracker.reports.reader import reading
from tracker.reports.reenables import stats
from tracker.reports.reenables.samples import (
    RateCell,
    Sample,
    curve_rows,
    rate_rows,
    reason_rows,
    sample_rows,
)
from tracker.reports.state.debt import suite_grid
from tracker.reports.rows import list_targets

pytestmark = pytest.mark.usefixtures("both_databases")

FILTERS = [
    Filter(until=day(4)).tests,
    Filter(platforms=("mac", "rocm"), since=day(0, hours=2)).tests,
    Filter(platforms=("rocm", "windows"), only=True).tests,
]


def check_weeks(reader, filters):
    series = weekly_flow(reader, filters)
    for index, monday in enumerate(series.times):
        bars = Counter({group: counts[index] for group, counts in series.values.items()})
        assert Counter(row.group for row in flow_rows(reader, filters, monday)) == bars

    tiles = headlines(reader, filters)
    last_7_days = Counter(row.group for row in flow_rows(reader, filters, None))
    assert last_7_days["reenabled"] == tiles.reenabled.value
    assert last_7_days["again"] == tiles.relapsed.value


def check_history(reader, filters):
    series = daily_counts(reader, filters, "platform" if filters.platforms else None)
    for group in series.values:
        for at, count in zip(series.times[:3], series.not_running(group), strict=False):
            assert len(counted_at(reader, filters, at, group)) == count


def check_reenables(reader, filters):
    counts = {sample: len(sample_rows(reader, filters, sample)) for sample in Sample}
    ends = stats.count_ends(reader, filters)
    undone = stats.count_undone(reader, filters)
    curves = stats.survival(reader, filters).values()
    assert counts[Sample.TESTS] == ends.tests
    assert counts[Sample.REENABLED] == ends.reenabled
    assert counts[Sample.NOT_BACK] == ends.all_not_back
    assert counts[Sample.UNDONE] == undone
    assert counts[Sample.HELD] == ends.reenabled - undone
    assert counts[Sample.BEGUN] == sum(curve.episodes for curve in curves)
    for by in ("platform", "owner"):
        for group, curve in stats.survival(reader, filters, by).items():
            assert len(curve_rows(reader, filters, by, group)) == curve.episodes


def check_reasons_and_rates(reader, filters):
    series = weekly_reasons(reader, filters)
    for why, counts in series.values.items():
        rows = [len(reason_rows(reader, filters, monday, why)) for monday in series.times]
        assert rows == counts

    for by in ("reason", "platform"):
        for rate in stats.relapses(reader, filters, by)[:2]:
            cell = RateCell(by=by, group=rate.group, days=rate.days)
            assert len(rate_rows(reader, filters, cell, Sample.RELAPSED)) == rate.relapsed
            assert len(rate_rows(reader, filters, cell, Sample.COULD_RELAPSE)) == rate.sample


@examples(15)
@given(world=worlds, skips=skip_lives)
def test_bars_points_and_tiles_count_their_rows(tracker, github, world, skips):
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)
    with reading(tracker.db) as reader:
        for filters in FILTERS:
            check_weeks(reader, filters)
            check_history(reader, filters)
            check_history(reader, filters.jobs)
            check_reenables(reader, filters)
            check_reasons_and_rates(reader, filters)


@pytest.mark.parametrize(
    "where",
    [
        Filter(platforms=("rocm", "mac"), only=True),
        Filter(platforms=("rocm", "mac"), statuses=(Status.DISABLED,)),
        Filter(platforms=("rocm", "mac"), assignees=("someone",)),
    ],
    ids=["only", "status", "assignee"],
)
def test_a_cell_counts_what_its_platform_alone_lists(tracker, github, filters):
    github.disable("test_rocm", "rocm", assignees=["someone"])
    github.disable("test_both", "rocm, mac")
    github.disable("test_narrowed", "rocm")
    github.disable("test_narrowed", "mac").close(day(2))
    github.disable("test_shared", "rocm")
    github.disable("test_shared", "mac", assignees=["someone"])
    tracker.sync(END)

    with reading(tracker.db) as reader:
        grid = suite_grid(reader, filters, most=1)
        for platform, count in zip(grid.platforms, grid.counts[0], strict=True):
            linked = replace(filters, platforms=(platform,), statuses=filters.statuses or NOT_RUNNING)
            assert len(list_targets(reader, linked)) == count
