"""What the policy of `act` achieves, when a table of real outcomes is replayed through it.

A pass follows every run. A run stays red if a test fails in a job that no open issue covers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from benchmarks.figure import Figure
from tracker.conventions import Convention
from tracker.conventions.markers import Operation
from tracker.conventions.platforms import ALL
from tracker.conventions.rules import Action
from tracker.history.flakes import RECENT, breakages_of, cost_of, flakes_of_a_candidate
from tracker.history.grids import Grid
from tracker.history.judging import TestJudge
from tracker.history.policy import Covered, Move, Policy, last_end, room_for_issues
from tracker.history.spans import Span
from tracker.history.verdicts import Thresholds

_THRESHOLDS = Thresholds()


@dataclass
class _Test:
    """One test, and the issue that the policy keeps for it."""

    grid: Grid
    spans: list[Span] = field(default_factory=list)

    @property
    def platforms(self) -> set[str | None]:
        return {span.platform for span in self.spans if span.end is None}

    def move(self, policy: Policy) -> Move | None:
        now = policy.now
        grid = self.grid.until(now)
        if not self.platforms:
            closed_at = last_end(self.spans, now)
            closed = [span for span in self.spans if span.end == closed_at]
            flakes = flakes_of_a_candidate(grid, _THRESHOLDS, now, closed_at)
            return policy.disable(grid, flakes, self.spans, closed)

        starts = {span.platform: span.start for span in self.spans if span.end is None}
        judge = TestJudge(
            convention=policy.convention,
            thresholds=_THRESHOLDS,
            named=tuple(word for word in starts if word and word != ALL),
            disabled_at=lambda platform: starts.get(platform) or starts[ALL],
            has_relapsed=False,
            now=now,
        )
        covered = Covered(grid, self.spans, may_widen=True)
        return next(iter(policy.review(self.spans, judge.judge([grid]), [covered])), None)

    def apply(self, move: Move, now: datetime) -> None:
        words = set() if move.operation is Operation.CLOSE else set(move.after or [ALL])
        for word in words - self.platforms:
            span = Span(start=now, issue=1, platform=word, action=Action.DISABLED, effective=True)
            self.spans.append(span)
        for position, span in enumerate(self.spans):
            if span.end is None and span.platform not in words:
                self.spans[position] = replace(span, end=now)

    def uncovered_failures(self, column: int) -> list[int]:
        """The rows of the jobs in which it fails that run with no issue to excuse it."""
        failing = np.flatnonzero(self.grid.failed[:, column]).tolist()
        jobs = self.grid.jobs
        return [row for row in failing if self.platforms.isdisjoint({ALL, *jobs[row].platforms})]

    def is_in_a_breakage(self, row: int, column: int) -> bool:
        """With hindsight: its first two failing runs count too."""
        ran = np.flatnonzero(self.grid.ran[row, column:])[:3] + column
        for later in ran.tolist():
            at = self.grid.runs[later].at
            for breakage in breakages_of(self.grid.until(at), _THRESHOLDS, at):
                if breakage.row == row and column in breakage.columns:
                    return True
        return False


def figures(grids: list[Grid], convention: Convention) -> Iterator[Figure]:
    tests = [_Test(grid) for grid in grids]
    runs = grids[0].runs
    red, red_by_a_breakage, quarantined = 0, 0, 0
    moves = dict.fromkeys(Operation, 0)
    for column, run in enumerate(runs):
        failures = [(test, row) for test in tests for row in test.uncovered_failures(column)]
        red += bool(failures)
        red_by_a_breakage += any(test.is_in_a_breakage(row, column) for test, row in failures)
        quarantined += sum(bool(test.platforms) for test in tests)
        for test, move in _one_pass(tests, Policy(convention, _THRESHOLDS, run.at)):
            test.apply(move, run.at)
            moves[move.operation] += 1

    yield Figure(what="With act: runs still red", value=red, target=530)
    yield Figure(what="With act: of those, with a broken test", value=red_by_a_breakage)
    yield Figure(what="With act: quarantined on average", value=quarantined / len(runs), target=40)
    for operation, count in moves.items():
        yield Figure(what=f"With act: {operation}", value=count)


def _one_pass(tests: list[_Test], policy: Policy) -> list[tuple[_Test, Move]]:
    is_recent = tests[0].grid.after(policy.now - RECENT) & ~tests[0].grid.after(policy.now)
    reviews: list[tuple[_Test, Move]] = []
    new: list[tuple[_Test, Move]] = []
    for test in tests:
        if not (test.platforms or test.grid.failed[:, is_recent].any()):
            continue
        if move := test.move(policy):
            (reviews if test.platforms else new).append((test, move))

    def red_runs(planned: tuple[_Test, Move]) -> int:
        cost = cost_of([planned[0].grid.until(policy.now)], policy.now)
        return cost.red_runs if cost else 0

    room = room_for_issues(sum(bool(test.platforms) for test in tests))
    return reviews + sorted(new, key=red_runs, reverse=True)[:room]
