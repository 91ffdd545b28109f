"""The verdict of a disabled test: can it come back? docs/results.md gives the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil

import numpy as np

from tracker.conventions import Convention
from tracker.history.columns import Bools, Ints, in_any_row
from tracker.history.flakes import breakages_of, current_jobs
from tracker.history.grids import Grid
from tracker.history.timeline import seconds
from tracker.history.verdicts import UNNAMED, Evidence, Needs, Thresholds, Verdict
from tracker.times import DAY

STREAK_DAYS = 14
STREAK_RUNS = 10
GAP_FACTOR = 3  # a streak is this many times the longest gap between the test's failures
LONGEST_STREAK_DAYS = 90  # also how far back from its last failure those gaps are measured
DAYS_AFTER_A_RELAPSE = 30

_DAY = int(DAY.total_seconds())
_LONGEST_PAUSE = 7 * _DAY  # the most that the time between two runs adds to a streak


@dataclass(frozen=True, slots=True, kw_only=True)
class TestJudge:
    """Applies the rules to the tests that one issue's name covers."""

    convention: Convention
    thresholds: Thresholds
    named: tuple[str, ...]  # the platforms that its issues name; empty means all
    disabled_at: Callable[[str], datetime]  # when it was last disabled on a platform
    has_relapsed: bool
    now: datetime

    def judge(self, grids: Iterable[Grid]) -> list[Evidence]:
        """For each platform, the evidence of the worst test."""
        by_platform: dict[str, list[Evidence]] = defaultdict(list)
        for grid in grids:
            test = _Test(self, grid)
            for platform in self.named or test.platforms():
                by_platform[platform].append(test.on_platform(platform))
        if not by_platform:
            return [Evidence(platform=name, verdict=Verdict.NOT_RUN) for name in self.named or [""]]

        # A test that is long gone, such as a deleted parameter, must not hold back the others.
        evidence = [
            min(self._without_gone(by_platform[name]), key=_badness) for name in sorted(by_platform)
        ]
        return evidence if self.named else self._without_gone(evidence)

    def _without_gone(self, evidence: list[Evidence]) -> list[Evidence]:
        since = self.now - self.thresholds.job_window
        return [each for each in evidence if each.last_seen and each.last_seen > since] or evidence


