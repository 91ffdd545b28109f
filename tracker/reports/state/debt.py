"""Where the tests that are not running lie, and whose they are."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from statistics import median

from sqlalchemy import func, select

from tracker.history.state import NOT_RUNNING
from tracker.reports.query.choices import platform_names
from tracker.reports.query.episodes import By, episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.in_source import InSource, in_source
from tracker.reports.query.reader import Reader
from tracker.store.tables import suites, tests
from tracker.times import DAY


@dataclass(frozen=True, slots=True, kw_only=True)
class Grid:
    """Tests not running, with a row for each suite and a column for each platform."""

    suites: list[str]
    platforms: list[str]
    counts: list[list[int]]
    totals: list[int]
    in_source: list[int]  # of each total
    all_suites: int


@dataclass(frozen=True, slots=True, kw_only=True)
class OwnerDebt:
    """How many of an owner's tests are not running, and for how long they have been."""

    owner: str
    tests: int
    in_source: int  # of those
    median_days: int
    oldest_days: int
    total_days: int


def suite_grid(reader: Reader, where: Filter, most: int) -> Grid:
    """The `most` suites with the most tests not running."""
    rows = episode_table(reader, where.tests, "suite", only_open=True)
    skipped = Counter(stretch.suite for stretch in _skipped_now(reader, where, None))
    totals = skipped + Counter(reader.connection.scalars(select(rows.c.group)))
    largest = sorted(totals, key=lambda suite: (-totals[suite], suite))[:most]
    platforms = list(where.platforms or platform_names(reader))
    if _chooses_by_platform(where):
        # A cell's link sets its platform alone, so its count must choose tests in that way too.
        cells: Counter[tuple[str, str]] = Counter()
        for platform in platforms:
            cells += _cells(reader, replace(where, platforms=(platform,)))
    else:
        cells = _cells(reader, where)
    return Grid(
        suites=largest,
        platforms=platforms,
        counts=[[cells[suite, platform] for platform in platforms] for suite in largest],
        totals=[totals[suite] for suite in largest],
        in_source=[skipped[suite] for suite in largest],
        all_suites=len(totals),
    )


def owner_debts(reader: Reader, where: Filter) -> list[OwnerDebt]:
    """Most tests first, then the oldest. A test with two owners counts for both."""
    now = reader.now(where)
    rows = episode_table(reader, where.tests, "owner", only_open=True)
    ages = defaultdict(list)
    for owner, start in reader.rows(select(rows.c.group, rows.c.start)):
        ages[owner].append((now - start) / DAY)
    skipped: Counter[str] = Counter()
    for stretch in _skipped_now(reader, where, "owner"):
        ages[stretch.group].append((now - stretch.start) / DAY)
        skipped[stretch.group] += 1
    debts = [_debt(owner, days, skipped[owner]) for owner, days in ages.items()]
    return sorted(debts, key=lambda debt: (-debt.tests, -debt.total_days, debt.owner))


def _skipped_now(reader: Reader, where: Filter, by: By | None) -> list[InSource]:
    return [stretch for stretch in in_source(reader, where.tests, by) if stretch.end is None]


def _debt(owner: str, days: list[float], skipped: int) -> OwnerDebt:
    return OwnerDebt(
        owner=owner,
        tests=len(days),
        in_source=skipped,
        median_days=int(median(days)),
        oldest_days=int(max(days)),
        total_days=int(sum(days)),
    )


def _chooses_by_platform(where: Filter) -> bool:
    """Whether a test can match the filter under its platforms, and not under one of them."""
    omits_a_status = bool(where.statuses) and not set(where.statuses) >= set(NOT_RUNNING)
    return where.only or bool(where.assignees) or omits_a_status


def _cells(reader: Reader, where: Filter) -> Counter[tuple[str, str]]:
    """Tests not running, by suite and platform."""
    rows = episode_table(reader, where.tests, "platform", only_open=True)
    query = (
        select(suites.c.name, rows.c.group, func.count())
        .join_from(rows, tests, tests.c.target_id == rows.c.target_id)
        .join(suites)
        .group_by(suites.c.name, rows.c.group)
    )
    cells = Counter({(suite, platform): count for suite, platform, count in reader.rows(query)})
    for stretch in _skipped_now(reader, where, "platform"):
        cells[stretch.suite, stretch.group] += 1
    return cells
