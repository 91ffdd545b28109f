"""Finds the waves in the timeline, so that a query can group its rows by wave.

Waves are found once, among all tests and jobs. A filter then chooses some of a wave's members, so
a wave is the same wherever it is shown.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from zlib import crc32

import numpy as np
from sqlalchemy import BigInteger, case, func, select, type_coerce

from tracker.history.columns import Bools, Column
from tracker.history.timeline import instant
from tracker.history.waves import Wave, WaveKind, close_waves, disable_waves
from tracker.reports.reader import Reader
from tracker.store.tables import issues, jobs, spans, targets, tests


@dataclass(frozen=True, slots=True)
class Member:
    """A disable or a close. A job's suite is its workflow."""

    period: int  # the period that it starts
    at: datetime
    key: int  # the target's id
    repo: str
    suite: str
    issue: int
    file: str
    error: str


@dataclass(frozen=True, slots=True)
class WaveIndex:
    """Every wave by its key, and for each period the key of the wave that started it, or ""."""

    waves: dict[str, Wave[Member]]
    keys: Column[str]


def wave_index(reader: Reader) -> WaveIndex:
    return reader.remember_across_polls("waves", lambda: _find(reader))


def _find(reader: Reader) -> WaveIndex:
    view = reader.view()
    is_job = view.timeline.is_job
    starts, ends = _details(reader, "disabled"), _details(reader, "closed")
    found = []
    for of_kind in (~is_job, is_job):
        found += disable_waves(list(_members(reader, view.starts_episode & of_kind, starts)))
        found += close_waves(_members(reader, view.ends_episode & of_kind, ends))

    codes = np.zeros(len(is_job), dtype=np.int32)
    for code, wave in enumerate(found, start=1):
        codes[[member.period for member in wave.members]] = code
    keys = [_key(wave) for wave in found]
    return WaveIndex(dict(zip(keys, found, strict=True)), Column(["", *keys], codes))


def _key(wave: Wave[Member]) -> str:
    """Identifies the wave in a link. The shared error is hashed, as it may be long or private."""
    first = wave.members[0]
    checksum = crc32(f"{first.repo} {first.suite} {wave.shared} {wave.value}".encode())
    return f"{wave.kind}-{wave.start:%Y%m%d-%H%M%S}-{checksum:08x}"


# By target and time: the workflow, the issue, the file and the error.
_Details = dict[tuple[int, int], tuple[str, int, str, str]]


def _members(reader: Reader, chosen: Bools, details: _Details) -> Iterator[Member]:
    timeline = reader.timeline
    periods = np.flatnonzero(chosen)
    for period, target, at in zip(
        periods.tolist(),
        timeline.target[periods].tolist(),
        timeline.start[periods].tolist(),
        strict=True,
    ):
        workflow, issue, file, error = details[target, at]
        suite = workflow or timeline.suite[period]
        yield Member(period, instant(at), target, timeline.repo[period], suite, issue, file, error)


def _details(reader: Reader, kind: WaveKind) -> _Details:
    """The details of each start of a span, or of each end."""
    edge = spans.c.start if kind == "disabled" else spans.c.end
    own_error = case((issues.c.error_key == targets.c.key, issues.c.error_signature), else_="")
    query = (
        select(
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
