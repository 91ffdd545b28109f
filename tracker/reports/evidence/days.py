"""A target's results, by platform and day."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

from tracker.filters import Filter
from tracker.history.target import TargetHistory
from tracker.history.verdicts import (
    Result,
    Verdict,
    as_seen_on,
    counted_runs,
    platforms_with_results,
)
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence.results import Judgement, TargetResults, judgements, results_of
from tracker.reports.reader import Reader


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
    platform: str  # None if the target has no verdict on this platform
    verdict: Verdict | None  # None if the target is not judged there
    passed: int
    failed: int
    runs: int
    days: list[DayResults]  # newest first
    target: int = field(metadata=INTERNAL)


def results_by_day(
    reader: Reader, filters: Filter, histories: list[TargetHistory]
) -> list[PlatformResults]:
    """A row for each platform that has results or a verdict, limited to the filter's platforms."""
    covered = results_of(reader, filters, histories)
    judged = judgements(reader, filters, histories)
    rows = []
    for history in histories:
        for row in _rows(history, covered[history.id], judged.get(history.id)):
            if not filters.platforms or not row.platform or row.platform in filters.platforms:
                rows.append(row)
    return rows


def _rows(
    history: TargetHistory, own: TargetResults, judgement: Judgement | None
) -> list[PlatformResults]:
    verdicts = {each.platform: each.verdict for each in judgement.evidence} if judgement else {}
    if history.kind is Kind.JOB:
        by_platform = {"": counted_runs(own.shards)} if own.shards or verdicts else {}
    else:
        pooled = own.pooled
        platforms = {*filter(None, verdicts), *platforms_with_results(pooled, history.convention)}
        by_platform = {
            name: as_seen_on(name, pooled, history.convention) for name in sorted(platforms)
        }
    return [
        PlatformResults(
            repo=history.repo,
            name=history.name,
            suite=history.suite,
            platform=platform,
            verdict=verdicts.get(platform),
            passed=sum(result.passed for result in results),
            failed=sum(result.failed for result in results),
            runs=len({result.run for result in results}),
            days=_days(results),
            target=history.id,
        )
        for platform, results in by_platform.items()
    ]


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
