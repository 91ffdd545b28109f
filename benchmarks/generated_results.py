"""Made-up JUnit reports, and open issues that name some of their tests."""

import json
import random
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tracker.conventions.rules import CiRules
from tracker.times import DAY, HOUR, iso

REPOS: dict[CiRules, str] = {"pytorch": "pytorch/pytorch", "none": "made/up"}

_FAILING_SHARE = 0.01
_TESTS_IN_A_CLASS = 50
_TESTS_IN_A_FILE = 200


@dataclass(frozen=True, kw_only=True)
class Shape:
    """Several runs of the same tests, each run in one file."""

    runs: int
    tests: int
    named: int = 300  # how many tests the open issues name

    def __str__(self) -> str:
        return f"{self.runs} x {self.tests:,} tests"


@dataclass(frozen=True, slots=True)
class _Test:
    """The test with this number. No two have the same name."""

    number: int

    @property
    def module(self) -> str:
        return f"test_module_{self.number // _TESTS_IN_A_FILE}"

    @property
    def suite(self) -> str:
        return f"TestSuite{self.number // _TESTS_IN_A_CLASS:05}"

    @property
    def name(self) -> str:
        return f"test_operator_{self.number}_cuda_float32"

    def title(self, rules: CiRules) -> str:
        if rules == "pytorch":
            return f"DISABLED {self.name} (__main__.{self.suite})"
        return f"DISABLED tests/{self.module}.py::{self.suite}::{self.name}"

    def attributes(self, rules: CiRules) -> str:
        """Write the reports in the format of PyTorch's runner, or in that of pytest."""
        if rules == "pytorch":
            return f'classname="{self.suite}" name="{self.name}" file="{self.module}.py"'
        return f'classname="tests.{self.module}.{self.suite}" name="{self.name}"'


def write_issues(path: Path, shape: Shape, rules: CiRules, now: datetime) -> None:
    """A file for `import`. The issues are older than every run."""
    named = random.Random(0).sample(range(shape.tests), shape.named)
    issues = []
    for number, test in enumerate(named, start=1):
        issue = {
            "number": number,
            "title": _Test(test).title(rules),
            "body": "Platforms: linux",
            "state": "open",
            "created_at": iso(now - shape.runs * HOUR - DAY),
            "updated_at": iso(now),
            "url": f"https://github.com/{REPOS[rules]}/issues/{number}",
        }
        issues.append(issue)
    path.write_text(json.dumps(issues))


def write_reports(folder: Path, shape: Shape, rules: CiRules, now: datetime) -> list[Path]:
    """One run an hour, up to now. The same shape always has the same failures."""
    chance = random.Random(0)
    paths = []
    for run in range(shape.runs):
        path = folder / f"run-{run}.xml"
        began = iso(now - (shape.runs - run) * HOUR)
        with path.open("w") as report:
            report.write(f'<testsuites><testsuite tests="{shape.tests}" timestamp="{began}">\n')
            for number in range(shape.tests):
                report.write(_case(_Test(number), rules, chance))
            report.write("</testsuite></testsuites>\n")
        paths.append(path)
    return paths


def _case(test: _Test, rules: CiRules, chance: random.Random) -> str:
    start = f'<testcase {test.attributes(rules)} time="{chance.random():.3f}"'
    if chance.random() >= _FAILING_SHARE:
        return f"{start}/>\n"
    error = f"AssertionError: {chance.randrange(1000)} elements differ"
    traceback = f'Traceback (most recent call last):\n  File "{test.module}.py", line 1\n{error}'
    return f'{start}><failure message="{error}">{traceback}</failure></testcase>\n'
