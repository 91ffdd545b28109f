"""What really happened each time that a quarantined test ran."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import pytest

from pytest_flaky_tracker._matching import Quarantine
from pytest_flaky_tracker._modes import was_forgiven


@dataclass
class Attempt:
    """One run of a test, from its set-up to its teardown."""

    # Until the call has passed, the test has shown nothing.
    outcome: Literal["passed", "failed", "skipped"] = "skipped"
    message: str = ""  # the error, or the reason for the skip
    details: str = ""
    seconds: float = 0
    counted: int = 0  # how much it added to `tests` in pytest's own JUnit report

    def add(self, report: pytest.TestReport) -> None:
        """Take in one phase. The first failure stands."""
        self.seconds += report.duration
        call_passed = report.passed and report.when == "call"
        self.counted += call_passed or report.skipped
        if self.outcome == "failed":
            return

        was_retried = str(report.outcome) == "rerun"  # by pytest-rerunfailures
        if was_forgiven(report) or was_retried:
            self.outcome = "failed"
            self.details = report.longreprtext
            crash = getattr(report.longrepr, "reprcrash", None)
            self.message = crash.message if crash else self.details
        elif call_passed:
            self.outcome = "passed"
        elif report.skipped:
            self.outcome = "skipped"
            self.message = _reason_for_skip(report)


class Recorder:
    """Keeps the attempts of each quarantined test, by node id."""

    def __init__(self, quarantine: Quarantine) -> None:
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.fixed_tests: set[str] = set()
        self._quarantine = quarantine
        self._under_way: dict[tuple[str, object], Attempt] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        node_id = report.nodeid
        if not self._quarantine.naming(node_id):
            return
        if self._quarantine.fixed(node_id):
            self.fixed_tests.add(node_id)
        if not self._quarantine.holding(node_id):
            return

        key = (node_id, getattr(report, "node", None))  # pytest-xdist's workers report in between
        if report.when == "setup" or key not in self._under_way:
            self._under_way[key] = Attempt()
            self.attempts[node_id].append(self._under_way[key])
        self._under_way[key].add(report)
        if report.when == "teardown":
            del self._under_way[key]


def _reason_for_skip(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        _file, _line, reason = report.longrepr
        return reason.removeprefix("Skipped: ")
    return "expected to fail"
