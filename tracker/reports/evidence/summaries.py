"""What the results say of single tests, whether or not an issue has named them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from tracker.conventions.identity import Identity, TestIdentity, identity_of
from tracker.filters import Filter
from tracker.history.flakes import cost_of
from tracker.history.grids import Grid
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence.candidates import candidates
from tracker.reports.evidence.failures import broken_tests
from tracker.reports.evidence.public import public_test
from tracker.reports.evidence.results import extent
from tracker.reports.evidence.stored import stored_results
from tracker.reports.reader import Reader
from tracker.store.tables import Repository


class Trouble(StrEnum):
    """The list of `triage` that a test's failures put it in."""

    CANDIDATE = "candidate"
    BROKEN = "broken"


@dataclass(frozen=True, slots=True, kw_only=True)
class ResultSummary:
    """One test's last 30 days in CI."""

    repo: str
    name: str
    suite: str
    file: str
    trouble: Trouble | None
    evidence: str  # of its trouble
    runs: int
    failed_runs: int
    red_runs: int
    failure_rate: float | None  # None if it has not run in those days
    key: str = field(metadata=INTERNAL)  # of its identity


def grids_covered_by(
    reader: Reader, filters: Filter, repo: Repository, names: Iterable[Identity]
) -> dict[TestIdentity, Grid]:
    """The grids of all tests that issues with these names would cover."""
    stored = extent(reader, repo, filters.until)
    if Kind.TEST not in stored.kinds:
        return {}
    tests = {name for name in names if name.kind is Kind.TEST}
    grids = {}
    for covered in stored_results(reader, repo, stored.now).covered_by(tests).values():
        grids.update(covered)
    return grids


def grid_of(reader: Reader, filters: Filter, summary: ResultSummary) -> Grid:
    """The grid behind a summary that was made under this filter."""
    test = identity_of(summary.key)
    assert isinstance(test, TestIdentity)
    return grids_covered_by(reader, filters, reader.repo_named(summary.repo), [test])[test]


def summary_of(
    reader: Reader, filters: Filter, repo: Repository, test: TestIdentity, grid: Grid
) -> ResultSummary:
    """The summary of all the test's jobs, whatever the filter says of platforms."""
    cost = cost_of([grid], extent(reader, repo, filters.until).now)
    trouble, evidence = None, ""
    if cost and cost.failed_runs:
        trouble, evidence = _trouble(reader, Filter(repos=(repo.name,), until=filters.until), test)
    return ResultSummary(
        repo=repo.name,
        name=test.full_name,
        suite=test.suite,
        file=test.file,
        trouble=trouble,
        evidence=evidence,
        runs=cost.runs if cost else 0,
        failed_runs=cost.failed_runs if cost else 0,
        red_runs=cost.red_runs if cost else 0,
        failure_rate=cost.failure_rate if cost else None,
        key=test.key,
    )


def _trouble(reader: Reader, filters: Filter, test: TestIdentity) -> tuple[Trouble | None, str]:
    """Taken from triage's own lists, so that the two cannot disagree."""

    def evidence_by_test() -> dict[tuple[Trouble, str, str, str], str]:
        found = {}
        for broken in broken_tests(reader, filters):
            found[Trouble.BROKEN, broken.file, broken.suite, broken.name] = broken.evidence
        for flaky in candidates(reader, filters):
            found[Trouble.CANDIDATE, flaky.file, flaky.suite, flaky.name] = flaky.evidence
        return found

    known = reader.remember(("troubles", filters), evidence_by_test)
    for trouble, listed in ((Trouble.BROKEN, test), (Trouble.CANDIDATE, public_test(test))):
        if evidence := known.get((trouble, listed.file, listed.suite, listed.full_name)):
            return trouble, evidence
    return None, ""
