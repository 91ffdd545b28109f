"""What comes into the count of tests not running, and what goes out."""

from datetime import timedelta

import pytest
from hypothesis import given

from tests.fakes.issues import day
from tests.reports.worlds import END, add_skips, begin, skip_lives, worlds
from tests.support import examples
from tracker.reports.change.flow import weeks_in_and_out
from tracker.reports.trend import daily_counts
from tracker.reports.stats import repeat_offenders
from tracker.times import midnight


@examples(15)
@given(world=worlds, skips=skip_lives)
def test_in_minus_out_is_the_change_of_the_line(tracker, github, world, skips):
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)
    since = midnight(day(1))
    for platforms in [(), ("rocm",), ("mac", "dynamo")]:
        (week,) = tracker.report(weeks_in_and_out, since, platforms=platforms)
        series = tracker.report(daily_counts, since=since, platforms=platforms)
        line = series.not_running() if series.times else [0]
        assert week.change == line[-1] - line[0]


@pytest.mark.usefixtures("both_databases")
def test_a_move_into_source_is_neither_in_nor_out(tracker, github):
    github.disable("test_a").close(day(8))
    second_monday = midnight(day(7))
    github.disable("test_b", at=second_monday).close(second_monday + timedelta(hours=5))
    tracker.sync(day(20))
    add_skips(tracker, [(1, [day(5), day(15)])])

    weeks = tracker.report(weeks_in_and_out, midnight(day(0)))

    assert [len(week.came_in) for week in weeks] == [2, 0, 0]
    assert [len(week.went_out) for week in weeks] == [0, 1, 1]


def test_a_repeat_offender_that_is_skipped_in_source_is_off(tracker, github):
    github.disable("test_a").close(day(1)).reopen(day(2)).close(day(3))
    tracker.sync(END)
    add_skips(tracker, [(1, [day(4)])])

    (skipped,) = tracker.report(repeat_offenders)
    (before_the_skip,) = tracker.report(repeat_offenders, until=day(3, hours=5))

    assert skipped.off_now
    assert not before_the_skip.off_now
