"""The first word of a title, which decides whether an issue is ours."""

import re
from dataclasses import dataclass
from functools import cache

from tracker.conventions.rules import Action, Rules
from tracker.parsing.tests import read_test


@dataclass(frozen=True, slots=True)
class Prefixed:
    """A title that starts with a prefix."""

    action: Action
    rest: str


def read_prefix(title: str, rules: Rules) -> Prefixed | None:
    """What the title asks for, and of what. None for an ordinary issue."""
    for action, prefix in rules.prefixes.items():
        lookalike = _lookalike(prefix).match(title)
        if lookalike is None:
            continue
        if title == prefix or title.startswith(f"{prefix} "):
            return Prefixed(action, title[len(prefix) + 1 :])
        # Ordinary titles start with "Disabled" too, so a test with a suite must follow.
        rest = title[lookalike.end() :]
        test = read_test(rest)
        if test and test.suite:
            return Prefixed(action, rest)
    return None


def is_tracked(title: str, rules: Rules) -> bool:
    """Whether an issue with this title is meant to switch something off."""
    return read_prefix(title, rules) is not None


@cache
def _lookalike(prefix: str) -> re.Pattern[str]:
    """The prefix in any case, perhaps in brackets or with a colon."""
    return re.compile(rf"\s*[\[(]?{re.escape(prefix)}[\])]?\s*:?", re.IGNORECASE)
