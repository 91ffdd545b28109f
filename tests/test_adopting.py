"""The workflows under deploy/github and their two actions, run against the fake GitHub."""

import base64
import json
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from tests.fakes.actions import FakeRun, FakeStorage
from tests.fakes.git import GitServer, Upstream
from tests.fakes.github import TOKEN
from tests.fakes.runner import Runner, evaluate, expand
from tests.support import ROOT
from tracker import Rules, parse

RECIPE = ROOT / "deploy/github"
REPO = "made-up/garden"
BRANCH = "flaky-tracker-site"
SPROUTS = "tests/test_seed.py::test_sprouts"
BLOOMS = "tests/test_seed.py::test_blooms"

TESTS = """
import os

def test_sprouts(): assert {sprouts}, "too dry"
def test_blooms(): assert {blooms}
def test_rests(): pass
"""


def job_of(workflow):
    (job,) = yaml.safe_load((RECIPE / "workflows" / workflow).read_text())["jobs"].values()
    return job


def from_template(node_id):
    """The title and the body of an issue whose author has only added the node id."""
    _, head, body = (RECIPE / "ISSUE_TEMPLATE/disable-test.md").read_text().split("---\n", 2)
    return yaml.safe_load(head)["title"] + node_id, body


class Project:
    """A made-up repository that has copied the workflows. Each job takes ten minutes."""

    def __init__(self, github):
        self.github = github
        github.repos.add(REPO)
        self.clone = Upstream("clone")
        self.bare = Path("server", f"{REPO}.git").absolute()
        self.clone.git("init", "--bare", "--initial-branch=trunk", self.bare)
        self.git("config", "uploadpack.allowFilter", "true")
        self.runner = Runner(Path("server").absolute().as_uri(), REPO)
        self.write_tests(sprouts="'DRY' not in os.environ")

    def git(self, *arguments):
        return self.clone.git(f"--git-dir={self.bare}", *arguments)

    def push(self, files):
        self.clone.commit(self.github.now, files)
        self.clone.git("push", self.bare, "trunk")

    def write_tests(self, sprouts="True", blooms="True"):
        self.push({"tests/test_seed.py": TESTS.format(sprouts=sprouts, blooms=blooms)})

    def open_issue(self, node_id, author="made-up", association="MEMBER"):
        details = {"at": self.github.now, "author": author, "association": association}
        return self.github.add(*from_template(node_id), repo=REPO, labels=(), **details)

    def track(self, event="schedule", ref="trunk", **inputs):
        job = job_of("flaky-tracker.yml")
        job["steps"][0]["with"] = inputs
        return self._run(job, FakeRun("flaky-tracker", self.github.now, event, ref), {})

    def test(self, event="push", *, rerun_of=None, description="", **variables):
        job = job_of("tests.yml")
        job["steps"] = [step for step in job["steps"] if step.get("name") != "Install"]
        (step,) = [step for step in job["steps"] if step.get("name") == "Test"]
        step["env"] |= variables
        if rerun_of:
            run = rerun_of.run
            run.rerun()
        else:
            run = self.github.actions.run("tests", self.github.now, event=event)
        context = {
            "github.event.pull_request.body": description,
            "github.job": "test",
            "matrix.os": "ubuntu-latest",
            "matrix.python": "3.13",
        }
        return self._run(job, run, context)

    def _run(self, definition, run, context):
        job = self.runner.run(definition, run, context)
        print(job.log)  # pytest shows it if the test fails
        self.github.now += timedelta(minutes=10)
        return job

    def listed(self):
        """The names of the tests in the published list."""
        tests = json.loads(self.git("show", f"{BRANCH}:quarantine.json"))["tests"]
        return [test["name"] for test in tests]


@pytest.fixture
def project(github):
    with FakeStorage(github.actions, REPO):
        yield Project(github)


# Which runs start


@pytest.mark.parametrize(
    ("title", "earlier_title", "author", "association", "starts"),
    [
        ("DISABLED test_a", "", "made-up", "MEMBER", True),
        ("Fixed test_a", "DISABLED test_a", "made-up", "OWNER", True),
        ("DISABLED test_a", "", "github-actions[bot]", "NONE", True),
        ("DISABLED test_a", "", "made-up", "CONTRIBUTOR", False),
        ("Fixed test_a", "DISABLED test_a", "made-up", "NONE", False),
        ("A question", "", "made-up", "OWNER", False),
        ("A question", "", "github-actions[bot]", "NONE", False),
    ],
)
def test_which_issues_start_a_job(title, earlier_title, author, association, starts):
    context = {
        "github.event_name": "issues",
        "github.event.changes.title.from": earlier_title,
        "github.event.issue.author_association": association,
        "github.event.issue.title": title,
        "github.event.issue.user.login": author,
    }

    assert evaluate(job_of("flaky-tracker.yml")["if"], context) == starts


