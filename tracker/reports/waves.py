"""The incidents behind the jumps in the charts."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Subquery, case, func, or_, select

from tracker.history.waves import Wave, WaveKind, close_waves, disable_waves
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.change.episode_rows import EpisodeRow, episode_rows
from tracker.reports.change.weeks import Event, episode_start
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import episode_table
from tracker.filters import Filter
from tracker.reports.reader import Reader
from tracker.store.tables import issues, jobs, repositories, suites, targets, tests
from tracker.times import iso


@dataclass(frozen=True, slots=True, kw_only=True)
class WaveRow:
    """One incident."""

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

    @property
    def key(self) -> str:
        """What tells it from every other wave, for a link."""
        return f"{self.repo} {self.kind} {iso(self.start)} {self.value}".strip()

    def includes(self, target: int) -> bool:
        return target in self.targets


@dataclass(frozen=True, slots=True)
class _Moment:
    """The start or the end of an episode. A job's suite is its workflow."""

    at: datetime
    target: int
    issue: int
    repo: str
    suite: str
    file: str
    error: str


def find_waves(reader: Reader, filters: Filter) -> list[WaveRow]:
    """Newest first. They are waves of tests, unless the filter asks for jobs."""
    rows = episode_table(reader, filters)
    starts = _moments(reader, filters, rows, rows.c.start)
    ends = _moments(reader, filters, rows, rows.c.end)
    kind = filters.kind or Kind.TEST
    waves = [_row(wave, kind) for wave in disable_waves(starts) + close_waves(ends)]
    return sorted(waves, key=lambda wave: (wave.start, wave.label), reverse=True)


def largest(waves: list[WaveRow], filters: Filter, most: int) -> list[WaveRow]:
    """Of those that lie within the filter's dates."""
    if filters.since:
        waves = [wave for wave in waves if wave.start >= filters.since]
    if filters.until:
        waves = [wave for wave in waves if wave.end <= filters.until]
    return sorted(waves, key=lambda wave: -wave.count)[:most]


def shares_of(reader: Reader, filters: Filter, waves: list[WaveRow]) -> list[WaveRow]:
    """These waves, counting only the filter's tests. Far cheaper than finding waves anew."""
    if not waves:
        return []
    rows = episode_table(reader, filters.tests)
    during = [_event_of(wave, rows).at.between(wave.start, wave.end) for wave in waves]
    # Each row says, for each wave in turn, whether the episode falls in it.
    candidates = reader.rows(select(rows.c.target_id, *during).where(or_(*during)))

    counts = [0] * len(waves)
    for target, *falls_in in candidates:
        for index, wave in enumerate(waves):
            if falls_in[index] and wave.includes(target):
                counts[index] += 1
    return [_share(wave, count) for wave, count in zip(waves, counts, strict=True) if count]


def members_of(reader: Reader, filters: Filter, wave: WaveRow) -> list[EpisodeRow]:
    """The episodes that `shares_of` counts for this wave, oldest first."""
    rows = episode_table(reader, filters.tests)
    event = _event_of(wave, rows)
    during = event.at.between(wave.start, wave.end) & in_period(reader, filters, event.at)
    candidates = episode_rows(reader, rows, event, during)
    return [row for row in candidates if wave.includes(row.target_id)]


def _event_of(wave: WaveRow, rows: Subquery) -> Event:
    """The end of an episode that such a wave is made of."""
    if wave.kind == "disabled":
        return episode_start(rows)
    # The close itself: a test that moved into source may come back much later.
    return Event(at=rows.c.end, group=rows.c.outcome)


def _share(wave: WaveRow, count: int) -> WaveRow:
    if count == wave.count:
        return wave
    return replace(wave, count=count, label=f"{count:,} of {wave.label}")


def _moments(
    reader: Reader, filters: Filter, rows: Subquery, at: ColumnElement[Any]
) -> list[_Moment]:
    opened_it = (issues.c.repo_id == rows.c.repo_id) & (issues.c.number == rows.c.issue)
    own_error = case((issues.c.error_key == targets.c.key, issues.c.error_signature), else_="")
    query = (
        select(
            at,
            rows.c.target_id,
            rows.c.issue,
            repositories.c.name,
            func.coalesce(suites.c.name, jobs.c.workflow),
            func.coalesce(tests.c.file, ""),
            own_error,
        )
        .join_from(rows, targets, targets.c.id == rows.c.target_id)
        .join(issues, opened_it)
        .join(repositories, repositories.c.id == rows.c.repo_id)
        .outerjoin(jobs, jobs.c.target_id == rows.c.target_id)
        .outerjoin(tests, tests.c.target_id == rows.c.target_id)
        .outerjoin(suites, suites.c.id == tests.c.suite_id)
        .where(in_period(reader, filters, at))
    )
    return [_Moment(*row) for row in reader.rows(query)]


def _row(wave: Wave[_Moment], kind: Kind) -> WaveRow:
    members = wave.members
    return WaveRow(
        repo=members[0].repo,
        kind=wave.kind,
        label=wave.label_for(kind),
        start=wave.start,
        end=wave.end,
        count=len(members),
        shared="workflow" if kind is Kind.JOB and wave.shared else wave.shared,
        value=wave.value,
        issues=tuple(sorted({member.issue for member in members})),
        targets=frozenset(member.target for member in members),
    )
