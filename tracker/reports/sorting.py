"""The order of a query's rows.

Building a row is slow, so the rows are sorted in the timeline's arrays, and only those of one page
are built.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import select

from tracker.history.columns import Column, Ints
from tracker.history.state import Change, Status
from tracker.reports.evidence.results import verdicts_by_id
from tracker.reports.query import Query, Selection, What
from tracker.reports.reader import Reader
from tracker.store.tables import targets

_STATUS_ORDER = {status: position for position, status in enumerate(Status)}
_CHANGE_ORDER = {change: position for position, change in enumerate(Change)}

QUICK_COLUMNS = {
    "name",
    "status",
    "verdict",
    "since",
    "disabled_days",
    "relapses",
    "owners",
    "at",
    "change",
    "episode",
}


@dataclass(frozen=True, slots=True)
class Order:
    """A column to sort by. Rows that have no value in it come last."""

    column: str
    descending: bool = False


def sorted_positions(
    reader: Reader, query: Query, selection: Selection, order: Order | None = None
) -> Ints:
    """The positions of the selection's rows, sorted by `order` and then by the default order.

    The column of `order` must be one of `QUICK_COLUMNS`.
    """
    keys = _default_keys(reader, query, selection)
    if order:
        key = _key(reader, query, selection, order.column)
        keys = [key < 0, -key if order.descending else key, *keys]
    return np.lexsort(keys[::-1])


def _default_keys(reader: Reader, query: Query, selection: Selection) -> list[Any]:
    view, periods = selection.view, selection.periods
    timeline = view.timeline
    repo = _ranks(timeline.repo.take(periods))
    suite = _ranks(timeline.suite.take(periods))
    name = _key(reader, query, selection, "name")
    if query.what.is_instant:
        # The column `status` has no `partly_reenabled`, so such tests stay among the disabled.
        status = view.status.take(periods).numbers(_STATUS_ORDER.__getitem__)
        return [status, -view.since[periods], repo, suite, name]
    if query.what is What.DIFFERENCES:
        change = selection.changes.numbers(lambda each: _CHANGE_ORDER[each] if each else 0)
        return [change, timeline.is_job[periods], repo, suite, name]
    return [-selection.times, suite, name]


def _key(reader: Reader, query: Query, selection: Selection, column: str) -> Ints:
    """For each row, a number that sorts like its value in this column, or -1 for no value."""
    view, periods = selection.view, selection.periods
    match column:
        case "name":
            return reader.remember("name ranks", lambda: _name_ranks(reader))[selection.targets]
        case "status":
            return _ranks(Column.of(map(view.status_of, periods.tolist())))
        case "verdict":
            verdicts = verdicts_by_id(reader, query.filters.at(query.end or query.filters.until))
            return _ranks(Column.of(map(verdicts.get, selection.targets.tolist())))
        case "since":
            return view.since[periods]
        case "disabled_days":
            return view.time_disabled(periods, selection.end)
        case "relapses":
            return np.maximum(view.number[periods] - 1, 0)
        case "owners":
            return _ranks(view.timeline.owners.take(selection.subjects))
        case "at":
            return selection.times
        case "change":
            return _ranks(selection.changes)
        case _:
            return view.number[periods]


def _ranks(column: Column[Any]) -> Ints:
    in_order = sorted(value for value in column.values if value is not None)
    ranks = {value: rank for rank, value in enumerate(in_order)}
    return column.numbers(lambda value: ranks.get(value, -1))


def _name_ranks(reader: Reader) -> Ints:
    """Each target's rank by name, indexed by id. Python sorts, since databases sort differently."""
    by_name = sorted(map(tuple, reader.rows(select(targets.c.name, targets.c.key, targets.c.id))))
    ids = [target for _name, _key, target in by_name]
    ranks = np.zeros(max(ids, default=0) + 1, dtype=np.int64)
    ranks[ids] = np.arange(len(ids))
    return ranks
