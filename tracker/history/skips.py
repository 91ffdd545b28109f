"""Skips in the source code, and which tests each skip applies to."""

from dataclasses import dataclass

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.history.spans import Interval
from tracker.records import Citation


@dataclass(frozen=True, slots=True, kw_only=True)
class Skip(Interval):
    """A skip in source that cites an issue, for as long as it was there."""

    issue: int
    path: str
    line: int
    conditional: bool = False  # whether the test may still run on some platform, device or dtype
    added_in: str = ""  # the commit that added it; empty if a folder was scanned
    removed_in: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def is_on(citation: Citation, test: TestIdentity, only_key: str, convention: Convention) -> bool:
    """Whether a skip applies to a test that the cited issue has named.

    `only_key` is the key of the test in the issue's title. It is empty for a MULTIPLE issue, and
    the skip then applies to the tests that are generated from the skip's function or class.
    """
    if only_key:
        return only_key == test.key
    if not citation.function:
        return bool(citation.suite) and convention.instantiates(citation.suite, test)
    if not convention.generates(citation.function, test):
        return False

    own_fit = _fit(citation.suite, citation.function, test, convention)
    for rival in citation.rivals:
        suite, _, function = rival.rpartition(".")
        if not citation.suite:
            suite = ""  # an entry of a table names its function in any class
        is_candidate = convention.generates(function, test)
        if is_candidate and _fit(suite, function, test, convention) > own_fit:
            return False
    return True


def _fit(suite: str, function: str, test: TestIdentity, convention: Convention) -> tuple[int, int]:
    """How well a function matches a test. The longest name wins, and then the longest class."""
    return len(function), len(suite) if convention.instantiates(suite, test) else 0