class _Test:
    """One test's grid, with what holds for all its platforms."""

    def __init__(self, judge: TestJudge, grid: Grid) -> None:
        self._judge = judge
        self._grid = grid
        thresholds, now = judge.thresholds, judge.now
        self._is_active = grid.jobs_run_after(now - thresholds.job_window)
        self._is_current = current_jobs(grid, thresholds, now)
        self._is_recent = grid.after(now - thresholds.test_window)
        self._breakages = breakages_of(grid, thresholds, now)
        # PyTorch's CI runs a disabled test only in repeats, so they have to do there.
        self._only_repeats = judge.convention.is_strict
        self._can_clear = ~grid.is_repeats | self._only_repeats
        # A streak of repeats is counted in nights, since one night's runs share their luck.
        self._units: Ints = grid.times // _DAY if self._only_repeats else np.arange(len(grid.times))

    def platforms(self) -> list[str]:
        """Those on which it has a result that counts."""
        words = {word for job in self._grid.jobs for word in job.platforms or (UNNAMED,)}
        return [word for word in sorted(words) if self._seen_on(word).any()]

    def on_platform(self, platform: str) -> Evidence:
        grid = self._grid
        seen = self._seen_on(platform)
        evidence = Evidence(platform=platform, verdict=Verdict.NOT_RUN)
        if latest := grid.latest(seen):
            last_seen = grid.runs[latest[1]].at
            evidence = replace(evidence, last_seen=last_seen, last_seen_url=grid.url(*latest))
        if not seen[self._is_current][:, self._is_recent].any():
            return evidence

        rows = self._rows(platform, passed=False) & self._is_active
        recent = grid.ran & np.outer(rows, self._is_recent)
        if breakage := next((each for each in self._breakages if rows[each.row]), None):
            cells = np.zeros_like(recent)
            cells[breakage.row, list(breakage.columns)] = True
            return self._counting(cells, replace(evidence, verdict=Verdict.BROKEN))
        if (recent & grid.failed).any():
            verdict = Verdict.FLAKY if (recent & grid.passed).any() else Verdict.BROKEN
            return self._counting(recent, replace(evidence, verdict=verdict))
        return self._by_streak(evidence, rows)

    def _by_streak(self, evidence: Evidence, rows: Bools) -> Evidence:
        """`ready` or `passing`, for a test that has not failed lately in these jobs."""
        grid = self._grid
        failures = np.flatnonzero(in_any_row(grid.failed[rows]))
        disabled_at = seconds(self._judge.disabled_at(evidence.platform))
        last_failure = grid.times[failures[-1]] if len(failures) else 0
        start = max(disabled_at, int(last_failure))

        in_streak = (grid.times >= disabled_at) & (grid.times > last_failure)
        clean = grid.passed & np.outer(rows & self._can_clear, in_streak)
        streak = clean & self._rows(evidence.platform, passed=True)[:, np.newaxis]
        evidence = self._counting(streak, evidence, since=start)

        if self._only_repeats and not len(failures):
            needs = self._needs_of_repeats(evidence, self._count(in_any_row(streak)))
        else:
            needs = self._needs_of_streak(streak, clean, rows, failures, start)
        if self._only_repeats and self._judge.has_relapsed:
            days_disabled = (seconds(self._judge.now) - disabled_at) / _DAY
            needs = replace(needs, days=max(needs.days, ceil(DAYS_AFTER_A_RELAPSE - days_disabled)))
        verdict = Verdict.PASSING if needs else Verdict.READY
        return replace(evidence, verdict=verdict, needs=needs)

    def _needs_of_repeats(self, evidence: Evidence, nights: int) -> Needs:
        """For a test that has never failed in repeats."""
        if nights >= STREAK_DAYS:
            return Needs()
        thresholds = self._judge.thresholds
        return Needs(
            passes=max(thresholds.ready_passes - evidence.passed, 0),
            runs=max(thresholds.ready_runs - evidence.runs, 0),
        )

    def _needs_of_streak(
        self, streak: Bools, clean: Bools, on_platform: Bools, failures: Ints, start: int
    ) -> Needs:
        grid = self._grid
        overall = in_any_row(streak)
        days = self._days(overall, start)
        runs = self._count(overall)
        more_days, more_runs = STREAK_DAYS - days, STREAK_RUNS - runs
        if len(failures):
            window = grid.times >= grid.times[failures[-1]] - LONGEST_STREAK_DAYS * _DAY
            window[failures[-1] + 1 :] = False
            failed_in = grid.failed[:, window].any(axis=1)
            for row in np.flatnonzero(failed_in & on_platform & self._can_clear & self._is_current):
                more_days = max(more_days, STREAK_DAYS - self._days(clean[row], start))
                more_runs = max(more_runs, STREAK_RUNS - self._count(clean[row]))
            if days < LONGEST_STREAK_DAYS:
                # A test that failed once here and once elsewhere is as rare as two failures here.
                gap = max(
                    self._longest_gap(rows, window) for rows in (on_platform, self._is_active)
                )
                more_runs = max(more_runs, GAP_FACTOR * gap - runs)
        return Needs(days=max(ceil(more_days), 0), runs=max(more_runs, 0))

    def _longest_gap(self, rows: Bools, window: Bools) -> int:
        """The most runs, or nights, from one failure in these jobs to the next."""
        grid = self._grid
        ran = in_any_row(grid.ran[rows & self._can_clear])
        failures = in_any_row(grid.failed[rows]) & window
        positions = np.searchsorted(np.unique(self._units[ran]), self._units[failures])
        return int(np.diff(positions).max(initial=0))

    def _count(self, columns: Bools) -> int:
        return len(np.unique(self._units[columns]))

    def _days(self, columns: Bools, start: int = 0) -> float:
        """How long these runs cover. A long time with no results shows nothing, so it is cut."""
        times = self._grid.times[columns]
        if not len(times):
            return 0
        before_the_first = min(int(times[0]) - start, _DAY)
        return (before_the_first + int(np.minimum(np.diff(times), _LONGEST_PAUSE).sum())) / _DAY

    def _counting(self, cells: Bools, evidence: Evidence, since: int = 0) -> Evidence:
        """The evidence, with the counts of these cells."""
        grid = self._grid
        columns = in_any_row(cells)
        total = grid.total(cells)
        return replace(
            evidence,
            passed=total.passed,
            failed=total.failed,
            runs=int(columns.sum()),
            days=max(int(self._days(columns, since)), 1),
            in_repeats=self._only_repeats
            or bool(columns.any() and not cells[~grid.is_repeats].any()),
        )

    def _seen_on(self, platform: str) -> Bools:
        """The cells that count for a platform, without the passes that say nothing of it."""
        grid = self._grid
        passes = grid.passed & self._rows(platform, passed=True)[:, np.newaxis]
        return passes | (grid.failed & self._rows(platform, passed=False)[:, np.newaxis])

    def _rows(self, platform: str, *, passed: bool) -> Bools:
        """The jobs whose passes, or whose failures, count for a platform."""
        counts_for = self._judge.convention.counts_for
        rows = [
            counts_for(platform, job.platforms or (UNNAMED,), passed=passed)
            for job in self._grid.jobs
        ]
        return np.array(rows, dtype=np.bool_)


def _badness(evidence: Evidence) -> tuple[object, ...]:
    """The worst verdict first, and then the most failures or the furthest from ready."""
    rank = list(Verdict).index(evidence.verdict)
    needs = evidence.needs
    return (
        rank,
        -evidence.failed,
        -needs.runs,
        -needs.days,
        evidence.passed,
        str(evidence.last_seen),
    )
