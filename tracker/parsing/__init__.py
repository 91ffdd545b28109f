"""Finds the tests and jobs that an issue's title and body disable. It does no I/O."""

from tracker.conventions.identity import Kind
from tracker.conventions.rules import Action, Rules
from tracker.parsing.issue import parse
from tracker.parsing.model import Parsed, ParsedJob, ParsedTarget, ParsedTest, Problem
from tracker.parsing.titles import is_tracked

# Increase this when parsing or derived data changes. Databases then derive everything again.
PARSER_VERSION = 6

__all__ = [
    "PARSER_VERSION",
    "Action",
    "Kind",
    "Parsed",
    "ParsedJob",
    "ParsedTarget",
    "ParsedTest",
    "Problem",
    "Rules",
    "is_tracked",
    "parse",
]
