"""An interval of time, the base class of phases, spans and skips."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Interval:
    """From `start` up to, but not including, `end`. If `end` is None, it has not ended."""

    start: datetime
    end: datetime | None = None

    def holds(self, at: datetime) -> bool:
        return self.start <= at and not self.has_ended(at)

    def has_ended(self, at: datetime) -> bool:
        return self.end is not None and self.end <= at

    def end_by(self, at: datetime) -> datetime | None:
        """The end, or None if the interval had not ended by that instant."""
        return self.end if self.has_ended(at) else None
