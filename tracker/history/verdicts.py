"""CI's results, and the verdicts that they give to tests and jobs that are disabled or unstable."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.times import DAY

UNNAMED = "unnamed"  # the platform of results whose job's name has no platform word
_FAILED = frozenset({"failure", "timed_out"})


# Results


@dataclass(frozen=True, slots=True, kw_only=True)
class TestResult:
    """How often one test passed and failed in a set of reports."""

    identity: TestIdentity
    passed: int
    failed: int
    error: str  # the signature of a failure


class Result(NamedTuple):
    """The passes and failures of one test in one job of one run."""

    run: int
    job: str
    platforms: tuple[str, ...]
    at: datetime
    url: str
    passed: int
    failed: int
    error: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Shard:
    """How one shard of a job ended, in one attempt of a run."""

    run: int
    name: str
    attempt: int
    at: datetime  # the time of the run
    url: str  # the URL of the run
    conclusion: str


# Verdicts


class Verdict(StrEnum):
    """The verdicts, worst first. When several are combined, the worst one wins."""

    BROKEN = "broken"
    FLAKY = "flaky"
    NOT_RUN = "not_run"
    PASSING = "passing"
    READY = "ready"


FAILING = (Verdict.BROKEN, Verdict.FLAKY)


@dataclass(frozen=True, slots=True, kw_only=True)
class Thresholds:
    """The limits that the verdict rules use."""

    ready_passes: int = 150
    ready_runs: int = 3
    test_window: timedelta = 7 * DAY
    job_runs: int = 10
    job_window: timedelta = 14 * DAY


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """A verdict on one platform, with the counts behind it.

    For a failing test, the counts cover `test_window`. For any other test, they cover its streak of
    passes. For a job, they count runs.
    """

    platform: str  # empty for a job, and for a test that has run nowhere
    verdict: Verdict
    passed: int = 0
    failed: int = 0
    runs: int = 0
    days: int = 0  # calendar days from the first counted result to the last, inclusive
    last_seen: datetime | None = None
    last_seen_url: str = ""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)


def as_seen_on(platform: str, results: Sequence[Result], convention: Convention) -> list[Result]:
    """The results that count for a platform. Passes on special hardware are left out."""
    passes_count = set()
    failures_count = set()
    for ran_on in {result.platforms for result in results}:
        if convention.counts_for(platform, ran_on or (UNNAMED,), passed=True):
            passes_count.add(ran_on)
        if convention.counts_for(platform, ran_on or (UNNAMED,), passed=False):
            failures_count.add(ran_on)

    seen = []
    for result in results:
        if result.platforms in passes_count:
            seen.append(result)
        elif result.failed and result.platforms in failures_count:
            seen.append(result._replace(passed=0))
    return seen


def platforms_with_results(results: Sequence[Result], convention: Convention) -> list[str]:
    """Each platform that has a pass or a failure."""
    words = {word for result in results for word in result.platforms or (UNNAMED,)}
    return [word for word in sorted(words) if as_seen_on(word, results, convention)]


@dataclass(frozen=True, slots=True, kw_only=True)
class TestJudge:
    """Gives verdicts for the tests that one target covers."""

    convention: Convention
    thresholds: Thresholds
    named: tuple[str, ...]  # the platforms that its issues name; empty means all
    began: datetime  # when the target was disabled
    now: datetime

    def judge(self, tests: Iterable[Sequence[Result]]) -> list[Evidence]:
        """For each platform, the evidence of the worst test. `tests` has each test's results."""
        by_platform: dict[str, list[Evidence]] = defaultdict(list)
        for results in tests:
            for platform in self.named or platforms_with_results(results, self.convention):
                seen = as_seen_on(platform, results, self.convention)
                by_platform[platform].append(self._on_platform(platform, seen))
        if not by_platform:
            return [Evidence(platform=name, verdict=Verdict.NOT_RUN) for name in self.named or [""]]
        return [min(by_platform[platform], key=_badness) for platform in sorted(by_platform)]

    def _on_platform(self, platform: str, results: list[Result]) -> Evidence:
        window_start = self.now - self.thresholds.test_window
        recent = [result for result in results if result.at > window_start]
        counted: list[Result] = recent
        if not recent:
            verdict = Verdict.NOT_RUN
        elif not any(result.passed for result in recent):
            verdict = Verdict.BROKEN
        elif any(result.failed for result in recent):
            verdict = Verdict.FLAKY
        else:
            counted = self._streak(results)
            verdict = Verdict.READY if self._is_enough(counted) else Verdict.PASSING

        latest = max(results, key=lambda result: (result.at, result.url), default=None)
        return Evidence(
            platform=platform,
            verdict=verdict,
            passed=sum(result.passed for result in counted),
            failed=sum(result.failed for result in counted),
            runs=len({result.run for result in counted}),
            days=_days_covered(counted),
            last_seen=latest.at if latest else None,
            last_seen_url=latest.url if latest else "",
        )

    def _streak(self, results: list[Result]) -> list[Result]:
        """The results after the last failure.

        Passes in the same job as that failure are left out, since they may have come before it.
        """
        streak = [result for result in results if result.at >= self.began]
        failures = [result.at for result in streak if result.failed]
        if failures:
            last_failure = max(failures)
            return [result for result in streak if result.at > last_failure]
        return streak

    def _is_enough(self, streak: list[Result]) -> bool:
        passes = sum(result.passed for result in streak)
        runs = len({result.run for result in streak})
        return passes >= self.thresholds.ready_passes and runs >= self.thresholds.ready_runs


