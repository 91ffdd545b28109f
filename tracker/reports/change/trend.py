"""Counts over time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import accumulate
from math import ceil
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from tracker.history.reasons import Outcome
from tracker.reports.change.moves import Move
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import By, episode_table, resolution, seconds
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader

# Days and weeks are numbered in Unix seconds, as SQL can do it. 1970 began on a Thursday.
_DAY = 86_400
_WEEK = 7 * _DAY
_FIRST_MONDAY = 4 * _DAY

Tallies = dict[str, Counter[int]]  # for each group, a number by day or by week


@dataclass(frozen=True, slots=True)
class Series:
    """Values on a shared time axis, by group."""

    times: list[datetime] = field(default_factory=list)
    values: dict[str, list[int]] = field(default_factory=dict)

    def around(self, start: datetime, end: datetime) -> int:
        """The highest total from just before `start` to just after `end`."""
        first = max(bisect_left(self.times, start) - 1, 0)
        last = bisect_left(self.times, end)
        return max(self.values[""][first : last + 1])


@dataclass(frozen=True, slots=True)
class Point:
    """How many of one group were off at one instant."""

    date: date
    at: datetime
    group: str
    count: int


def daily_counts(reader: Reader, where: Filter, by: By | None = None) -> Series:
    """How many were off at each midnight, and last at the filter's "now"."""
    now = reader.now(where)
    changes = _daily_changes(reader, where, by)
    if not changes:
        return Series()

    # The count runs from the day before the first change, even if fewer days are shown.
    last_day = ceil(now.timestamp() / _DAY)
    first_day = min(min(by_day) for by_day in changes.values()) - 1
    first_shown = first_day
    if where.since:
        first_shown = min(int(where.since.timestamp()) // _DAY, last_day)
    days = range(min(first_day, first_shown), last_day + 1)
    hidden = first_shown - days.start

    values = {}
    for group in sorted(changes):
        counts = list(accumulate(changes[group].get(day, 0) for day in days))
        values[group] = counts[hidden:]
    midnights = [datetime.fromtimestamp(day * _DAY, UTC) for day in range(first_shown, last_day)]
    return Series([*midnights, now], values)


def _daily_changes(reader: Reader, where: Filter, by: By | None) -> Tallies:
    """Each group's starts less its ends, by the number of the next midnight."""
    now = reader.now(where)
    rows = episode_table(reader, where, by)
    changes: Tallies = defaultdict(Counter)
    for at, step in ((rows.c.start, 1), (rows.c.end, -1)):
        day = ((seconds(at) + (_DAY - 1)) // _DAY).label("day")
        query = select(rows.c.group, day, func.count()).where(at <= now)
        for group, number, count in reader.rows(query.group_by(day, rows.c.group)):
            changes[group][number] += step * count
    return changes


def points(series: Series) -> list[Point]:
    """One row for each instant and group. A group is left out while it stays at zero."""
    rows = []
    for index, at in enumerate(series.times):
        for group, counts in series.values.items():
            previous = counts[index - 1] if index else 0
            if not group or counts[index] or previous:
                rows.append(Point(at.date(), at, group, counts[index]))
    return rows


def weekly_flow(reader: Reader, where: Filter) -> Series:
    """Each week's `new` and `again` disables, and its ends by outcome."""
    rows = episode_table(reader, where)
    start = case((rows.c.number == 1, Move.NEW.value), else_=Move.AGAIN.value)
    settled = resolution(rows, reader.now(where))
    starts = _count_by_week(reader, where, at=rows.c.start, group=start)
    ends = _count_by_week(reader, where, at=settled.at, group=settled.outcome)
    return _weekly_series(starts | ends, reader.now(where))


def weekly_reasons(reader: Reader, where: Filter) -> Series:
    """Each week's re-enables by reason, and its other ends by outcome."""
    rows = episode_table(reader, where)
    settled = resolution(rows, reader.now(where))
    why = case((settled.outcome == Outcome.REENABLED, rows.c.reason), else_=settled.outcome)
    ends = _count_by_week(reader, where, at=settled.at, group=why)
    return _weekly_series(ends, reader.now(where))


def _count_by_week(
    reader: Reader, where: Filter, *, at: ColumnElement[Any], group: ColumnElement[Any]
) -> Tallies:
    keys = (group.label("what"), ((seconds(at) - _FIRST_MONDAY) // _WEEK).label("week"))
    query = select(*keys, func.count()).where(in_period(reader, where, at)).group_by(*keys)
    tallies: Tallies = defaultdict(Counter)
    for name, week, count in reader.rows(query):
        tallies[name][week] = count
    return tallies


def _weekly_series(tallies: Tallies, now: datetime) -> Series:
    if not tallies:
        return Series()
    first_week = min(min(by_week) for by_week in tallies.values())
    last_week = (int(now.timestamp()) - _FIRST_MONDAY) // _WEEK
    weeks = range(first_week, last_week + 1)
    mondays = [datetime.fromtimestamp(_FIRST_MONDAY + week * _WEEK, UTC) for week in weeks]
    values = {name: [by_week[week] for week in weeks] for name, by_week in tallies.items()}
    return Series(mondays, values)
