"""Stores the reports of one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from tracker.conventions.base import CoverIndex
from tracker.parsing import Kind
from tracker.records import Attempts, JobRun, Run
from tracker.sources.junit.names import covered_cases, identity_of_case
from tracker.sources.junit.tally import AttemptTally, CaseGroup
from tracker.store import results
from tracker.store.passes import CaseNumbers
from tracker.store.tables import Repository


@dataclass(slots=True)
class JobReports:
    """The attempts in some reports of one job."""

    job: JobRun
    keys: list[str] = field(default_factory=list)  # of the reports, so that none is read twice
    tally: AttemptTally = field(default_factory=AttemptTally)


class ResultKeeper:
    """Under `pytorch` rules it stores the tests that issues name, and otherwise every test."""

    def __init__(self, connection: Connection, repo: Repository) -> None:
        self._repo = repo
        self._convention = repo.convention
        self._named = CoverIndex(
            repo.convention, results.named_by_issues(connection, repo, Kind.TEST)
        )
        self._numbers = CaseNumbers(repo)

    def store(self, connection: Connection, run: Run, jobs: Sequence[JobReports]) -> int:
        """Add the reports to the run, and return the run's id. The reports must be new."""
        run_id = results.ensure_run(connection, self._repo, run)
        for reports in jobs:
            # A job in which no test ran says nothing of which tests are missing from it.
            if not reports.tally.is_empty:
                self._store_batch(connection, run_id, reports.job, reports.tally)
            results.add_reports(connection, run_id, reports.keys, reports.job.at)
        return run_id

    def _store_batch(
        self, connection: Connection, run_id: int, job: JobRun, tally: AttemptTally
    ) -> None:
        is_complete = self._convention.keeps_failures and not job.is_repeats
        by_test: dict[str, Attempts] = {}
        for group, name, attempts in list(self._worth_a_row(tally, job, is_complete=is_complete)):
            key = self._convention.identify(identity_of_case(*group, name)).key
            by_test[key] = attempts.plus(by_test[key]) if key in by_test else attempts
            tally.passed[group].pop(name, None)

        single_passes = (
            self._numbers.pack(connection, tally.passed.items()) if is_complete else None
        )
        results.add_batch(connection, run_id, job, by_test, single_passes)

    def _worth_a_row(
        self, tally: AttemptTally, job: JobRun, *, is_complete: bool
    ) -> Iterator[tuple[CaseGroup, str, Attempts]]:
        """The tests that failed, and those that issues name unless they only passed once."""
        for group in tally.passed.keys() | tally.failed.keys() | tally.expected_failures.keys():
            passed, failed = tally.passed[group], tally.failed[group]
            expected = tally.expected_failures[group]
            repeated = (name for name, passes in passed.items() if passes > 1 or not is_complete)
            names = list({*repeated, *failed, *expected})
            named = {names[each] for each, _ in covered_cases(self._named, *group, names)}
            for name in named.union(failed) if self._convention.keeps_failures else named:
                # An expected failure counts only against a test that an issue names.
                as_expected = expected[name] if name in named else 0
                attempts = Attempts(
                    passed=passed[name],
                    failed=failed[name] + as_expected,
                    error=tally.errors.get((group, name), ""),
                    is_expected=bool(as_expected) and not failed[name],
                )
                # A first repeat that passes can leave something behind that fails all the others.
                is_shared_state = passed[name] == 1 and (group, name) in tally.passed_first
                if is_shared_state and job.is_repeats and not self._convention.is_strict:
                    attempts = Attempts(passed=1, failed=0)
                yield group, name, attempts
