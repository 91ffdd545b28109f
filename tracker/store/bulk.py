"""Statements on many rows, in SQL that both databases run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Column, Connection, Table, UpdateBase, select
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")
Values = Mapping[str, Any]


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Split the items into lists that are small enough for SQL's `IN`."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def execute(connection: Connection, statement: UpdateBase, rows: Sequence[Values]) -> None:
    """Run the statement for each row. The rows must share their keys."""
    if rows:  # with none, SQLAlchemy would run it once, with no values
        connection.execute(statement, rows)


def insert(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    execute(connection, table.insert(), rows)


def insert_missing(connection: Connection, table: Table, rows: Sequence[Values]) -> None:
    """Insert the rows, except those whose key already exists."""
    dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
    execute(connection, dialect.insert(table).on_conflict_do_nothing(), rows)


def ids_by(
    connection: Connection, key: Column[Any], repo_id: int, wanted: Iterable[T]
) -> dict[T, int]:
    """The ids of a repository's rows that have these keys."""
    table = key.table
    query = select(key, table.c.id).where(table.c.repo_id == repo_id)
    ids: dict[T, int] = {}
    for chunk in chunks(wanted):
        ids.update(connection.execute(query.where(key.in_(chunk))).all())
    return ids
