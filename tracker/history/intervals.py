"""A stretch of time. Whether something holds at an instant is decided here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

LONG_AGO = datetime.min.replace(tzinfo=UTC)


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


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    """The time in which any of them holds, oldest first."""
    result: list[Interval] = []
    for interval in sorted(intervals, key=lambda interval: interval.start):
        if interval.has_ended(interval.start):
            continue
        if not result or (result[-1].end and result[-1].end < interval.start):
            result.append(Interval(start=interval.start, end=interval.end))
        elif result[-1].end and not interval.has_ended(result[-1].end):
            result[-1] = Interval(start=result[-1].start, end=interval.end)
    return result


def without(intervals: Iterable[Interval], holes: Iterable[Interval]) -> list[Interval]:
    """The time in which any of the intervals holds, and none of the holes."""
    pieces = merged(intervals)
    for hole in holes:
        pieces = merged(part for piece in pieces for part in _around(piece, hole))
    return pieces


def _around(piece: Interval, hole: Interval) -> Iterator[Interval]:
    """What is left of the piece before the hole, and after it. Either may be empty."""
    yield Interval(start=piece.start, end=piece.end_by(hole.start) or hole.start)
    if hole.end:
        yield Interval(start=max(piece.start, hole.end), end=piece.end)
