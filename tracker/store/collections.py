"""How each part of `collect` stands."""

from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select

from tracker.store import bulk
from tracker.store.source_tables import CollectionRow, collections
from tracker.store.tables import Repository


class CollectPart(StrEnum):
    """What `collect` brings. Each succeeds or fails by itself."""

    SOURCE = "source"
    JOBS = "jobs"
    REPORTS = "reports"


class CollectState(StrEnum):
    """How the last run of a part stands. `off` is never stored."""

    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    OFF = "off"
    WAITING = "waiting"  # for its first run, or to carry on


def lease_name(repo: str) -> str:
    """The lease of `collect`, which is not the poll's, so that neither waits for the other."""
    return f"collect {repo}"


def find(connection: Connection, repo: Repository, part: CollectPart) -> CollectionRow | None:
    """None if the part has never been tried."""
    query = select(collections).where(collections.c.repo_id == repo.id, collections.c.part == part)
    row = connection.execute(query).first()
    return CollectionRow(**row._asdict()) if row else None


def update(connection: Connection, repo: Repository, part: CollectPart, **values: Any) -> None:
    """Set these columns of the part's row, which is added if need be."""
    blank = {"state": CollectState.DONE, "message": "", "done": 0, "total": 0}
    bulk.insert_missing(connection, collections, [{"repo_id": repo.id, "part": part, **blank}])
    this = (collections.c.repo_id == repo.id) & (collections.c.part == part)
    connection.execute(collections.update().where(this), values)
