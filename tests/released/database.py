"""Puts a released database where `TRACKER_DATABASE_URL` points, and reads it with plain SQL."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import MetaData, NullPool, create_engine, func, make_url, select

from tests.released import made_up, made_up_0006
from tracker.digest.sections import listings

HERE = Path(__file__).parent
SETTINGS = {"0002": made_up.SETTINGS, "0006": made_up_0006.SETTINGS}


def install(version="0002"):
    """Load that format's rows, and write its settings into the working folder."""
    Path("tracker.toml").write_text(SETTINGS[version])
    url = make_url(os.environ["TRACKER_DATABASE_URL"])
    if url.get_backend_name() == "sqlite":
        _load_sqlite(url.database, version)
    else:
        _load_postgres(url, version)


def read_tables(url=None):
    """Every table's rows as dictionaries, in the order of its primary key."""
    engine = create_engine(url or os.environ["TRACKER_DATABASE_URL"], poolclass=NullPool)
    tables = {}
    with engine.connect() as connection:
        for table in _reflect(connection):
            rows = connection.execute(select(table).order_by(*table.primary_key))
            tables[table.name] = [row._asdict() for row in rows]
    return tables


def values_of(tables, table, columns):
    """The table's rows in those columns, with each issue known by its repository and number.

    Reading an issue again stores it under a new id, which no user sees.
    """
    issue_keys = {issue["id"]: (issue["repo_id"], issue["number"]) for issue in tables["issues"]}
    id_column = "id" if table == "issues" else "issue_id"
    rows = []
    for row in tables[table]:
        values = {column: row[column] for column in sorted(columns)}
        if id_column in values:
            values[id_column] = issue_keys[values[id_column]]
        rows.append(values)
    return sorted(rows, key=repr)


def _reflect(connection):
    """The tables, parents first."""
    metadata = MetaData()
    metadata.reflect(connection)
    return metadata.sorted_tables


def _load_sqlite(path, version):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((HERE / f"format-{version}.sql").read_text(encoding="utf-8"))
        # The release left its files in this mode, which a dump does not record.
        connection.execute("PRAGMA journal_mode = WAL")


def _load_postgres(url, version):
    _load_sqlite("released.db", version)
    rows = read_tables("sqlite:///released.db")
    with create_engine(url, poolclass=NullPool).begin() as connection:
        connection.exec_driver_sql((HERE / f"format-{version}-postgres.sql").read_text())
        for table in _reflect(connection):
            if not rows[table.name]:
                continue
            connection.execute(table.insert(), rows[table.name])
            if "id" in table.columns:
                # Rows that bring their own ids do not move the sequence.
                sequence = func.pg_get_serial_sequence(table.name, "id")
                connection.execute(select(func.setval(sequence, func.max(table.c.id))))


def check_stored_digests(released, upgraded):
    """Each keeps all its facts, and today's code can list its rows."""
    facts_by_id = {digest["id"]: digest["facts"] for digest in upgraded["digests"]}
    for digest in released["digests"]:
        facts = facts_by_id[digest["id"]]
        assert _without_new_fields(facts, digest["facts"]) == digest["facts"]
        lines = [listing.line_of(row) for listing in listings(facts) for row in listing.rows]
        assert len(lines) >= len(facts["new"] + facts["reenabled"])


def _without_new_fields(new, old):
    if isinstance(old, dict):
        return {key: _without_new_fields(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [_without_new_fields(*pair) for pair in zip(new, old, strict=True)]
    return new
