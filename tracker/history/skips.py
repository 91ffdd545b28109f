"""Skips in source, and the stretches in which they keep a test from running."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from tracker.history.intervals import Interval


@dataclass(frozen=True, slots=True, kw_only=True)
class Skip(Interval):
    """A skip in source that cites an issue, for as long as it was there."""

    issue: int
    path: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def skip_at(skips: Iterable[Skip], at: datetime) -> Skip | None:
    """The first of the skips that holds at that instant."""
    return next((skip for skip in skips if skip.holds(at)), None)
