"""The tests that are skipped in source under a filter: the second part of "not running"."""

from dataclasses import dataclass, replace
from datetime import datetime

from tracker.conventions.labels import NO_OWNER
from tracker.history.intervals import Interval
from tracker.history.target import TargetHistory
from tracker.history.views import View
from tracker.parsing import Kind
from tracker.reports.query.choices import platform_names
from tracker.reports.query.episodes import By
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import is_cited
from tracker.reports.query.reader import Reader
from tracker.reports.query.states import has_status, histories_with
from tracker.store.source_tables import skips


@dataclass(frozen=True, slots=True, kw_only=True)
class InSource(Interval):
    """A stretch in which only a skip kept a test from running, as one group counts it."""

    group: str
    suite: str


def in_source(reader: Reader, where: Filter, by: By | None = None) -> list[InSource]:
    """Those begun by the filter's "now", grouped as `episode_table` groups episodes.

    Few tests ever have a skip, so these are worked out as `list` does it, and not stored.
    """
    if where.kind is Kind.JOB:
        return []
    now = reader.now(where)
    platforms = where.platforms or platform_names(reader)
    stretches = []
    for history in _ever_skipped(reader, where, now):
        for group, view in _groups(history, where.view, by, platforms).items():
            for stretch in history.in_source(view):
                if stretch.start <= now:
                    end = stretch.end_by(now)
                    row = InSource(start=stretch.start, end=end, group=group, suite=history.suite)
                    stretches.append(row)
    return stretches


def _ever_skipped(reader: Reader, where: Filter, now: datetime) -> list[TargetHistory]:
    where = replace(where.tests, since=None)

    def load() -> list[TargetHistory]:
        histories = histories_with(reader, where, is_cited(skips.c.start <= now))
        return [history for history in histories if has_status(history, where, now)]

    return reader.remember(("ever skipped", where), load)


def _groups(
    history: TargetHistory, view: View, by: By | None, platforms: tuple[str, ...]
) -> dict[str, View]:
    """The groups that a test counts in, each with the view that it takes."""
    if by == "platform":
        return {name: replace(view, platforms=(name,)) for name in platforms}
    if by == "owner":
        return dict.fromkeys(history.owners or [NO_OWNER], view)
    if by == "suite":
        return {history.suite: view}
    return {"": view}
