"""The recipe under deploy/github: its own commands, run against the fake GitHub."""

import json
import os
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


def command_of(workflow, step_name):
    """The words of a step's `run`."""
    (job,) = yaml.safe_load((RECIPE / "workflows" / workflow).read_text())["jobs"].values()
    (step,) = [step for step in job["steps"] if step.get("name") == step_name]
    return shlex.split(step["run"])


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
            result = self.cli(*command_of("flaky-tracker.yml", step)[1:])
            assert result.code == 0, result.err

    def test(self, workflow, **variables):
        """In CI this is a pytest that has only the plugin's wheel beside it."""
        program = os.environ.get("TEST_INSTALLED_PYTEST", Path(sys.executable).with_name("pytest"))
        variables["PYTEST_QUARANTINE_LIST"] = ".flaky-site/quarantine.json"
        command = [program, *command_of(workflow, "Test")[1:]]
        return subprocess.run(command, env=os.environ | variables, capture_output=True).returncode


@pytest.fixture
def project(github, cli, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", REPO)
    with FakeStorage(github.actions, REPO):
        yield Project(github, cli)


def test_a_members_issue_turns_a_session_green_and_a_strangers_does_not(project):
    project.open_issue("TestSeed::test_heals", "MEMBER")
    project.open_issue("test_stays_broken", "NONE")
    project.track("Poll", "Publish")
    assert project.test("tests.yml") == 1

    issue = project.open_issue("test_stays_broken", "COLLABORATOR")
    issue.at = day(100)
    project.track("Poll", "Publish")
    assert project.test("tests.yml") == 0
    assert project.test("tests.yml", PYTEST_QUARANTINE_FIXES=f"Fixes #{issue.number}") == 1


def test_three_nights_tell_healed_from_broken_and_a_close_makes_a_test_count(project, github, cli):
    healed = project.open_issue("TestSeed::test_heals", "OWNER")
    project.open_issue("test_stays_broken", "OWNER")
    project.track("Poll", "Publish")
    for night in (101, 102, 103):
        assert project.test("quarantine.yml", WATERED="yes") == 0
        run = github.actions.run("quarantine", day(night), event="schedule")
        run.upload("test-reports-0-quarantine", zipped(Path("report.xml").read_text()))

    github.now = day(104)
    project.track("Poll", "Send and collect", "Publish")
    rows = cli("list", "--format", "json").json
    assert {row["name"]: row["verdict"] for row in rows} == {
        "test_heals": "ready",
        "test_stays_broken": "broken",
    }
    assert "150 passes in 3 runs on linux" in Path(".flaky-site/index.html").read_text()

    assert project.test("tests.yml") == 0
    healed.close(day(105))
    github.now = day(106)
    project.track("Poll", "Publish")
    assert len(json.loads(Path(".flaky-site/quarantine.json").read_text())["tests"]) == 1
    assert project.test("tests.yml") == 1


def test_a_report_gives_every_attempt_to_the_right_test(project, cli):
    Path("tests/v1.2").mkdir()
    Path("tests/v1.2/check_odd.py").write_text(ODD_TESTS)
    for test in ("test_held", "test_pair[1-2]", "test_pair[2-2]"):
        project.github.add(f"DISABLED tests/v1.2/check_odd.py::{test}", repo=REPO)
    project.track("Poll", "Publish")

    options = ["--quarantine-list=.flaky-site/quarantine.json", "--reruns=1", "--junit-xml=r.xml"]
    subprocess.run([sys.executable, "-m", "pytest", "tests/v1.2", *options], check=True)
    counts = cli("import-results", "r.xml", "--format", "json").json
    assert counts == {"files": 1, "passed": 4, "failed": 4, "skipped": 0}
    verdicts = {row["name"]: row["verdict"] for row in cli("list", "--format", "json").json}
    assert verdicts == {
        "test_held": "flaky",
        "test_pair[1-2]": "passing",
        "test_pair[2-2]": "broken",
    }
    (candidate,) = cli("triage", "--format", "json").json["candidates"]
    assert candidate["title"] == "DISABLED tests/v1.2/check_odd.py::test_not_held"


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
    assert len(workflows) == 3
    assert result.returncode == 0, result.stdout
