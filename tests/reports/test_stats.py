from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy

from tests.fakes.issues import day
from tracker.filters import Filter
from tracker.history.survival import LengthCount, kaplan_meier
from tracker.reports import owners, trend
from tracker.reports.query import Query, What, count
from tracker.reports.reader import Cache, reading
from tracker.reports.rows import targets
from tracker.reports.stats import all_stats
from tracker.reports.wave_index import wave_index
from tracker.reports.waves import find_waves, largest_waves
from tracker.times import midnight

on_both = pytest.mark.usefixtures("both_databases")
GONE = "I cannot find any mention of this test."


def scipy_curve(ended, censored):
    return scipy.ecdf(scipy.CensoredData(uncensored=ended, right=censored)).sf


@given(st.lists(st.integers(1, 30), min_size=1), st.lists(st.integers(1, 30)))
def test_kaplan_meier_agrees_with_scipy(ended, censored):
    a, b = Counter(ended), Counter(censored)
    curve = kaplan_meier(LengthCount(days, a[days], b[days]) for days in a | b)
    oracle = scipy_curve(ended, censored)
    days = [step.days for step in curve.steps]
    assert [step.still_off for step in curve.steps] == pytest.approx(oracle.evaluate(days))
    halved = oracle.quantiles[oracle.probabilities <= 0.5 + 1e-9]
    assert curve.median_days == (halved[0] if len(halved) else None)


def test_a_job_is_overdue_from_the_first_minute_past_its_limit(tracker, github):
    github.add("UNSTABLE pull / linux / late", at=day(86, minutes=-1))
    github.add("UNSTABLE pull / linux / in-time", at=day(86))
    tracker.sync()
    with reading(tracker.db) as reader:
        late = targets(reader, Query(Filter().jobs, What.OVERDUE, days=14))
    assert [row.name for row in late] == ["pull / linux / late"]


@pytest.fixture
def history(tracker, github):
    github.disable("test_held").close(day(10), pull=1)
    github.disable("test_soon").close(day(4)).reopen(day(9)).close(day(29))
    github.disable("test_later", "mac", "TestB").close(day(6), pull=1).reopen(day(26))
    github.disable("test_fresh", at=day(90)).close(day(95)).reopen(day(96))
    github.disable("test_gone").comment(day(2), GONE).close(day(2))
    github.disable("test_old").rename(day(3), "DISABLED test_new (__main__.TestA)")
    tracker.sync()


@on_both
def test_tests_that_did_not_come_back_are_counted_apart_and_censored(tracker, history):
    found = tracker.report(all_stats)
    assert (found.ends.reenabled, found.ends.reasons) == (5, {"manual": 3, "fix": 2})
    assert found.ends.not_back == {"removed": 1, "renamed": 1, "skipped_in_source": 0}
    oracle = scipy_curve([10, 4, 20, 6, 5], [74, 4, 2, 3, 97])
    curve = found.time_to_reenable.curve
    assert [step.still_off for step in curve] == pytest.approx(
        oracle.evaluate([step.days for step in curve])
    )
    assert (found.time_to_reenable.median_days, found.time_to_reenable.episodes) == (10, 10)


@on_both
def test_relapse_rates_count_only_reenables_that_had_the_chance(tracker, history):
    found = tracker.report(all_stats).relapse
    rates = {(by, r.group, r.days): (r.relapsed, r.sample) for by in found for r in found[by]}
    assert (rates["overall", "", 7], rates["overall", "", 30]) == ((1, 4), (2, 4))
    assert (rates["reason", "fix", 7], rates["reason", "fix", 30]) == ((0, 2), (1, 2))
    assert rates["platform", "mac", 30] == rates["suite", "TestB", 30] == (1, 1)
    assert rates["platform", "rocm", 30] == (1, 3)
    assert rates["owner", "module: nn", 30] == (2, 4)


@on_both
def test_a_period_chooses_the_reenables_and_their_relapses_are_read_to_the_end(tracker, history):
    found = tracker.report(all_stats, until=day(8))
    assert (found.ends.reenabled, found.open_age.count, found.repeat_offenders) == (2, 2, [])
    assert [row.rate for row in found.relapse["overall"]] == [0.5, 1]


@on_both
def test_offenders_ages_and_debts(tracker, history):
    found = tracker.report(all_stats)
    assert [(o.name, o.days_off, o.off_now) for o in found.repeat_offenders] == [
        ("test_later", 80, True),
        ("test_soon", 24, False),
        ("test_fresh", 9, True),
    ]
    assert (found.open_age.median_days, found.open_age.bands["under 7 days"]) == (74, 1)
    assert tracker.report(owners.owner_totals) == [
        owners.OwnerTotals(
            owner="module: nn", tests=3, in_source=0, median_days=80, oldest_days=97, total_days=186
        )
    ]
    grid = tracker.report(owners.suite_grid, 5, platforms=("mac", "rocm"))
    assert (grid.suites, grid.counts) == (["TestA", "TestB"], [[0, 2], [1, 0]])


@on_both
def test_trends_and_tiles(tracker, history):
    series = tracker.report(trend.daily_counts, until=day(5))
    assert series.by_issue == {"": [0, 5, 5, 4, 4, 3, 3]}
    assert (f"{series.times[0]:%F %R}", series.times[-1]) == ("2026-03-02 00:00", day(5))
    assert tracker.report(trend.daily_counts, "suite", since=day(99)).by_issue["TestB"] == [1, 1, 1]
    assert tracker.report(trend.daily_counts, statuses=("reenabled",)).by_issue[""][-1] == 0
    until = Filter(until=day(8))
    with reading(tracker.db) as reader:
        flow = trend.weekly_counts(reader, Query(until, What.CHANGES), "change").counts
        reasons = trend.weekly_counts(reader, Query(until, What.REENABLED), "reason").counts
    assert flow == {"new": [6, 0], "reenabled": [2, 0], "removed": [1, 0], "renamed": [1, 0]}
    assert reasons["fix"] == [1, 0]
    tiles = tracker.report(trend.headlines)
    assert (tiles.by_issue.value, tiles.by_issue.before) == (3, 3)
    assert (tiles.disabled_again.value, tiles.disabled_again.before) == (1, 0)


