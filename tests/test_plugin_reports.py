"""The tracker reads the reports that real pytest sessions write with the plugin."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.actions import FakeStorage, zipped
from tests.fakes.issues import day

REPO = "made-up/garden"
PYTEST = Path(sys.executable).with_name("pytest")
PYTHON = f"py{sys.version_info.major}.{sys.version_info.minor}"

TESTS = """
import os
import pytest

class TestSeed:
    @pytest.mark.parametrize("soil", ["clay"])
    def test_heals(self, soil): assert os.environ.get("WATERED")

def test_stays_broken(): assert False
def test_ordinary(): pass
"""

ODD_TESTS = """
import pytest

HELD = iter([False, True])
NOT_HELD = iter([False, True])

def test_held(): assert next(HELD)
def test_not_held(): assert next(NOT_HELD)

@pytest.mark.parametrize(("a", "b"), [(1, 2), (2, 2)])
def test_pair(a, b): assert a == 1

def test_with_subtests(subtests):
    for number in range(3):
        with subtests.test(number=number): pass
"""

EXPECTED_TO_FAIL = """
import itertools
import pytest

TURNS = itertools.count()

@pytest.mark.xfail
def test_juice(): assert next(TURNS) % 2
"""


def run_pytest(*arguments, **variables):
    """The exit code of a session that has the list, and none of the variables of our own CI."""
    variables |= {"PATH": os.environ["PATH"], "PYTEST_QUARANTINE_LIST": "site/quarantine.json"}
    return subprocess.run([PYTEST, *arguments], env=variables, capture_output=True).returncode


class Project:
    """A made-up repository, in the working folder."""

    def __init__(self, github, cli):
        self.github = github
        self.cli = cli
        Path("tests").mkdir()
        Path("tests/check_seed.py").write_text(TESTS)
        Path("pytest.ini").write_text("[pytest]\npython_files = check_*.py")

    def publish(self):
        assert self.cli("sync").code == 0
        assert self.cli("publish", "site").code == 0

    def verdicts(self):
        return {row["name"]: row["verdict"] for row in self.cli("list", "--format", "json").json}


@pytest.fixture
def project(github, cli, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", REPO)
    with FakeStorage(github.actions, REPO):
        yield Project(github, cli)


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "verdict"), [("observe", "ready"), ("only", "passing")])
def test_only_nights_of_the_whole_suite_clear_a_test(project, github, cli, mode, verdict):
    for test in ("TestSeed::test_heals", "test_stays_broken"):
        github.add(f"DISABLED tests/check_seed.py::{test}", repo=REPO)
    project.publish()
    assert run_pytest(f"--quarantine-mode={mode}", "--junit-xml=r.xml", WATERED="yes") == 0
    for night in range(101, 117):
        run = github.actions.run("tests", day(night), event="schedule")
        run.upload("test-reports-linux", zipped(Path("r.xml").read_text()))
        if night in (108, 116):  # `collect` looks back only 14 days
            github.now = day(night, minutes=60)
            assert cli("sync").code == 0
            assert cli("collect").code == 0

    assert project.verdicts() == {"test_heals": verdict, "test_stays_broken": "broken"}


def test_a_report_gives_every_attempt_to_the_right_test(project, cli):
    Path("tests/v1.2").mkdir()
    Path("tests/v1.2/check_odd.py").write_text(ODD_TESTS)
    for test in ("test_held", "test_pair[1-2]", "test_pair[2-2]"):
        project.github.add(f"DISABLED tests/v1.2/check_odd.py::{test}", repo=REPO)
    project.publish()

    assert run_pytest("tests/v1.2", "--reruns=1", "--junit-xml=r.xml", "--junit-prefix=ci") == 0
    counts = cli("import-results", "r.xml", "--format", "json").json
    assert counts == {"files": 1, "passed": 4, "failed": 4, "skipped": 0}
    assert project.verdicts() == {
        "test_held": "flaky",
        "test_pair[1-2]": "passing",
        "test_pair[2-2]": "broken",
    }
    (candidate,) = cli("triage", "--format", "json").json["candidates"]
    assert candidate["title"] == "DISABLED tests/v1.2/check_odd.py::test_not_held"


def test_results_count_for_the_system_and_the_python_version(project, cli):
    system = {"linux": "ubuntu", "darwin": "darwin"}[sys.platform]
    for test, word in {"TestSeed::test_heals": system, "test_stays_broken": PYTHON}.items():
        project.github.add(f"DISABLED tests/check_seed.py::{test}", f"Platforms: {word}", repo=REPO)
    project.publish()

    assert run_pytest("--junit-xml=r.xml") == 0
    assert cli("import-results", "r.xml").code == 0
    assert project.verdicts() == {"test_heals": "broken", "test_stays_broken": "broken"}


def test_results_reach_their_issues_when_the_rootdir_is_a_subfolder(project, cli):
    Path("backend").mkdir()
    for name in ("tests", "pytest.ini"):
        Path(name).rename(Path("backend", name))
    project.github.add("DISABLED backend/tests/check_seed.py::TestSeed::test_heals", repo=REPO)
    project.github.add("DISABLED tests/check_seed.py::test_stays_broken", repo=REPO)
    project.publish()

    assert run_pytest("backend", "--junit-xml=r.xml") == 0
    assert cli("import-results", "r.xml").code == 0
    assert project.verdicts() == {"test_heals": "broken", "test_stays_broken": "broken"}


def test_an_expected_failure_in_repeats_is_flaky(project, cli):
    Path("tests/check_press.py").write_text(EXPECTED_TO_FAIL)
    project.github.add("DISABLED tests/check_press.py::test_juice", repo=REPO)
    project.publish()

    assert (
        run_pytest("--quarantine-mode=only", "--quarantine-runs=20", "--junit-xml=report.xml") == 0
    )
    assert cli("import-results", "report.xml").code == 0
    assert project.verdicts() == {"test_juice": "flaky"}


def test_a_pull_requests_report_is_refused(project, cli):
    project.github.add("DISABLED tests/check_seed.py::test_stays_broken", repo=REPO)
    project.publish()
    run_pytest("--junit-xml=report.xml", GITHUB_EVENT_NAME="pull_request")

    result = cli("import-results", "report.xml")
    assert result.code != 0
    assert "pull request" in result.err
