"""Each row of the verdicts of tests, and each part of the rule for `ready`."""

import pytest

from tests.history.ci import NOW, grid_of
from tracker import Rules
from tracker.conventions import convention_of
from tracker.history import judging
from tracker.history.verdicts import Thresholds
from tracker.parsing import Kind
from tracker.reports.evidence.words import in_words
from tracker.times import DAY, HOUR


def judge(*tests, rules="none", named=("linux",), days_disabled=365, relapsed=False, **options):
    rules = judging.TestJudge(
        convention=convention_of(Rules(ci_rules=rules)),
        thresholds=Thresholds(),
        named=named,
        disabled_at=lambda _platform: NOW - days_disabled * DAY,
        has_relapsed=relapsed,
        now=NOW,
    )
    return rules.judge([grid_of(jobs, **options) for jobs in tests])


def verdict(*tests, **options):
    (evidence,) = judge(*tests, **options)
    return evidence.verdict


def by_platform(*tests, **options):
    return {each.platform: each.verdict for each in judge(*tests, **options)}


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        pytest.param({"linux": "p" * 20 + " " * 7}, "not_run", id="no result in 7 days"),
        pytest.param("p" * 20 + "---", "not_run", id="missing from the latest 3 runs"),
        pytest.param("p" * 20 + "--", "ready", id="missing from the latest 2"),
        pytest.param(
            {"linux1": "p" * 20 + "---", "linux2": "p" * 23}, "ready", id="in another job"
        ),
        pytest.param({"linux1": "pfff", "linux2": "pppp"}, "broken", id="a breakage in one job"),
        pytest.param("p      f", "broken", id="only failed in 7 days"),
        pytest.param("ppff", "flaky", id="two failures are no breakage"),
        pytest.param("m" + "p" * 6, "flaky", id="failed 6 days ago"),
        pytest.param("m" + "p" * 7, "passing", id="failed 7 days ago"),
        pytest.param("f" + "p" * 13, "passing", id="13 clean days"),
        pytest.param("f" + "p" * 14, "ready", id="14 clean days"),
        pytest.param("f" + " p" * 9, "passing", id="9 clean runs"),
        pytest.param("f" + " p" * 10, "ready", id="10 clean runs"),
        pytest.param("f" + "p" * 9 + "f" + "p" * 29, "passing", id="under 3 times its gap"),
        pytest.param("f" + "p" * 9 + "f" + "p" * 30, "ready", id="3 times its gap"),
        pytest.param("f" + "p" * 90 + "f" + "p" * 14, "ready", id="a gap of over 90 days"),
        pytest.param("f" + "p" * 59 + "f" + "p" * 89, "passing", id="89 days"),
        pytest.param("f" + "p" * 59 + "f" + "p" * 90, "ready", id="no test needs over 90 days"),
        pytest.param(
            "f" + "p" * 59 + "fp" + " " * 90 + "p" * 20, "passing", id="days with no runs"
        ),
        pytest.param(
            {"linux1": "f" + "  p" * 9, "linux2": "p" * 28}, "passing", id="9 runs where it failed"
        ),
        pytest.param(
            {"linux1": "fp" + " " * 26, "linux2": "p" * 28}, "ready", id="that job has stopped"
        ),
    ],
)
def test_the_verdict_on_one_platform(jobs, expected):
    assert verdict(jobs) == expected


def test_a_test_is_never_missing_from_results_with_no_job():
    assert verdict("p" * 20 + "---", named=("linux",)) == "not_run"
    grid = grid_of("p" * 20 + "---", named=False)
    assert judging.current_jobs(grid, Thresholds(), NOW).all()


def test_many_runs_in_a_few_days_are_not_enough_however_old_the_issue_is():
    assert verdict("p" * 200, every=HOUR) == "passing"


def test_the_streak_starts_again_when_the_issue_is_opened():
    assert verdict("p" * 50, days_disabled=13) == "passing"
    assert verdict("p" * 50, days_disabled=14) == "ready"


