"""How many suite runs flaky tests turned red, and how many of them quarantine saved."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum

import numpy as np

from tracker.conventions.identity import TestIdentity
from tracker.conventions.platforms import ALL
from tracker.filters import Filter
from tracker.history.flakes import flakes_of
from tracker.history.grids import Cell, CiJob, Grid
from tracker.history.target import TargetHistory
from tracker.parsing import Kind
from tracker.reports.evidence.results import extent
from tracker.reports.evidence.stored import StoredResults, stored_results
from tracker.reports.reader import Reader
from tracker.reports.search import TargetIndex
from tracker.store.tables import Repository, targets
from tracker.times import DAY, monday_of


class _Fate(IntEnum):
    """What a failure did to its run. A run has the highest of its failures."""

    GREEN = 0
    SAVED = 1
    RED_BY_FLAKES = 2
    RED_ANYWAY = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class WeekOfRuns:
    """The suite runs of one week. No run is in more than one of the last three counts."""

    monday: datetime
    runs: int
    red_by_flakes: int  # only flakes failed them, and no issue or skip covered one of those
    saved: int  # they had flakes, and an issue or a skip covered every failure
    red_anyway: int  # by an outage, or by a failure that is no flake and was not covered


def weeks_of_runs(reader: Reader, filters: Filter, since: datetime) -> list[WeekOfRuns]:
    """The weeks that have suite runs, oldest first. Only the repositories and dates apply."""
    weeks: dict[datetime, Counter[_Fate]] = defaultdict(Counter)
    for repo in reader.repos(filters):
        for at, fate in _fates(reader, repo, filters.until):
            if at >= since:
                weeks[monday_of(at)][fate] += 1
    return [
        WeekOfRuns(
            monday=monday,
            runs=fates.total(),
            red_by_flakes=fates[_Fate.RED_BY_FLAKES],
            saved=fates[_Fate.SAVED],
            red_anyway=fates[_Fate.RED_ANYWAY],
        )
        for monday, fates in sorted(weeks.items())
    ]


def _fates(
    reader: Reader, repo: Repository, until: datetime | None
) -> list[tuple[datetime, _Fate]]:
    """The time and the fate of each suite run."""
    stored = extent(reader, repo, until)
    if Kind.TEST not in stored.kinds or repo.convention.is_strict:  # PyTorch has only repeats
        return []
    return reader.remember(
        ("fates of runs", repo.id, stored.now),
        lambda: _judge_runs(reader, repo, stored_results(reader, repo, stored.now)),
    )


def _judge_runs(
    reader: Reader, repo: Repository, results: StoredResults
) -> list[tuple[datetime, _Fate]]:
    history = results.history
    suite_jobs = [job for job in history.jobs if not job.is_repeats]
    fates = {column: _Fate.GREEN for job in suite_jobs for column in job.urls}
    if not fates:
        return []
    for outage in history.outages:
        fates.update(dict.fromkeys(outage.columns, _Fate.RED_ANYWAY))

    for grid, named_by in _failing_tests(reader, repo, results):
        flaky = _flaky_cells(grid)
        only_failed = (grid.cells == Cell.FAILED) & ~grid.is_repeats[:, np.newaxis]
        for row, column in np.argwhere(only_failed).tolist():
            is_flake = (row, column) in flaky
            if any(_covers(each, grid.jobs[row], grid.runs[column].at) for each in named_by):
                fate = _Fate.SAVED if is_flake else _Fate.GREEN
            elif grid.attempts(row, column).is_expected:
                fate = _Fate.GREEN
            else:
                fate = _Fate.RED_BY_FLAKES if is_flake else _Fate.RED_ANYWAY
            fates[column] = max(fates[column], fate)
    return [(history.runs[column].at, fate) for column, fate in fates.items()]


def _failing_tests(
    reader: Reader, repo: Repository, results: StoredResults
) -> list[tuple[Grid, list[TargetHistory]]]:
    """The grid of each test that has failed, with every name that issues have covered it by."""
    grids = results.failed_after(results.history.runs[0].at - DAY)
    ids = TargetIndex(reader, repo).where(targets.c.kind == Kind.TEST)
    named_by: dict[TestIdentity, list[int]] = defaultdict(list)
    for name, covered in results.covered_by(ids).items():
        for test, grid in covered.items():
            if grid.failed.any():
                grids[test] = grid  # which adds those whose failures were all expected
                named_by[test].append(ids[name])

    wanted = sorted({target for own in named_by.values() for target in own})
    histories = {history.id: history for history in reader.histories(wanted)}
    return [(grid, [histories[each] for each in named_by[test]]) for test, grid in grids.items()]


def _flaky_cells(grid: Grid) -> set[tuple[int, int]]:
    # The plugin reports a quarantined test's failure as expected, and `flakes_of` leaves those out.
    details = {place: each._replace(is_expected=False) for place, each in grid.details.items()}
    flakes = flakes_of(replace(grid, details=details))
    return {(flake.row, column) for flake in flakes for column in flake.columns}


def _covers(history: TargetHistory, job: CiJob, at: datetime) -> bool:
    """Whether an issue or a skip applied on the job's platform at that instant."""
    words = {ALL}.union(*map(history.convention.covering_platforms, job.platforms))
    if any(span.is_in_force(at) and span.platform in words for span in history.spans):
        return True
    return any(skip.holds(at) and history.platforms_of(skip) & words for skip in history.skips)
