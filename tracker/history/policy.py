"""What to do about a test's issues. `act`, `triage` and the benchmark all ask this module.

    open     It has no issue, and has flaked in two runs.
    reopen   It has flaked in two runs since its issue closed.
    update   It has flaked on a platform that its issue lacks, or it is ready on some.
    close    It is ready.

A broken test is never disabled, because that would hide a regression.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tracker.conventions import Convention
from tracker.conventions.markers import Operation
from tracker.conventions.platforms import ALL
from tracker.conventions.rules import Action
from tracker.history.flakes import Flake, has_just_failed_everywhere, is_broken, recent_flakes
from tracker.history.grids import CiJob, Grid
from tracker.history.reasons import Reason
from tracker.history.spans import Interval, Span
from tracker.history.verdicts import UNNAMED, Evidence, Thresholds, Verdict, worst

KEEP_DISABLED = "keep-disabled"  # an issue with this label is never closed or narrowed
MOST_IN_A_PASS = 10
MOST_OPEN = 100
_FLAKY_RUNS_TO_DISABLE = 2
_PYTHON_VERSION = re.compile(r"py[0-9.]+")


class Move(NamedTuple):
    """One change to one issue. Platforms are sorted words, and none means every platform."""

    operation: Operation
    issue: int | None  # None for a new issue
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class Covered(NamedTuple):
    """A test that a name covers."""

    grid: Grid
    spans: Sequence[Span]  # of every trusted issue that has ever covered it, under any name
    may_widen: bool  # False if the name is a class's or a file's, or another name is closer


@dataclass(frozen=True, slots=True)
class Policy:
    """The rules, for one repository at one instant. Give it only trusted issues' spans."""

    convention: Convention
    thresholds: Thresholds
    now: datetime

    def disable(
        self, grid: Grid, flakes: Sequence[Flake], spans: Sequence[Span], closed: Sequence[Span]
    ) -> Move | None:
        """The move for a candidate. `closed` are the last spans of the issue to reopen, if any."""
        if len({flake.columns[0] for flake in flakes}) < _FLAKY_RUNS_TO_DISABLE:
            return None
        if was_declined(spans) or was_declined(closed) or has_just_failed_everywhere(grid):
            return None
        flaked_on = self.platforms_to_name(grid.jobs[flake.row] for flake in flakes)
        if not closed:
            return Move(Operation.OPEN, None, after=flaked_on)
        before = _sorted(_words(closed))
        return Move(Operation.REOPEN, closed[0].issue, before, self.widened(before, flaked_on))

    def review(
        self,
        spans: Sequence[Span],
        evidence: Sequence[Evidence],
        tests: Sequence[Covered],
        kept: Collection[int] = (),
    ) -> list[Move]:
        """The moves for the open issues of one name. Those in `kept` lose no platform."""
        by_issue = defaultdict(list)
        for span in spans:
            if span.is_in_force(self.now):
                by_issue[span.issue].append(span)
        before = {issue: _words(by_issue[issue]) for issue in sorted(by_issue)}
        jobs = [job for test in tests for job in test.grid.jobs]
        after = self._without_ready(before, evidence, jobs, kept)

        disabling = [issue for issue in before if by_issue[issue][0].action is Action.DISABLED]
        if disabling:
            flaky_jobs = [job for test in tests for job, _ in self.uncovered_flakes(test)]
            # The oldest issue that stays open takes the new platforms.
            issue = next(filter(after.get, disabling), disabling[0])
            after[issue] = after[issue].union(self.platforms_to_name(flaky_jobs))

        moves = []
        for issue, words in before.items():
            if after[issue] != words:
                operation = Operation.UPDATE if after[issue] else Operation.CLOSE
                moves.append(Move(operation, issue, _sorted(words), _sorted(after[issue])))
        return moves

    def uncovered_flakes(self, test: Covered) -> list[tuple[CiJob, Flake]]:
        """Its flakes in the jobs that no issue covers, since an issue last covered each job."""
        grid = test.grid
        uncovered = {}
        for row, job in enumerate(grid.jobs if test.may_widen else ()):
            covering = [span for span in test.spans if self._covers({span.platform}, job)]
            if job.platforms and not any(span.is_in_force(self.now) for span in covering):
                uncovered[row] = last_end(covering, self.now)
        if not grid.failed[list(uncovered)].any():
            return []
        if is_broken(grid, self.thresholds, self.now) or has_just_failed_everywhere(grid):
            return []

        found = []
        for flake in recent_flakes(grid, self.thresholds, self.now):
            if flake.row in uncovered:
                removed_at = uncovered[flake.row]
                if removed_at is None or grid.runs[flake.columns[0]].at > removed_at:
                    found.append((grid.jobs[flake.row], flake))
        return found

    def platforms_to_name(self, jobs: Iterable[CiJob]) -> tuple[str, ...]:
        """The words for an issue about these jobs. None, which means all, if a job has none."""
        words: set[str] = set()
        for job in jobs:
            narrowest = self.convention.narrowest(job.platforms)
            if not narrowest:
                return ()
            words |= _without_python_versions(narrowest)
        return _sorted(words)

    def widened(self, named: tuple[str, ...], more: tuple[str, ...]) -> tuple[str, ...]:
        """An issue's platforms, with those of `more` that they do not cover yet."""
        if not named or not more:
            return ()
        missing = set(more) - self.convention.covered_platforms(named, among=more)
        return _sorted({*named, *missing})

    def _without_ready(
        self,
        before: dict[int, set[str]],
        evidence: Sequence[Evidence],
        jobs: Sequence[CiJob],
        kept: Collection[int],
    ) -> dict[int, set[str]]:
        """The words that each issue still needs."""
        if worst(each.verdict for each in evidence) is Verdict.READY:
            return {issue: words if issue in kept else set() for issue, words in before.items()}

        ready = {each.platform for each in evidence if each.verdict is Verdict.READY}
        not_ready = {each.platform for each in evidence} - ready
        needed = dict(before)
        for issue, words in before.items():
            if issue in kept or not ready:
                continue
            if ALL not in words:
                needed[issue] = words - ready
            elif UNNAMED not in not_ready:
                needed[issue] = _without_python_versions(not_ready)

        # An edit is worth making only if the test then counts again in some job.
        remaining = set().union(*needed.values())
        released = [job for job in jobs if not self._covers(remaining, job)]
        return {
            issue: needed[issue] if any(self._covers(words, job) for job in released) else words
            for issue, words in before.items()
        }

    def _covers(self, words: Collection[str | None], job: CiJob) -> bool:
        covering = {ALL}.union(*map(self.convention.covering_platforms, job.platforms))
        return not covering.isdisjoint(words)


def room_for_issues(own_open_issues: int) -> int:
    """How many issues a pass may open or reopen. The limits contain the harm of a bad day."""
    return max(min(MOST_IN_A_PASS, MOST_OPEN - own_open_issues), 0)


def last_end(intervals: Iterable[Interval], now: datetime) -> datetime | None:
    return max(filter(None, (each.end_by(now) for each in intervals)), default=None)


def was_declined(spans: Sequence[Span]) -> bool:
    """Whether the issue that ended last was closed as not planned: a person has said no."""
    ended = [(span.end, span.ending.reason) for span in spans if span.end and span.ending]
    return bool(ended) and max(ended)[1] is Reason.NOT_PLANNED


def _words(spans: Iterable[Span]) -> set[str]:
    return {span.platform or ALL for span in spans}


def _sorted(words: set[str]) -> tuple[str, ...]:
    return () if ALL in words else tuple(sorted(words))


def _without_python_versions(words: set[str]) -> set[str]:
    """An issue's words are alternatives, so `linux, py3.10` would cover Python 3.10 anywhere."""
    return {word for word in words if not _PYTHON_VERSION.fullmatch(word)} or words
