"""Stores the reports of one run, keeping only the tests that the tracker needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from tracker.conventions.base import CoverIndex
from tracker.history.verdicts import TestResult
from tracker.parsing import Kind
from tracker.records import JobRun, Run
from tracker.sources.junit.names import location_of
from tracker.sources.junit.tally import AttemptTally, CaseGroup
from tracker.store import results
from tracker.store.tables import Repository


@dataclass(slots=True)
class JobReports:
    """The attempts in some reports of one job."""

    job: JobRun
    keys: list[str] = field(
        default_factory=list
    )  # identify the reports, so that none is read twice
    tally: AttemptTally = field(default_factory=AttemptTally)


class ResultKeeper:
    """Stores results for the tests that issues name and, under some rules, for failed tests."""

    def __init__(self, connection: Connection, repo: Repository) -> None:
        self._repo = repo
        self._convention = repo.convention
        self._named = results.named_by_issues(connection, repo, Kind.TEST)
        self._named_index = CoverIndex(self._convention, self._named)

    def store(self, connection: Connection, run: Run, jobs: Sequence[JobReports]) -> int:
        """Add the reports to the run, and return the run's id. The reports must be new."""
        run_id = results.ensure_run(connection, self._repo, run)
        # A test that failed anywhere in the run keeps its passes too, which show it to be flaky.
        wanted = self._named_index
        if self._convention.keeps_failures:
            failing = results.failed_in(connection, run_id)
            for reports in jobs:
                failing += map(self._convention.identify, reports.tally.failing())
            wanted = CoverIndex(self._convention, self._named + failing)

        for reports in jobs:
            kept = self._worth_keeping(reports.tally, wanted)
            results.add_results(connection, run_id, reports.job, kept)
            results.add_reports(connection, run_id, reports.keys, reports.job.at)
        return run_id

    def _worth_keeping(self, tally: AttemptTally, wanted: CoverIndex) -> Iterator[TestResult]:
        def may_be_covered(name: str) -> bool:
            # A Rust test's name includes its modules, so it must be parsed before matching.
            return "::" in name or wanted.may_cover_name(name)

        def filter_for(group: CaseGroup) -> Callable[[str], bool]:
            if wanted.may_cover_all_in(location_of(group.classname, group.file)):
                return lambda _name: True
            return may_be_covered

        for result in tally.results(filter_for):
            test = self._convention.identify(result.identity)
            if wanted.covering(test):
                yield replace(result, identity=test)
