"""What the weekly numbers count, and what a week is. Tiles, bars and their rows share this."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Subquery, case

from tracker.history.reasons import Outcome
from tracker.reports.change.moves import Move
from tracker.reports.query.episodes import resolution, seconds
from tracker.reports.query.periods import Condition
from tracker.times import WEEK

# Weeks are numbered from this Monday, in a way that SQL can follow.
_FIRST_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Event:
    """One end of an episode as two columns: when it was, and in which group it counts."""

    at: ColumnElement[datetime]
    group: ColumnElement[str]

    def in_7_days_to(self, end: datetime) -> Condition:
        """The week of a tile, which ends at any instant."""
        return (self.at > end - WEEK) & (self.at <= end)

    @property
    def week(self) -> ColumnElement[int]:
        """The week of a bar: `week_number`, in SQL."""
        seconds_since = seconds(self.at) - int(_FIRST_MONDAY.timestamp())
        return seconds_since // int(WEEK.total_seconds())


def episode_start(rows: Subquery) -> Event:
    """The start of each episode, as `new` or `again`."""
    group = case((rows.c.number == 1, Move.NEW.value), else_=Move.AGAIN.value)
    return Event(at=rows.c.start, group=group)


def episode_end(rows: Subquery, now: datetime) -> Event:
    """When each episode was settled, by its outcome."""
    settled = resolution(rows, now)
    return Event(at=settled.at, group=settled.outcome)


def episode_reason(rows: Subquery, now: datetime) -> Event:
    """When each episode was settled: a re-enable by its reason, and any other by its outcome."""
    end = episode_end(rows, now)
    why = case((end.group == Outcome.REENABLED, rows.c.reason), else_=end.group)
    return Event(at=end.at, group=why)


def week_number(instant: datetime) -> int:
    return (instant - _FIRST_MONDAY) // WEEK


def week_start(number: int) -> datetime:
    return _FIRST_MONDAY + number * WEEK


def monday_of(instant: datetime) -> datetime:
    """The midnight, in UTC, at which that instant's week began."""
    return week_start(week_number(instant))
