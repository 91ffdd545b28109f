"""The tests or jobs behind one point of a history."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import select

from tracker.history.state import NOT_RUNNING, OFF
from tracker.parsing import Kind
from tracker.reports.query.conditions import in_scope
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.state.targets import TargetRow, list_targets
from tracker.store.tables import targets


def counted_at(
    reader: Reader, where: Filter, at: datetime, platform: str | None = None
) -> list[TargetRow]:
    """What `daily_counts` counts at that instant, in total or on one platform's line.

    This is more than the list with an earlier "now": the verdict, the assignee and `only`
    choose the history's targets as they are at its end. The filter's statuses play no part.
    """
    if where.kind is not Kind.JOB:
        where = where.tests
    statuses = OFF if where.kind is Kind.JOB else NOT_RUNNING
    then = replace(where, until=at, statuses=statuses, verdicts=(), assignees=(), only=False)
    if platform:
        then = replace(then, platforms=(platform,))

    scope = in_scope(reader, where, targets.c, targets.c.id)
    chosen_ids = set(reader.connection.scalars(select(targets.c.id).where(*scope)))
    return [row for row in list_targets(reader, then) if row.id in chosen_ids]