def test_a_gap_between_failures_on_different_platforms_counts():
    jobs = {"linux": "p" * 10 + "f" + "p" * 29, "mac": "f" + "p" * 39}
    assert verdict(jobs) == "passing"
    assert verdict({job: letters + "p" for job, letters in jobs.items()}) == "ready"


def test_passes_in_repeats_clear_nothing_but_their_failures_count():
    assert verdict({"linux*": "p" * 60}) == "passing"
    assert verdict({"linux": "p" * 60, "linux*": "pm"}) == "flaky"
    assert verdict({"linux": "p" * 60, "linux*": "m" + "p" * 10}) == "passing"


@pytest.mark.parametrize(
    ("letters", "options", "expected"),
    [
        pytest.param("ppp", {}, "ready", id="150 passes in 3 runs"),
        pytest.param("ppp", {"repeats": 49}, "passing", id="147 passes"),
        pytest.param("pp", {"repeats": 99}, "passing", id="2 runs"),
        pytest.param("p" * 13, {"repeats": 2}, "passing", id="13 nights of few repeats"),
        pytest.param("p" * 14, {"repeats": 2}, "ready", id="14 nights of few repeats"),
        pytest.param("m" + "p" * 13, {}, "passing", id="it did fail"),
        pytest.param("m" + "p" * 14, {}, "ready", id="and has had its streak"),
        pytest.param("m" + "p" * 9 + "m" + "p" * 29, {}, "passing", id="its gap is in nights"),
        pytest.param("ppp", {"relapsed": True, "days_disabled": 29}, "passing", id="a relapse"),
        pytest.param("ppp", {"relapsed": True, "days_disabled": 30}, "ready", id="30 days later"),
        pytest.param("ppp", {"days_disabled": 1.5}, "passing", id="passes from before the issue"),
    ],
)
def test_under_pytorch_rules_repeats_clear_a_test(letters, options, expected):
    assert verdict({"linux*": letters}, rules="pytorch", **options) == expected


def test_platforms_are_judged_apart():
    jobs = {"rocm": "p" * 20, "mac": "fff"}

    assert by_platform(jobs, named=("rocm", "windows")) == {"rocm": "ready", "windows": "not_run"}
    assert by_platform(jobs, named=()) == {"mac": "broken", "rocm": "ready"}
    assert by_platform(named=()) == {"": "not_run"}


def test_a_platform_that_ci_has_dropped_holds_back_only_an_issue_that_names_it():
    jobs = {"linux": "p" * 30, "mac": "f" + " " * 29}

    assert by_platform(jobs, named=()) == {"linux": "ready"}
    assert verdict(jobs, named=("mac",)) == "not_run"


def test_passes_on_rocm_do_not_clear_linux_but_failures_count_against_it():
    assert verdict({"linux rocm*": "ppp"}, rules="pytorch") == "not_run"
    assert verdict({"linux*": "ppp", "linux rocm*": "f"}, rules="pytorch") == "flaky"


def test_a_name_that_covers_several_tests_is_the_worst_of_those_that_still_exist():
    assert verdict("p" * 20, "pfff") == "broken"
    assert verdict("p" * 20, "pp" + "-" * 18) == "ready"
    assert verdict(*[{"linux*": "p"}] * 3, rules="pytorch") == "passing"


@pytest.mark.parametrize(
    ("jobs", "options", "sentence"),
    [
        ("p" * 20, {}, "passed 20 of 20 times in 20 days on linux"),
        (
            "f" + "p" * 8,
            {},
            "passed 8 of 8 times in 8 days on linux, and needs 2 more clean runs and 6 more days",
        ),
        ("ppfp", {}, "failed 1 of 4 times in 4 runs on linux"),
        (
            {"linux*": "p" * 14},
            {"rules": "pytorch"},
            "passed 700 of 700 times in 14 days of repeats on linux",
        ),
    ],
)
def test_the_evidence_says_what_was_seen_and_what_is_needed(jobs, options, sentence):
    assert in_words(Kind.TEST, judge(jobs, **options)) == sentence
