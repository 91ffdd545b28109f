"""The plugin's output in the terminal."""

from collections import Counter
from collections.abc import Iterator

import pytest

from pytest_flaky_tracker._attempts import Attempt, Recorder
from pytest_flaky_tracker._listing import ListError, describe, issue_urls, one_line
from pytest_flaky_tracker._matching import Quarantine
from pytest_flaky_tracker._options import Options
from pytest_flaky_tracker._unmatched import UnmatchedFinder

_TITLE = "quarantine"


class Summary:
    """Prints the list's details at the start, and each affected test at the end."""

    def __init__(
        self,
        options: Options,
        quarantine: Quarantine,
        recorder: Recorder,
        unmatched: UnmatchedFinder,
    ) -> None:
        self._options = options
        self._quarantine = quarantine
        self._recorder = recorder
        self._unmatched = unmatched

    def pytest_report_header(self) -> str:
        listing = self._quarantine.listing
        return one_line(
            f"{_TITLE}: {len(listing.entries):,} listed for {listing.repo} at {listing.as_of}; "
            f"mode {self._options.mode.value}, on {', '.join(self._options.platforms)}"
        )

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        lines = self._lines()
        if lines:
            terminalreporter.section(_TITLE)
        for line in lines:
            terminalreporter.line(line)

    def _lines(self) -> list[str]:
        lines = [*self._quarantined_and_fixed(), *self._disabled_elsewhere()]
        for entry in self._unmatched.entries:
            lines.append(f"matches no test: {one_line(str(entry))} ({issue_urls([entry])})")
        return lines

    def _quarantined_and_fixed(self) -> Iterator[str]:
        for node_id, attempts in sorted(self._recorder.attempts.items()):
            fixed = self._quarantine.fixed(node_id)
            if fixed:
                yield f"counts, since this change fixes it: {node_id} ({issue_urls(fixed)})"
                yield f"  - {_outcomes(attempts)}"
            else:
                urls = issue_urls(self._quarantine.active_entries(node_id))
                yield f"{_outcomes(attempts)}: {node_id} ({urls})"
            errors = [attempt.message for attempt in attempts if attempt.outcome == "failed"]
            if errors:
                first_line = errors[0].strip().partition("\n")[0]
                yield f"  - {one_line(first_line)}"

    def _disabled_elsewhere(self) -> Iterator[str]:
        """Why a failure counts although an issue names the test."""
        for node_id in sorted(self._recorder.failed_tests):
            entries = self._quarantine.matching_entries(node_id)
            if entries:
                platforms = {platform for entry in entries for platform in entry.platforms}
                where = one_line(", ".join(sorted(platforms)))
                urls = issue_urls(entries)
                yield f"counts, since it is disabled only on {where}: {node_id} ({urls})"


class NoListWarning:
    """Says that the list could not be used.

    It is not a Python warning, since `-W error` would stop the session, and filters could hide it.
    """

    def __init__(self, options: Options, error: ListError) -> None:
        self._text = (
            f"Warning: the list at {describe(options.source)} was not used, since {error}. "
            "Every test counts as usual. Check --quarantine-list."
        )

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.section(_TITLE, yellow=True)
        terminalreporter.line(one_line(self._text, max_length=1000), yellow=True)


def _outcomes(attempts: list[Attempt]) -> str:
    """Such as "failed", or "2 failed, 48 passed"."""
    if len(attempts) == 1:
        return attempts[0].outcome
    counts = Counter(attempt.outcome for attempt in attempts)
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
