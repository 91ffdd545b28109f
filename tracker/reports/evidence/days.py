"""The results of a test or a job, by platform and day."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.filters import Filter
from tracker.history.grids import Grid
from tracker.history.target import TargetHistory
from tracker.history.verdicts import UNNAMED, Result, Verdict, counted_runs
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence.results import Judgement, TargetResults, judgements, results_of
from tracker.reports.reader import Reader
from tracker.store.tables import Repository


@dataclass(frozen=True, slots=True, kw_only=True)
class DayResults:
    """One day's passes and failures. For a job they count runs."""

    date: date
    passed: int
    failed: int
    runs: int
    urls: list[str]  # of the runs that have a page


@dataclass(frozen=True, slots=True, kw_only=True)
class PlatformResults:
    """All stored results of one target on one platform."""

    repo: str
    name: str
    suite: str
    platform: str  # empty for a job
    verdict: Verdict | None  # None if the target is not judged there
    passed: int
    failed: int
    runs: int
    days: list[DayResults]  # newest first
    target: int | None = field(metadata=INTERNAL)  # None if no issue has named the test


def results_by_day(
    reader: Reader, filters: Filter, histories: list[TargetHistory]
) -> list[PlatformResults]:
    """A row for each platform that has results or a verdict, limited to the filter's platforms."""
    covered = results_of(reader, filters, histories)
    judged = judgements(reader, filters, histories)
    rows = []
    for history in histories:
        for row in _rows(history, covered[history.id], judged.get(history.id), filters):
            if not filters.platforms or not row.platform or row.platform in filters.platforms:
                rows.append(row)
    return rows


def results_of_unnamed(
    repo: Repository, filters: Filter, test: TestIdentity, grid: Grid
) -> list[PlatformResults]:
    """The same rows for a test that no issue has named, and that therefore has no verdict."""
    by_platform = defaultdict(list)
    for platform, result in _results_of(grid, repo.convention, filters.platforms):
        if not filters.platforms or platform in filters.platforms:
            by_platform[platform].append(result)
    return [
        _row(repo.name, test.full_name, test.suite, platform, results)
        for platform, results in sorted(by_platform.items())
    ]


def _rows(
    history: TargetHistory, own: TargetResults, judgement: Judgement | None, filters: Filter
) -> list[PlatformResults]:
    verdicts = {each.platform: each.verdict for each in judgement.evidence} if judgement else {}
    if history.kind is Kind.JOB:
        by_platform = {"": counted_runs(own.shards)} if own.shards or verdicts else {}
    else:
        by_platform = {name: [] for name in verdicts if name}
        wanted = [*verdicts, *filters.platforms]
        for grid in own.tests.values():
            for platform, result in _results_of(grid, history.convention, wanted):
                by_platform.setdefault(platform, []).append(result)
    rows = []
    for platform, results in sorted(by_platform.items()):
        row = _row(history.repo, history.name, history.suite, platform, results)
        rows.append(replace(row, verdict=verdicts.get(platform), target=history.id))
    return rows


def _row(repo: str, name: str, suite: str, platform: str, results: list[Result]) -> PlatformResults:
    return PlatformResults(
        repo=repo,
        name=name,
        suite=suite,
        platform=platform,
        verdict=None,
        passed=sum(result.passed for result in results),
        failed=sum(result.failed for result in results),
        runs=len({result.run for result in results}),
        days=_days(results),
        target=None,
    )


def _results_of(
    grid: Grid, convention: Convention, wanted: Collection[str]
) -> Iterator[tuple[str, Result]]:
    """Each result under its job's own platform, and under those of `wanted` that it counts for."""
    for row, job in enumerate(grid.jobs):
        words = job.platforms or (UNNAMED,)
        platforms = convention.narrowest(words)
        platforms |= {word for word in wanted if convention.counts_for(word, words, passed=True)}
        for column in np.flatnonzero(grid.ran[row]).tolist():
            attempts = grid.attempts(row, column)
            at, url = grid.runs[column].at, grid.url(row, column)
            result = Result(column, at, url, attempts.passed, attempts.failed)
            yield from ((platform, result) for platform in platforms)


def _days(results: list[Result]) -> list[DayResults]:
    by_day = defaultdict(list)
    for result in results:
        by_day[result.at.date()].append(result)
    return [
        DayResults(
            date=day,
            passed=sum(result.passed for result in of_day),
            failed=sum(result.failed for result in of_day),
            runs=len({result.run for result in of_day}),
            urls=sorted({result.url for result in of_day if result.url}),
        )
        for day, of_day in sorted(by_day.items(), reverse=True)
    ]
