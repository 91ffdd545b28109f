"""Where the tests that are off lie, and whose they are."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from typing import Any

from sqlalchemy import Select, Subquery, func, select

from tracker.reports.query.episodes import episode_table, platform_names
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.store.tables import suites, tests
from tracker.times import DAY


@dataclass(frozen=True, slots=True)
class Grid:
    """Tests off, with a row for each suite and a column for each platform."""

    suites: list[str]
    platforms: list[str]
    counts: list[list[int]]
    totals: list[int]
    all_suites: int


@dataclass(frozen=True, slots=True)
class OwnerDebt:
    owner: str
    tests: int
    median_days: int
    oldest_days: int
    total_days: int


def suite_grid(reader: Reader, where: Filter, most: int) -> Grid:
    rows = episode_table(reader, where.tests, "suite", only_open=True)
    query = select(rows.c.group, func.count()).group_by(rows.c.group)
    totals = reader.rows(query.order_by(func.count().desc(), rows.c.group))
    cells = {
        (suite, platform): count
        for suite, platform, count in reader.rows(
            _by_suite(episode_table(reader, where.tests, "platform", only_open=True))
        )
    }
    names = [name for name, _ in totals[:most]]
    platforms = list(where.platforms or platform_names(reader))
    counts = [[cells.get((name, platform), 0) for platform in platforms] for name in names]
    return Grid(names, platforms, counts, [count for _, count in totals[:most]], len(totals))


def owner_debts(reader: Reader, where: Filter) -> list[OwnerDebt]:
    """Most tests first, then the oldest. A test with two owners counts for both."""
    now, rows = reader.now(where), episode_table(reader, where.tests, "owner", only_open=True)
    ages = defaultdict(list)
    for owner, start in reader.rows(select(rows.c.group, rows.c.start)):
        ages[owner].append((now - start) / DAY)
    debts = [
        OwnerDebt(owner, len(days), int(median(days)), int(max(days)), int(sum(days)))
        for owner, days in ages.items()
    ]
    return sorted(debts, key=lambda debt: (-debt.tests, -debt.total_days, debt.owner))


def _by_suite(rows: Subquery) -> Select[Any, Any, int]:
    query = select(suites.c.name, rows.c.group, func.count())
    query = query.join_from(rows, tests, tests.c.target_id == rows.c.target_id).join(suites)
    return query.group_by(suites.c.name, rows.c.group)
