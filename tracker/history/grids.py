"""CI's results, arranged for each test as a grid of jobs by runs.

A job is one leg of a CI matrix, and has the same name in every run. A suite run is an ordinary run
of the tests, whereas repeats run a few tests many times each.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.history.columns import Bools, Ints, in_any_column
from tracker.history.timeline import seconds
from tracker.records import Attempts, JobRun

FEWEST_IN_AN_OUTAGE = 20


class Cell(IntEnum):
    """What became of a test in one job of one run. A row of these letters reads as text."""

    IDLE = ord(" ")  # the job did not run
    MISSING = ord("-")  # the job ran without the test
    UNKNOWN = ord("?")  # the job ran, but not all of its passes were stored
    OUTAGE = ord("o")  # it failed with many others, which counts against none of them
    PASSED = ord("p")
    MIXED = ord("m")  # it passed and failed
    FAILED = ord("f")


class Batch(NamedTuple):
    """Some reports of one job of one run, which were stored together."""

    run: str  # the run's key
    run_url: str
    job: JobRun
    is_complete: bool  # whether every test that passed was stored


class CiRun(NamedTuple):
    """A column of a grid."""

    at: datetime
    key: str
    commit: str  # empty if it is not known
    url: str


@dataclass(frozen=True, eq=False)
class CiJob:
    """A row of a grid. Results that name no job count as one job for each set of platforms."""

    name: str
    platforms: tuple[str, ...]
    is_repeats: bool
    urls: dict[int, str]  # by column

    @property
    def label(self) -> str:
        label = self.name or ", ".join(self.platforms) or "unnamed job"
        return f"{label} (repeats)" if self.is_repeats else label


@dataclass(slots=True, kw_only=True)
class Outage:
    """Runs of one job in which many tests failed together."""

    job: CiJob
    columns: list[int]
    tests: int  # how many failed at its start
    error: str  # the commonest
    is_over: bool = False


@dataclass(frozen=True, eq=False)
class Grid:
    """One test's results, with a row for each job that has run it and a column for each run."""

    runs: Sequence[CiRun]  # oldest first
    times: Ints  # of the runs, in Unix seconds
    same_commit: Mapping[str, list[int]]  # the columns of each commit
    jobs: list[CiJob]
    cells: NDArray[np.uint8]
    details: dict[tuple[int, int], Attempts]  # by row and column; a single pass has none

    @cached_property
    def passed(self) -> Bools:
        return np.asarray((self.cells == Cell.PASSED) | (self.cells == Cell.MIXED))

    @cached_property
    def failed(self) -> Bools:
        return np.asarray((self.cells == Cell.FAILED) | (self.cells == Cell.MIXED))

    @cached_property
    def ran(self) -> Bools:
        return self.passed | self.failed

    @cached_property
    def is_repeats(self) -> Bools:
        """For each row."""
        return np.array([job.is_repeats for job in self.jobs], dtype=np.bool_)

    @property
    def latest_error(self) -> tuple[int, str]:
        """The column and the error of the last failure that has one."""
        errors = [
            (place[1], each.error)
            for place, each in self.details.items()
            if each.error and self.failed[place]
        ]
        return max(errors, default=(0, ""))

    def attempts(self, row: int, column: int) -> Attempts:
        return self.details.get((row, column)) or Attempts(int(self.passed[row, column]), 0)

    def total(self, chosen: Bools) -> Attempts:
        """The sum of the attempts in the chosen cells."""
        passed, failed = int((chosen & self.passed).sum()), 0
        counts = chosen & self.ran
        for place, attempts in self.details.items():
            if counts[place]:
                passed += max(attempts.passed - 1, 0)
                failed += attempts.failed
        return Attempts(passed, failed)

    def url(self, row: int, column: int) -> str:
        return self.jobs[row].urls.get(column) or self.runs[column].url

    def latest(self, chosen: Bools) -> tuple[int, int] | None:
        """The row and the column of the last chosen cell."""
        columns = np.flatnonzero(chosen.any(axis=0))
        if not len(columns):
            return None
        return int(chosen[:, columns[-1]].argmax()), int(columns[-1])

    def after(self, instant: datetime) -> Bools:
        """For each column."""
        return self.times > seconds(instant)

    def jobs_run_after(self, instant: datetime) -> Bools:
        """For each row, whether the job has run since then, with or without the test."""
        return in_any_column(self.cells[:, self.after(instant)] != Cell.IDLE)

    def until(self, instant: datetime) -> "Grid":
        """The grid as it stood at that instant."""
        end = int(np.searchsorted(self.times, seconds(instant), side="right"))
        details = {place: each for place, each in self.details.items() if place[1] < end}
        cells = self.cells[:, :end]
        return replace(self, times=self.times[:end], cells=cells, details=details)


