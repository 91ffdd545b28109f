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
from tracker.reports.change.overview import headlines
from tracker.reports.change.trend import daily_counts, weekly_flow, weekly_reasons
from tracker.reports.change.week_rows import flow_rows
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import reading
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
from tracker.reports.state.targets import list_targets

pytestmark = pytest.mark.usefixtures("both_databases")

FILTERS = [
    Filter(until=day(4)).tests,
    Filter(platforms=("mac", "rocm"), since=day(0, hours=2)).tests,
    Filter(platforms=("rocm", "windows"), only=True).tests,
]


def check_weeks(reader, where):
    series = weekly_flow(reader, where)
    for index, monday in enumerate(series.times):
        bars = Counter({group: counts[index] for group, counts in series.values.items()})
        assert Counter(row.group for row in flow_rows(reader, where, monday)) == bars

    tiles = headlines(reader, where)
    last_7_days = Counter(row.group for row in flow_rows(reader, where, None))
    assert last_7_days["reenabled"] == tiles.reenabled.value
    assert last_7_days["again"] == tiles.relapsed.value


def check_history(reader, where):
    series = daily_counts(reader, where, "platform" if where.platforms else None)
    for group in series.values:
        for at, count in zip(series.times[:3], series.not_running(group), strict=False):
            assert len(counted_at(reader, where, at, group)) == count


def check_reenables(reader, where):
    counts = {sample: len(sample_rows(reader, where, sample)) for sample in Sample}
    ends = stats.count_ends(reader, where)
    undone = stats.count_undone(reader, where)
    curves = stats.survival(reader, where).values()
    assert counts[Sample.TESTS] == ends.tests
    assert counts[Sample.REENABLED] == ends.reenabled
    assert counts[Sample.NOT_BACK] == ends.all_not_back
    assert counts[Sample.UNDONE] == undone
    assert counts[Sample.HELD] == ends.reenabled - undone
    assert counts[Sample.BEGUN] == sum(curve.episodes for curve in curves)
    for by in ("platform", "owner"):
        for group, curve in stats.survival(reader, where, by).items():
            assert len(curve_rows(reader, where, by, group)) == curve.episodes


def check_reasons_and_rates(reader, where):
    series = weekly_reasons(reader, where)
    for why, counts in series.values.items():
        rows = [len(reason_rows(reader, where, monday, why)) for monday in series.times]
        assert rows == counts

    for by in ("reason", "platform"):
        for rate in stats.relapses(reader, where, by)[:2]:
            cell = RateCell(by=by, group=rate.group, days=rate.days)
            assert len(rate_rows(reader, where, cell, Sample.RELAPSED)) == rate.relapsed
            assert len(rate_rows(reader, where, cell, Sample.COULD_RELAPSE)) == rate.sample


@examples(15)
@given(world=worlds, skips=skip_lives)
def test_bars_points_and_tiles_count_their_rows(tracker, github, world, skips):
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)
    with reading(tracker.db) as reader:
        for where in FILTERS:
            check_weeks(reader, where)
            check_history(reader, where)
            check_history(reader, where.jobs)
            check_reenables(reader, where)
            check_reasons_and_rates(reader, where)


@pytest.mark.parametrize(
    "where",
    [
        Filter(platforms=("rocm", "mac"), only=True),
        Filter(platforms=("rocm", "mac"), statuses=(Status.DISABLED,)),
        Filter(platforms=("rocm", "mac"), assignees=("someone",)),
    ],
    ids=["only", "status", "assignee"],
)
def test_a_cell_counts_what_its_platform_alone_lists(tracker, github, where):
    github.disable("test_rocm", "rocm", assignees=["someone"])
    github.disable("test_both", "rocm, mac")
    github.disable("test_narrowed", "rocm")
    github.disable("test_narrowed", "mac").close(day(2))
    github.disable("test_shared", "rocm")
    github.disable("test_shared", "mac", assignees=["someone"])
    tracker.sync(END)

    with reading(tracker.db) as reader:
        grid = suite_grid(reader, where, most=1)
        for platform, count in zip(grid.platforms, grid.counts[0], strict=True):
            linked = replace(where, platforms=(platform,), statuses=where.statuses or NOT_RUNNING)
            assert len(list_targets(reader, linked)) == count
