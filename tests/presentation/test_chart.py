"""The history chart of mail and the site."""

from itertools import pairwise

import pytest

from tests.fakes.issues import day
from tracker.presentation import chart
from tracker.reports.trend import Trend

PHONE = {"width": 340, "height": 210}


def trend_of(by_issue, in_source=None):
    in_source = in_source or [0] * len(by_issue)
    return Trend(
        times=[day(number) for number in range(len(by_issue))],
        not_running={"": [sum(pair) for pair in zip(by_issue, in_source, strict=True)]},
        by_issue={"": by_issue},
        in_source={"": in_source},
    )


def axes_of(trend, **options):
    figure = chart.draw(trend, **PHONE, **options)
    figure.draw_without_rendering()
    return figure.axes[0]


def lines_of(trend):
    return {line.get_label(): list(line.get_ydata()) for line in axes_of(trend).lines}


def test_skipped_tests_are_stacked_on_the_disabled_ones():
    assert lines_of(trend_of([0, 2, 1], in_source=[0, 0, 3])) == {
        "disabled by an issue": [0, 2, 1],
        "skipped in source": [0, 2, 4],
    }


def test_with_no_skips_there_is_one_line():
    assert lines_of(trend_of([0, 2, 1])) == {"disabled by an issue": [0, 2, 1]}


@pytest.mark.parametrize(
    ("peak", "labels"),
    [(0, "0 1"), (1, "0 1"), (7, "0 2 4 6"), (1001, "0 200 400 600 800 1,000")],
)
def test_the_axis_counts_whole_tests_in_round_steps(peak, labels):
    axes = axes_of(trend_of([0, peak]))
    _, top = axes.get_ylim()
    shown = [label for label in axes.get_yticklabels() if label.get_position()[1] <= top]
    assert [label.get_text() for label in shown] == labels.split()


@pytest.mark.parametrize("days", [2, 5, 92, 125, 370, 3000])
def test_the_dates_do_not_overlap_on_a_phone(days):
    boxes = [label.get_window_extent() for label in axes_of(trend_of([1] * days)).get_xticklabels()]
    assert boxes
    assert not any(left.overlaps(right) for left, right in pairwise(boxes))


def test_a_period_that_began_before_the_chart_does_not_stretch_it():
    trend = trend_of([1, 2, 3])
    shaded = axes_of(trend, shade_from=day(-50))
    assert len(shaded.patches) == 1
    assert shaded.get_xlim() == pytest.approx(axes_of(trend).get_xlim())


def test_the_description_gives_the_peak_and_the_latest_count():
    assert chart.describe(trend_of([0, 1200, 1], in_source=[0, 0, 3])) == (
        f"A chart of the tests not running since {day(0):%Y-%m-%d}. "
        f"The highest count was 1,200, on {day(1):%Y-%m-%d}. "
        "It ends at 4 tests not running (1 by issue, 3 in source)."
    )
