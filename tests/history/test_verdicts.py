"""Each row and each exception of the verdict rules."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.issues import day
from tracker import Rules
from tracker.conventions import convention_of
from tracker.history import verdicts
from tracker.history.verdicts import Result, Shard, Thresholds, failure_rate_bound, judge_job, worst

NOW = day(100)
_runs = count(1)


def result(on_day, passed=0, failed=0, on="linux", run=None):
    return Result(
        run=run or next(_runs),
        job=on,
        platforms=tuple(on.split()),
        at=day(on_day),
        url="",
        passed=passed,
        failed=failed,
        error="",
    )


def enough(on="linux"):
    return [result(on_day, passed=50, on=on) for on_day in (97, 98, 99)]


def judge(*tests, named=("linux",), began=0):
    rules = verdicts.TestJudge(
        convention=convention_of(Rules(ci_rules="pytorch")),
        thresholds=Thresholds(),
        named=named,
        began=day(began),
        now=NOW,
    )
    return rules.judge(tests)


def by_platform(*tests, **issue):
    return {each.platform: each.verdict for each in judge(*tests, **issue)}


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        pytest.param([], "not_run", id="never run"),
        pytest.param([result(93, passed=500)], "not_run", id="last run 7 days ago"),
        pytest.param([result(94, failed=1)], "broken", id="only failures"),
        pytest.param([result(90, passed=50), result(99, failed=1)], "broken", id="older passes"),
        pytest.param([result(99, passed=49, failed=1)], "flaky", id="both in one run"),
        pytest.param([result(94, failed=1), *enough()], "flaky", id="flaky comes before ready"),
        pytest.param(enough(), "ready", id="150 passes in 3 runs"),
        pytest.param([result(92, failed=9), *enough()], "ready", id="an older failure"),
        pytest.param([*enough()[:2], result(20, passed=50)], "ready", id="older passes count"),
        pytest.param([*enough()[:2], result(99, passed=49)], "passing", id="149 passes"),
        pytest.param([result(98, passed=99), result(99, passed=99)], "passing", id="2 runs"),
        pytest.param([result(99, passed=50, run=-1)] * 3, "passing", id="3 jobs of 1 run"),
        pytest.param(
            [result(80, passed=500), result(85, failed=1), *enough()[:2]],
            "passing",
            id="passes before the last failure",
        ),
        pytest.param(
            [result(85, passed=500, failed=1), *enough()[:2]],
            "passing",
            id="passes beside the last failure",
        ),
    ],
)
def test_a_test_on_one_platform(results, expected):
    assert by_platform(results) == {"linux": expected}


def test_passes_from_before_the_episode_do_not_make_it_ready():
    assert by_platform(enough(), began=96) == {"linux": "ready"}
    assert by_platform(enough(), began=97.5) == {"linux": "passing"}


def test_platforms_are_not_pooled():
    results = [*enough("rocm"), result(99, failed=1, on="mac")]

    assert by_platform(results, named=("rocm", "windows")) == {
        "rocm": "ready",
        "windows": "not_run",
    }


def test_an_issue_that_names_no_platform_is_judged_wherever_the_test_ran():
    results = [*enough("rocm"), result(99, failed=1, on="mac")]

    assert by_platform(results, named=()) == {"mac": "broken", "rocm": "ready"}
    assert by_platform(named=()) == {"": "not_run"}


def test_passes_on_rocm_do_not_clear_linux_but_failures_count_against_it():
    assert by_platform(enough("linux rocm")) == {"linux": "not_run"}
    assert by_platform([*enough(), result(99, failed=1, on="linux rocm")]) == {"linux": "flaky"}


def test_the_order_of_the_verdicts():
    order = ["broken", "flaky", "not_run", "passing", "ready"]
    for place, verdict in enumerate(order):
        assert worst(map(verdicts.Verdict, reversed(order[place:]))) == verdict


def test_a_target_that_covers_several_tests_is_the_worst_of_them():
    assert by_platform(enough(), [result(99, failed=1)]) == {"linux": "broken"}


def test_several_tests_do_not_add_up_to_ready():
    assert by_platform(*[[each] for each in enough()]) == {"linux": "passing"}


def run_of(on_day, *conclusions, attempt=1, run=None):
    run = run or next(_runs)
    return [
        Shard(run=run, name=str(shard), attempt=attempt, at=day(on_day), url="", conclusion=word)
        for shard, word in enumerate(conclusions)
    ]


def green(runs):
    return [shard for number in range(runs) for shard in run_of(90 + number, "success", "success")]


@pytest.mark.parametrize(
    ("shards", "expected"),
    [
        pytest.param([], "not_run", id="no runs"),
        pytest.param(run_of(86, "success"), "not_run", id="14 days ago"),
        pytest.param(run_of(99, "success", "cancelled"), "not_run", id="a cancelled shard"),
        pytest.param(run_of(99, "skipped"), "not_run", id="skipped"),
        pytest.param(run_of(99, "success", "failure"), "broken", id="one shard failed"),
        pytest.param(run_of(99, "cancelled", "timed_out"), "broken", id="one timed out"),
        pytest.param(green(9) + run_of(99, "failure"), "flaky", id="some failed"),
        pytest.param(green(10), "ready", id="10 passed"),
        pytest.param(run_of(89, "failure") + green(10), "ready", id="the 11th failed"),
        pytest.param(green(10) + run_of(99.5, "cancelled"), "ready", id="one does not count"),
        pytest.param(green(9), "passing", id="9 passed"),
        pytest.param(green(9) + run_of(80, "success"), "passing", id="the 10th is too old"),
        pytest.param(
            run_of(99, "failure", run=-1) + run_of(99, "success", run=-1, attempt=2),
            "broken",
            id="a second attempt does not hide a failure",
        ),
        pytest.param(
            run_of(99, "cancelled", run=-1) + run_of(99, "success", run=-1, attempt=2),
            "passing",
            id="a second attempt completes a cancelled one",
        ),
    ],
)
def test_an_unstable_job(shards, expected):
    assert judge_job(shards, Thresholds(), NOW).verdict == expected


some_results = st.builds(
    result,
    on_day=st.integers(88, 100),
    passed=st.sampled_from([1, 50, 150]),
    failed=st.sampled_from([0, 0, 0, 1]),
    on=st.sampled_from(["linux", "linux rocm", "mac"]),
    run=st.integers(1, 5),
)


@given(st.lists(some_results, max_size=10), st.randoms())
def test_the_order_of_the_results_does_not_matter(results, random):
    shuffled = random.sample(results, len(results))

    assert judge(shuffled, named=()) == judge(results, named=())


def test_the_bound_is_close_to_the_rule_of_three():
    assert failure_rate_bound(1) == pytest.approx(0.95)
    assert failure_rate_bound(150) == pytest.approx(3 / 150, rel=0.02)
