"""Records the real outcome of each attempt of a test, which pytest's report can hide."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import pytest

from pytest_flaky_tracker._matching import Quarantine
from pytest_flaky_tracker._modes import was_suppressed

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

        if was_suppressed(report) or _was_retried(report):
            self.outcome = "failed"
            self.details = report.longreprtext
            crash = getattr(report.longrepr, "reprcrash", None)
            self.message = crash.message if crash else self.details
        elif report.passed and report.when == "call":
            self.outcome = "passed"
        elif report.skipped:
            self.outcome = "skipped"
            self.message = _reason_for_skip(report)


class Recorder:
    """Records, by node id, every attempt of quarantined tests and the retries of other tests."""

    def __init__(self, quarantine: Quarantine) -> None:
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.retries: dict[str, dict[int, Attempt]] = defaultdict(dict)
        self.ordinary_tests: set[str] = set()
        self.failed_tests: set[str] = set()  # only tests that are not quarantined
        self._quarantine = quarantine
        self._in_progress: dict[_Place, Attempt] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when != "setup" and not self._in_progress:
            return  # the usual case: a later phase of an ordinary test
        if self._quarantine.active_entries(report.nodeid):
            self._add_quarantined(report)
        else:
            self._add_ordinary(report)

    def _add_quarantined(self, report: pytest.TestReport) -> None:
        place = (report.nodeid, getattr(report, "node", None))
        attempt = self._in_progress.get(place)
        # Under pytest-rerunfailures, subtests are reported before their test's set-up, and in its
        # older versions a retried attempt has no teardown.
        if attempt is None or (report.when == "setup" and attempt.has_setup):
            attempt = self._in_progress[place] = Attempt()
            self.attempts[report.nodeid].append(attempt)
        attempt.add(report)
        if report.when == "teardown":
            del self._in_progress[place]

    def _add_ordinary(self, report: pytest.TestReport) -> None:
        if report.when == "setup":
            self.ordinary_tests.add(report.nodeid)
        if report.passed:
            return
        if report.failed:
            self.failed_tests.add(report.nodeid)
        elif _was_retried(report):
            # An attempt can fail in two phases, which then have the same number.
            retries = self.retries[report.nodeid]
            retries.setdefault(getattr(report, "rerun", 0), Attempt()).add(report)


def _was_retried(report: pytest.TestReport) -> bool:
    """Whether this failed, and pytest-rerunfailures runs the test again."""
    return str(report.outcome) == "rerun"


def _reason_for_skip(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        _file, _line, reason = report.longrepr
        return reason.removeprefix("Skipped: ")
    return "expected to fail"
