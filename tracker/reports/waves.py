"""The incidents behind the jumps in the charts."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Subquery, select

from tracker.history.waves import Wave, WaveKind, close_waves, disable_waves
from tracker.reports.episodes import episode_table
from tracker.reports.filter import Filter
from tracker.reports.reader import Reader
from tracker.reports.trend import within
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
    issues: tuple[int, ...]
    _targets: frozenset[int]

    def includes(self, target: int) -> bool:
        return target in self._targets


def find_waves(reader: Reader, where: Filter) -> list[WaveRow]:
    """Newest first."""
    rows = episode_table(reader, where.tests)
    starts, ends = (_moments(reader, where, rows, at) for at in (rows.c.start, rows.c.end))
    found = map(_row, [*disable_waves(starts), *close_waves(ends)])
    return sorted(found, key=lambda wave: (wave.start, wave.label), reverse=True)


def largest(waves: list[WaveRow], most: int) -> list[WaveRow]:
    return sorted(waves, key=lambda wave: -wave.count)[:most]


def _moments(reader: Reader, where: Filter, rows: Subquery, at: ColumnElement[Any]) -> list[Any]:
    opener = (issues.c.repo_id == rows.c.repo_id) & (issues.c.number == rows.c.issue)
    query = (
        select(at.label("at"), rows.c.target_id, rows.c.issue, tests.c.file)
        .add_columns(repositories.c.name.label("repo"), suites.c.name.label("suite"))
        .add_columns(issues.c.error_signature.label("error"))
        .join_from(rows, tests, tests.c.target_id == rows.c.target_id)
        .join(suites, suites.c.id == tests.c.suite_id)
        .join(issues, opener)
        .join(repositories, repositories.c.id == rows.c.repo_id)
    )
    return reader.rows(query.where(within(reader, where, at)))


def _row(wave: Wave[Any]) -> WaveRow:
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
        frozenset(member.target_id for member in members),
    )
