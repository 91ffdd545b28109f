"""How a repository's CI reads its issues: test names, platforms, owners and matching.

Nothing in this package does I/O or reads the clock.
"""

from functools import cache

from tracker.conventions.base import Convention
from tracker.conventions.none import NoRules
from tracker.conventions.pytorch import PyTorch
from tracker.conventions.rules import Rules

__all__ = ["Convention", "convention_of"]


@cache
def convention_of(rules: Rules) -> Convention:
    """The convention that `rules.ci_rules` selects."""
    if rules.ci_rules == "pytorch":
        return PyTorch(rules)
    return NoRules(rules)
