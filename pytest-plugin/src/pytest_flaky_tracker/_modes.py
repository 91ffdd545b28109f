"""What the three modes do to a quarantined test, and to one that a pull request fixes."""

import unittest
from collections.abc import Generator, Sequence
from typing import cast

import pytest

from pytest_flaky_tracker._listing import issue_urls
from pytest_flaky_tracker._matching import Quarantine
from pytest_flaky_tracker._options import Mode, Options


def _was_suppressed(report: pytest.TestReport) -> bool:
    """Whether this is a quarantined failure, which is now marked as an expected failure."""
    return hasattr(report, "quarantined_failure")


def was_retried(report: pytest.TestReport) -> bool:
    """Whether this failed, and pytest-rerunfailures runs the test again."""
    return str(report.outcome) == "rerun"


def is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")  # in pytest 9, and in pytest-subtests before it


def is_crash(report: pytest.TestReport) -> bool:
    """Whether pytest-xdist made this report, because the test's worker died."""
    return str(report.when) == "???"


class FailureJudge:
    """In every mode, no failure of a quarantined test counts, and each of a fixed test does."""

    def __init__(self, quarantine: Quarantine) -> None:
        self._quarantine = quarantine
        self._with_failed_subtests: set[str] = set()

    # This is the last moment before pytest counts a failure. It comes after pytest-rerunfailures
    # has decided on a retry, and pytest-xdist reports a crashed worker through it too.
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        if was_retried(report) and self._quarantine.fixed(report.nodeid):
            report.outcome = "failed"  # a retry that passes must not hide that the fix failed
        elif report.failed or self._with_failed_subtests:
            self._suppress(report)
        return (yield)

    def _suppress(self, report: pytest.TestReport) -> None:
        entries = self._quarantine.active_entries(report.nodeid)
        if entries and self._has_failed(report):
            # pytest and its plugins do not fail a session for an expected failure.
            report.outcome = "skipped"
            report.wasxfail = f"quarantined by {issue_urls(entries)}"
            report.quarantined_failure = True  # type: ignore[attr-defined]

    def _has_failed(self, report: pytest.TestReport) -> bool:
        """A test whose subtest failed arrives here as passed, and pytest would fail it later."""
        if is_subtest(report):
            if report.failed:
                self._with_failed_subtests.add(report.nodeid)
        elif report.when == "call" and report.nodeid in self._with_failed_subtests:
            self._with_failed_subtests.remove(report.nodeid)
            if report.passed:
                report.longrepr = "A subtest failed."
                return True
        return report.failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if _was_suppressed(report):
            return "quarantined", "q", "QUARANTINED"
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Hide the retries of quarantined tests from pytest-rerunfailures' `--fail-on-flaky`."""
        for item in session.items:
            if hasattr(item, "execution_count") and self._quarantine.active_entries(item.nodeid):
                item.execution_count = 1


class UnfinishedSessionGuard:
    """Fails a session that pytest-xdist gave up on, after too many crashes.

    pytest-xdist counts on the crashes to fail it. If they were all quarantined, the session would
    pass without running the remaining tests.
    """

    def __init__(self) -> None:
        self._not_run: set[str] = set()
        self._has_collected = False
        self._has_crashed = False

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if not self._has_collected:  # each worker that replaces a crashed one collects again
            self._not_run = set(ids)
            self._has_collected = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._not_run.discard(report.nodeid)
        self._has_crashed |= is_crash(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._has_crashed and self._not_run and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            session.shouldfail = (
                f"Quarantined tests crashed too many workers, so {len(self._not_run):,} of the "
                "tests did not run. Raise --max-worker-restart."
            )


class Skipper:
    """The mode `skip`."""

    def __init__(self, quarantine: Quarantine) -> None:
        self._quarantine = quarantine

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            entries = self._quarantine.active_entries(item.nodeid)
            if entries:
                item.add_marker(pytest.mark.skip(reason=issue_urls(entries)))


class Selector:
    """The mode `only`."""

    def __init__(self, quarantine: Quarantine) -> None:
        self._quarantine = quarantine

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        others = [item for item in items if not self._quarantine.applies_to(item.nodeid)]
        items[:] = [item for item in items if self._quarantine.applies_to(item.nodeid)]
        config.hook.pytest_deselected(items=others)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK


class Repeater:
    """Repeats each fixed test, and in the mode `only` each quarantined test too."""

    def __init__(self, quarantine: Quarantine, options: Options) -> None:
        self._quarantine = quarantine
        self._runs = options.runs
        self._is_only_mode = options.mode is Mode.ONLY
        self._is_repeating = False

    # Outermost, so that other plugins, such as a timeout, see each run by itself.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Run the test all but the last time. pytest then does the last run."""
        if not self._is_repeating and (self._is_only_mode or self._quarantine.fixed(item.nodeid)):
            self._is_repeating = True
            try:
                self._run_repeatedly(item)
            finally:
                self._is_repeating = False
        return (yield)

    def _run_repeatedly(self, item: pytest.Item) -> None:
        state = _state_kept_by(item)
        fresh_state = dict(state)
        # pytest tears down the fixtures that the next item does not need. In the whole suite,
        # those of the class and the module must stay, since the tests around this one share them.
        next_item = cast(pytest.Item, item.session if self._is_only_mode else item.parent)
        for _ in range(self._runs - 1):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            state.clear()
            state.update(fresh_state)
            if item.session.shouldfail or item.session.shouldstop:  # as after `--exitfirst`
                break


def _state_kept_by(item: pytest.Item) -> dict[str, object]:
    """What one run would leave for the next: a method's `self`, or a doctest's globals."""
    if isinstance(item, pytest.DoctestItem):
        return item.dtest.globs
    instance = getattr(item, "instance", None)
    if isinstance(instance, unittest.TestCase):
        return {}  # pytest makes a new instance for each run
    return getattr(instance, "__dict__", {})
