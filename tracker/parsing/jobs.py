"""Job names: `workflow / platform / job (config)`, with any tail left out."""

import re

from tracker.conventions import Convention
from tracker.conventions.rules import Action
from tracker.parsing.model import Job
from tracker.parsing.tests import LONGEST

_CONFIG = re.compile(r"(?P<job>.*?)\s*\((?P<words>[^()]*)\)?")
_WORKFLOW = re.compile(r"\w[\w-]*(?:\.\d[\w-]*)*")
_SUITE_OR_FILE = re.compile(r"Test[A-Z0-9_]\w*|[A-Z]\w+Test\w*|(?:[\w-]+/)*test_\w+|tests?/[\w/]+")
_MOST_WORDS_IN_A_WORKFLOW = 3


def read_job(text: str, action: Action, convention: Convention) -> Job | None:
    """The job that the text names. None if it reads like prose."""
    name = text.strip()
    if len(name) > LONGEST:
        return None
    segments = _segments(" ".join(name.split()), action)
    if not segments or not all(segments):
        return None

    workflow, *rest = segments
    config = ""
    if rest and (match := _CONFIG.fullmatch(rest[-1])):
        rest[-1] = match["job"]
        config = match["words"].partition(",")[0].strip()  # the shard and the runner follow
    job = rest.pop() if len(rest) > 1 else ""
    return Job(
        name=name,
        workflow=workflow,
        platform=" / ".join(rest),
        job=job,
        config=config,
        platforms=convention.platforms_in(name),
    )


def names_tests(job: Job) -> bool:
    """Whether what CI takes for a job is plainly a suite or a file of tests."""
    return _SUITE_OR_FILE.fullmatch(job.name) is not None


def _segments(name: str, action: Action) -> list[str]:
    if " / " in name:
        return [segment.strip() for segment in name.removesuffix(" /").split(" / ")]
    if "/" in name:
        # With no spaces it could be a path or prose, so each part must look like a name.
        segments = [segment.strip() for segment in name.split("/")]
        names = [segment.partition(" (")[0] for segment in segments]
        return segments if all(map(_WORKFLOW.fullmatch, names)) else []
    return [name] if _is_a_workflow(name, action) else []


def _is_a_workflow(name: str, action: Action) -> bool:
    """Alone, a workflow's name must be told from prose. DISABLED prose is about a test."""
    words = name.split()
    if not all(map(_WORKFLOW.fullmatch, words)):
        return False
    if action is Action.UNSTABLE and not name.islower():
        return 1 <= len(words) <= _MOST_WORDS_IN_A_WORKFLOW
    return len(words) == 1
