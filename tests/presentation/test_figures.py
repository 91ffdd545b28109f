from datetime import UTC, datetime

import pytest

from tests.fakes.issues import day
from tracker.conventions.platforms import KNOWN
from tracker.presentation import figures
from tracker.presentation.colours import colour
from tracker.reports import stats, trend
from tracker.reports.detail import TimelineBar
from tracker.reports.query import Query, What
from tracker.reports.waves import find_waves


@pytest.fixture
def report(tracker, github):
    """On 25 tests that were disabled together, re-enabled together and disabled again."""
    for number in range(25):
        github.disable(f"test_{number}").close(day(3)).reopen(day(20))
    tracker.sync()
    return tracker.report


def test_the_history_marks_waves_up_and_down(report):
    line, marks = figures.history(report(trend.daily_counts), "Tests", report(find_waves)).data
    assert line.y[-1] == 25
    assert set(marks.marker.symbol) == {"triangle-up", "triangle-down"}
    assert "+25" in marks.text


def test_a_bar_below_the_axis_shows_its_count_with_no_minus(report):
    weeks = report(
        lambda reader, filters: trend.weekly_counts(reader, Query(filters, What.CHANGES), "change")
    )
    again, first, reenabled = figures.weekly(weeks, below=["reenabled"], height=300).data
    assert sum(first.y) == 25
    assert again.name == "disabled again"
    assert sum(reenabled.y) == -25
    assert sum(reenabled.customdata) == 25


def test_a_survival_curve_gives_its_sample(report):
    (curve,) = figures.survival(report(stats.survival), days=120, by_platform=False).data
    assert curve.name == "all tests (50 disables)"
    assert curve.y[-1] == 0.5


def test_lanes_that_shorten_alike_keep_their_own_rows_and_stay_text():
    lanes = [f"<b>{'a' * 80}{middle}{'z' * 80}" for middle in "12"]
    bars = [
        TimelineBar(lane=lane, state="unstable", start=day(1), end=None, issue=7) for lane in lanes
    ]
    figure = figures.timeline(bars, since=None, now=day(2))
    assert figure.data[0].y == (0, 1)
    assert figure.layout.yaxis.ticktext[0].startswith("&lt;b&gt;")


def test_instants_go_to_the_browser_as_text_with_no_zone():
    bar = TimelineBar(
        lane="linux", state="disabled", start=datetime(2026, 3, 1, 5, tzinfo=UTC), end=None, issue=7
    )
    figure = figures.timeline([bar], since=None, now=day(2))
    assert list(figure.data[0].base) == ["2026-03-01 05:00:00"]


def test_every_platform_has_its_own_colour():
    assert len({colour(platform) for platform in KNOWN}) == len(KNOWN)


def test_the_history_stacks_skips_on_what_issues_disable():
    counts = trend.Trend(
        [day(1), day(2)], not_running={"": [5, 5]}, by_issue={"": [5, 2]}, in_source={"": [0, 3]}
    )
    by_issue, on_top = figures.history(counts, "Not running").data
    assert list(by_issue.y) == [5, 2]
    assert list(on_top.y) == [5, 5]
    assert list(on_top.customdata) == [0, 3]