def _days_covered(results: list[Result]) -> int:
    dates = [result.at.date() for result in results]
    return (max(dates) - min(dates)).days + 1 if dates else 0


def _badness(evidence: Evidence) -> tuple[object, ...]:
    """A sort key: the worst verdict first, then the most failures, then the fewest passes."""
    rank = list(Verdict).index(evidence.verdict)
    return rank, -evidence.failed, evidence.passed, evidence.runs, str(evidence.last_seen)


def counted_runs(shards: Iterable[Shard]) -> list[Result]:
    """The runs of a job that count, newest first, each as one pass or one failure."""
    by_run: dict[int, list[Shard]] = defaultdict(list)
    for shard in shards:
        by_run[shard.run].append(shard)

    runs = []
    for run, own in by_run.items():
        has_failed = any(shard.conclusion in _FAILED for shard in own)
        # A shard that was cancelled, and passed when it was run again, has passed.
        last_attempts = {shard.name: shard for shard in sorted(own, key=lambda one: one.attempt)}
        if has_failed or all(shard.conclusion == "success" for shard in last_attempts.values()):
            result = Result(
                run=run,
                job="",
                platforms=(),
                at=own[0].at,
                url=own[0].url,
                passed=int(not has_failed),
                failed=int(has_failed),
                error="",
            )
            runs.append(result)
    return sorted(runs, key=lambda result: (result.at, result.url), reverse=True)


def judge_job(shards: Iterable[Shard], thresholds: Thresholds, now: datetime) -> Evidence:
    """The verdict of a job, from its latest runs that passed or failed."""
    runs = counted_runs(shards)
    latest = [run for run in runs if run.at > now - thresholds.job_window][: thresholds.job_runs]
    failed = sum(run.failed for run in latest)
    if not latest:
        verdict = Verdict.NOT_RUN
    elif failed == len(latest):
        verdict = Verdict.BROKEN
    elif failed:
        verdict = Verdict.FLAKY
    elif len(latest) == thresholds.job_runs:
        verdict = Verdict.READY
    else:
        verdict = Verdict.PASSING
    return Evidence(
        platform="",
        verdict=verdict,
        passed=len(latest) - failed,
        failed=failed,
        runs=len(latest),
        days=_days_covered(latest),
        last_seen=runs[0].at if runs else None,
        last_seen_url=runs[0].url if runs else "",
    )


def failure_rate_bound(trials: int) -> float:
    """The 95% upper bound on the failure rate, after this many independent passes in a row."""
    return 1 - float(0.05 ** (1 / trials))
