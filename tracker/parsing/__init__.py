"""From an issue's text to the tests and jobs that it switches off. Pure."""

from tracker.parsing.issue import is_tracked, parse
from tracker.parsing.model import Action, Job, Kind, Parsed, Problem, Rules, Target, Test

# Raise it with any change to what is parsed or derived: databases then derive everything again.
PARSER_VERSION = 1

__all__ = [
    "PARSER_VERSION",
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
