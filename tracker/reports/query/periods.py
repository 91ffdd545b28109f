"""SQL for the time of spans, episodes and skips."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, and_, select

from tracker.history.episodes import SHORTEST_GAP
from tracker.store.source_tables import skips
from tracker.store.tables import issues, spans

Condition = ColumnElement[bool]


def open_at(end: ColumnElement[Any], at: datetime) -> Condition:
    """The end comes after that instant, or has not come at all."""
    return end.is_(None) | (end > at)


def holds_at(columns: Any, at: datetime) -> Condition:
    """`Interval.holds`, for a table with `start` and `end`."""
    return and_(columns.start <= at, open_at(columns.end, at))


def may_be_covered(at: datetime) -> Condition:
    """The span holds, or ended so lately that its episode may go on."""
    return open_at(spans.c.end, at - SHORTEST_GAP)


def may_be_covered_or_skipped(at: datetime) -> Condition:
    return may_be_covered(at) | is_cited(holds_at(skips.c, at))


def is_cited(which_skips: Condition) -> Condition:
    """The span is one of a target whose issue such a skip cites."""
    cites = (issues.c.repo_id == skips.c.repo_id) & (issues.c.number == skips.c.issue)
    other = spans.alias()
    cited = (
        select(other.c.target_id)
        .join_from(skips, issues, cites)
        .join(other, other.c.issue_id == issues.c.id)
        .where(which_skips)
    )
    return spans.c.target_id.in_(cited)
