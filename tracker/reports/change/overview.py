"""The headline numbers, and the latest changes."""

from dataclasses import dataclass, replace

from sqlalchemy import func, select

from tracker.history.state import Status
from tracker.reports.change.moves import Change, episode_changes
from tracker.reports.query.episodes import count_if, episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, open_at
from tracker.reports.state.targets import target_states
from tracker.times import WEEK


@dataclass(frozen=True, slots=True)
class Tile:
    value: int
    before: int  # a week earlier

    @property
    def change(self) -> int:
        return self.value - self.before


@dataclass(frozen=True, slots=True)
class Headlines:
    tests_off: Tile
    unstable_jobs: Tile
    disabled_jobs: Tile
    reenabled: Tile  # in the week
    relapsed: Tile  # in the week


def headlines(reader: Reader, where: Filter) -> Headlines:
    now, rows = reader.now(where), episode_table(reader, where.tests)
    start, end, back = rows.c.start, rows.c.end, rows.c.back
    measures = [
        measure
        for at in (now, now - WEEK)
        for measure in (
            count_if((start <= at) & open_at(end, at)),
            count_if((back > at - WEEK) & (back <= at)),
            count_if((start > at - WEEK) & (start <= at) & (rows.c.number > 1)),
        )
    ]
    recent = end.is_(None) | (func.coalesce(back, end) > now - 2 * WEEK)
    counts = reader.rows(select(*measures).where(recent))[0]
    off, reenabled, relapsed = map(Tile, counts[:3], counts[3:])
    jobs = [
        [s.status for _, s in target_states(reader, where.jobs.at(at))] for at in (now, now - WEEK)
    ]
    unstable, disabled = (
        Tile(*(found.count(status) for found in jobs))
        for status in (Status.UNSTABLE, Status.DISABLED)
    )
    return Headlines(off, unstable, disabled, reenabled, relapsed)


def latest_changes(reader: Reader, where: Filter) -> list[Change]:
    """Those of the last week, newest first."""
    return episode_changes(reader, replace(where, since=None), reader.now(where) - WEEK)[::-1]
