"""The attempts of a report, counted by test."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tracker.conventions.identity import TestIdentity
from tracker.history.verdicts import TestResult
from tracker.sources.junit.names import identity_of_case

# pytest-repeat ends the parameters with the attempt and the number of attempts.
_REPEAT = re.compile(
    r"(?P<name>[^\[]+)\[(?:(?P<parameters>.*)-)?(?P<step>\d{1,6})-(?P<of>\d{1,6})\]"
)


class CaseGroup(NamedTuple):
    """The location of a test case, as written in its report."""

    classname: str
    file: str


class AttemptTally:
    """Passes and failures by group and name.

    A report can name a million tests, so each costs only its name and a number.
    """

    def __init__(self) -> None:
        self.passed: dict[CaseGroup, Counter[str]] = defaultdict(Counter)
        self.failed: dict[CaseGroup, Counter[str]] = defaultdict(Counter)
        self.errors: dict[
            tuple[CaseGroup, str], str
        ] = {}  # the signature of a test's first failure
        self.skipped = 0

    @property
    def all_passed(self) -> int:
        return sum(names.total() for names in self.passed.values())

    @property
    def all_failed(self) -> int:
        return sum(names.total() for names in self.failed.values())

    @property
    def attempts_per_test(self) -> float:
        """The mean, over the tests that ran."""
        groups = self.passed.keys() | self.failed.keys()
        tests = sum(len(self._names_in(group)) for group in groups)
        return (self.all_passed + self.all_failed) / tests if tests else 0

    def absorb(self, other: "AttemptTally") -> None:
        """Add the attempts of `other`. Its counters are reused, so do not use it afterwards."""
        for own, others in ((self.passed, other.passed), (self.failed, other.failed)):
            for group, names in others.items():
                if group in own:
                    own[group].update(names)
                else:
                    own[group] = names
        for test, error in other.errors.items():
            self.errors.setdefault(test, error)
        self.skipped += other.skipped

    def count_hidden_retries(self, surplus: int) -> None:
        """Count as failures the attempts that a plugin retried, and wrote as if they had passed.

        pytest-rerunfailures writes them that way. The only sign is a `surplus` of cases over
        the number of tests that the suite declares.
        """
        for group, names in self.passed.items():
            for name, passes in names.items():
                last_attempt_passed = name not in self.failed[group]
                hidden = min(passes - last_attempt_passed, surplus)
                if hidden > 0:
                    names[name] -= hidden
                    self.failed[group][name] += hidden
                    surplus -= hidden

    def join_repeats(self) -> None:
        """Count `test_x[1-2]` and `test_x[2-2]` as attempts of `test_x`.

        Only a whole series is joined, since `[1-2]` alone may be a real parameter.
        """
        for group in self.passed.keys() | self.failed.keys():
            series: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)
            for name in self._names_in(group):
                if name.endswith("]") and (match := _REPEAT.fullmatch(name)):
                    parameters = f"[{match['parameters']}]" if match["parameters"] else ""
                    series[match["name"] + parameters, int(match["of"])][int(match["step"])] = name
            for (test, count), steps in series.items():
                if count == len(steps) > 1 and sorted(steps) == list(range(1, count + 1)):
                    for name in steps.values():
                        self._rename(group, name, test)

    def results(
        self, may_be_wanted: Callable[[CaseGroup], Callable[[str], bool]]
    ) -> Iterator[TestResult]:
        """The result of each test that failed, or whose name passes the filter for its group."""
        for group in self.passed.keys() | self.failed.keys():
            is_wanted = may_be_wanted(group)
            failed = self.failed[group]
            for name in self._names_in(group):
                if name in failed or is_wanted(name):
                    yield TestResult(
                        identity=identity_of_case(group.classname, group.file, name),
                        passed=self.passed[group][name],
                        failed=failed[name],
                        error=self.errors.get((group, name), ""),
                    )

    def failing(self) -> Iterator[TestIdentity]:
        for group, names in self.failed.items():
            for name in names:
                yield identity_of_case(group.classname, group.file, name)

    def _names_in(self, group: CaseGroup) -> list[str]:
        passed = self.passed[group]
        return [*passed, *(name for name in self.failed[group] if name not in passed)]

    def _rename(self, group: CaseGroup, old: str, new: str) -> None:
        for names in (self.passed[group], self.failed[group]):
            if old in names:
                names[new] += names.pop(old)
        if error := self.errors.pop((group, old), None):
            self.errors.setdefault((group, new), error)
