"""Repositories: their rules, and how far each has been polled."""

import random
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, inspect, select

from tracker.parsing import PARSER_VERSION, Rules
from tracker.store import bulk
from tracker.store.tables import Repository, failures, repositories

_FAILURES_KEPT = 100
_HIGHEST_FIRST_VERSION = 2**30  # half of what PostgreSQL's integer holds

# These change all through a poll, and no cached report reads them.
_POLL_PROGRESS = {
    "attempted_at",
    "budget_limit",
    "budget_remaining",
    "checked_at",
    "error",
    "polled_at",
    "scan_cursor",
    "scan_done",
    "scan_total",
    "waiting_until",
    "watermark",
}


def all_repos(connection: Connection) -> list[Repository]:
    rows = connection.execute(select(repositories).order_by(repositories.c.name))
    return [Repository(**row._asdict()) for row in rows]


def find(connection: Connection, name: str) -> Repository | None:
    return next((repo for repo in all_repos(connection) if repo.name == name), None)


def stored_rules(connection: Connection, name: str) -> Rules | None:
    """The repository's rules, if it is stored. The database may be empty, or of an older format."""
    inspector = inspect(connection)
    if not inspector.has_table(repositories.name):
        return None
    present = {column["name"] for column in inspector.get_columns(repositories.name)}
    columns = [repositories.c[field.name] for field in fields(Rules) if field.name in present]
    row = connection.execute(select(*columns).where(repositories.c.name == name)).first()
    return Rules(**row._asdict()) if row else None


def ensure(
    connection: Connection, name: str, rules: Rules, trusted_authors: tuple[str, ...] = ()
) -> Repository:
    """The repository, added with these settings if it is new."""
    if repo := find(connection, name):
        return repo
    row = {
        "name": name,
        # SQLite reuses ids. If versions began at 0, a server could mistake a repository that was
        # forgotten and imported again for the one that it has cached.
        "version": random.randrange(_HIGHEST_FIRST_VERSION),
        "periods_version": random.randrange(_HIGHEST_FIRST_VERSION),
        "parser_version": PARSER_VERSION,
        "trusted_authors": trusted_authors,
        **asdict(rules),
    }
    bulk.insert_missing(connection, repositories, [row])
    return ensure(connection, name, rules, trusted_authors)


def update(connection: Connection, repo: Repository, **values: Any) -> None:
    """Set these columns, in the database and on `repo`. Any but a poll's progress is new data."""
    if values.keys() - _POLL_PROGRESS:
        touch(connection, repo)
    connection.execute(repositories.update().where(repositories.c.id == repo.id), values)
    repo.sqlmodel_update(values)


def touch(connection: Connection, repo: Repository) -> None:
    """Increase the data version, to refresh caches. The row lock also makes other writers wait."""
    this = repositories.update().where(repositories.c.id == repo.id)
    connection.execute(this.values(version=repositories.c.version + 1))


def remove(connection: Connection, name: str) -> None:
    """Delete the repository, and with it all rows that it owns."""
    connection.execute(repositories.delete().where(repositories.c.name == name))


def record_failure(connection: Connection, repo: Repository, message: str, at: datetime) -> None:
    """Record a failed poll, and delete the oldest failures."""
    update(connection, repo, error=message, attempted_at=at)
    bulk.insert(connection, failures, [{"repo_id": repo.id, "at": at, "message": message}])
    newest = select(failures.c.id).order_by(failures.c.id.desc()).limit(_FAILURES_KEPT)
    connection.execute(failures.delete().where(failures.c.id.not_in(newest)))
