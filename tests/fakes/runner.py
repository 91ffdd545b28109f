"""A stand-in for GitHub's runner. It really runs the `run:` steps of a workflow and its actions.

GitHub's own actions are imitated. The virtual environment is always in the cache, and is the one
that runs these tests, so nothing is installed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.fakes.actions import zipped
from tests.fakes.github import TOKEN
from tests.support import ROOT

_OUR_ACTION = re.compile(r"OWNER/flaky-tracker/?(?P<folder>.*)@COMMIT")
_TOKEN = re.compile(r"(?P<text>'[^']*')|(?P<name>[a-z][\w.-]*)(?![\w(])|&&|\|\||!(?!=)|\n")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "\n": " "}
_FUNCTIONS = {
    "always": lambda: True,
    "cancelled": lambda: False,
    "contains": lambda items, item: item in items,
    "fromJSON": json.loads,
    "startsWith": lambda text, start: text.lower().startswith(start.lower()),
}
# GitHub gives the runs of other events a read-only cache.
_EVENTS_THAT_SAVE = ("push", "schedule", "workflow_dispatch")


def evaluate(expression, context):
    """The value of one of GitHub's expressions. `context` has values by their dotted names."""

    def to_python(match):
        if match["name"]:
            return repr(context.get(match["name"], ""))
        return match["text"] or _OPERATORS[match[0]]

    expression = expression.strip().removeprefix("${{").removesuffix("}}")
    return eval(_TOKEN.sub(to_python, expression).strip(), dict(_FUNCTIONS))


def expand(values, context):
    """Each value as text, with its expressions filled in."""

    def fill(match):
        value = evaluate(match[0], context)
        return json.dumps(value) if isinstance(value, bool) else str(value)

    return {
        name: re.sub(r"\$\{\{.*?\}\}", fill, str(value), flags=re.DOTALL)
        for name, value in values.items()
    }


@dataclass
class Job:
    """One job on a fresh machine, and what came of it."""

    run: object  # a FakeRun
    folder: Path
    variables: dict
    failed_steps: list = field(default_factory=list)
    log: str = ""

    @property
    def workspace(self):
        return self.folder / "workspace"


