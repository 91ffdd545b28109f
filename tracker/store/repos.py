"""Repositories: their rules, and how far each has been polled."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select

from tracker.parsing import PARSER_VERSION, Rules
from tracker.store import bulk
from tracker.store.tables import Repository, failures, repositories

_FAILURES_KEPT = 100
_UPDATE = repositories.update().where(repositories.c.id == bindparam("repo"))
_TOUCH = _UPDATE.values(version=repositories.c.version + 1)


def all_repos(connection: Connection) -> list[Repository]:
    rows = connection.execute(select(repositories).order_by(repositories.c.name))
    return [Repository(**row._asdict()) for row in rows]


def find(connection: Connection, name: str) -> Repository | None:
    return next((repo for repo in all_repos(connection) if repo.name == name), None)


def ensure(connection: Connection, name: str, rules: Rules) -> Repository:
    """The repository, added with these rules if it is new."""
    if repo := find(connection, name):
        return repo
    row = {
        "name": name,
        "parser_version": PARSER_VERSION,
        **{k: v for k, v in asdict(rules).items() if v},
    }
    bulk.insert_missing(connection, repositories, [row])
    return ensure(connection, name, rules)


def update(connection: Connection, repo: Repository, **values: Any) -> None:
    connection.execute(_UPDATE, {"repo": repo.id, **values})
    repo.sqlmodel_update(values)


def touch(connection: Connection, repo: Repository) -> None:
    """Announce new data. The row lock also makes the repository's other writers wait."""
    connection.execute(_TOUCH, {"repo": repo.id})


def remove(connection: Connection, name: str) -> None:
    connection.execute(repositories.delete().where(repositories.c.name == name))


def record_failure(connection: Connection, repo: Repository, message: str, at: datetime) -> None:
    update(connection, repo, error=message, attempted_at=at)
    bulk.insert(connection, failures, [{"repo_id": repo.id, "at": at, "message": message}])
    newest = select(failures.c.id).order_by(failures.c.id.desc()).limit(_FAILURES_KEPT)
    connection.execute(failures.delete().where(failures.c.id.not_in(newest)))
