"""Counts over time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import accumulate
from math import ceil

from sqlalchemy import func, select

from tracker.reports.change.weeks import (
    Event,
    episode_end,
    episode_reason,
    episode_start,
    week_number,
    week_start,
)
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import By, episode_table, seconds
from tracker.filters import Filter
from tracker.reports.query.in_source import in_source
from tracker.reports.reader import Reader

_DAY = 86_400  # days are numbered in Unix seconds, as SQL can do it

Tallies = dict[str, Counter[int]]  # for each group, a number by day or by week


@dataclass(frozen=True, slots=True)
class Series:
    """Values on a shared time axis, by group."""

    times: list[datetime] = field(default_factory=list)
    values: dict[str, list[int]] = field(default_factory=dict)
    # For daily counts, the tests skipped in source beside each group's `values`.
    in_source: dict[str, list[int]] = field(default_factory=dict)

    def not_running(self, group: str = "") -> list[int]:
        """A group's daily counts, with both parts together."""
        parts = zip(self.values[group], self.in_source[group], strict=True)
        return [by_issue + in_source for by_issue, in_source in parts]

    def around(self, start: datetime, end: datetime) -> int:
        """The highest total from just before `start` to just after `end`."""
        first = max(bisect_left(self.times, start) - 1, 0)
        last = bisect_left(self.times, end)
        return max(self.not_running()[first : last + 1])


@dataclass(frozen=True, slots=True)
class Point:
    """How many of one group were not running at one instant."""

    date: date
    at: datetime
    group: str
    count: int  # off by an issue
    in_source: int
    not_running: int


def daily_counts(reader: Reader, filters: Filter, by: By | None = None) -> Series:
    """How many were off, and skipped in source, at each midnight and last at the filter's "now"."""
    now = reader.now(filters)
    by_issue = _daily_changes(reader, filters, by)
    by_skip = _daily_changes_in_source(reader, filters, by)
    groups = sorted(by_issue.keys() | by_skip.keys())
    if not groups:
        return Series()

    last_day = _next_midnight(now)
    if filters.since:
        first_day = min(int(filters.since.timestamp()) // _DAY, last_day)
    else:  # start at zero, on the day before the first change
        first_day = min(min(by_day) for by_day in [*by_issue.values(), *by_skip.values()]) - 1
    days = range(first_day, last_day + 1)

    midnights = [datetime.fromtimestamp(day * _DAY, UTC) for day in days[:-1]]
    return Series(
        times=[*midnights, now],
        values={group: _running_total(by_issue[group], days) for group in groups},
        in_source={group: _running_total(by_skip[group], days) for group in groups},
    )


def _running_total(changes: Counter[int], days: range) -> list[int]:
    before = sum(change for day, change in changes.items() if day < days.start)
    totals = accumulate((changes.get(day, 0) for day in days), initial=before)
    return list(totals)[1:]


def _next_midnight(at: datetime) -> int:
    """The number of the first midnight that is not before that instant."""
    return ceil(at.timestamp() / _DAY)


def _daily_changes_in_source(reader: Reader, filters: Filter, by: By | None) -> Tallies:
    changes: Tallies = defaultdict(Counter)
    for stretch in in_source(reader, filters, by):
        changes[stretch.group][_next_midnight(stretch.start)] += 1
        if stretch.end:
            changes[stretch.group][_next_midnight(stretch.end)] -= 1
    return changes


def _daily_changes(reader: Reader, filters: Filter, by: By | None) -> Tallies:
    """Each group's starts less its ends, by the number of the next midnight."""
    now = reader.now(filters)
    rows = episode_table(reader, filters, by)
    changes: Tallies = defaultdict(Counter)
    for at, step in ((rows.c.start, 1), (rows.c.end, -1)):
        day = ((seconds(at) + (_DAY - 1)) // _DAY).label("day")
        query = select(rows.c.group, day, func.count()).where(at <= now)
        for group, number, count in reader.rows(query.group_by(day, rows.c.group)):
            changes[group][number] += step * count
    return changes


def points(series: Series) -> list[Point]:
    """One row for each instant and group. A group is left out while it stays at zero."""
    totals = {group: series.not_running(group) for group in series.values}
    rows = []
    for index, at in enumerate(series.times):
        for group, total in totals.items():
            previous = total[index - 1] if index else 0
            if group and not total[index] and not previous:
                continue
            point = Point(
                date=at.date(),
                at=at,
                group=group,
                count=series.values[group][index],
                in_source=series.in_source[group][index],
                not_running=total[index],
            )
            rows.append(point)
    return rows


def weekly_flow(reader: Reader, filters: Filter) -> Series:
    """Each week's `new` and `again` disables, and its ends by outcome."""
    rows = episode_table(reader, filters)
    starts = _count_by_week(reader, filters, episode_start(rows))
    ends = _count_by_week(reader, filters, episode_end(rows, reader.now(filters)))
    return _weekly_series(starts | ends, reader.now(filters))


def weekly_reasons(reader: Reader, filters: Filter) -> Series:
    """Each week's re-enables by reason, and its other ends by outcome."""
    rows = episode_table(reader, filters)
    ends = _count_by_week(reader, filters, episode_reason(rows, reader.now(filters)))
    return _weekly_series(ends, reader.now(filters))


def _count_by_week(reader: Reader, filters: Filter, event: Event) -> Tallies:
    keys = (event.group.label("what"), event.week.label("week"))
    query = select(*keys, func.count()).where(in_period(reader, filters, event.at)).group_by(*keys)
    tallies: Tallies = defaultdict(Counter)
    for name, week, count in reader.rows(query):
        tallies[name][week] = count
    return tallies


def _weekly_series(tallies: Tallies, now: datetime) -> Series:
    if not tallies:
        return Series()
    first_week = min(min(by_week) for by_week in tallies.values())
    weeks = range(first_week, week_number(now) + 1)
    mondays = [week_start(week) for week in weeks]
    values = {name: [by_week[week] for week in weeks] for name, by_week in tallies.items()}
    return Series(mondays, values)