class Runner:
    """Runs the jobs of one repository, whose git URL is `server_url`/`repo`.git."""

    def __init__(self, server_url, repo):
        self.server_url = server_url
        self.repo = repo
        self.cache = {}  # folders by key, the oldest first
        self.pages = None  # the folder that was deployed
        self._page_artifacts = {}
        self._home = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self._virtual_environment = Path(sys.executable).parent.parent

    def run(self, definition, run, context):
        """Run a job of a workflow as part of this FakeRun."""
        folder = self._home / "machine"
        shutil.rmtree(folder, ignore_errors=True)
        for name in ("workspace", "temp"):
            (folder / name).mkdir(parents=True)
        context = {
            "github.event_name": run.event,
            "github.event.repository.default_branch": "trunk",
            "github.ref_name": run.branch,
            "github.run_attempt": run.attempt,
            "github.run_id": run.id,
            "github.token": TOKEN,
            "runner.temp": str(folder / "temp"),
        } | context
        inherited = ("GITHUB_API_URL", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "MPLCONFIGDIR")
        variables = {name: os.environ[name] for name in inherited} | {
            "GITHUB_EVENT_NAME": run.event,
            "GITHUB_REPOSITORY": self.repo,
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_SERVER_URL": self.server_url,
            "HOME": str(folder),
            "PATH": os.environ["PATH"],
            "RUNNER_TEMP": context["runner.temp"],
        }
        job = Job(run, folder, variables)
        self._run_steps(job, definition["steps"], context, variables={})
        return job

    def _run_steps(self, job, steps, context, variables):
        """Return whether all went well. The steps' results are added to `context`."""
        succeeded = True
        for step in steps:
            condition = step.get("if", "'always'")
            despite_failures = re.search(r"always\(\)|cancelled\(\)", condition)
            outcome, outputs = "skipped", {}
            if (succeeded or despite_failures) and evaluate(condition, context):
                own_variables = variables | expand(step.get("env", {}), context)
                run_step = self._shell if "run" in step else self._action
                outputs = run_step(job, step, context, own_variables)
                outcome = "failure" if outputs is None else "success"
            succeeded &= outcome != "failure"
            context[f"steps.{step.get('id')}.outcome"] = outcome
            for name, value in (outputs or {}).items():
                context[f"steps.{step.get('id')}.outputs.{name}"] = value
        return succeeded

    def _shell(self, job, step, _context, variables):
        """The step's outputs, or None if it failed."""
        assert "${{" not in step["run"], "Values must reach a script through its environment."
        files = {"GITHUB_OUTPUT": job.folder / "output", "GITHUB_ENV": job.folder / "env"}
        for file in files.values():
            file.write_text("")
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", step["run"]],
            cwd=job.workspace,
            env=job.variables | variables | files,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        job.log += f"## {step['name']}\n{done.stdout}"
        job.variables |= _assignments(files["GITHUB_ENV"])
        if done.returncode != 0:
            job.failed_steps.append(step["name"])
            return None
        return _assignments(files["GITHUB_OUTPUT"])

    def _action(self, job, step, context, variables):
        """The action's outputs, or None if it failed."""
        inputs = expand(step.get("with", {}), context)
        ours = _OUR_ACTION.fullmatch(step["uses"])
        if not ours:
            name = re.sub("[/-]", "_", re.fullmatch(r"actions/(.+)@v\d+", step["uses"])[1])
            return getattr(self, f"_{name}")(job, inputs) or {}

        folder = ROOT / ours["folder"]
        action = yaml.safe_load((folder / "action.yml").read_text())
        own_context = {name: value for name, value in context.items() if "steps." not in name}
        for name, about in action["inputs"].items():
            own_context[f"inputs.{name}"] = inputs.pop(name, about["default"])
        assert not inputs, "The action has no such input."
        variables = variables | {"GITHUB_ACTION_PATH": str(folder)}
        if not self._run_steps(job, action["runs"]["steps"], own_context, variables):
            return None
        outputs = {name: about["value"] for name, about in action.get("outputs", {}).items()}
        return expand(outputs, own_context)

    # GitHub's own actions

    def _checkout(self, job, _inputs):
        url = f"{self.server_url}/{self.repo}.git"
        subprocess.run(["git", "clone", "--quiet", url, job.workspace], check=True)

    def _setup_python(self, job, inputs):
        if inputs.get("update-environment") != "False":
            # In our own CI this is an environment that has the plugin's wheel, and no tracker.
            pytest = Path(os.environ.get("TEST_INSTALLED_PYTEST", sys.executable))
            job.variables["PATH"] = f"{pytest.parent}{os.pathsep}{job.variables['PATH']}"
        return {"python-path": sys.executable}

    def _cache_restore(self, _job, inputs):
        path = Path(inputs["path"])
        if path.name == "venv":
            path.symlink_to(self._virtual_environment)
            return {"cache-hit": "true"}
        keys = [key for key in self.cache if key.startswith(inputs["restore-keys"])]
        if keys:
            shutil.copytree(self.cache[keys[-1]], path, dirs_exist_ok=True)
        return {}

    def _cache_save(self, job, inputs):
        assert job.run.event in _EVENTS_THAT_SAVE
        assert inputs["key"] not in self.cache  # an entry cannot be replaced
        self.cache[inputs["key"]] = shutil.copytree(inputs["path"], self._home / inputs["key"])

    def _upload_artifact(self, job, inputs):
        assert inputs["name"] not in [upload.name for upload in job.run.uploads]
        job.run.upload(inputs["name"], zipped((job.workspace / inputs["path"]).read_text()))

    def _upload_pages_artifact(self, _job, inputs):
        self._page_artifacts[inputs["name"]] = Path(inputs["path"])

    def _deploy_pages(self, _job, inputs):
        self.pages = self._page_artifacts[inputs["artifact_name"]]


def _assignments(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())
