"""Counts over time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any

from sqlalchemy import ColumnElement, Subquery, case, func, literal, select

from tracker.history.reasons import Outcome
from tracker.reports.query.episodes import By, collected, episode_table, numbers_in, seconds
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader

_DAY = 86_400
_WEEK = 7 * _DAY
_FIRST_MONDAY = 4 * _DAY


@dataclass(frozen=True, slots=True)
class Series:
    """Values on a shared time axis, by group."""

    times: list[datetime] = field(default_factory=list)
    values: dict[str, list[int]] = field(default_factory=dict)

    def around(self, start: datetime, end: datetime) -> int:
        """The highest total from just before `start` to just after `end`."""
        first, last = bisect_left(self.times, start), bisect_left(self.times, end)
        return max(self.values[""][max(first - 1, 0) : last + 1])


@dataclass(frozen=True, slots=True)
class Point:
    date: date
    at: datetime
    group: str
    count: int


def daily_counts(reader: Reader, where: Filter, by: By | None = None) -> Series:
    """How many were off at each midnight, and last at the filter's "now"."""
    now = reader.now(where)
    changes = _daily_changes(reader, episode_table(reader, where, by), now, grouped=bool(by))
    if not changes:
        return Series()
    first, last = min(min(days) for days in changes.values()) - 1, -(-int(now.timestamp()) // _DAY)
    start = min(int(where.since.timestamp()) // _DAY, last) if where.since else first
    days = range(min(first, start), last + 1)
    skipped = start - days[0]
    values = {
        group: list(accumulate(changes[group].get(day, 0) for day in days))[skipped:]
        for group in sorted(changes)
    }
    return Series([*(_instant(day * _DAY) for day in days[skipped:-1]), now], values)


def _daily_changes(
    reader: Reader, rows: Subquery, now: datetime, *, grouped: bool
) -> dict[str, Counter[int]]:
    """Each group's starts less its ends, by the number of the next midnight."""
    start, end = ((seconds(at) + (_DAY - 1)) // _DAY for at in (rows.c.start, rows.c.end))
    days = (collected(start), collected(case((rows.c.end <= now, end))))
    by_group = select(rows.c.group, *days).group_by(rows.c.group)
    changes: dict[str, Counter[int]] = {}
    for group, began, ended in reader.rows(by_group if grouped else select(literal(""), *days)):
        if began:
            changes[group] = Counter(numbers_in(began))
            changes[group].subtract(Counter(numbers_in(ended)))
    return changes


def points(series: Series) -> list[Point]:
    """One row for each instant and group. A group is left out while it stays at zero."""
    return [
        Point(at.date(), at, group, counts[index])
        for index, at in enumerate(series.times)
        for group, counts in series.values.items()
        if not group or counts[index] or (index and counts[index - 1])
    ]


def weekly_flow(reader: Reader, where: Filter) -> Series:
    """Each week's `new` and `again` disables, and its ends by outcome."""
    rows = episode_table(reader, where)
    start = case((rows.c.number == 1, "new"), else_="again")
    at, outcome = resolution(rows, reader.now(where))
    return _by_week(reader, where, (rows.c.start, start), (at, outcome))


def weekly_reasons(reader: Reader, where: Filter) -> Series:
    """Each week's re-enables by reason, and its other ends by outcome."""
    rows = episode_table(reader, where)
    at, outcome = resolution(rows, reader.now(where))
    return _by_week(
        reader, where, (at, case((outcome == Outcome.REENABLED, rows.c.reason), else_=outcome))
    )


def resolution(rows: Subquery, now: datetime) -> tuple[ColumnElement[datetime], ColumnElement[str]]:
    """When and how an episode was settled. A skip that was taken out again ends in a re-enable."""
    came_back = rows.c.back <= now
    return (
        case((came_back, rows.c.back), else_=rows.c.end),
        case((came_back, Outcome.REENABLED.value), else_=rows.c.outcome),
    )


def within(reader: Reader, where: Filter, at: ColumnElement[datetime]) -> ColumnElement[bool]:
    now = reader.now(where)
    return at.between(where.since, now) if where.since else at <= now


def _by_week(
    reader: Reader, where: Filter, *measures: tuple[ColumnElement[Any], ColumnElement[Any]]
) -> Series:
    counts: dict[str, dict[int, int]] = defaultdict(dict)
    for at, what in measures:
        keys = (what.label("what"), ((seconds(at) - _FIRST_MONDAY) // _WEEK).label("week"))
        query = select(*keys, func.count()).where(within(reader, where, at)).group_by(*keys)
        for name, week, count in reader.rows(query):
            counts[name][week] = count
    if not counts:
        return Series()
    last = (int(reader.now(where).timestamp()) - _FIRST_MONDAY) // _WEEK
    weeks = range(min(min(found) for found in counts.values()), last + 1)
    values = {name: [found.get(week, 0) for week in weeks] for name, found in counts.items()}
    return Series([_instant(week * _WEEK + _FIRST_MONDAY) for week in weeks], values)


@lru_cache(maxsize=10_000)  # every chart has the same few thousand midnights
def _instant(unix_seconds: int) -> datetime:
    return datetime.fromtimestamp(unix_seconds, UTC)
