"""Counts over time: at each midnight, in each week, and now against a week ago."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from datetime import date, datetime

import numpy as np

from tracker.filters import Filter
from tracker.history.state import Change
from tracker.history.timeline import instant, seconds
from tracker.parsing import Kind
from tracker.reports.query import By, Query, What, count, count_over_time, select, split
from tracker.reports.reader import Reader
from tracker.times import DAY, SECOND, WEEK, midnight, monday_of


@dataclass(frozen=True, slots=True)
class Trend:
    """Three series on a shared time axis, each by group. With no grouping, the only key is ""."""

    times: list[datetime] = field(default_factory=list)
    not_running: dict[str, list[int]] = field(default_factory=dict)
    by_issue: dict[str, list[int]] = field(default_factory=dict)
    in_source: dict[str, list[int]] = field(default_factory=dict)

    def around(self, start: datetime, end: datetime) -> int:
        """The highest total from just before `start` to just after `end`."""
        first = max(bisect_left(self.times, start) - 1, 0)
        last = bisect_left(self.times, end)
        return max(self.not_running[""][first : last + 1])


@dataclass(frozen=True, slots=True)
class Point:
    """How many of one group were not running at one instant."""

    date: date
    at: datetime
    group: str
    count: int  # disabled by an issue; for jobs, this includes the unstable ones
    in_source: int
    not_running: int


@dataclass(frozen=True, slots=True)
class Weeks:
    """For each group, `count(query.in_week(monday))` for each of these Mondays."""

    mondays: list[datetime] = field(default_factory=list)
    counts: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Tile:
    """A query's count, and what it was a week earlier."""

    query: Query
    value: int
    query_before: Query
    before: int

    @property
    def change(self) -> int:
        return self.value - self.before


@dataclass(frozen=True, slots=True, kw_only=True)
class Headlines:
    """The numbers at the top of the Overview and of the site."""

    not_running: Tile
    by_issue: Tile
    in_source: Tile
    unstable_jobs: Tile
    disabled_jobs: Tile
    reenabled: Tile  # in the last 7 days
    disabled_again: Tile  # in the last 7 days


def daily_counts(reader: Reader, filters: Filter, by: By | None = None) -> Trend:
    """The counts at each midnight, and then at the end of the filter's date range."""
    now = reader.now(filters)
    starts = []
    for what in (What.BY_ISSUE, What.IN_SOURCE):
        ever_counted = select(reader, Query(filters, what), at_any_time=True)
        starts += [instant(ever_counted.times.min())] if len(ever_counted) else []
    if not starts:
        return Trend()

    # With no start given, begin at zero, on the last midnight before the first change.
    first = midnight(filters.since or min(starts) - SECOND)
    times = [first + day * DAY for day in range(-((first - now) // DAY))] + [now]
    by_issue = count_over_time(reader, Query(filters, What.BY_ISSUE), times, by)
    in_source = count_over_time(reader, Query(filters, What.IN_SOURCE), times, by)
    not_running = count_over_time(reader, Query(filters, What.NOT_RUNNING), times, by)

    zeros = {group: [0] * len(times) for group in sorted(by_issue | in_source)}
    return Trend(times, zeros | not_running, zeros | by_issue, zeros | in_source)


def points(trend: Trend) -> list[Point]:
    """One row for each instant and group. A group is left out while it stays at zero."""
    rows = []
    for index, at in enumerate(trend.times):
        lately = slice(max(index - 1, 0), index + 1)
        for group, by_issue in trend.by_issue.items():
            in_source = trend.in_source[group]
            if group and not any(by_issue[lately] + in_source[lately]):
                continue
            point = Point(
                date=at.date(),
                at=at,
                group=group,
                count=by_issue[index],
                in_source=in_source[index],
                not_running=trend.not_running[group][index],
            )
            rows.append(point)
    return rows


def weekly_counts(reader: Reader, query: Query, by: By | None = None) -> Weeks:
    """Count transitions by week, from the start of the range or else from the first transition."""
    parts = split(reader, query, by)
    if not parts:
        return Weeks()
    whole = next(iter(parts.values()))
    earliest = min(int(part.times.min()) for part in parts.values())
    first = monday_of(whole.start or instant(earliest - 1))
    mondays = [first + week * WEEK for week in range(-((first - whole.end) // WEEK))]

    counts = {}
    for name, part in parts.items():
        weeks = np.searchsorted([seconds(monday) for monday in mondays], part.times) - 1
        counts[name] = np.bincount(weeks, minlength=len(mondays)).tolist()
    return Weeks(mondays, counts)


def headlines(reader: Reader, filters: Filter) -> Headlines:
    tests = replace(filters, kind=Kind.TEST, since=None)
    return Headlines(
        not_running=tile(reader, Query(tests, What.NOT_RUNNING)),
        by_issue=tile(reader, Query(tests, What.BY_ISSUE)),
        in_source=tile(reader, Query(tests, What.IN_SOURCE)),
        unstable_jobs=tile(reader, Query(tests.jobs, What.UNSTABLE)),
        disabled_jobs=tile(reader, Query(tests.jobs, What.NOT_RUNNING)),
        reenabled=tile(reader, Query(tests, What.REENABLED)),
        disabled_again=tile(reader, Query(tests, What.DISABLED).in_group("change", Change.AGAIN)),
    )


def tile(reader: Reader, query: Query) -> Tile:
    """The count now and a week ago. Transitions are counted over the 7 days before each."""
    week_ago = reader.now(query.filters) - WEEK
    earlier = query.at(week_ago)
    if not query.what.is_instant:
        query = replace(query, start=week_ago)
        earlier = replace(earlier, start=week_ago - WEEK)
    return Tile(query, count(reader, query), query_before=earlier, before=count(reader, earlier))
