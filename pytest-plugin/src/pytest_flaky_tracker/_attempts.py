"""Records the real outcome of each attempt of a test, which pytest's report can hide."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import pytest

from pytest_flaky_tracker._matching import Quarantine
from pytest_flaky_tracker._modes import is_crash, was_retried

_Place = tuple[str, object]  # a node id, and the worker of pytest-xdist that runs it


@dataclass
class Attempt:
    """One run of a test, from its set-up to its teardown."""

    # An attempt counts as skipped until its call phase passes or any phase fails.
    outcome: Literal["passed", "failed", "skipped"] = "skipped"
    message: str = ""  # the error, or the reason for the skip
    details: str = ""
    seconds: float = 0
    has_setup: bool = False

    def add(self, report: pytest.TestReport) -> None:
        """Add the report of one phase. Only the first failure is kept."""
        self.seconds += report.duration
        self.has_setup |= report.when == "setup"
        if self.outcome == "failed":
            return

        if report.failed or was_retried(report) or _is_expected_failure(report):
            self.outcome = "failed"
            # `longreprtext` starts with the name of pytest-xdist's worker, and not with the cause.
            is_text = isinstance(report.longrepr, str)
            self.details = str(report.longrepr) if is_text else report.longreprtext
            crash = getattr(report.longrepr, "reprcrash", None)
            self.message = crash.message if crash else self.details
        elif report.passed and report.when == "call":
            self.outcome = "passed"
        elif report.skipped:
            self.outcome = "skipped"
            self.message = _reason_for_skip(report)


class Recorder:
    """Records, by node id, each attempt of quarantined and fixed tests, and others' retries."""

    def __init__(self, quarantine: Quarantine) -> None:
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.retries: dict[str, dict[int, Attempt]] = defaultdict(dict)
        self.ordinary_tests: set[str] = set()
        self.failed_tests: set[str] = set()  # only ordinary tests
        self.crashed_tests: set[str] = set()  # only ordinary tests
        self._quarantine = quarantine
        self._latest: dict[_Place, Attempt] = {}
        self._in_progress: dict[_Place, Attempt] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when != "setup" and not self._in_progress:
            return  # the usual case: a later phase of an ordinary test
        if self._quarantine.applies_to(report.nodeid):
            self._add_attempt(report)
        else:
            self._add_ordinary(report)

    def _add_attempt(self, report: pytest.TestReport) -> None:
        place = (report.nodeid, getattr(report, "node", None))
        # A timeout can kill the worker just after the teardown, which is still the same attempt.
        attempt = (self._latest if is_crash(report) else self._in_progress).get(place)
        # Under pytest-rerunfailures, subtests are reported before their test's set-up, and in its
        # older versions a retried attempt has no teardown.
        if attempt is None or (report.when == "setup" and attempt.has_setup):
            attempt = self._in_progress[place] = self._latest[place] = Attempt()
            self.attempts[report.nodeid].append(attempt)
        attempt.add(report)
        if report.when == "teardown" or is_crash(report):
            self._in_progress.pop(place, None)

    def _add_ordinary(self, report: pytest.TestReport) -> None:
        if report.when == "setup" or is_crash(report):  # a crash in set-up is the only report
            self.ordinary_tests.add(report.nodeid)
        if report.passed:
            return
        if report.failed:
            self.failed_tests.add(report.nodeid)
            if is_crash(report):
                self.crashed_tests.add(report.nodeid)
        elif was_retried(report):
            # An attempt can fail in two phases, which then have the same number.
            retries = self.retries[report.nodeid]
            retries.setdefault(getattr(report, "rerun", 0), Attempt()).add(report)


def _is_expected_failure(report: pytest.TestReport) -> bool:
    """Whether the test ran and failed, under quarantine or under an `xfail` mark of its own."""
    reason = getattr(report, "wasxfail", None)
    return report.skipped and reason is not None and not reason.startswith("[NOTRUN]")


def _reason_for_skip(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        _file, _line, reason = report.longrepr
        return reason.removeprefix("Skipped: ")
    return "expected to fail, and not run"
