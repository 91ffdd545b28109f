"""A small made-up project with no bot, and ten weeks of its suite runs on a matrix of jobs."""

from dataclasses import dataclass, replace
from datetime import datetime
from random import Random

from tracker.conventions.identity import TestIdentity
from tracker.records import Attempts, Issue, JobRun, Revision, Run
from tracker.sources.sample import to_issue
from tracker.sources.sample.drafts import Draft
from tracker.sources.sample.words import PEOPLE
from tracker.times import DAY, HOUR

SITE = "https://example.org/made-up/garden"

_DAYS = 70
_RUNS_A_DAY = 3
_SYSTEMS = {"linux-py3.11": "linux", "linux-py3.13": "linux", "mac": "mac", "windows": "windows"}
_OUTAGE_JOB = "mac"
_OUTAGE_RUNS = (37, 38)  # counted back from the latest


@dataclass(frozen=True, slots=True)
class _Story:
    """What happens to one test. Its times are in days before the end."""

    node_id: str
    error: str = ""
    fails_on: str = ""  # the start of the names of the jobs in which it fails
    every: int = 1  # it fails once in this many runs, on average
    during: tuple[tuple[int, int], ...] = ((_DAYS, 0),)
    issue: tuple[int, ...] = ()  # when it is opened, closed, reopened and so on

    @property
    def test(self) -> TestIdentity:
        file, *classes, name = self.node_id.split("::")
        return TestIdentity.of(name, tuple(classes), f"tests/{file}")


_TIMEOUT = "TimeoutError: The valve did not answer"
_LOCKED = "PermissionError: The file is in use"
_ORDER = "AssertionError: The rows are out of order"

_QUARANTINED_AND_FLAKY = (
    _Story("test_water.py::test_opens_valve", _TIMEOUT, "linux", 9, issue=(48,)),
    _Story("test_water.py::test_closes_valve", _TIMEOUT, "mac", 8, issue=(34,)),
)
_READY = _Story("test_seeds.py::test_sorts_packets", _ORDER, "windows", 4, ((70, 40),), (55,))
_PASSING = _Story("test_seeds.py::test_saves_catalog", _LOCKED, "windows", 6, ((45, 9),), (27,))
_RELAPSED = _Story(
    "test_shed.py::TestDoor::test_locks", _LOCKED, "windows", 6, ((70, 58), (24, 0)), (64, 38, 16)
)
_TO_REOPEN = _Story("test_shed.py::test_rakes", _ORDER, "mac", 8, ((70, 60), (14, 0)), (65, 36))
_CANDIDATES = (
    _Story("test_weather.py::test_forecast[rain]", _TIMEOUT, "linux-py3.11", 14, ((28, 0),)),
    _Story("test_weather.py::test_frost_alarm", _ORDER, "windows", 25),
)
_BROKEN = (
    _Story("test_compost.py::test_heats_up", "KeyError: 'celsius'", "linux-py3.13", 1, ((2, 0),)),
    _Story("test_compost.py::test_turns", "OSError: No fork", "windows", 1, ((20, 0),), (19,)),
)
_STORIES = (
    *_QUARANTINED_AND_FLAKY,
    _READY,
    _PASSING,
    _RELAPSED,
    _TO_REOPEN,
    *_CANDIDATES,
    *_BROKEN,
)
_HEALTHY = [_Story(f"test_beds.py::test_sows[bed{number}]").test for number in range(1, 25)]


@dataclass(frozen=True, slots=True)
class SuiteJob:
    """One job's results. Every test of `all_tests` that has no failure here passed."""

    job: JobRun
    failures: dict[TestIdentity, Attempts]


def all_tests() -> list[TestIdentity]:
    return [*(story.test for story in _STORIES), *_HEALTHY]


def generate_issues(end: datetime) -> list[Issue]:
    """The issues that quarantine the tests."""
    with_issue = sorted((each for each in _STORIES if each.issue), key=lambda each: -each.issue[0])
    random = Random(7)
    issues = []
    for number, story in enumerate(with_issue, start=101):
        opened, *later = (end - days * DAY for days in story.issue)
        body = f"Platforms: {story.fails_on}\n\nThis issue is made up."
        revision = Revision(at=opened, title=f"DISABLED tests/{story.node_id}", body=body)
        draft = Draft([revision], labels=[], author=PEOPLE[0])
        for at in later[::2]:
            draft.close(at, actor=draft.author)
        for at in later[1::2]:
            draft.reopen(at, actor=draft.author)
        issue = to_issue(draft, number, end, random, site=SITE)
        issues.append(replace(issue, association="MEMBER"))
    return issues


def generate_runs(end: datetime, seed: int = 7) -> list[tuple[Run, list[SuiteJob]]]:
    """The runs until `end`, the latest first. The same seed gives the same runs."""
    random = Random(seed)
    count = _DAYS * _RUNS_A_DAY
    runs = []
    for runs_ago in range(count):
        at = end - runs_ago * DAY / _RUNS_A_DAY - HOUR
        url = f"{SITE}/actions/runs/{count - runs_ago}"
        commit = random.randbytes(20).hex()
        jobs = []
        for name, system in _SYSTEMS.items():
            job = JobRun(name=name, platforms=(system,), at=at, url=url, commit=commit)
            jobs.append(SuiteJob(job, _failures(name, runs_ago, random)))
        runs.append((Run(key=f"made-up-{runs_ago}", name="Made-up run", at=at, url=url), jobs))
    return runs


def _failures(job: str, runs_ago: int, random: Random) -> dict[TestIdentity, Attempts]:
    failures = {}
    for story in _STORIES:
        is_due = any(first > runs_ago / _RUNS_A_DAY >= last for first, last in story.during)
        if is_due and job.startswith(story.fails_on) and random.randrange(story.every) == 0:
            failures[story.test] = Attempts(0, 1, story.error)
    if job == _OUTAGE_JOB and runs_ago in _OUTAGE_RUNS:
        failures |= dict.fromkeys(_HEALTHY, Attempts(0, 1, "ConnectionError: No seed server"))
    return failures
