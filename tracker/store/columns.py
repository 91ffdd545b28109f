"""The column types and helpers that the tables share."""

import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Dialect, Table, Text, TypeDecorator
from sqlmodel import Field, SQLModel


class Instant(TypeDecorator[datetime]):
    """A UTC time, stored as Unix seconds so that arithmetic on it is the same in any SQL."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else int(value.timestamp())

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class Names(TypeDecorator[tuple[str, ...]]):
    """A few strings, stored as a JSON list."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: Dialect) -> str | None:
        return None if value is None else _as_json(tuple(value))

    def process_result_value(self, value: str | None, dialect: Dialect) -> tuple[str, ...] | None:
        return None if value is None else _names_in(value)


@lru_cache(maxsize=1024)  # the same few lists fill most rows
def _as_json(names: tuple[str, ...]) -> str:
    return json.dumps(names)


@lru_cache(maxsize=1024)
def _names_in(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))


def instant(**options: Any) -> Any:
    """A field that holds an `Instant`."""
    return Field(sa_type=Instant, **options)


def owned_by(parent: str, **options: Any) -> Any:
    """A foreign key whose row is deleted with its parent."""
    return Field(foreign_key=f"{parent}.id", ondelete="CASCADE", **options)


def table_of(model: type[SQLModel]) -> Table:
    """The Core table. Bulk statements on it run several times faster than through the ORM."""
    return SQLModel.metadata.tables[str(model.__tablename__)]
