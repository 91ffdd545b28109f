"""Months of a made-up project's CI, stored without writing or parsing its reports."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jobs.results import JobReports, ResultKeeper
from tracker.records import JobRun, Run
from tracker.sources.junit.tally import AttemptTally, CaseGroup
from tracker.store import repos
from tracker.store.database import Database
from tracker.times import DAY, iso

REPO = "made/up"

_PLATFORMS = ("linux", "mac", "windows")  # each commit has a run on each
_TESTS_IN_A_CLASS = 50
_TESTS_IN_A_FILE = 200
_FLAKY_SHARE = 0.02
_DISABLED_SHARE = 0.005
_BROKEN_SHARE = 0.0005
_RENEWED_SHARE = 0.001  # of the tests, each day: so many are added, and so many removed
_RETRIED_SHARE = 0.3  # of the flaky failures pass when they are retried
_OUTAGES = 4
_RUNS_IN_AN_OUTAGE = 3
_SHARE_IN_AN_OUTAGE = 0.1


@dataclass(frozen=True, kw_only=True)
class Project:
    """The size of a project's CI."""

    tests: int
    runs_a_day: int
    days: int

    def __str__(self) -> str:
        return f"{self.tests:,} tests, {self.runs_a_day} runs a day for {self.days} days"


class MadeUpCi:
    """A project's tests, issues and runs up to `now`. One project always gives the same results."""

    def __init__(self, project: Project, now: datetime) -> None:
        self._project = project
        self._now = now
        self._start = now - project.days * DAY
        self._runs = project.runs_a_day * project.days
        self._chance = chance = random.Random(0)

        flaky = chance.sample(range(project.tests), self._share(_FLAKY_SHARE))
        # From one failure in 1,000 runs to one in 10. Rare failures are the commonest kind.
        self._failure_rates = {test: 10 ** chance.uniform(-3, -1) for test in flaky}
        # Issues name the worst tests, and half of those are fixed in the first half of the time.
        flaky.sort(key=self._failure_rates.__getitem__, reverse=True)
        self.disabled = flaky[: self._share(_DISABLED_SHARE)]
        self._fixed_in = {test: chance.randrange(self._runs // 2) for test in self.disabled[::2]}
        self._broken = chance.sample(range(project.tests), self._share(_BROKEN_SHARE))
        self._outages = chance.sample(range(self._runs), _OUTAGES)

    def write_issues(self, path: Path) -> None:
        """A file for `import`. The issues were opened in the first half of the time."""
        issues = []
        for number, test in enumerate(self.disabled, start=1):
            module, suite = _group_of(test).classname.split(".")[1:]
            opened = self._start + (self._now - self._start) / 2 * number / len(self.disabled)
            issue = {
                "number": number,
                "title": f"DISABLED tests/{module}.py::{suite}::{_name_of(test)}",
                "body": "",
                "state": "open",
                "created_at": iso(opened),
                "updated_at": iso(self._now),
                "url": f"https://github.com/{REPO}/issues/{number}",
            }
            issues.append(issue)
        path.write_text(json.dumps(issues))

    def store_runs(self, database: Path) -> None:
        """Store every run as `import-results` would, in a database that has the issues."""
        with closing(Database(f"sqlite:///{database}")) as db, db.write() as connection:
            repo = repos.find(connection, REPO)
            assert repo is not None
            keeper = ResultKeeper(connection, repo)
            for number, tally in enumerate(self._tallies()):
                at = self._start + number * DAY / self._project.runs_a_day
                commit, leg = divmod(number, len(_PLATFORMS))
                url = f"https://github.com/{REPO}/actions/runs/{number}"
                job = JobRun(
                    name=f"test ({_PLATFORMS[leg]})",
                    platforms=(_PLATFORMS[leg],),
                    at=at,
                    url=url,
                    commit=f"{commit:040x}",
                )
                run = Run(key=f"run {number}", name="ci", at=at, url=url)
                keeper.store(connection, run, [JobReports(job, ["report"], tally)])

    def _tallies(self) -> Iterator[AttemptTally]:
        """The attempts of each run in turn."""
        tests = list(range(self._project.tests))
        next_test = len(tests)
        for day in range(self._project.days):
            for position in self._chance.sample(range(len(tests)), self._share(_RENEWED_SHARE)):
                tests[position] = next_test
                next_test += 1
            suite: dict[CaseGroup, Counter[str]] = defaultdict(Counter)
            for test in tests:
                suite[_group_of(test)][_name_of(test)] = 1

            for run in range(day * self._project.runs_a_day, (day + 1) * self._project.runs_a_day):
                tally = AttemptTally()
                tally.passed.update({group: names.copy() for group, names in suite.items()})
                for test, error, is_retried in self._failures(run):
                    group, name = _group_of(test), _name_of(test)
                    if name in tally.passed[group]:
                        tally.turn_into_failures(group, name, 1)
                        tally.errors[group, name] = error
                        if is_retried:
                            tally.passed[group][name] = 1
                yield tally

    def _failures(self, run: int) -> Iterator[tuple[int, str, bool]]:
        """Each failing test, with its error and whether it then passed a retry."""
        for test, rate in self._failure_rates.items():
            if self._chance.random() < rate and run < self._fixed_in.get(test, self._runs):
                error = f"AssertionError: {test % 97} elements differ"
                yield test, error, self._chance.random() < _RETRIED_SHARE
        if run >= self._runs - 2 * self._project.runs_a_day:
            for test in self._broken:
                yield test, "TypeError: missing an argument", False
        if any(0 <= run - start < _RUNS_IN_AN_OUTAGE for start in self._outages):
            for test in range(self._share(_SHARE_IN_AN_OUTAGE)):
                yield test, "ConnectionError: the database is down", False

    def _share(self, share: float) -> int:
        return max(round(share * self._project.tests), 1)


def _group_of(test: int) -> CaseGroup:
    module, suite = test // _TESTS_IN_A_FILE, test // _TESTS_IN_A_CLASS
    return CaseGroup(classname=f"tests.test_module_{module}.TestSuite{suite:05}", file="")


def _name_of(test: int) -> str:
    """Half of the tests have parameters."""
    if test % 2:
        return f"test_operator_{test // 10}[float32-{test % 10}]"
    return f"test_operator_{test}_keeps_its_shape"
