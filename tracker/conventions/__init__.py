"""What a repository's CI does: how it names a test, what covers what, and who owns it. Pure."""

from functools import cache

from tracker.conventions.base import Convention
from tracker.conventions.none import NoRules
from tracker.conventions.pytorch import PyTorch
from tracker.conventions.rules import Rules

__all__ = ["Convention", "convention_of"]


@cache
def convention_of(rules: Rules) -> Convention:
    """The convention that these rules choose."""
    if rules.ci_rules == "pytorch":
        return PyTorch(rules)
    return NoRules(rules)