def test_a_scheduled_run_always_starts_and_an_issue_cannot_cancel_it():
    job = job_of("flaky-tracker.yml")

    def group(event):
        return expand({"group": job["concurrency"]}, {"github.event_name": event})

    assert evaluate(job["if"], {"github.event_name": "schedule"})
    assert group("schedule") == group("workflow_dispatch") != group("issues")


# From an issue to the test job


def test_a_members_issue_turns_the_test_job_green(project):
    project.open_issue(SPROUTS)
    project.open_issue(BLOOMS, association="NONE")

    job = project.track("issues")

    assert job.failed_steps == []
    assert list(job.workspace.iterdir()) == []
    assert project.listed() == ["test_sprouts"]
    assert project.test(DRY="yes").failed_steps == []


@pytest.mark.slow
def test_a_fix_or_a_close_makes_a_test_count_again(project, github):
    issue = project.open_issue(SPROUTS)
    project.track("issues")

    job = project.test("pull_request", description=f"Fixes #{issue.number}", DRY="yes")
    assert job.failed_steps == ["Test"]
    assert "20 failed" in job.log
    assert job.run.uploads == []

    issue.close(github.now)
    project.track("issues")
    assert project.test(DRY="yes").failed_steps == ["Test"]


@pytest.mark.slow
def test_the_settings_come_from_the_default_branch(project):
    project.push({"tracker.toml": f'[repo."{REPO}"]\ntrusted_authors = ["private-member"]'})
    project.open_issue(SPROUTS, author="private-member", association="NONE")

    assert project.track("issues").failed_steps == []
    assert project.listed() == ["test_sprouts"]


def download_list(server_url):
    """Run only the step of the test job that gets the list."""
    (step,) = [step for step in job_of("tests.yml")["steps"] if step.get("id") == "quarantine"]
    job = Runner(server_url, REPO).run({"steps": [step]}, FakeRun("tests", None), {})
    assert job.failed_steps == []
    return job, Path(job.variables["PYTEST_QUARANTINE_LIST"])


def test_the_list_is_downloaded_with_a_token_that_is_written_nowhere():
    upstream = Upstream("upstream")
    upstream.commit(None, {"quarantine.json": "the list"})
    upstream.git("branch", BRANCH)
    upstream.commit(None, {"quarantine.json": "not the list"})
    login = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()

    with GitServer(upstream) as server:
        job, file = download_list(server.url)

    assert file.read_text() == "the list"
    assert {request["Authorization"] for request in server.requests} == {f"Basic {login}"}
    files = [path.read_bytes() for path in job.folder.rglob("*") if path.is_file()]
    written = job.log.encode() + b"".join(files)
    assert TOKEN.encode() not in written
    assert login.encode() not in written
    assert list(job.workspace.iterdir()) == []


def test_the_test_job_goes_on_without_a_list_and_says_why(project):
    job, file = download_list(project.runner.server_url)
    assert "::notice::No quarantine list has been published" in job.log
    assert not file.exists()

    shutil.rmtree(project.bare)
    job, file = download_list(project.runner.server_url)
    assert "::warning::Cannot download the quarantine list" in job.log
    assert not file.exists()


# When a part fails


def test_nothing_runs_if_the_settings_cannot_be_downloaded(project, github):
    shutil.rmtree(project.bare)

    assert project.track().failed_steps == ["Prepare"]
    assert github.requests == []


@pytest.mark.slow
def test_failed_parts_fail_the_run_but_do_not_hold_back_the_list(project, github):
    project.push({"tracker.toml": '[[digests]]\nname = "a"\nslack_webhook_env = "NOT_SET"'})
    github.actions.refuse = lambda path: (403, {"message": "Resource not accessible"}, {})
    project.open_issue(SPROUTS)

    job = project.track(act="no-such-action", pages="true")

    assert job.failed_steps == ["Collect", "Act", "Send digests"]
    assert project.listed() == ["test_sprouts"]
    assert (project.runner.pages / "index.html").exists()
    assert len(project.runner.cache) == 1


def test_the_step_for_digests_does_not_collect_again(github, cli):
    github.disable("test_a")

    assert cli("worker", "--once", "--no-collect").code == 0
    assert not [path for path, _, _ in github.requests if "/actions/" in path]
    assert cli("worker", "--no-collect").code == 2


