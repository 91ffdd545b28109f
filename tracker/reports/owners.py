"""The tests that are not running, counted by owner and by suite."""

from dataclasses import dataclass

import numpy as np

from tracker.filters import Filter
from tracker.history.timeline import seconds
from tracker.reports.choices import platform_names
from tracker.reports.query import Query, What, count_by, split
from tracker.reports.reader import Reader
from tracker.times import DAY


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
    """How many of an owner's tests are not running, and for how long."""

    owner: str
    tests: int
    in_source: int  # the part of `tests` that is skipped in source
    median_days: int
    oldest_days: int
    total_days: int

    @property
    def by_issue(self) -> int:
        return self.tests - self.in_source


def suite_grid(reader: Reader, filters: Filter, most: int) -> SuiteGrid:
    """The `most` suites with the most tests not running."""
    query = Query(filters.tests, What.NOT_RUNNING)
    totals = count_by(reader, query, "suite")
    in_source = count_by(reader, Query(filters.tests, What.IN_SOURCE), "suite")
    largest = list(totals)[:most]
    platforms = list(filters.platforms or platform_names(reader))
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
        days = (seconds(own.end) - own.view.since[own.periods]) / DAY.total_seconds()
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
