"""The verdicts and their evidence, and the rules for jobs. `judging` has those for tests."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from tracker.times import DAY

UNNAMED = "unnamed"  # the platform of results whose job's name has no platform word
_FAILED = frozenset({"failure", "timed_out"})


# Results


class Result(NamedTuple):
    """The passes and failures of a test, or of a job, in one run."""

    run: int
    at: datetime
    url: str
    passed: int
    failed: int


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
class Needs:
    """What a passing test still lacks before it is ready. It is false if that is nothing."""

    days: int = 0
    runs: int = 0
    passes: int = 0

    def __bool__(self) -> bool:
        return bool(self.days or self.runs or self.passes)


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """A verdict on one platform, with the counts behind it.

    For a failing test, the counts cover its breakage or else `test_window`. For any other test,
    they cover its streak of passes. For a job, they count runs.
    """

    platform: str  # empty for a job, and for a test that has run nowhere
    verdict: Verdict
    passed: int = 0
    failed: int = 0
    runs: int = 0
    days: int = 0
    in_repeats: bool = False  # whether all that is counted comes from repeats
    needs: Needs = Needs()
    last_seen: datetime | None = None
    last_seen_url: str = ""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)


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
                at=own[0].at,
                url=own[0].url,
                passed=int(not has_failed),
                failed=int(has_failed),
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
        last_seen=runs[0].at if runs else None,
        last_seen_url=runs[0].url if runs else "",
    )


def failure_rate_bound(trials: int) -> float:
    """The 95% upper bound on the failure rate, after this many independent passes in a row."""
    return 1 - float(0.05 ** (1 / trials))
