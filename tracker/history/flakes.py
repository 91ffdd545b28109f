"""Tells a flaky test from a broken one, by its grid. docs/results.md gives the rules."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from tracker.history.columns import Bools, Ints, in_any_column
from tracker.history.grids import Cell, Grid
from tracker.history.verdicts import Thresholds
from tracker.times import DAY

RECENT = 30 * DAY  # for candidates, and for how often a test fails
RUNS_UNTIL_MISSING = 3
_FEWEST_IN_A_BREAKAGE = 3

# A failure with a later pass on the same commit reads as `m` here.
_BETWEEN_PASSES = re.compile(rb"(?<=[pm])f{1,2}(?=[pm])")


class Flake(NamedTuple):
    """One failing run of a job, or two in a row, that the code is not to blame for."""

    row: int
    columns: tuple[int, ...]
    is_certain: bool  # the same job passed the test on the same code


class Breakage(NamedTuple):
    """Three or more runs in a row, up to the latest, in which one job only failed the test."""

    row: int
    columns: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Cost:
    """How much trouble a test has been lately."""

    runs: int  # that ran it
    failed_runs: int
    red_runs: int  # suite runs in which some job failed it and never passed it
    failure_rate: float  # of suite runs; if it has only had repeats, of those


def flakes_of(grid: Grid) -> list[Flake]:
    """Oldest first. A failure of a test that is marked as failing is never a flake."""
    flakes = []
    for row in np.flatnonzero(grid.failed.any(axis=1)).tolist():
        columns, letters = _outcomes(grid, row)
        for match in re.finditer(b"m", letters):
            flakes.append(Flake(row, (int(columns[match.start()]),), is_certain=True))
        for match in _BETWEEN_PASSES.finditer(letters):
            failing = tuple(columns[match.start() : match.end()].tolist())
            if not any(_failed_everywhere(grid, column) for column in failing):
                flakes.append(Flake(row, failing, is_certain=False))
    flakes = [each for each in flakes if not grid.attempts(each.row, each.columns[0]).is_expected]
    return sorted(flakes, key=lambda flake: flake.columns)


def breakages_of(grid: Grid, thresholds: Thresholds, now: datetime) -> list[Breakage]:
    """Those that are going on, oldest first."""
    breakages = []
    for row in np.flatnonzero(
        current_jobs(grid, thresholds, now) & grid.failed.any(axis=1)
    ).tolist():
        columns, letters = _outcomes(grid, row)
        failing = columns[len(letters.rstrip(b"f")) :].tolist()
        if len(failing) >= _FEWEST_IN_A_BREAKAGE:
            breakages.append(Breakage(row, tuple(failing)))
    return sorted(breakages, key=lambda breakage: breakage.columns)


def recent_flakes(grid: Grid, thresholds: Thresholds, now: datetime) -> list[Flake]:
    """Those of the last 30 days, in jobs that still run."""
    is_recent = grid.after(now - RECENT)
    is_active = grid.jobs_run_after(now - thresholds.job_window)
    return [each for each in flakes_of(grid) if is_active[each.row] and is_recent[each.columns[0]]]


def flakes_of_a_candidate(
    grid: Grid, thresholds: Thresholds, now: datetime, last_close: datetime | None = None
) -> list[Flake]:
    """The recent flakes of a test that deserves an issue, and otherwise none."""
    flakes = recent_flakes(grid, thresholds, now)
    if last_close:
        flakes = [flake for flake in flakes if grid.runs[flake.columns[0]].at > last_close]

    # One bad run that fails in two jobs is one event, not two.
    runs = {flake.columns[0] for flake in flakes}
    is_enough = len(runs) >= 2 or any(flake.is_certain for flake in flakes)
    if not is_enough or not current_jobs(grid, thresholds, now).any():
        return []
    return [] if is_broken(grid, thresholds, now) else flakes


def is_broken(grid: Grid, thresholds: Thresholds, now: datetime) -> bool:
    """Whether a breakage is going on, or the test has only failed this week."""
    this_week = grid.after(now - thresholds.test_window)
    only_fails = grid.failed[:, this_week].any() and not grid.passed[:, this_week].any()
    return bool(only_fails or breakages_of(grid, thresholds, now))


def has_just_failed_everywhere(grid: Grid) -> bool:
    """Whether its latest run looks like the start of a breakage."""
    latest = grid.latest(grid.ran)
    return latest is not None and _failed_everywhere(grid, latest[1])


def current_jobs(grid: Grid, thresholds: Thresholds, now: datetime) -> Bools:
    """For each row, whether the job still runs, and still runs this test."""
    is_current = grid.jobs_run_after(now - thresholds.job_window)
    has_recent_result = in_any_column(grid.ran[:, grid.after(now - thresholds.job_window)])
    for row in np.flatnonzero(is_current).tolist():
        cells = grid.cells[row]
        latest = cells[cells != Cell.IDLE][-RUNS_UNTIL_MISSING:]
        # Results with no job can be any part of a suite, so no test is missing from them.
        if grid.jobs[row].name and not grid.jobs[row].is_repeats:
            is_current[row] = not (latest == Cell.MISSING).all()
        else:
            is_current[row] = has_recent_result[row]
    return is_current


def cost_of(grids: list[Grid], now: datetime) -> Cost | None:
    """Of some tests of one repository together. None if none of them has run lately."""
    if not grids:
        return None
    is_recent = grids[0].after(now - RECENT)
    ran, failed, red = np.zeros((3, len(is_recent)), dtype=np.bool_)
    repeated, failed_repeats = np.zeros((2, len(is_recent)), dtype=np.bool_)
    passes, failures = 0, 0
    for grid in grids:
        suite = ~grid.is_repeats
        ran |= grid.ran[suite].any(axis=0) & is_recent
        failed |= grid.failed[suite].any(axis=0) & is_recent
        only_failed = grid.cells == Cell.FAILED
        for place, attempts in grid.details.items():
            if attempts.is_expected:
                only_failed[place] = False
        red |= only_failed[suite].any(axis=0) & is_recent
        repeated |= grid.ran[~suite].any(axis=0) & is_recent
        failed_repeats |= grid.failed[~suite].any(axis=0) & is_recent
        if grid.is_repeats.any():
            repeats = grid.total(np.outer(grid.is_repeats, is_recent))
            passes, failures = passes + repeats.passed, failures + repeats.failed

    if ran.any():
        rate = float(failed.sum() / ran.sum())
        return Cost(int(ran.sum()), int(failed.sum()), int(red.sum()), round(rate, 4))
    if repeated.any():
        rate = failures / (passes + failures)
        return Cost(int(repeated.sum()), int(failed_repeats.sum()), 0, round(rate, 4))
    return None


def _outcomes(grid: Grid, row: int) -> tuple[Ints, bytes]:
    """The columns in which a job ran the test or may have, and its letters in them."""
    cells, passed = grid.cells[row].copy(), grid.passed[row]
    for column in np.flatnonzero(cells == Cell.FAILED).tolist():
        for other in _columns_of_commit(grid, column):
            if other > column and passed[other]:
                cells[column] = Cell.MIXED
    # Repeats run only some tests, so a test that they lack is simply not among them.
    may_have_run = (cells == Cell.UNKNOWN) & (not grid.jobs[row].is_repeats)
    columns = np.flatnonzero(grid.ran[row] | may_have_run)
    return columns, cells[columns].tobytes()


def _failed_everywhere(grid: Grid, column: int) -> bool:
    """Whether two or more jobs ran the test on that code and all failed it: a bad commit."""
    cells = np.ix_(~grid.is_repeats, np.array(_columns_of_commit(grid, column)))
    return bool(grid.failed[cells].any(axis=1).sum() >= 2 and not grid.passed[cells].any())


def _columns_of_commit(grid: Grid, column: int) -> list[int]:
    """The runs on the same commit, or this run alone if its commit is not known."""
    columns = grid.same_commit.get(grid.runs[column].commit, [column])
    return columns[: bisect_left(columns, len(grid.times))]
