"""The recipe under deploy/github: its own commands, run against the fake GitHub."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.fakes.actions import FakeStorage, zipped
from tests.fakes.issues import day
from tests.support import ROOT
from tracker import Rules, parse

RECIPE = ROOT / "deploy/github"
REPO = "made-up/garden"
LIST = ".flaky-site/quarantine.json"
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


def step_of(workflow, name):
    (job,) = yaml.safe_load((RECIPE / "workflows" / workflow).read_text())["jobs"].values()
    (step,) = [step for step in job["steps"] if step.get("name") == name]
    return step


def expand(text, *, attempt=1, description=""):
    """The text with its expressions filled in, as in a run of tests.yml."""
    values = {
        "github.job": "test",
        "github.run_attempt": str(attempt),
        "github.event.pull_request.body": description,
        "matrix.os": "ubuntu-latest",
        "matrix.python": PYTHON.removeprefix("py"),
    }
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: values[match[1]], text)


def run_pytest(*arguments, program=PYTEST, **variables):
    """The exit code of a session that has the list, and none of the variables of our own CI."""
    variables |= {"PATH": os.environ["PATH"], "PYTEST_QUARANTINE_LIST": LIST}
    return subprocess.run([program, *arguments], env=variables, capture_output=True).returncode


def from_template(node_id):
    """The title and the body of an issue whose author has only added the node id."""
    _, head, body = (RECIPE / "ISSUE_TEMPLATE/disable-test.md").read_text().split("---\n", 2)
    return yaml.safe_load(head)["title"] + node_id, body


class Project:
    """A made-up repository that has adopted the recipe."""

    def __init__(self, github, cli):
        self.github = github
        self.cli = cli
        Path("tests").mkdir()
        Path("tests/check_seed.py").write_text(TESTS)
        Path("pytest.ini").write_text("[pytest]\npython_files = check_*.py")

    def open_issue(self, test, association):
        title, body = from_template(f"tests/check_seed.py::{test}")
        return self.github.add(title, body, repo=REPO, author="made-up", association=association)

    def track(self, *steps):
        for step in steps:
            result = self.cli(*shlex.split(step_of("flaky-tracker.yml", step)["run"])[1:])
            assert result.code == 0, result.err

    def test(self, *options, description="", **variables):
        """Run the test job. In CI this is a pytest that has only the plugin's wheel beside it."""
        step = step_of("tests.yml", "Test")
        for name, value in step["env"].items():
            variables[name] = expand(value, description=description)
        program = os.environ.get("TEST_INSTALLED_PYTEST", PYTEST)
        return run_pytest(*shlex.split(step["run"])[1:], *options, program=program, **variables)

    def upload(self, run):
        """Upload the latest report as the test job does."""
        inputs = step_of("tests.yml", "Upload")["with"]
        name = expand(inputs["name"], attempt=run.attempt)
        assert name not in [upload.name for upload in run.uploads]  # GitHub would refuse it
        run.upload(name, zipped(Path(inputs["path"]).read_text()))

    def verdicts(self):
        return {row["name"]: row["verdict"] for row in self.cli("list", "--format", "json").json}


