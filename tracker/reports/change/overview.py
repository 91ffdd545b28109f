"""The headline numbers, and the latest changes."""

from collections import Counter
from dataclasses import dataclass, replace

from sqlalchemy import func, select

from tracker.history.reasons import Outcome
from tracker.history.state import Status
from tracker.reports.change.moves import Change, Move, episode_changes
from tracker.reports.change.weeks import episode_end, episode_start
from tracker.reports.query.episodes import count_if, episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.in_source import in_source
from tracker.reports.query.periods import holds_at, open_at
from tracker.reports.query.reader import Reader
from tracker.reports.query.states import target_states
from tracker.times import WEEK


@dataclass(frozen=True, slots=True)
class Tile:
    """A number, and what it was a week earlier."""

    value: int
    before: int

    @property
    def change(self) -> int:
        return self.value - self.before


@dataclass(frozen=True, slots=True, kw_only=True)
class Headlines:
    """The numbers at the top of the Overview."""

    tests_off: Tile  # by an issue
    in_source: Tile
    unstable_jobs: Tile
    disabled_jobs: Tile
    reenabled: Tile  # in the week
    relapsed: Tile  # in the week

    @property
    def not_running(self) -> Tile:
        return Tile(
            value=self.tests_off.value + self.in_source.value,
            before=self.tests_off.before + self.in_source.before,
        )


def headlines(reader: Reader, where: Filter) -> Headlines:
    now = reader.now(where)
    week_ago = now - WEEK
    table = episode_table(reader, where.tests)
    rows = table.c
    start = episode_start(table)
    end = episode_end(table, now)
    is_relapse = start.group == Move.AGAIN
    came_back = end.group == Outcome.REENABLED
    is_recent = open_at(func.coalesce(rows.resumed_at, rows.end), week_ago - WEEK)
    query = select(
        count_if(holds_at(rows, now)).label("off"),
        count_if(holds_at(rows, week_ago)).label("off_before"),
        count_if(came_back & end.in_7_days_to(now)).label("reenabled"),
        count_if(came_back & end.in_7_days_to(week_ago)).label("reenabled_before"),
        count_if(is_relapse & start.in_7_days_to(now)).label("relapsed"),
        count_if(is_relapse & start.in_7_days_to(week_ago)).label("relapsed_before"),
    )
    (tests,) = reader.rows(query.where(is_recent))

    stretches = in_source(reader, where.tests)
    skipped = sum(stretch.holds(now) for stretch in stretches)
    skipped_before = sum(stretch.holds(week_ago) for stretch in stretches)

    jobs = _count_jobs(reader, where.at(now))
    jobs_before = _count_jobs(reader, where.at(week_ago))
    return Headlines(
        tests_off=Tile(tests.off, tests.off_before),
        in_source=Tile(skipped, skipped_before),
        unstable_jobs=Tile(jobs[Status.UNSTABLE], jobs_before[Status.UNSTABLE]),
        disabled_jobs=Tile(jobs[Status.DISABLED], jobs_before[Status.DISABLED]),
        reenabled=Tile(tests.reenabled, tests.reenabled_before),
        relapsed=Tile(tests.relapsed, tests.relapsed_before),
    )


def latest_changes(reader: Reader, where: Filter) -> list[Change]:
    """Those of the last week, newest first."""
    changes = episode_changes(reader, replace(where, since=None), reader.now(where) - WEEK)
    return list(reversed(changes))


def _count_jobs(reader: Reader, where: Filter) -> Counter[Status]:
    return Counter(state.status for _, state in target_states(reader, where.jobs))
