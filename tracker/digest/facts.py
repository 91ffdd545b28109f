"""The facts of one digest, which are also its JSON."""

from dataclasses import dataclass, field
from datetime import datetime

from tracker.filters import Filter
from tracker.history.state import Status
from tracker.history.waves import WaveKind
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence.acted import TakenAction
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.findings.audit import Finding
from tracker.reports.rows import TargetRow, Transition
from tracker.reports.today import Todo
from tracker.reports.trend import Trend

RowLists = dict[str, list[Transition | TargetRow]]


@dataclass(frozen=True, slots=True)
class Totals:
    """A count at the end of the last digest, and at the end of this one."""

    start: int
    end: int

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.start + other.start, self.end + other.end)


@dataclass(frozen=True, slots=True, kw_only=True)
class CountedRow:
    """A test or a job that a total counts.

    It has few fields, since every digest stores them all.
    """

    repo: str
    kind: Kind
    name: str
    suite: str
    platforms: tuple[str, ...]
    status: Status
    since: datetime
    issue: int
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Counted:
    """The tests and jobs that the totals count at the end of a digest, oldest first.

    They are stored because the same instant may look different later: labels change, and a reopen
    within the hour undoes a close.
    """

    by_issue: list[CountedRow]
    in_source: list[CountedRow]
    jobs: list[CountedRow]


@dataclass(frozen=True, slots=True, kw_only=True)
class DigestWave:
    """Many disables or closes that belong together, which a digest shows as one line."""

    repo: str
    kind: WaveKind
    line: str
    shared: str  # "suite", "file" or "error", which `line` then quotes; empty for closes
    count: int
    start: datetime
    end: datetime
    issues: tuple[int, ...]
    key: str  # of its page

    def has(self, row: Transition) -> bool:
        is_in_time = self.start <= row.at <= self.end
        return is_in_time and row.repo == self.repo and row.issue in self.issues


@dataclass(frozen=True)
class ChangeSummary:
    """The starts and ends of tests, or of jobs, with the totals that they explain.

    totals.start + new + again - reenabled - skipped_in_source = totals.end
    """

    totals: Totals
    new: list[Transition]
    again: list[Transition]
    reenabled: list[Transition]
    skipped_in_source: list[Transition]

    @property
    def changes(self) -> list[Transition]:
        return self.new + self.again + self.reenabled + self.skipped_in_source


@dataclass(frozen=True)
class Digest(ChangeSummary):
    """Everything that one digest reports. The fields that it inherits are about tests."""

    name: str
    repos: list[str]  # the repositories that it covers, with or without news
    filter: dict[str, list[str]]  # as URL parameters
    start: datetime
    end: datetime
    today: list[Todo]
    public_today: list[Todo]  # for the site's copy
    not_running: Totals  # `totals` and `in_source` together
    in_source: Totals  # its start is from today's data, and may differ from the last digest
    source_read: bool  # whether the source code was checked for skips
    jobs: ChangeSummary
    platform_changes: list[Transition]
    stability_changes: list[Transition]  # to or from unstable, with no change to a total
    skips_added: list[Transition]  # in the period, to tests that were running
    skips_found: list[TargetRow]  # skips older than the period, which no digest has reported
    skips_removed: list[Transition]
    became_ready: list[TargetRow]  # tests and jobs
    began_failing: list[TargetRow]
    became_broken: list[TargetRow]  # tests; those that had been passing are in both lists
    candidates: list[Candidate]
    relapses: list[Candidate]  # candidates that have an issue to reopen
    has_results: bool  # if not, nothing has a verdict
    findings: list[Finding]
    oldest: list[TargetRow]
    acted: list[TakenAction]  # what the tracker itself did to issues in the period
    waves: list[DigestWave]  # the largest first
    at_end: RowLists  # the rows that it shows, one for each test and job
    counted: Counted
    notices: list[str]
    trusted: bool  # False if the data is stale or incomplete
    needs_results: bool = field(metadata=INTERNAL)  # there are none, even after its end
    filters: Filter = field(metadata=INTERNAL)
    trend: Trend = field(metadata=INTERNAL)

    @property
    def is_quiet(self) -> bool:
        """Whether it has no news of any kind."""
        news = [
            self.changes,
            self.jobs.changes,
            self.platform_changes,
            self.stability_changes,
            self.skips_added,
            self.skips_found,
            self.skips_removed,
            self.became_ready,
            self.began_failing,
            self.became_broken,
            self.candidates,
            self.relapses,
            self.findings,
            self.acted,
        ]
        return not any(news)