@pytest.mark.slow
def test_a_run_whose_poll_fails_keeps_the_newer_list(project, github):
    assert project.track().failed_steps == []
    project.open_issue(SPROUTS)
    project.track("issues")  # it saves no database, so the next run starts without the issue
    github.on_request = lambda body: (401, {"message": "Bad credentials"}, {})

    job = project.track(pages="true")

    assert "Poll" in job.failed_steps
    assert project.listed() == ["test_sprouts"]
    assert project.runner.pages is None


@pytest.mark.slow
def test_a_run_of_another_branch_only_updates_the_list(project):
    job = project.track("workflow_dispatch", ref="side")

    assert job.failed_steps == []
    assert project.runner.cache == {}


# The whole loop


ALL_ACTIONS = "open, reopen, update, close"


def states(github):
    """Each issue's title, and whether it is open."""
    return [(issue.title, not github.state(issue).closed) for issue in github.issues.values()]


@pytest.mark.slow
def test_a_flaky_test_is_quarantined_and_comes_back_while_a_regression_stays_red(project, github):
    def nights(count, **variables):
        """The failed steps of that many nightly runs."""
        failed = []
        for _ in range(count):
            github.now += timedelta(days=1)
            failed += project.test("schedule", **variables).failed_steps
        return failed

    def track(act=ALL_ACTIONS):
        assert project.track(act=act).failed_steps == []

    project.push({"tracker.toml": f'source_url = "{project.bare}"'})  # a default on github.com

    # Nothing has been published yet. The flaky test turns two runs red, and passes in between.
    assert nights(1) == []
    first_attempt = project.test(DRY="yes")
    assert first_attempt.failed_steps == ["Test"]
    assert project.test(rerun_of=first_attempt).failed_steps == []
    assert nights(1, DRY="yes") == ["Test"]
    assert nights(1) == []

    track(act="")
    assert github.written == []
    track()
    assert states(github) == [(f"DISABLED {SPROUTS}", True)]
    assert project.listed() == ["test_sprouts"]
    assert nights(1, DRY="yes") == []

    # A regression is not quarantined, however long it has lasted.
    project.write_tests(sprouts="'DRY' not in os.environ", blooms="False")
    for _ in range(3):
        assert nights(1) == ["Test"]
        track()
    assert states(github) == [(f"DISABLED {SPROUTS}", True)]

    # Both are fixed. The issue stays open until the flaky test has passed for 14 days.
    project.write_tests()
    assert nights(7, DRY="yes") == []
    track()
    assert project.listed() == ["test_sprouts"]
    assert nights(7, DRY="yes") == []
    track()
    assert states(github) == [(f"DISABLED {SPROUTS}", False)]
    assert project.listed() == []

    # The test counts again, and a lost database repeats no write.
    project.write_tests(sprouts="False")
    assert nights(1) == ["Test"]
    project.runner.cache.clear()
    track()
    assert [method for method, _, _ in github.written] == ["POST", "POST", "PATCH"]
    assert project.git("rev-list", "--count", BRANCH) == "1"


# The files themselves


def test_the_parser_reads_the_template_as_it_is_and_filled_in():
    title, body = from_template("tests/test_seed.py::test_sprouts")
    parsed = parse(title, body, Rules(ci_rules="none"))
    assert [(test.name, test.platforms) for test in parsed.targets] == [("test_sprouts", ())]
    assert parsed.problems == ()

    body = body.replace("Platforms: all", "Platforms: mac").replace("```\n", "```\nOSError\n", 1)
    parsed = parse(title, body.replace("\n", "\r\n"), Rules(ci_rules="none"))
    assert parsed.targets[0].platforms == ("mac",)
    assert parsed.error == "OSError"


def as_workflow(path):
    """A composite action's steps in a workflow, since actionlint checks only those."""
    action = yaml.safe_load(path.read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})


@pytest.mark.skipif(not shutil.which("actionlint"), reason="This test needs actionlint.")
@pytest.mark.slow
def test_the_workflows_and_the_actions_pass_actionlint():
    Path("action.yml").write_text(as_workflow(ROOT / "action.yml"))
    Path("plugin.yml").write_text(as_workflow(ROOT / "pytest-plugin/action.yml"))
    workflows = [*RECIPE.glob("workflows/*.yml"), *ROOT.glob(".github/workflows/*.yml")]

    result = subprocess.run(
        ["actionlint", "action.yml", "plugin.yml", *workflows], capture_output=True, text=True
    )

    assert result.returncode == 0, result.stdout
