"""What the report says of the session that wrote it."""

import platform
import subprocess
import sys

import pytest

from pytest_flaky_tracker._origin import origin_properties

PYTHON = f"py{sys.version_info.major}.{sys.version_info.minor}"
MACHINE = platform.machine().lower()
COMMIT = "5eed" * 10
GITHUB = {
    "GITHUB_SHA": COMMIT,
    "GITHUB_RUN_ID": "71",
    "GITHUB_RUN_ATTEMPT": "2",
    "GITHUB_WORKFLOW": "tests",
    "GITHUB_JOB": "unit",
    "GITHUB_EVENT_NAME": "push",
    "GITHUB_REF": "refs/heads/main",
}


@pytest.fixture
def origin(project, monkeypatch):
    """The properties of a session on Linux and Python 3.10 that has these variables."""

    def origin(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return origin_properties(project.pytester.path, ["linux", "py3.10"], job="")

    return origin


def test_the_report_says_where_it_was_made(project, workers, monkeypatch):
    for name, value in GITHUB.items():
        monkeypatch.setenv(name, value)
    project.write(test_seed="import os\ndef test_a(): os.environ['GITHUB_SHA'] = 'changed'")
    project.run("--quarantine-platform=linux", *workers)
    assert project.properties() == {
        "platform": f"linux, {PYTHON}",
        "commit": COMMIT,
        "job": f"tests / unit (linux, {PYTHON}, {MACHINE})",
        "run": "71",
        "mode": "suite",
        "exact_names": "true",
    }


def test_the_job_can_be_named(project, monkeypatch):
    monkeypatch.setenv("PYTEST_QUARANTINE_JOB", "oldest <dependencies>")
    project.run()
    assert project.properties()["job"] == "oldest <dependencies>"


@pytest.mark.parametrize(
    ("arguments", "mode"),
    [
        (["test_seed.py", "-m", "not slow", "--quarantine-mode=skip"], "suite"),
        (["--quarantine-runs=2", "--quarantine-fixes=Fixes #9"], "suite"),
        (["--quarantine-mode=only", "--quarantine-list=missing.json"], "suite"),
        (["--quarantine-mode=only"], "repeats"),
        (["test_seed.py::test_a"], "repeats"),
        (["--last-failed"], "repeats"),
        (["--dist=each", "--tx=popen"], "repeats"),
    ],
)
def test_only_an_ordinary_session_is_a_suite_run(project, arguments, mode):
    project.write(test_seed="def test_a(): pass\ndef test_b(): pass")
    project.quarantine("test_seed.py::test_a")
    assert project.run(*arguments).ret == 0
    assert project.properties()["mode"] == mode


def test_outside_ci_there_is_no_run_and_the_commit_may_be_unknown(origin):
    assert origin() == {
        "platform": "linux, py3.10",
        "commit": "",
        "job": f"pytest (linux, py3.10, {MACHINE})",
    }
    assert origin(PATH="")["commit"] == ""


def test_git_gives_the_commit_if_ci_does_not(origin):
    def git(*arguments):
        author = ["-c", "user.name=Made Up", "-c", "user.email=made-up@example.org"]
        return subprocess.check_output(["git", *author, *arguments], text=True).strip()

    git("init")
    assert origin()["commit"] == ""
    git("commit", "--allow-empty", "--message=Sow")
    assert origin()["commit"] == git("rev-parse", "HEAD")
    assert origin(BUILDKITE_COMMIT="HEAD")["commit"] == git("rev-parse", "HEAD")
    assert origin(BUILDKITE_COMMIT=COMMIT)["commit"] == COMMIT


def test_the_shards_of_a_gitlab_job_are_one_job(origin):
    stated = origin(CI_COMMIT_SHA=COMMIT, CI_PIPELINE_ID="71", CI_JOB_NAME="unit: [sqlite] 2/12")
    assert stated["job"] == f"unit: [sqlite] (linux, py3.10, {MACHINE})"
    assert (stated["commit"], stated["run"]) == (COMMIT, "71")


@pytest.mark.parametrize(
    ("name", "on_the_branch", "on_a_pull_request"),
    [
        ("GITHUB_EVENT_NAME", "push", "pull_request"),
        ("GITHUB_EVENT_NAME", "schedule", "pull_request_target"),
        ("GITHUB_EVENT_NAME", "workflow_dispatch", "merge_group"),
        ("GITHUB_REF", "refs/heads/main", "refs/heads/gh-readonly-queue/main/pr-3-5eed"),
        ("CI_PIPELINE_SOURCE", "push", "merge_request_event"),
        ("BUILD_REASON", "IndividualCI", "PullRequest"),
        ("BITBUCKET_PR_ID", "", "3"),
        ("BUILDKITE_PULL_REQUEST", "false", "3"),
        ("CIRCLE_PULL_REQUEST", "", "https://github.example/made-up/garden/pull/3"),
        ("CIRCLE_BRANCH", "main", "gh-readonly-queue/main/pr-3-5eed"),
        ("TRAVIS_PULL_REQUEST", "false", "3"),
        ("CHANGE_ID", "", "3"),
    ],
)
def test_a_pull_requests_run_says_so(origin, name, on_the_branch, on_a_pull_request):
    assert "pull_request" not in origin(**{name: on_the_branch})
    assert origin(**{name: on_a_pull_request})["pull_request"] == "true"
