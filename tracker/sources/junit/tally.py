"""The attempts of a report, counted by test."""

import re
from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

# pytest-repeat ends the parameters with the attempt and the number of attempts.
_REPEAT = re.compile(
    r"(?P<name>[^\[]+)\[(?:(?P<parameters>.*)-)?(?P<step>\d{1,6})-(?P<of>\d{1,6})\]"
)


class CaseGroup(NamedTuple):
    """The location of a test case, as written in its report."""

    classname: str
    file: str


Counts = dict[CaseGroup, Counter[str]]


class AttemptTally:
    """Passes and failures by group and name.

    A report can name a million tests, so each costs only its name and a number.
    """

    def __init__(self) -> None:
        self.passed: Counts = defaultdict(Counter)
        self.failed: Counts = defaultdict(Counter)
        self.expected_failures: Counts = defaultdict(Counter)
        # The signature of each test's first failure.
        self.errors: dict[tuple[CaseGroup, str], str] = {}
        # The tests that passed their first attempt and failed a later one, as expected or not.
        self.passed_first: set[tuple[CaseGroup, str]] = set()
        self.skipped = 0

    @property
    def is_empty(self) -> bool:
        return not (self.passed or self.failed or self.expected_failures or self.skipped)

    @property
    def all_passed(self) -> int:
        return sum(names.total() for names in self.passed.values())

    @property
    def all_failed(self) -> int:
        return sum(names.total() for names in self.failed.values())

    @property
    def all_expected_failures(self) -> int:
        return sum(names.total() for names in self.expected_failures.values())

    @property
    def attempts_per_test(self) -> float:
        """The mean, over the tests that ran."""
        groups = self.passed.keys() | self.failed.keys()
        tests = sum(len(self._names_in(group)) for group in groups)
        return (self.all_passed + self.all_failed) / tests if tests else 0

    def note_first_attempt(self, group: CaseGroup, name: str) -> None:
        """Call this before counting a failure, to keep `passed_first` up to date."""
        if name in self.passed.get(group, ()) and not self._has_failed(group, name):
            self.passed_first.add((group, name))

    def absorb(self, other: "AttemptTally") -> None:
        """Add the later attempts of `other`. Its counters are reused, so do not use it again."""
        self.passed_first.update(test for test in other.passed_first if not self._has_failed(*test))
        for failures in (other.failed, other.expected_failures):
            for group, names in failures.items():
                for name in names:
                    self.note_first_attempt(group, name)

        for own, others in zip(self._counts, other._counts, strict=True):
            for group, names in others.items():
                if group in own:
                    own[group].update(names)
                else:
                    own[group] = names
        for test, error in other.errors.items():
            self.errors.setdefault(test, error)
        self.skipped += other.skipped

    def turn_into_failures(self, group: CaseGroup, name: str, passes: int) -> None:
        """Count a test's earliest passes as failures."""
        self.passed[group][name] -= passes
        if not self.passed[group][name]:
            del self.passed[group][name]
        self.failed[group][name] += passes
        self.passed_first.discard((group, name))

    def join_repeats(self) -> None:
        """Count `test_x[1-2]` and `test_x[2-2]` as attempts of `test_x`.

        Only a whole series is joined, since `[1-2]` alone may be a real parameter.
        """
        for group in set().union(*self._counts):
            series: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)
            for name in chain.from_iterable(counts.get(group, ()) for counts in self._counts):
                if name.endswith("]") and (match := _REPEAT.fullmatch(name)):
                    parameters = f"[{match['parameters']}]" if match["parameters"] else ""
                    series[match["name"] + parameters, int(match["of"])][int(match["step"])] = name
            for (test, count), steps in series.items():
                if count == len(steps) > 1 and sorted(steps) == list(range(1, count + 1)):
                    for _, name in sorted(steps.items()):
                        self._rename(group, name, test)

    @property
    def _counts(self) -> tuple[Counts, ...]:
        return self.passed, self.failed, self.expected_failures

    def _has_failed(self, group: CaseGroup, name: str) -> bool:
        return name in self.failed.get(group, ()) or name in self.expected_failures.get(group, ())

    def _names_in(self, group: CaseGroup) -> list[str]:
        passed = self.passed[group]
        return [*passed, *(name for name in self.failed[group] if name not in passed)]

    def _rename(self, group: CaseGroup, old: str, new: str) -> None:
        if self._has_failed(group, old):
            self.note_first_attempt(group, new)
        self.passed_first.discard((group, old))
        for counts in self._counts:
            if old in counts.get(group, ()):
                counts[group][new] += counts[group].pop(old)
        if error := self.errors.pop((group, old), None):
            self.errors.setdefault((group, new), error)
