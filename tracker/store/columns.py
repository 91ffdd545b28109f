"""What the tables share."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Dialect, Table, Text, TypeDecorator
from sqlmodel import Field, SQLModel


class Instant(TypeDecorator[datetime]):
    """A UTC time, stored as Unix seconds so that arithmetic on it is the same in any SQL."""

    impl = BigInteger
    cache_ok = True

    # The usual hooks, `process_bind_param` and its twin, cost a second call for every value.
    def bind_processor(self, dialect: Dialect) -> Callable[[datetime | None], int | None]:
        return lambda at: None if at is None else int(at.timestamp())

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], datetime | None]:
        return lambda seconds: None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class Names(TypeDecorator[tuple[str, ...]]):
    """A JSON list. Issues share a few sets of labels, so each is converted once."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: Dialect) -> str:
        return _encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> tuple[str, ...]:
        return _decode(value or "[]")


_encode = lru_cache(maxsize=4096)(json.dumps)
_decode = lru_cache(maxsize=4096)(lambda text: tuple(json.loads(text)))


def instant(**options: Any) -> Any:
    return Field(sa_type=Instant, **options)


def owned_by(parent: str, **options: Any) -> Any:
    """A foreign key whose row goes when its parent does."""
    return Field(foreign_key=f"{parent}.id", ondelete="CASCADE", **options)


def table_of(model: type[SQLModel]) -> Table:
    """The Core table. Bulk statements on it run several times faster than through the ORM."""
    return SQLModel.metadata.tables[str(model.__tablename__)]
