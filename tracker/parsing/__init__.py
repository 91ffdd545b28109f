"""From an issue's text to the tests and jobs that it switches off. Pure."""

from tracker.conventions.identity import Kind
from tracker.conventions.rules import Action, Rules
from tracker.parsing.issue import parse
from tracker.parsing.model import Job, Parsed, Problem, Target, Test
from tracker.parsing.prefixes import is_tracked

# Raise it with any change to what is parsed or derived: databases then derive everything again.
PARSER_VERSION = 4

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
