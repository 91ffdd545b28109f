"""The histories that a filter chooses. SQL finds the candidates, and `state_of` decides."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import case, func, select

from tracker.history.state import COVERED, Status, TargetState, state_of
from tracker.history.target import TargetHistory
from tracker.reports.query.conditions import spans_in_scope
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import (
    Condition,
    is_cited,
    may_be_covered,
    may_be_covered_or_skipped,
)
from tracker.reports.query.reader import Reader
from tracker.reports.query.results import JUDGED
from tracker.store import bulk
from tracker.store.source_tables import skips
from tracker.store.tables import spans, targets

_LOADED_AT_ONCE = 250  # few, since a caller may stop after the first rows


def target_states(reader: Reader, where: Filter) -> Iterator[tuple[TargetHistory, TargetState]]:
    """The targets with one of the filter's statuses; by default, those that an issue covers."""
    now = reader.now(where)
    by_default = JUDGED if where.verdicts else COVERED
    wanted = set(where.statuses or by_default)
    conditions = [spans.c.start <= now]
    if wanted <= set(COVERED):
        conditions.append(may_be_covered(now))
    elif wanted <= {*COVERED, Status.SKIPPED_IN_SOURCE}:
        conditions.append(may_be_covered_or_skipped(now))

    for history in histories_with(reader, where, *conditions):
        state = state_of(history, now, where.view)
        if state and state.status in wanted:
            yield history, state


def changed_since(reader: Reader, where: Filter, since: datetime) -> Iterator[TargetHistory]:
    """The filter's targets with a span or a skip that began or ended since then."""
    now = reader.now(where)
    skip_moved = skips.c.start.between(since, now) | skips.c.end.between(since, now)
    span_moved = spans.c.start.between(since, now) | spans.c.end.between(since, now)
    moved = may_be_covered(since) & span_moved  # the first half has an index
    for history in histories_with(reader, where, moved | is_cited(skip_moved)):
        if has_status(history, where, now):
            yield history


def has_status(history: TargetHistory, where: Filter, now: datetime) -> bool:
    """Whether it has one of the filter's statuses. True too if the filter asks for none."""
    if not where.statuses:
        return True
    state = state_of(history, now, where.view)
    return state is not None and state.status in where.statuses


def histories_with(reader: Reader, where: Filter, *on_span: Condition) -> Iterator[TargetHistory]:
    """The targets in scope that have such a span, roughly the open and last changed first."""
    # Grouped by the bare column, SQLite would read all spans in the order of its index.
    target = (spans.c.target_id + 0).label("target")
    is_open = func.max(case((spans.c.end.is_(None), 1), else_=0))
    last_change = func.max(func.coalesce(spans.c.end, spans.c.start))
    query = (
        select(target)
        .join_from(spans, targets)
        .where(*on_span, *spans_in_scope(reader, where))
        .group_by(target)
        .order_by(is_open.desc(), last_change.desc())
    )
    ids = reader.connection.scalars(query).all()
    for chunk in bulk.chunks(ids, _LOADED_AT_ONCE):
        yield from reader.histories(chunk)