@on_both
def test_waves(tracker, github):
    error = "Sample error message\n```\nRuntimeError: leaked {} bytes at {}\n```"
    for n in range(30):
        github.disable(f"test_a{n}", suite="TestVmap", at=day(n // 15 * 0.9, minutes=n)).close(
            day(50)
        )
    for n in range(12):
        github.add(
            f"DISABLED test_b (m.TestS{n})", error.format(n, hex(n * 999)), at=day(20, hours=n)
        )
        github.add(f"DISABLED test_c (m.TestF{n})", "Test file path: `x.py`", at=day(30, hours=n))
        github.disable(f"test_trickle{n}", at=day(60, hours=20 * n))
    tracker.sync()
    assert [wave.label for wave in tracker.report(find_waves)] == [
        "30 tests closed in TestVmap",
        "12 tests disabled in x.py",
        "12 tests disabled with RuntimeError: leaked N bytes at N",
        "30 tests disabled in TestVmap",
    ]
    shares = tracker.report(largest_waves, 1, until=day(40), search="test_a2")
    assert [wave.label for wave in shares] == ["11 of 30 tests disabled in TestVmap"]


def test_a_wave_counts_tests_and_not_disables(tracker, github):
    for number in range(10):
        github.disable(f"test_{number}").close(day(0, hours=1)).reopen(day(0, hours=3))
    for number in range(6):  # twelve disables, but too few tests
        issue = github.disable(f"test_{number}", suite="TestB")
        issue.close(day(0, hours=1)).reopen(day(0, hours=3))
    tracker.sync()

    (wave,) = tracker.report(find_waves)
    assert (wave.label, wave.count) == ("10 tests disabled in TestA", 10)
    assert tracker.report(lambda reader, _: count(reader, wave.query)) == 10


def test_waves_of_jobs_are_apart_from_waves_of_tests(cli, github):
    for number in range(10):
        github.disable(f"test_{number}")
        github.add(f"UNSTABLE nightly / linux-{number} / test")
    cli("sync")
    (tests,) = cli("waves", "--format", "json").json
    (jobs,) = cli("waves", "--kind", "job", "--format", "json").json
    assert tests["label"] == "10 tests disabled in TestA"
    assert (jobs["label"], jobs["shared"]) == ("10 jobs disabled in nightly", "workflow")


def test_a_period_says_how_many_tests_came_back_and_how_many_stayed(tracker, github):
    github.disable("test_a").close(day(11)).reopen(day(12)).close(day(13)).reopen(day(50))
    github.disable("test_b").close(day(14))
    github.disable("test_c").close(day(5))
    tracker.sync()
    ends = tracker.report(all_stats, since=day(10), until=day(20)).ends
    assert (ends.reenabled, ends.tests, ends.disabled_again) == (3, 2, 2)


@pytest.mark.parametrize(
    ("disabled_lately", "expected"), [(1, (day(16), 12, 5)), (4, (midnight(day(72)), 4, 8))]
)
def test_progress_goes_by_the_last_four_weeks_if_the_trend_has_turned(
    tracker, github, disabled_lately, expected
):
    for number in range(12):
        issue = github.disable(f"test_{number}", suite=f"Test{number}")
        if number < 8:
            issue.close(day(20 + number))
    for number in range(disabled_lately):
        github.disable(f"test_late_{number}", at=day(90 + number))
    tracker.sync(day(100))

    found = tracker.report(owners.progress, day(16))

    assert (found.start, found.before, found.now) == expected


def test_under_no_rules_a_repository_has_only_its_own_platforms(tracker, github):
    github.disable("test_a", "rocm").close(day(1))
    github.disable("test_b", "arm64", repo="made/up").close(day(1))
    github.disable("test_c", "", repo="made/up").close(day(1)).reopen(day(2))
    github.disable("test_d", "", repo="made/plain")
    tracker.configure(repos=["pytorch/pytorch", "made/up", "made/plain"])
    tracker.sync()

    rates = tracker.report(all_stats, repos=("made/up",)).relapse["platform"]
    assert {rate.group for rate in rates} == {"arm64"}
    for repo, platforms in (("made/up", ["arm64"]), ("made/plain", ["all"])):
        grid = tracker.report(owners.suite_grid, 5, repos=(repo,))
        assert (grid.platforms, grid.counts) == (platforms, [[1]])
    assert "arm64" not in tracker.report(owners.suite_grid, 5, repos=("pytorch/pytorch",)).platforms


def test_cached_waves_outlive_an_idle_poll_but_not_an_edit(tracker, github):
    error = "Sample error message\n```\n{}: no\n```"
    issues = [
        github.add(f"DISABLED test_a (m.TestS{n})", error.format("KeyError")) for n in range(10)
    ]
    cache = Cache()

    def after_a_poll(at):
        tracker.sync(at)
        with reading(tracker.db, cache=cache) as reader:
            return wave_index(reader)

    tracker.sync(day(100))
    first = after_a_poll(day(100, hours=1))
    assert len(first.waves) == 1
    assert after_a_poll(day(100, hours=2)) is first
    issues[0].edit(day(102), error.format("OSError"))
    assert after_a_poll(day(103)).waves == {}
