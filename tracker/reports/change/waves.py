"""The incidents behind the jumps in the charts."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Subquery, case, or_, select

from tracker.history.waves import Wave, WaveKind, close_waves, disable_waves
from tracker.records import INTERNAL
from tracker.reports.change.trend import within
from tracker.reports.query.episodes import collected, episode_table, numbers_in
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.store.tables import issues, repositories, suites, tests


@dataclass(frozen=True, slots=True)
class WaveRow:
    repo: str
    kind: WaveKind
    label: str
    start: datetime
    end: datetime
    count: int
    shared: str
    value: str
    issues: tuple[int, ...] = field(repr=False)
    targets: frozenset[int] = field(repr=False, metadata=INTERNAL)

    def includes(self, target: int) -> bool:
        return target in self.targets


class _Moment(NamedTuple):
    at: datetime
    target: int
    issue: int
    repo: str
    suite: str
    file: str
    error: str


def find_waves(reader: Reader, where: Filter) -> list[WaveRow]:
    """Newest first."""
    rows = episode_table(reader, where.tests)
    starts, ends = (_moments(reader, where, rows, at) for at in (rows.c.start, rows.c.end))
    found = map(_row, [*disable_waves(starts), *close_waves(ends)])
    return sorted(found, key=lambda wave: (wave.start, wave.label), reverse=True)


def largest(waves: list[WaveRow], where: Filter, most: int) -> list[WaveRow]:
    since, until = where.since, where.until
    inside = (w for w in waves if w.start >= (since or w.start) and w.end <= (until or w.end))
    return sorted(inside, key=lambda wave: -wave.count)[:most]


def shares_of(reader: Reader, where: Filter, waves: list[WaveRow]) -> list[WaveRow]:
    """These waves, counting only the filter's tests. Far cheaper than finding waves anew."""
    if not waves:
        return []
    rows = episode_table(reader, where.tests)
    moments = {"disabled": rows.c.start, "closed": rows.c.end}
    during = [moments[wave.kind].between(wave.start, wave.end) for wave in waves]
    query = select(*(collected(case((when, rows.c.target_id))) for when in during))
    cells = reader.rows(query.where(or_(*during)))[0]
    return [share for share in map(_share, waves, cells) if share.count]


def _share(wave: WaveRow, targets: str | None) -> WaveRow:
    count = sum(map(wave.includes, numbers_in(targets)))
    label = wave.label if count == wave.count else f"{count:,} of {wave.label}"
    return replace(wave, count=count, label=label)


def _moments(
    reader: Reader, where: Filter, rows: Subquery, at: ColumnElement[Any]
) -> list[_Moment]:
    opener = (issues.c.repo_id == rows.c.repo_id) & (issues.c.number == rows.c.issue)
    query = (
        select(at, rows.c.target_id, rows.c.issue)
        .add_columns(repositories.c.name, suites.c.name, tests.c.file, issues.c.error_signature)
        .join_from(rows, tests, tests.c.target_id == rows.c.target_id)
        .join(suites, suites.c.id == tests.c.suite_id)
        .join(issues, opener)
        .join(repositories, repositories.c.id == rows.c.repo_id)
    )
    return list(map(_Moment._make, reader.rows(query.where(within(reader, where, at)))))


def _row(wave: Wave[_Moment]) -> WaveRow:
    members = wave.members
    return WaveRow(
        members[0].repo,
        wave.kind,
        wave.label,
        wave.start,
        wave.end,
        len(members),
        wave.shared,
        wave.value,
        tuple(sorted({member.issue for member in members})),
        frozenset(member.target for member in members),
    )
