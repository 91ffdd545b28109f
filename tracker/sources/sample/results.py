"""Four weeks of made-up nightly runs, for the tests and jobs that are disabled in the sample."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import cycle
from random import Random

from tracker.conventions.identity import JobIdentity, TestIdentity
from tracker.history.verdicts import Verdict
from tracker.records import Attempts, JobRun, Run, ShardResult
from tracker.sources.sample.words import SITE
from tracker.times import DAY, HOUR

# Change the number when the sample changes: a demo database that lacks this run is rebuilt.
_RUN_KEY = "made-up-3-{nights_ago}"
LATEST_RUN = _RUN_KEY.format(nights_ago=0)

_NIGHTS = 28
_FIRST_RUN_NUMBER = 52_000
_REPEATS = 50  # of each test in a run
_USUAL_PLATFORMS = ("linux", "mac", "windows")  # for a test that is disabled everywhere
_NOT_LINUX = ("mac", "windows")
_TEST_VERDICTS = {
    Verdict.FLAKY: 45,
    Verdict.READY: 18,
    Verdict.BROKEN: 15,
    Verdict.PASSING: 14,
    Verdict.NOT_RUN: 8,
}
_JOB_VERDICTS = (Verdict.READY, Verdict.FLAKY, Verdict.BROKEN, Verdict.PASSING, Verdict.NOT_RUN)


@dataclass(frozen=True, slots=True, kw_only=True)
class SampleTest:
    """A test to make up results for."""

    identity: TestIdentity
    platforms: tuple[str, ...]  # empty means all
    error: str  # the message of its failures


_CANDIDATES = (
    SampleTest(
        identity=TestIdentity.of("test_drain_after_timeout", ("TestWorkers",)),
        platforms=("mac",),
        error="TimeoutError: The queue was not drained",
    ),
    SampleTest(
        identity=TestIdentity.of("test_overlapping_streams", ("TestTimeline",)),
        platforms=("rocm",),
        error="AssertionError: The events are out of order",
    ),
)


@dataclass(slots=True)
class SampleRun:
    """One night's run, with the results of each of its jobs."""

    run: Run
    tests: dict[JobRun, dict[str, Attempts]] = field(default_factory=lambda: defaultdict(dict))
    shards: list[ShardResult] = field(default_factory=list)

    def add_test(self, test: SampleTest, platform: str, *, failed: int) -> None:
        """Add the test's repeats on a platform, of which `failed` failed."""
        words = {platform} if platform in _NOT_LINUX else {platform, "linux"}
        job = JobRun(
            name=f"{platform} / test (reruns)",
            platforms=tuple(sorted(words)),
            at=self.run.at,
            url=self.run.url,
            is_repeats=True,
        )
        error = test.error if failed else ""
        self.tests[job][test.identity.key] = Attempts(_REPEATS - failed, failed, error)

    def add_job(self, job: JobIdentity, *, has_failed: bool) -> None:
        shard = ShardResult(
            name=job.full_name.partition(" / ")[2],
            job_key=job.key,
            attempt=1,
            conclusion="failure" if has_failed else "success",
            url=self.run.url,
        )
        self.shards.append(shard)


def generate_runs(
    tests: list[SampleTest], jobs: list[JobIdentity], end: datetime, seed: int = 7
) -> list[SampleRun]:
    """Make up the runs until `end`, the latest first. The same seed gives the same runs."""
    random = Random(seed)
    nights = [_empty_run(end, nights_ago) for nights_ago in range(_NIGHTS)]
    for test in tests:
        _add_test(nights, test, random)
    for job, verdict in zip(jobs, cycle(_JOB_VERDICTS)):
        for nights_ago, failed in _failures(verdict, random).items():
            nights[nights_ago].add_job(job, has_failed=failed > 0)
    for nights_ago, candidate in enumerate(_CANDIDATES):
        nights[nights_ago].add_test(candidate, candidate.platforms[0], failed=1)
    return nights


def _empty_run(end: datetime, nights_ago: int) -> SampleRun:
    run = Run(
        key=_RUN_KEY.format(nights_ago=nights_ago),
        name="Made-up nightly run",
        at=end - nights_ago * DAY - 2 * HOUR,
        url=f"{SITE}/actions/runs/{_FIRST_RUN_NUMBER + _NIGHTS - nights_ago}",
    )
    return SampleRun(run)


def _add_test(nights: list[SampleRun], test: SampleTest, random: Random) -> None:
    (verdict,) = random.choices(list(_TEST_VERDICTS), weights=list(_TEST_VERDICTS.values()))
    platforms = test.platforms or _USUAL_PLATFORMS
    failures = dict.fromkeys(platforms, _failures(verdict, random))
    if verdict is Verdict.FLAKY:
        # It flakes on one platform only, so its issue could be narrowed to that one.
        for platform in platforms[:-1]:
            failures[platform] = dict.fromkeys(range(_NIGHTS), 0)

    for platform, by_night in failures.items():
        for nights_ago, failed in by_night.items():
            nights[nights_ago].add_test(test, platform, failed=failed)


def _failures(verdict: Verdict, random: Random) -> dict[int, int]:
    """The number of failed repeats on each night, by nights ago, that gives this verdict."""
    if verdict is Verdict.NOT_RUN:
        return dict.fromkeys(range(random.randrange(15, 25), _NIGHTS), 0)
    if verdict is Verdict.PASSING:
        return dict.fromkeys(range(2), 0)
    if verdict is Verdict.BROKEN:
        return dict.fromkeys(range(_NIGHTS), _REPEATS)

    if verdict is Verdict.READY:
        last_bad_night = random.randrange(10, _NIGHTS)
        bad_nights = range(last_bad_night, _NIGHTS, 2)
    else:
        first_bad_night = random.randrange(2, 4 * _NIGHTS)  # for most, before these runs began
        bad_nights = range(0, min(first_bad_night, _NIGHTS), 2)
    failures = dict.fromkeys(range(_NIGHTS), 0)
    for nights_ago in bad_nights:
        failures[nights_ago] = random.randrange(1, 5)
    return failures
