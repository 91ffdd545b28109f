"""From an issue's text to the tests and jobs that it switches off. Pure."""

from tracker.parsing.issue import is_tracked, parse
from tracker.parsing.model import Action, Job, Kind, Parsed, Problem, Rules, Target, Test

__all__ = [
    "Action",
    "Job",
    "Kind",
    "Parsed",
    "Problem",
    "Rules",
    "Target",
    "Test",
    "is_tracked",
    "parse",
]
