"""The geometry of the published chart."""

import pytest

from tests.fakes.issues import day
from tracker.reports.trend import Series
from tracker.site.chart import history_chart


def chart_of(by_issue, in_source=None):
    series = Series(
        times=[day(number) for number in range(len(by_issue))],
        values={"": by_issue},
        in_source={"": in_source or [0] * len(by_issue)},
    )
    return history_chart(series, source_read=True)


def test_the_parts_are_stacked_and_a_flat_stretch_keeps_its_ends():
    chart = chart_of([0, 2, 2, 2, 1], in_source=[0, 0, 0, 0, 3])

    assert chart.by_issue == "0,100 25,50 75,50 100,75"
    assert chart.not_running == "0,100 25,50 75,50 100,0"


@pytest.mark.parametrize(
    ("peak", "labels"),
    [(0, "0 1"), (1, "0 1"), (7, "0 2 4 6 8"), (1001, "0 500 1,000 1,500")],
)
def test_the_axis_counts_whole_tests_in_round_steps(peak, labels):
    assert [tick.text for tick in chart_of([0, peak]).count_ticks] == labels.split()


@pytest.mark.parametrize("days", [2, 6, 150, 151, 3000])
def test_the_dates_fit_a_phone(days):
    assert 1 <= len(chart_of([1] * days).date_ticks) <= 5


def test_with_no_history_there_is_no_chart():
    assert history_chart(Series(), source_read=True) is None
