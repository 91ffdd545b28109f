"""Statements on many rows, in SQL that both databases run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import Column, Connection, Dialect, Table, UpdateBase, select

T = TypeVar("T")
Values = Mapping[str, Any]
_insert_into = cache(Table.insert)


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Pieces small enough for an `IN` list."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    """The rows must share their keys, and a column that they leave out gets no default."""
    execute(connection, _insert_into(table), rows)


def execute(connection: Connection, statement: UpdateBase, rows: Sequence[Values]) -> None:
    """Run it for each row. Converting by column is several times faster than SQLAlchemy's way."""
    if not rows:
        return
    if not connection.dialect.positional:
        connection.execute(statement, rows)
        return
    sql, converters = _compile(connection.dialect, statement, tuple(rows[0]))
    columns = [
        map(convert, map(itemgetter(name), rows)) if convert else map(itemgetter(name), rows)
        for name, convert in converters.items()
    ]
    connection.exec_driver_sql(sql, list(zip(*columns, strict=True)))


def insert_missing(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    dialect = import_module(f"sqlalchemy.dialects.{connection.dialect.name}")
    if rows:
        connection.execute(dialect.insert(table).on_conflict_do_nothing(), rows)


def ids_by(
    connection: Connection, key: Column[Any], repo_id: int, wanted: Iterable[T]
) -> dict[T, int]:
    """The ids of a repository's rows that have these keys."""
    query = select(key, key.table.c.id).where(key.table.c.repo_id == repo_id)
    found = (connection.execute(query.where(key.in_(chunk))).all() for chunk in chunks(wanted))
    return {value: row_id for rows in found for value, row_id in rows}


@lru_cache(maxsize=100)
def _compile(
    dialect: Dialect, statement: UpdateBase, names: tuple[str, ...]
) -> tuple[str, dict[str, Callable[[Any], Any] | None]]:
    """The SQL, and its parameters in order, each with what turns a value into the driver's."""
    compiled = statement.compile(dialect=dialect, column_keys=list(names))
    types = {name: compiled.binds[name].type for name in compiled.positiontup or ()}
    return str(compiled), {name: kind.bind_processor(dialect) for name, kind in types.items()}
