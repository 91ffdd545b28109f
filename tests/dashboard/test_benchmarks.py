"""A benchmark that misses its target must fail. Nothing here is timed."""

import pytest
import typer
from typer.testing import CliRunner

from benchmarks import requests
from benchmarks.__main__ import main
from benchmarks.figure import Figure, report
from benchmarks.rig import Plan, Rig


@pytest.mark.parametrize(
    ("figure", "exit_status"),
    [
        (Figure(what="at its target", value=800, target=800), 0),
        (Figure(what="over its target", value=801, target=800), 1),
        (Figure(what="a ratio at its target", value=400, floor=200, target=2), 0),
        (Figure(what="a ratio just over", value=400.5, floor=200, target=2), 1),
        (Figure(what="a small value with a large ratio", value=1, floor=0.1, target=2), 1),
        (Figure(what="no errors", value=0, target=0), 0),
        (Figure(what="one error", value=1, target=0), 1),
        (Figure(what="no target", value=9000, floor=1), 0),
    ],
)
def test_the_exit_status_says_whether_a_target_was_missed(figure, exit_status):
    assert report([figure]) == exit_status


def test_a_miss_is_marked_and_the_figures_after_it_are_still_reported(capsys):
    slow = Figure(what="Slow", value=450, floor=150, unit="ms", target=2)
    few = Figure(what="Few", value=1, target=1)
    assert report([slow, few]) == 1
    assert capsys.readouterr().out.splitlines()[2:] == [
        "| Slow | 450 ms | 150 ms | 3.00 | 2 | **missed** |",
        "| Few | 1 |  |  | 1 | met |",
    ]


def test_the_requests_that_are_counted_are_those_that_the_server_got(github, tmp_path):
    github.disable("test_a")
    plan = Plan(small=Rig(github.url, tmp_path / "small.db"), large=None, repeats=1, pages=[])
    backfill, before_all_open, idle_poll = requests.measure(plan)
    assert backfill.value + idle_poll.value == len(github.requests)
    assert 0 < before_all_open.value <= backfill.value
    assert idle_poll.value == 1


def run_benchmarks(*arguments):
    app = typer.Typer()
    app.command()(main)
    return CliRunner().invoke(app, arguments)


def test_the_command_exits_with_1_once_the_tracker_needs_too_many_requests(github):
    for number in range(60):
        github.disable(f"test_{number}")
    arguments = ["--api-url", github.url, "--part", "requests"]
    assert run_benchmarks(*arguments).exit_code == 0

    github.most_in_time = 2  # any larger batch times out
    result = run_benchmarks(*arguments)
    assert "**missed**" in result.output
    assert result.exit_code == 1


@pytest.mark.parametrize("arguments", [("--part", "click"), ("--page", "/job")])
def test_a_misspelled_choice_does_not_pass_for_a_run_with_no_miss(arguments):
    assert run_benchmarks(*arguments).exit_code == 2
