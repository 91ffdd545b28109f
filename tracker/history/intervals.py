"""A stretch of time. Whether something holds at an instant is decided here."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Interval:
    """From its start up to, but not including, its end. With no end it still holds."""

    start: datetime
    end: datetime | None = None

    def holds(self, at: datetime) -> bool:
        return self.start <= at and not self.has_ended(at)

    def has_ended(self, at: datetime) -> bool:
        return self.end is not None and self.end <= at

    def end_by(self, at: datetime) -> datetime | None:
        """The end, as far as it was known at that instant."""
        return self.end if self.has_ended(at) else None
