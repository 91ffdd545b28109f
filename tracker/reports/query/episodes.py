"""The stored episodes under a filter, as a table for reports to aggregate."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, get_args

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
    Subquery,
    case,
    func,
    literal,
    select,
    type_coerce,
    union_all,
)

from tracker.history.episodes import SHORTEST_GAP
from tracker.history.reasons import PRECEDENCE, Outcome
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.reports.query.choices import platform_names
from tracker.reports.query.conditions import in_scope, one_of
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import holds_at
from tracker.reports.query.reader import Reader
from tracker.reports.query.states import target_states
from tracker.store.tables import episodes, labels, suites, tests

By = Literal["platform", "suite", "owner"]
GROUPINGS: tuple[By, ...] = get_args(By)

_FOREVER = 2**40  # in Unix seconds; stands in for an end that has not come
_COLUMNS = (
    "target_id",
    "repo_id",
    "number",
    "issue",
    "start",
    "end",
    "reason",
    "outcome",
    "resumed_at",
    "next_start",
)


@dataclass(frozen=True, slots=True)
class Resolution:
    """When and how an episode was settled, as two columns."""

    at: ColumnElement[datetime]
    outcome: ColumnElement[str]


def resolution(rows: Subquery, now: datetime) -> Resolution:
    """`Episode.resolution`, for a table of episodes."""
    came_back = rows.c.resumed_at <= now
    return Resolution(
        at=case((came_back, rows.c.resumed_at), else_=rows.c.end),
        outcome=case((came_back, Outcome.REENABLED.value), else_=rows.c.outcome),
    )


def seconds(instant: ColumnElement[Any]) -> ColumnElement[int]:
    """An instant as the Unix seconds that it is stored as, for arithmetic."""
    return type_coerce(instant, BigInteger)


def count_if(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def episode_table(
    reader: Reader, where: Filter, by: By | None = None, *, only_open: bool = False
) -> Subquery:
    """Episodes begun by the filter's "now", with a column `group`. Tests, unless told jobs."""
    if where.kind is None:
        where = where.tests

    if by == "platform":
        parts = []
        for name in where.platforms or platform_names(reader):
            seen = _seen_on(reader, where, (name,), only_open=only_open)
            parts.append(seen.add_columns(literal(name).label("group")))
        return union_all(*parts).subquery()

    rows = _seen_on(reader, where, where.platforms, only_open=only_open).subquery()
    if by == "suite":
        query = select(rows, suites.c.name.label("group"))
        query = query.join_from(rows, tests, tests.c.target_id == rows.c.target_id).join(suites)
    elif by == "owner":
        owns = (labels.c.target_id == rows.c.target_id) & labels.c.is_owner
        query = select(rows, labels.c.name.label("group")).join_from(rows, labels, owns)
    else:
        query = select(rows, literal("").label("group"))
    return query.subquery()


def _seen_on(
    reader: Reader, where: Filter, platforms: tuple[str, ...], *, only_open: bool
) -> Select[Any]:
    """The episodes of the filter's targets, as these platforms together see them."""
    views = replace(where.view, platforms=platforms).stored_as(where.kind or Kind.TEST)
    scope = in_scope(reader, where, episodes.c, episodes.c.target_id)
    if where.statuses and not set(where.statuses) >= set(Status):
        scope.append(one_of(episodes.c.target_id, _ids_with_status(reader, where)))

    query = select(*episodes.c[_COLUMNS]).where(episodes.c.view.in_(views), *scope)
    if len(views) > 1:
        query = select(*_merged(query.subquery()).c[_COLUMNS])

    now = reader.now(where)
    columns = query.selected_columns
    return query.where(holds_at(columns, now) if only_open else columns.start <= now)


def _ids_with_status(reader: Reader, where: Filter) -> list[int]:
    def ids() -> list[int]:
        return [history.id for history, _ in target_states(reader, where)]

    return reader.remember(("ids with status", where), ids)


def _merged(rows: Subquery) -> Subquery:
    """Join several views' episodes into those of their union, as `episodes_of` joins spans."""
    ranked = _ranked(_numbered(rows)).c
    next_start = func.lead(ranked.start, type_=ranked.start.type).over(
        partition_by=ranked.target_id, order_by=ranked.run
    )
    resumed_at = case((ranked.resumed_at >= next_start, None), else_=ranked.resumed_at)
    query = select(
        *ranked["target_id", "repo_id", "issue", "start", "end", "reason", "outcome"],
        ranked.run.label("number"),
        resumed_at.label("resumed_at"),
        next_start.label("next_start"),
    )
    return query.where(ranked.rank == 1).subquery()


def _numbered(rows: Subquery) -> Subquery:
    """Number each target's runs of episodes: a row opens one if no earlier row reaches it."""
    latest_end = func.max(func.coalesce(seconds(rows.c.end), _FOREVER))
    reached = latest_end.over(partition_by=rows.c.target_id, order_by=rows.c.start, rows=(None, -1))
    continues = seconds(rows.c.start) - reached < int(SHORTEST_GAP.total_seconds())
    marked = select(rows, case((continues, 0), else_=1).label("opens")).subquery()
    run = func.sum(marked.c.opens).over(partition_by=marked.c.target_id, order_by=marked.c.start)
    return select(marked, run.label("run")).subquery()


def _ranked(numbered: Subquery) -> Subquery:
    """Give every row its run's start and first issue. Rank 1 is the row that ends the run."""
    row = numbered.c
    run = (row.target_id, row.run)
    first_issue = func.first_value(row.issue).over(
        partition_by=run, order_by=(row.start, row.issue)
    )
    last_end_first = func.coalesce(seconds(row.end), _FOREVER).desc()
    precedence = case(PRECEDENCE, value=row.reason)
    rank = func.row_number().over(partition_by=run, order_by=(last_end_first, precedence))
    return select(
        *row["target_id", "run", "repo_id", "end", "reason", "outcome", "resumed_at"],
        first_issue.label("issue"),
        func.min(row.start).over(partition_by=run).label("start"),
        rank.label("rank"),
    ).subquery()
