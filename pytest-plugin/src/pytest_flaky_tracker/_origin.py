"""Where a session's results come from: the commit, and the CI service's run and job."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_GIT_SECONDS = 5
_SHARD = re.compile(r" \d+/\d+$")  # GitLab adds this to the name of a parallel job
_ANY_NUMBER = r"\d+"  # some services set the variable to "false" outside a pull request
_MERGE_QUEUE = r"(refs/heads/)?gh-readonly-queue/.*"  # the branches of GitHub's merge queue


@dataclass(frozen=True, kw_only=True)
class _Service:
    """The names of the environment variables that one CI service sets."""

    commit: str
    run: str  # its value is the same in all the jobs and attempts of a run
    job: tuple[str, ...]  # their values are the same in every run
    pull_request: dict[str, str]  # each with the pattern of its value in a pull request's run

    def is_running(self) -> bool:
        return any(map(_variable, [self.commit, self.run, *self.job, *self.pull_request]))


_SERVICES = (
    _Service(  # GitHub Actions
        commit="GITHUB_SHA",
        run="GITHUB_RUN_ID",
        job=("GITHUB_WORKFLOW", "GITHUB_JOB"),
        pull_request={
            # A run that a comment starts names the default branch, whichever code it tests.
            "GITHUB_EVENT_NAME": r"pull_request\w*|merge_group|issue_comment",
            "GITHUB_REF": rf"refs/pull/.*|{_MERGE_QUEUE}",
        },
    ),
    _Service(  # GitLab
        commit="CI_COMMIT_SHA",
        run="CI_PIPELINE_ID",
        job=("CI_JOB_NAME",),
        pull_request={
            "CI_PIPELINE_SOURCE": "merge_request_event|external_pull_request_event",
            "CI_MERGE_REQUEST_IID": _ANY_NUMBER,
        },
    ),
    _Service(  # Azure Pipelines
        commit="BUILD_SOURCEVERSION",
        run="BUILD_BUILDID",
        job=("BUILD_DEFINITIONNAME", "SYSTEM_PHASENAME"),
        pull_request={"BUILD_REASON": "PullRequest", "BUILD_SOURCEBRANCH": _MERGE_QUEUE},
    ),
    _Service(  # Bitbucket Pipelines
        commit="BITBUCKET_COMMIT",
        run="BITBUCKET_BUILD_NUMBER",
        job=(),
        pull_request={"BITBUCKET_PR_ID": _ANY_NUMBER},
    ),
    _Service(  # Buildkite
        commit="BUILDKITE_COMMIT",
        run="BUILDKITE_BUILD_ID",
        job=("BUILDKITE_PIPELINE_SLUG", "BUILDKITE_STEP_KEY"),
        pull_request={"BUILDKITE_PULL_REQUEST": _ANY_NUMBER, "BUILDKITE_BRANCH": _MERGE_QUEUE},
    ),
    _Service(  # CircleCI
        commit="CIRCLE_SHA1",
        run="CIRCLE_WORKFLOW_WORKSPACE_ID",  # a rerun gets a new CIRCLE_WORKFLOW_ID
        job=("CIRCLE_JOB",),
        pull_request={"CIRCLE_PULL_REQUEST": ".+", "CIRCLE_BRANCH": _MERGE_QUEUE},
    ),
    _Service(  # Travis CI
        commit="TRAVIS_COMMIT",
        run="TRAVIS_BUILD_ID",
        job=("TRAVIS_JOB_NAME",),
        pull_request={"TRAVIS_PULL_REQUEST": _ANY_NUMBER, "TRAVIS_BRANCH": _MERGE_QUEUE},
    ),
    _Service(  # Jenkins, last because other programs set variables with these names too
        commit="GIT_COMMIT",
        run="BUILD_TAG",
        job=("JOB_NAME",),
        pull_request={"CHANGE_ID": _ANY_NUMBER, "BRANCH_NAME": _MERGE_QUEUE},
    ),
)
_NO_SERVICE = _Service(commit="", run="", job=(), pull_request={})


def origin_properties(root: Path, platforms: Sequence[str], job: str) -> dict[str, str]:
    """The report's properties that say where it was made. `job` is empty for the default."""
    service = next(filter(_Service.is_running, _SERVICES), _NO_SERVICE)
    properties = {
        "platform": ", ".join(platforms),
        "commit": _commit(service, root),
        "job": job or _default_job(service, platforms),
    }
    if run := _variable(service.run):
        properties["run"] = run
    if any(re.fullmatch(value, _variable(name)) for name, value in service.pull_request.items()):
        properties["pull_request"] = "true"
    return properties


def _commit(service: _Service, root: Path) -> str:
    """Empty if it is not known."""
    commit = _variable(service.commit)
    if commit and commit != "HEAD":  # Buildkite says HEAD in a build that was started by hand
        return commit
    try:
        return subprocess.check_output(
            ["git", "rev-parse", "--verify", "HEAD"],
            cwd=root,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=_GIT_SECONDS,
        ).strip()
    except (OSError, subprocess.SubprocessError):
        return ""


def _default_job(service: _Service, platforms: Sequence[str]) -> str:
    """Such as `tests / unit (linux, py3.10, x86_64)`.

    The legs of a matrix often share the service's name, so the brackets add what tells them apart.
    """
    names = [_SHARD.sub("", _variable(name)) for name in service.job]
    name = " / ".join(filter(None, names)) or "pytest"
    leg = [*platforms, platform.machine().lower()]
    if sys.implementation.name != "cpython":
        leg.append(sys.implementation.name)
    return f"{name} ({', '.join(leg)})"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
