"""The stored episodes under a filter, as a table for reports to aggregate."""

import json
from dataclasses import replace
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
    Subquery,
    Text,
    bindparam,
    case,
    cast,
    func,
    literal,
    select,
    type_coerce,
    union_all,
)

from tracker.conventions.platforms import ALL, KNOWN
from tracker.history.episodes import SHORTEST_GAP
from tracker.history.reasons import PRECEDENCE
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, open_at
from tracker.reports.state.targets import target_states
from tracker.store.tables import episodes, labels, platforms, suites, tests

By = Literal["platform", "suite", "owner"]
_FOREVER = 2**40
_COLUMNS = (
    *("target_id", "repo_id", "number", "issue", "start"),
    *("end", "reason", "outcome", "back", "next_start"),
)


def seconds(instant: ColumnElement[Any]) -> ColumnElement[int]:
    return type_coerce(instant, BigInteger)


def count_if(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def collected(number: ColumnElement[Any]) -> ColumnElement[str]:
    """All values in one cell, for `numbers_in`. That is far quicker than rows, or `GROUP BY`."""
    return func.aggregate_strings(cast(number, Text), ",")


def numbers_in(cell: str | None) -> list[int]:
    return list(json.loads(f"[{cell or ''}]"))


def episode_table(
    reader: Reader, where: Filter, by: By | None = None, *, only_open: bool = False
) -> Subquery:
    """Episodes begun by the filter's "now", with a column `group`. Tests, unless told jobs."""
    where = where if where.kind else where.tests

    def seen_on(names: tuple[str, ...]) -> Select[Any]:
        query, now = _select(reader, where, names), reader.now(where)
        start, end = query.selected_columns["start", "end"]
        return query.where(start <= now, *([open_at(end, now)] if only_open else []))

    if by == "platform":
        names = where.platforms or platform_names(reader)
        parts = (seen_on((name,)).add_columns(literal(name).label("group")) for name in names)
        return union_all(*parts).subquery()
    rows = seen_on(where.platforms).subquery()
    if by == "suite":
        query = select(rows, suites.c.name.label("group"))
        query = query.join_from(rows, tests, tests.c.target_id == rows.c.target_id).join(suites)
    elif by == "owner":
        owns = (labels.c.target_id == rows.c.target_id) & labels.c.is_owner
        query = select(rows, labels.c.name.label("group")).join_from(rows, labels, owns)
    else:
        query = select(rows, literal("").label("group"))
    return query.subquery()


def platform_names(reader: Reader) -> tuple[str, ...]:
    """CI's own, then any other word that a repository without CI rules has used."""
    used = set(reader.connection.scalars(select(platforms.c.name).limit(100)))
    return (*KNOWN, *sorted(used - {ALL, *KNOWN}))


def _select(reader: Reader, where: Filter, on: tuple[str, ...]) -> Select[Any]:
    views = replace(where.view, platforms=on).stored_as(where.kind or Kind.TEST)
    scope = reader.in_scope(where, episodes.c, episodes.c.target_id)
    if 0 < len(where.statuses) < len(Status):
        ids = _ids_with_status(reader, where)  # inlined, since they can outnumber the parameters
        scope.append(episodes.c.target_id.in_(bindparam(None, ids, literal_execute=True)))
    query = select(*episodes.c[_COLUMNS]).where(episodes.c.view.in_(views), *scope)
    return query if len(views) == 1 else select(*_merged(query.subquery()).c[_COLUMNS])


def _ids_with_status(reader: Reader, where: Filter) -> list[int]:
    if where not in reader.ids_by_status:
        reader.ids_by_status[where] = [history.id for history, _ in target_states(reader, where)]
    return reader.ids_by_status[where]


def _merged(rows: Subquery) -> Subquery:
    """Join several views' episodes into those of their union, as `episodes_of` joins spans."""
    stretches = _numbered(rows)
    c = stretches.c
    together: dict[str, Any] = {"partition_by": (c.target_id, c.stretch)}
    precedence = case(PRECEDENCE, value=c.reason)
    last_first = (func.coalesce(seconds(c.end), _FOREVER).desc(), precedence)
    ranked = select(
        *c["target_id", "stretch", "repo_id", "end", "reason", "outcome", "back"],
        func.first_value(c.issue).over(**together, order_by=(c.start, c.issue)).label("issue"),
        func.min(c.start).over(**together).label("start"),
        func.row_number().over(**together, order_by=last_first).label("rank"),
    ).subquery()
    c = ranked.c
    following = func.lead(c.start, type_=c.start.type).over(
        partition_by=c.target_id, order_by=c.stretch
    )
    whole = select(
        *c["target_id", "repo_id", "issue", "start", "end", "reason", "outcome"],
        c.stretch.label("number"),
        case((c.back >= following, None), else_=c.back).label("back"),
        following.label("next_start"),
    ).where(c.rank == 1)
    return whole.subquery()


def _numbered(rows: Subquery) -> Subquery:
    """Number each target's stretches: a row opens one if no earlier row reaches it."""
    reach = func.max(func.coalesce(seconds(rows.c.end), _FOREVER))
    reached = reach.over(partition_by=rows.c.target_id, order_by=rows.c.start, rows=(None, -1))
    continues = seconds(rows.c.start) - reached < int(SHORTEST_GAP.total_seconds())
    marked = select(rows, case((continues, 0), else_=1).label("opens")).subquery()
    stretch = func.sum(marked.c.opens).over(
        partition_by=marked.c.target_id, order_by=marked.c.start
    )
    return select(marked, stretch.label("stretch")).subquery()
