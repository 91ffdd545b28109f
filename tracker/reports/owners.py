"""The tests that are not running, by owner and by suite, and whether they are getting fewer."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tracker.filters import Filter
from tracker.history.waves import FEWEST_TO_FOLD
from tracker.reports.choices import platform_groups
from tracker.reports.query import Query, What, count, count_by, split
from tracker.reports.reader import Reader
from tracker.reports.waves import WaveRow, waves_in
from tracker.times import DAY, SECOND, WEEK, midnight

_LATELY = 4 * WEEK
_LARGE_CHANGE = 0.2  # of the total


@dataclass(frozen=True, slots=True, kw_only=True)
class SuiteGrid:
    """Tests not running, with a row for each suite and a column for each platform."""

    query: Query  # each cell is this query's count for one suite and one platform
    suites: list[str]
    platforms: list[str]
    counts: list[list[int]]
    totals: list[int]
    in_source: list[int]  # the part of each total that is skipped in source
    all_suites: int


@dataclass(frozen=True, slots=True, kw_only=True)
class OwnerTotals:
    """How many of an owner's tests are not running, and their `disabled_days`."""

    owner: str
    tests: int
    in_source: int  # the part of `tests` that is skipped in source
    median_days: int
    oldest_days: int
    total_days: int

    @property
    def by_issue(self) -> int:
        return self.tests - self.in_source


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """The recent trend: the tests that were not running when it began, and those now."""

    start: datetime
    before: int
    now: int
    waves: list[WaveRow]  # of the whole period, the largest first


def progress(reader: Reader, filters: Filter, start: datetime) -> Progress:
    """The trend of the period from `start`, leaving out any early part that would hide it."""
    end = reader.now(filters)

    def total_at(instant: datetime) -> int:
        return count(reader, Query(filters, What.NOT_RUNNING, end=instant))

    waves = []
    for part in waves_in(reader, Query(filters, What.CHANGES, start=start), fewest=2):
        wave = part.wave
        is_large = _is_large(total_at(wave.start - SECOND), total_at(wave.end))
        if is_large or part.rows >= FEWEST_TO_FOLD:
            waves.append(wave)
        # Any day after a mass close looks better than the day before it.
        if is_large and wave.kind == "closed":
            start = max(start, min(midnight(wave.end) + DAY, end))

    before, now = total_at(start), total_at(end)
    recent_start = midnight(end - _LATELY)
    lately = total_at(recent_start)
    has_turned = (now - lately) * (now - before) <= 0 and _is_large(lately, now)
    if recent_start > start and has_turned:
        start, before = recent_start, lately
    return Progress(start=start, before=before, now=now, waves=waves)


def _is_large(before: int, after: int) -> bool:
    return abs(after - before) >= max(2, _LARGE_CHANGE * max(before, after))


def suite_grid(reader: Reader, filters: Filter, most: int) -> SuiteGrid:
    """The `most` suites with the most tests not running."""
    query = Query(filters.tests, What.NOT_RUNNING)
    totals = count_by(reader, query, "suite")
    in_source = count_by(reader, Query(filters.tests, What.IN_SOURCE), "suite")
    largest = list(totals)[:most]
    platforms = list(platform_groups(reader, filters))
    columns = [count_by(reader, query.in_group("platform", name), "suite") for name in platforms]
    return SuiteGrid(
        query=query,
        suites=largest,
        platforms=platforms,
        counts=[[column.get(suite, 0) for column in columns] for suite in largest],
        totals=[totals[suite] for suite in largest],
        in_source=[in_source.get(suite, 0) for suite in largest],
        all_suites=len(totals),
    )


def owner_totals(reader: Reader, filters: Filter) -> list[OwnerTotals]:
    """The owners with the most tests first. A test with two owners counts for both."""
    in_source = count_by(reader, Query(filters.tests, What.IN_SOURCE), "owner")
    found = []
    for owner, own in split(reader, Query(filters.tests, What.NOT_RUNNING), "owner").items():
        days = own.disabled_days
        totals = OwnerTotals(
            owner=owner,
            tests=len(own),
            in_source=in_source.get(owner, 0),
            median_days=int(np.median(days)),
            oldest_days=int(days.max()),
            total_days=int(days.sum()),
        )
        found.append(totals)
    return sorted(found, key=lambda totals: (-totals.tests, -totals.total_days, totals.owner))
