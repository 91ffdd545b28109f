"""Finds the waves of disables and closes that explain the jumps in the charts."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import BigInteger, case, func, type_coerce
from sqlalchemy import select as sql_select

from tracker.filters import Filter
from tracker.history.timeline import instant
from tracker.history.waves import Wave, WaveKind, close_waves, disable_waves
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.query import Query, What, count, select
from tracker.reports.reader import Reader
from tracker.store.tables import issues, jobs, spans, targets, tests
from tracker.times import SECOND, iso

_WHAT: dict[WaveKind, What] = {"disabled": What.DISABLED, "closed": What.CLOSED}


@dataclass(frozen=True, slots=True, kw_only=True)
class WaveRow:
    """One incident."""

    repo: str
    kind: WaveKind
    label: str
    start: datetime
    end: datetime
    count: int  # of distinct tests or jobs
    shared: str
    value: str
    issues: tuple[int, ...] = field(repr=False)
    targets: frozenset[int] = field(repr=False, metadata=INTERNAL)

    @property
    def key(self) -> str:
        """Identifies the wave in a link."""
        return f"{self.repo} {self.kind} {iso(self.start)} {self.value}".strip()

    def query(self, filters: Filter) -> Query:
        """The query for the wave's tests that match the filter."""
        return Query(
            filters,
            _WHAT[self.kind],
            start=self.start - SECOND,
            end=self.end,
            once_each=True,
            among=self.targets,
        )


@dataclass(frozen=True, slots=True)
class _Member:
    """A disable or a close. A job's suite is its workflow."""

    at: datetime
    key: int  # the target's id
    repo: str
    suite: str
    issue: int
    file: str
    error: str


def find_waves(reader: Reader, filters: Filter) -> list[WaveRow]:
    """The waves of tests, newest first. If the filter asks for jobs, the waves of jobs."""
    starts = _members(reader, filters, "disabled")
    ends = _members(reader, filters, "closed")
    kind = filters.kind or Kind.TEST
    waves = [_row(wave, kind) for wave in disable_waves(starts) + close_waves(ends)]
    return sorted(waves, key=lambda wave: (wave.start, wave.label), reverse=True)


def largest(waves: list[WaveRow], filters: Filter, most: int) -> list[WaveRow]:
    """The largest waves within the filter's date range."""
    if filters.since:
        waves = [wave for wave in waves if wave.start > filters.since]
    if filters.until:
        waves = [wave for wave in waves if wave.end <= filters.until]
    return sorted(waves, key=lambda wave: -wave.count)[:most]


def shares_of(reader: Reader, filters: Filter, waves: list[WaveRow]) -> list[WaveRow]:
    """These waves, counting only the filter's tests. This is much faster than `find_waves`."""
    shares = []
    for wave in waves:
        own = count(reader, wave.query(filters.tests))
        if own == wave.count:
            shares.append(wave)
        elif own:
            shares.append(replace(wave, count=own, label=f"{own:,} of {wave.label}"))
    return shares


def _members(reader: Reader, filters: Filter, kind: WaveKind) -> list[_Member]:
    selection = select(reader, Query(filters, _WHAT[kind]))
    timeline = selection.view.timeline
    details = reader.remember(("wave details", kind), lambda: _details(reader, kind))
    members = []
    for period, target, at in zip(
        selection.periods.tolist(),
        selection.targets.tolist(),
        selection.times.tolist(),
        strict=True,
    ):
        workflow, issue, file, error = details[target, at]
        suite = workflow or timeline.suite[period]
        members.append(
            _Member(instant(at), target, timeline.repo[period], suite, issue, file, error)
        )
    return members


def _details(reader: Reader, kind: WaveKind) -> dict[tuple[int, int], tuple[str, int, str, str]]:
    """By target and time: the workflow, issue, file and error of each start or end of a span."""
    edge = spans.c.start if kind == "disabled" else spans.c.end
    own_error = case((issues.c.error_key == targets.c.key, issues.c.error_signature), else_="")
    query = (
        sql_select(
            spans.c.target_id,
            type_coerce(edge, BigInteger),
            func.coalesce(jobs.c.workflow, ""),
            issues.c.number,
            func.coalesce(tests.c.file, ""),
            own_error,
        )
        .select_from(spans.join(issues).join(targets).outerjoin(jobs).outerjoin(tests))
        .where(spans.c.effective)
        .order_by(issues.c.number.desc())  # of several issues, the oldest is kept
    )
    return {(target, at): tuple(details) for target, at, *details in reader.rows(query)}


def _row(wave: Wave[_Member], kind: Kind) -> WaveRow:
    members = wave.members
    return WaveRow(
        repo=members[0].repo,
        kind=wave.kind,
        label=wave.label_for(kind),
        start=wave.start,
        end=wave.end,
        count=wave.size,
        shared="workflow" if kind is Kind.JOB and wave.shared else wave.shared,
        value=wave.value,
        issues=tuple(sorted({member.issue for member in members})),
        targets=frozenset(member.key for member in members),
    )
