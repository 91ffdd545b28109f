"""The stored status of each part of `collect`, and of the pass of `act` that follows them."""

from enum import StrEnum
from typing import Any, Final, Literal

from sqlalchemy import Connection, select

from tracker.store import bulk
from tracker.store.source_tables import CollectionRow, collections
from tracker.store.tables import Repository

ACT: Final = "act"


class CollectPart(StrEnum):
    """The parts of `collect`. Each part succeeds or fails independently."""

    SOURCE = "source"
    JOBS = "jobs"
    REPORTS = "reports"


class CollectState(StrEnum):
    """The state of a part's last run. `off` means disabled in the settings, and is not stored."""

    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    OFF = "off"
    WAITING = "waiting"  # for its first run, or to resume


def lease_name(repo: str) -> str:
    """The name of `collect`'s lease. Polls use another lease, so neither waits for the other."""
    return f"collect {repo}"


def find(
    connection: Connection, repo: Repository, part: CollectPart | Literal["act"]
) -> CollectionRow | None:
    """The part's status, or None if it has never run."""
    query = select(collections).where(collections.c.repo_id == repo.id, collections.c.part == part)
    row = connection.execute(query).first()
    return CollectionRow(**row._asdict()) if row else None


def update(
    connection: Connection, repo: Repository, part: CollectPart | Literal["act"], **values: Any
) -> None:
    """Set these columns of the part's row, which is added if it is missing."""
    blank = {"state": CollectState.DONE, "message": "", "done": 0, "total": 0}
    bulk.insert_missing(connection, collections, [{"repo_id": repo.id, "part": part, **blank}])
    this = (collections.c.repo_id == repo.id) & (collections.c.part == part)
    connection.execute(collections.update().where(this), values)
