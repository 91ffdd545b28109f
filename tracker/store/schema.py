"""Brings a database to the current format."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from tracker.errors import StoreError
from tracker.store.database import Database

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).parent / "migrations"
VERSIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
_ADVISORY_LOCK = 0x666C616B  # any number of our own; this one spells "flak"


def migrate(db: Database, to: str = "head") -> None:
    """Upgrade the database in one transaction, after a backup if it is a file."""
    with db.read() as connection:
        version = _version(db, connection)
    if version == VERSIONS[-1]:
        return
    if db.file:
        with db.explained(), closing(db.engine.raw_connection()) as raw:
            raw.cursor().execute("PRAGMA journal_mode = WAL")
    with db.write() as connection:
        if not db.file:
            connection.execute(text("SELECT pg_advisory_xact_lock(:id)"), {"id": _ADVISORY_LOCK})
        version = _version(db, connection)  # another process may have been first
        if db.file and version not in (None, VERSIONS[-1]):
            _back_up(db.file, db.file.with_name(f"{db.file.name}.{version}.bak"))
        _upgrade(connection, to)


def check_health(db: Database) -> None:
    """Raises unless the database can be written and, for SQLite, every page is sound."""
    with db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = version_num"))
        verdict = connection.scalar(text("PRAGMA quick_check(1)")) if db.file else "ok"
        if verdict != "ok":
            remedy = "Restore a backup, or move it away and sync again."
            raise StoreError(f"The database {db.name} is damaged ({verdict}). {remedy}")


def _version(db: Database, connection: Connection) -> str | None:
    """The format of the database; None if it is empty. Raises if the format is unknown."""
    tables = inspect(connection).get_table_names()
    if "alembic_version" not in tables:
        if tables and db.file:
            remedy = "Point TRACKER_DATABASE_URL at another file."
            raise StoreError(f"The database {db.name} belongs to another program. {remedy}")
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if version not in (None, *VERSIONS):
        raise StoreError(
            f"The database {db.name} has format {version}, from a newer flaky-tracker; "
            f"this one reads up to {VERSIONS[-1]}. Upgrade flaky-tracker."
        )
    return version


def _back_up(file: Path, backup: Path) -> None:
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(backup)) as copy:
        source.backup(copy)
    log.info("Saved a copy of the database as %s before upgrading it.", backup)


def _upgrade(connection: Connection, to: str) -> None:
    from alembic import command, config  # slow to load, and seldom needed

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, to)