@pytest.fixture
def project(github, cli, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", REPO)
    with FakeStorage(github.actions, REPO):
        yield Project(github, cli)


def test_a_members_issue_turns_a_session_green_and_an_untrusted_users_does_not(project):
    project.open_issue("TestSeed::test_heals", "MEMBER")
    project.open_issue("test_stays_broken", "NONE")
    project.track("Poll", "Publish")
    assert project.test() == 1

    issue = project.open_issue("test_stays_broken", "COLLABORATOR")
    issue.at = day(100)
    project.track("Poll", "Publish")
    assert project.test() == 0
    assert project.test(description=f"Fixes #{issue.number}") == 1


def test_a_rerun_of_a_failed_job_shows_a_flaky_test(project, github, cli):
    project.open_issue("test_stays_broken", "OWNER")
    project.track("Poll", "Publish")
    run = github.actions.run("tests", day(99))
    assert project.test() == 1
    project.upload(run)
    run.rerun()
    assert project.test(WATERED="yes") == 0
    project.upload(run)

    project.track("Poll", "Send and collect")
    (candidate,) = cli("triage", "--format", "json").json["candidates"]
    assert candidate["title"] == "DISABLED tests/check_seed.py::TestSeed::test_heals[clay]"


@pytest.mark.parametrize(("mode", "verdict"), [("observe", "ready"), ("only", "passing")])
def test_only_nights_of_the_whole_suite_clear_a_test(project, github, mode, verdict):
    project.open_issue("TestSeed::test_heals", "OWNER")
    project.open_issue("test_stays_broken", "OWNER")
    project.track("Poll", "Publish")
    assert project.test(f"--quarantine-mode={mode}", WATERED="yes") == 0
    for night in range(101, 117):
        project.upload(github.actions.run("tests", day(night), event="schedule"))
        if night in (108, 116):  # `collect` looks back only 14 days
            github.now = day(night, minutes=60)
            project.track("Poll")
            assert project.cli("collect").code == 0

    assert project.verdicts() == {"test_heals": verdict, "test_stays_broken": "broken"}


def test_a_close_makes_a_test_count_again(project, github):
    healed = project.open_issue("TestSeed::test_heals", "OWNER")
    project.open_issue("test_stays_broken", "OWNER")
    project.track("Poll", "Publish")
    assert project.test() == 0
    healed.close(day(105))
    github.now = day(106)
    project.track("Poll", "Publish")
    assert len(json.loads(Path(LIST).read_text())["tests"]) == 1
    assert project.test() == 1


def test_a_report_gives_every_attempt_to_the_right_test(project, cli):
    Path("tests/v1.2").mkdir()
    Path("tests/v1.2/check_odd.py").write_text(ODD_TESTS)
    for test in ("test_held", "test_pair[1-2]", "test_pair[2-2]"):
        project.github.add(f"DISABLED tests/v1.2/check_odd.py::{test}", repo=REPO)
    project.track("Poll", "Publish")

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
    project.track("Poll", "Publish")

    assert run_pytest("--junit-xml=r.xml") == 0
    assert cli("import-results", "r.xml").code == 0
    assert project.verdicts() == {"test_heals": "broken", "test_stays_broken": "broken"}


def test_results_reach_their_issues_when_the_rootdir_is_a_subfolder(project, cli):
    Path("backend").mkdir()
    for name in ("tests", "pytest.ini"):
        Path(name).rename(Path("backend", name))
    project.github.add("DISABLED backend/tests/check_seed.py::TestSeed::test_heals", repo=REPO)
    project.github.add("DISABLED tests/check_seed.py::test_stays_broken", repo=REPO)
    project.track("Poll", "Publish")

    assert run_pytest("backend", "--junit-xml=r.xml") == 0
    assert cli("import-results", "r.xml").code == 0
    assert project.verdicts() == {"test_heals": "broken", "test_stays_broken": "broken"}


def test_an_expected_failure_in_repeats_is_flaky(project, cli):
    Path("tests/check_press.py").write_text(EXPECTED_TO_FAIL)
    project.github.add("DISABLED tests/check_press.py::test_juice", repo=REPO)
    project.track("Poll", "Publish")

    assert project.test("--quarantine-mode=only") == 0
    assert cli("import-results", "report.xml").code == 0
    assert project.verdicts() == {"test_juice": "flaky"}


def test_a_pull_requests_report_is_refused(project, cli):
    project.open_issue("test_stays_broken", "OWNER")
    project.track("Poll", "Publish")
    project.test(GITHUB_EVENT_NAME="pull_request")

    result = cli("import-results", "report.xml")
    assert result.code != 0
    assert "pull request" in result.err


def test_the_parser_reads_the_template_as_it_is_and_filled_in():
    title, body = from_template("tests/test_seed.py::test_sprouts")
    parsed = parse(title, body, Rules(ci_rules="none"))
    assert [(test.name, test.platforms) for test in parsed.targets] == [("test_sprouts", ())]
    assert parsed.problems == ()

    body = body.replace("Platforms: all", "Platforms: mac").replace("```\n", "```\nOSError\n", 1)
    parsed = parse(title, body.replace("\n", "\r\n"), Rules(ci_rules="none"))
    assert parsed.targets[0].platforms == ("mac",)
    assert parsed.error == "OSError"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="This test needs actionlint.")
@pytest.mark.slow
def test_the_workflows_pass_actionlint():
    workflows = sorted((RECIPE / "workflows").glob("*.yml"))
    result = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert len(workflows) == 2
    assert result.returncode == 0, result.stdout
