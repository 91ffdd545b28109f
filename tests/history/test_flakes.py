"""Each term of the rules that tell a flaky test from a broken one."""

import pytest

from tests.history.ci import NOW, grid_of, history_of
from tracker.history.flakes import breakages_of, cost_of, flakes_of, flakes_of_a_candidate
from tracker.history.verdicts import Thresholds
from tracker.times import DAY


def flakes(jobs, **options):
    return [(each.columns, each.is_certain) for each in flakes_of(grid_of(jobs, **options))]


def breakages(jobs, **options):
    return [each.columns for each in breakages_of(grid_of(jobs, **options), Thresholds(), NOW)]


def is_candidate(jobs, last_close=None, **options):
    return bool(flakes_of_a_candidate(grid_of(jobs, **options), Thresholds(), NOW, last_close))


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        pytest.param("pm", [((1,), True)], id="passed in the same run"),
        pytest.param("pfp", [((1,), False)], id="one failure between passes"),
        pytest.param("pf-fp", [((1, 3), False)], id="two failures between passes"),
        pytest.param("pfffp", [], id="three are a breakage that was fixed"),
        pytest.param("pf", [], id="no pass after it yet"),
        pytest.param("fp", [], id="no pass before it"),
        pytest.param({"linux": "pfp", "mac": "pfp"}, [], id="every job failed it"),
        pytest.param({"linux": "pfp", "mac": "p-p"}, [((1,), False)], id="only one job ran it"),
        pytest.param({"linux": "pfp", "mac": "ppp"}, [((1,), False)], id="another job passed it"),
        pytest.param({"linux": "fff", "mac": "ppp"}, [], id="a pass in another job is no flake"),
    ],
)
def test_flakes(jobs, expected):
    assert flakes(jobs) == expected


def test_a_later_pass_on_the_same_commit_makes_a_flake_certain():
    assert flakes("fp", commits="aa") == [((0,), True)]
    assert flakes("fp", commits="ab") == []
    assert flakes("pf", commits="aa") == []
    assert flakes({"linux": "f ", "mac": " p"}, commits="aa") == []


def test_jobs_that_were_imported_as_separate_runs_are_joined_by_their_commit():
    jobs = {"linux": "p f p ", "mac": " p f p"}
    assert flakes(jobs, commits="aabbcc") == []
    assert len(flakes(jobs, commits="abcdef")) == 2


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        pytest.param("pfff", [(1, 2, 3)], id="three in a row"),
        pytest.param("pf-ff", [(1, 3, 4)], id="a run without the test is skipped"),
        pytest.param("ppff", [], id="only two"),
        pytest.param("fffp", [], id="over"),
        pytest.param("ffmf", [], id="a retry passed"),
        pytest.param("fff---", [], id="the test has left the job"),
        pytest.param({"linux": "fff", "mac": "ppp"}, [(0, 1, 2)], id="in one job of two"),
        pytest.param({"linux": "fff" + " " * 14, "mac": "p" * 17}, [], id="the job has stopped"),
    ],
)
def test_breakages(jobs, expected):
    assert breakages(jobs) == expected


def test_failures_are_not_in_a_row_if_passes_between_them_may_not_have_been_stored():
    assert breakages("f-f-f", complete=False) == []
    assert breakages("-fff", complete=False) == [(1, 2, 3)]


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        pytest.param("pmp", True, id="one certain flake"),
        pytest.param("pfp", False, id="one flake between passes"),
        pytest.param("pfpfp", True, id="two of them"),
        pytest.param({"linux": "pfp", "mac": "pfp", "rocm": "ppp"}, False, id="in the same run"),
        pytest.param("pfpfp" + "p" * 26, True, id="the first was 29 days ago"),
        pytest.param("pfpfp" + "p" * 27, False, id="the first was 30 days ago"),
        pytest.param({"linux": "pmppp", "mac": "ppfff"}, False, id="broken now"),
        pytest.param("pmp---", False, id="deleted since"),
        pytest.param({"linux": "m" + " " * 14, "mac": "p" * 15}, False, id="its job has stopped"),
    ],
)
def test_candidates(jobs, expected):
    assert is_candidate(jobs) == expected


def test_only_flakes_after_the_last_close_count():
    assert is_candidate("pmpp", last_close=NOW - 2.5 * DAY)
    assert not is_candidate("pmpp", last_close=NOW - 1.5 * DAY)


def many(count, letters, prefix="t"):
    return {f"{prefix}{number}": {"linux": letters} for number in range(count)}


def test_an_outage_takes_20_tests_that_newly_fail():
    assert history_of(many(19, "pfp"))[0].outages == []
    assert history_of(many(10, "pffp") | many(10, "ppfp", "u"))[0].outages == []
    assert history_of({name: {"linux*": "pfp"} for name in many(20, "")})[0].outages == []

    (outage,) = history_of(many(20, "pffp"))[0].outages
    assert (outage.columns, outage.tests, outage.is_over) == ([1, 2], 20, True)


def test_an_outage_counts_against_none_of_its_tests():
    history, grids = history_of(many(20, "pfpfpfff") | {"other": {"linux": "ppppppfp"}})

    assert [outage.is_over for outage in history.outages] == [True, True, False]
    assert flakes_of(grids["t0"]) == []
    assert breakages_of(grids["t0"], Thresholds(), NOW) == []
    assert history.failed_after(NOW - 30 * DAY) == {"other"}


def test_a_test_that_keeps_failing_after_an_outage_is_broken():
    _, grids = history_of(many(19, "pfppp") | {"last": {"linux": "pffff"}})

    assert [each.columns for each in breakages_of(grids["last"], Thresholds(), NOW)] == [(2, 3, 4)]


def test_a_run_is_red_if_some_job_failed_the_test_and_never_passed_it():
    cost = cost_of([grid_of({"linux": "f" + "p" * 26 + "fmfp", "mac": "fppp"})], NOW)

    assert (cost.runs, cost.failed_runs, cost.red_runs, cost.failure_rate) == (30, 3, 2, 0.1)


def test_repeats_turn_no_run_red_and_give_a_rate_by_attempts():
    cost = cost_of([grid_of({"linux*": "pm"})], NOW)

    assert (cost.red_runs, cost.failure_rate) == (0, 0.01)
