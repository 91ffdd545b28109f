"""The verdicts of jobs. test_judging.py has those of tests."""

from itertools import count

import pytest

from tests.fakes.issues import day
from tracker.history import verdicts
from tracker.history.verdicts import Shard, Thresholds, failure_rate_bound, judge_job, worst

NOW = day(100)
_runs = count(1)


def test_the_order_of_the_verdicts():
    order = ["broken", "flaky", "not_run", "passing", "ready"]
    for place, verdict in enumerate(order):
        assert worst(map(verdicts.Verdict, reversed(order[place:]))) == verdict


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


def test_the_bound_is_close_to_the_rule_of_three():
    assert failure_rate_bound(1) == pytest.approx(0.95)
    assert failure_rate_bound(150) == pytest.approx(3 / 150, rel=0.02)
