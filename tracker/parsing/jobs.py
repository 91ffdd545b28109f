"""Job names: `workflow / platform / job (config)`, with any tail left out."""

import re

from tracker.conventions import platforms
from tracker.parsing.model import Action, Job
from tracker.parsing.tests import LONGEST

PLACEHOLDER = re.compile(r"\[(?:WORKFLOW|PLATFORM|JOB)_NAME\]")
_CONFIG = re.compile(r"(.*?)\s*\(([^()]*)\)?")
_WORKFLOW = re.compile(r"\w[\w-]*(?:\.\d[\w-]*)*")


def read_job(text: str, action: Action) -> Job | None:
    name = text.strip()
    segments = _segments(" ".join(name.split()), action) if len(name) <= LONGEST else []
    if not segments or not all(segments):
        return None
    config = ""
    if len(segments) > 1 and (match := _CONFIG.fullmatch(segments[-1])):
        segments[-1], config = match[1], match[2].partition(",")[0].strip()
    workflow, *rest = segments
    job = rest.pop() if len(rest) > 1 else ""
    return Job(name, workflow, " / ".join(rest), job, config, platforms.mentioned(name))


def _segments(name: str, action: Action) -> list[str]:
    if " / " in name:
        return [segment.strip() for segment in name.removesuffix(" /").split(" / ")]
    tight = [segment.strip() for segment in name.split("/")]
    if len(tight) > 1:
        return tight if all(_WORKFLOW.fullmatch(s.partition(" (")[0]) for s in tight) else []
    # Alone, a workflow's name must be told from prose. DISABLED prose is about a test.
    words = name.split()
    most = 3 if action is Action.UNSTABLE and not name.islower() else 1
    return [name] if 0 < len(words) <= most and all(map(_WORKFLOW.fullmatch, words)) else []