class CiHistory:
    """A repository's runs and jobs, with every failure. The order of arrival plays no part."""

    def __init__(
        self, batches: Sequence[Batch], stored: Iterable[tuple[int, str, Attempts]]
    ) -> None:
        """`stored` has the position of a batch, a test's key, and that test's attempts there."""
        self.runs = _runs_of(batches)
        self.times = np.array([seconds(run.at) for run in self.runs], dtype=np.int64)
        self._same_commit: dict[str, list[int]] = defaultdict(list)
        for column, run in enumerate(self.runs):
            if run.commit:
                self._same_commit[run.commit].append(column)

        column_of = {run.key: column for column, run in enumerate(self.runs)}
        columns = [column_of[batch.run] for batch in batches]
        self.jobs, rows = _jobs_of(batches, columns)
        self._rows, self._columns = np.array([rows, columns], dtype=np.int64)

        # What a cell holds for a test that has no attempts in it.
        self._blank = np.full((len(self.jobs), len(self.runs)), Cell.IDLE, dtype=np.uint8)
        for batch, row, column in zip(batches, rows, columns, strict=True):
            if self._blank[row, column] != Cell.UNKNOWN:
                self._blank[row, column] = Cell.MISSING if batch.is_complete else Cell.UNKNOWN

        self._attempts: dict[str, dict[tuple[int, int], Attempts]] = defaultdict(dict)
        self._failing: dict[tuple[int, int], set[str]] = defaultdict(set)
        for position, test, attempts in stored:
            place = rows[position], columns[position]
            known = self._attempts[test].get(place)
            self._attempts[test][place] = known.plus(attempts) if known else attempts
            if attempts.failed and not attempts.is_expected:
                self._failing[place].add(test)

        self._excused: dict[tuple[int, int], set[str]] = {}
        self.outages: list[Outage] = []
        for row, job in enumerate(self.jobs):
            if not job.is_repeats:
                self._find_outages(row)

    @property
    def tests(self) -> Iterable[str]:
        """The keys of the tests that have more to them than single passes."""
        return self._attempts.keys()

    def failed_after(self, instant: datetime) -> set[str]:
        """The keys of the tests that have failed since then, other than in an outage."""
        first = int(np.searchsorted(self.times, seconds(instant), side="right"))
        tests: set[str] = set()
        for place, failing in self._failing.items():
            if place[1] >= first:
                tests |= failing - self._excused.get(place, set())
        return tests

    def grid(self, test: str, single_passes: Ints) -> Grid:
        """`single_passes` are the positions of the batches in which it passed once, and no more."""
        stored = self._attempts.get(test, {})
        pass_rows, pass_columns = self._rows[single_passes], self._columns[single_passes]
        rows = np.union1d(pass_rows, [row for row, _ in stored]).astype(np.int64)
        passes = np.zeros((len(rows), len(self.runs)), dtype=np.int32)
        np.add.at(passes, (np.searchsorted(rows, pass_rows), pass_columns), 1)
        cells = np.where(passes > 0, np.uint8(Cell.PASSED), self._blank[rows])

        details = {}
        for row, column in np.argwhere(passes > 1).tolist():
            details[row, column] = Attempts(int(passes[row, column]), 0)
        own_row = {row: position for position, row in enumerate(rows.tolist())}
        for (row, column), attempts in stored.items():
            place = own_row[row], column
            others = passes.item(place)
            details[place] = attempts.plus(Attempts(others, 0)) if others else attempts
            if test in self._excused.get((row, column), ()):
                cells[place] = Cell.OUTAGE
            elif attempts.failed:
                cells[place] = Cell.MIXED if details[place].passed else Cell.FAILED
            else:
                cells[place] = Cell.PASSED
        jobs = [self.jobs[row] for row in own_row]
        return Grid(self.runs, self.times, self._same_commit, jobs, cells, details)

    def _find_outages(self, row: int) -> None:
        """An outage starts when many tests newly fail, and lasts while as many keep failing."""
        ongoing: list[tuple[Outage, set[str]]] = []
        failed_before: set[str] = set()
        for column in np.flatnonzero(self._blank[row] != Cell.IDLE).tolist():
            failing = self._failing.get((row, column), set())
            for outage, tests in ongoing:
                outage.is_over = len(tests & failing) < FEWEST_IN_AN_OUTAGE
            ongoing = [each for each in ongoing if not each[0].is_over]

            new = failing.difference(failed_before, *(tests for _, tests in ongoing))
            if len(new) >= FEWEST_IN_AN_OUTAGE:
                errors = Counter(sorted(self._attempts[test][row, column].error for test in new))
                ((error, _),) = errors.most_common(1)
                outage = Outage(job=self.jobs[row], columns=[], tests=len(new), error=error)
                self.outages.append(outage)
                ongoing.append((outage, new))
            for outage, tests in ongoing:
                outage.columns.append(column)
                self._excused.setdefault((row, column), set()).update(tests & failing)
            failed_before = failing


def _runs_of(batches: Sequence[Batch]) -> list[CiRun]:
    """Oldest first. A run is dated by its first job, so that another attempt keeps its place."""
    by_key = defaultdict(list)
    for batch in batches:
        by_key[batch.run].append(batch)
    runs = []
    for key, own in by_key.items():
        at = min(batch.job.at for batch in own)
        runs.append(CiRun(at, key, max(batch.job.commit for batch in own), own[0].run_url))
    return sorted(runs)


def _jobs_of(batches: Sequence[Batch], columns: list[int]) -> tuple[list[CiJob], list[int]]:
    """The jobs in order of name, and the row of each batch."""
    by_identity = defaultdict(list)
    for position, batch in enumerate(batches):
        job = batch.job
        by_identity[job.name, () if job.name else job.platforms, job.is_repeats].append(position)

    jobs: list[CiJob] = []
    rows = [0] * len(batches)
    for (name, _, is_repeats), positions in sorted(by_identity.items()):
        in_order = sorted(
            (columns[each], batches[each].job.url, batches[each].job.platforms)
            for each in positions
        )
        urls = {column: url for column, url, _ in in_order}
        for position in positions:
            rows[position] = len(jobs)
        jobs.append(CiJob(name, platforms=in_order[-1][2], is_repeats=is_repeats, urls=urls))
    return jobs, rows
