"""Connections and transactions, with every database failure turned into a plain sentence."""

import copy
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, StatementError

from tracker.errors import StoppedError, StoreError, UsageError
from tracker.store.watchdog import Watchdog, new_session_name

LOCK_WAIT_SECONDS = 15.0

# A context manager that wraps each write transaction. If it raises, nothing is saved.
Guard = Callable[[Connection], AbstractContextManager[object]]

_DAMAGED = "is damaged or is not a database. Restore a backup, or move it away and sync again"
_DISCONNECTED = (
    "closed the connection in the middle of a transaction, because this process had stalled "
    "or the server went away. A worker tries again by itself; run any other command again"
)
_SQLITE_ERRORS = {
    sqlite3.SQLITE_BUSY: "is locked by another program. Stop that program, or try again later",
    sqlite3.SQLITE_FULL: "is on a full disk. Free some space and run this again",
    sqlite3.SQLITE_IOERR: "cannot be written: the disk is full or failing. Check it and try again",
    sqlite3.SQLITE_READONLY: "is read-only. Give this user write access to it and to its folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the path, and the access to its folder",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
_POSTGRES_ERRORS = {
    "25006": "is read-only. Use the primary server, with a user that may write",
    "42501": "refuses this user. Grant it the right to create and change tables",
    "53100": _SQLITE_ERRORS[sqlite3.SQLITE_FULL],
    "55P03": _SQLITE_ERRORS[sqlite3.SQLITE_BUSY],
}


class Database:
    """A SQLite file or a PostgreSQL database."""

    def __init__(self, url: str) -> None:
        self.url = _checked(url)
        self.file = _file_of(self.url)
        self._guard: Guard = nullcontext
        self._watchdog: Watchdog | None = None
        if self.file:
            self.engine = _sqlite(self.url, self.file)
        else:
            session_name = new_session_name()
            self.engine = _postgres(self.url, session_name)
            self._watchdog = Watchdog(_postgres(self.url, session_name))
            self._watchdog.start()
        self._writer = self.engine.execution_options(writes=True)

    @property
    def name(self) -> str:
        """The database's location, without any password."""
        if self.file:
            return str(self.file)
        return f"{self.url.host or 'localhost'}:{self.url.port or 5432}/{self.url.database}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one state of the data throughout."""
        with self.explained(), self.engine.connect() as connection:
            if not self.file:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is saved whole or not at all."""
        with self.explained(), self._writer.begin() as connection, self._guard(connection):
            yield connection

    def guarded_by(self, guard: Guard) -> "Database":
        """The same database and connections, with every write transaction inside `guard`."""
        guarded = copy.copy(self)
        guarded._guard = guard
        return guarded

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.stop()
        self.engine.dispose()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a driver's error into a `StoreError` that names the cause and the remedy."""
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            if isinstance(error, DBAPIError) and error.connection_invalidated:
                raise StoreError(f"The database {self.name} {_DISCONNECTED}.") from error
            cause = error.orig if isinstance(error, DBAPIError) else error
            raise StoreError(f"The database {self.name} {_describe_error(cause)}.") from error
        except StatementError as error:
            # SQLAlchemy wraps a SIGTERM that comes while it prepares a statement's values.
            if isinstance(error.orig, StoppedError):
                raise error.orig from None
            raise


def missing_file(url: str) -> Path | None:
    """The SQLite file that the URL names, if it does not exist. Connecting would create it."""
    file = _file_of(_checked(url))
    return file if file and not file.exists() else None


def _file_of(url: URL) -> Path | None:
    if url.get_backend_name() != "sqlite":
        return None
    return Path(str(url.database).removeprefix("file:"))


def _describe_error(cause: BaseException | None) -> str:
    sqlite_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF  # the higher bits only refine it
    if sqlite_code in _SQLITE_ERRORS:
        return _SQLITE_ERRORS[sqlite_code]
    postgres_code = getattr(cause, "sqlstate", "")
    if postgres_code in _POSTGRES_ERRORS:
        return _POSTGRES_ERRORS[postgres_code]
    first_line = str(cause).partition("\n")[0]
    return f"failed: {first_line}. Check TRACKER_DATABASE_URL and the database behind it"


def _checked(text: str) -> URL:
    """The URL with our driver in it. Errors never quote the URL, which may hold a password."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    is_a_file = url.database not in (None, "", ":memory:")
    if url.drivername in ("sqlite", "sqlite+pysqlite") and is_a_file:
        return url.set(database=str(Path(str(url.database)).expanduser()))
    raise UsageError(
        "TRACKER_DATABASE_URL must be sqlite:///path/to/file.db or postgresql://user@host/name."
    )


def _sqlite(url: URL, file: Path) -> Engine:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        remedy = "Set TRACKER_DATABASE_URL to a place that can be written."
        raise StoreError(f"Cannot make {file.parent}: {error.strerror}. {remedy}") from None
    options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=options, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -8000")  # kB; enough for one batch of a first sync

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer that began as a reader would fail at once instead of waiting for its turn.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgres(url: URL, session_name: str) -> Engine:
    options = {"connect_timeout": 10, "application_name": session_name}
    try:
        return create_engine(url, pool_pre_ping=True, connect_args=options)
    except ImportError:
        raise UsageError('PostgreSQL needs its extra: pip install ".[postgres]".') from None
