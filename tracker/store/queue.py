"""The issues that have changed on GitHub and that a poll has yet to fetch."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from tracker.parsing import is_tracked
from tracker.records import Gap, Stub
from tracker.store import bulk
from tracker.store.tables import Repository, issues, queue


def add(connection: Connection, repo: Repository, node_ids: dict[int, str]) -> None:
    """Queue these issues, given as node ids by number."""
    rows = [
        {"repo_id": repo.id, "number": number, "node_id": node_id}
        for number, node_id in node_ids.items()
    ]
    bulk.insert_missing(connection, queue, rows)


def add_changed(connection: Connection, repo: Repository, stubs: Sequence[Stub]) -> None:
    """Queue the tracked issues that are new, or differ from what is stored."""
    query = select(*issues.c["number", "updated_at", "fetched_at", "deleted_at"]).where(
        issues.c.repo_id == repo.id, issues.c.number.in_([stub.number for stub in stubs])
    )
    stored = {row.number: row for row in connection.execute(query)}
    rules = repo.rules

    wanted = {}
    for stub in stubs:
        row = stored.get(stub.number)
        is_wanted = _differs(stub, row) if row else is_tracked(stub.title, rules)
        if is_wanted:
            wanted[stub.number] = stub.node_id
    add(connection, repo, wanted)


def add_stored(connection: Connection, repo: Repository, *, only_approximate: bool) -> None:
    """Queue the stored issues that GitHub can be asked for by id."""
    already = exists().where(queue.c.repo_id == repo.id, queue.c.number == issues.c.number)
    stored = select(*issues.c["repo_id", "number", "node_id"]).where(
        issues.c.repo_id == repo.id, issues.c.deleted_at.is_(None), issues.c.node_id != "", ~already
    )
    if only_approximate:
        # Issues with null entries are left to the daily check.
        stored = stored.where(issues.c.fetched_at.is_(None), issues.c.gap != Gap.NULL_ENTRIES)
    connection.execute(queue.insert().from_select(["repo_id", "number", "node_id"], stored))


def peek(connection: Connection, repo: Repository, count: int, exclude: set[int]) -> dict[int, str]:
    """The node ids of the first issues in the queue, by number, apart from those in `exclude`."""
    query = (
        select(queue.c.number, queue.c.node_id)
        .where(queue.c.repo_id == repo.id, queue.c.number.not_in(exclude))
        .order_by(queue.c.number)
        .limit(count)
    )
    return dict(connection.execute(query).all())


def remove(connection: Connection, repo: Repository, numbers: Iterable[int]) -> None:
    chosen = (queue.c.repo_id == repo.id, queue.c.number.in_(list(numbers)))
    connection.execute(queue.delete().where(*chosen))


def length(connection: Connection, repo: Repository) -> int:
    return connection.scalar(select(func.count()).where(queue.c.repo_id == repo.id)) or 0


def _differs(stub: Stub, stored: Row[Any]) -> bool:
    if stored.deleted_at or not stored.fetched_at:
        return True
    # Times are in whole seconds: a change in the second of the fetch may have come after it.
    return bool(stub.updated_at != stored.updated_at or stored.fetched_at == stored.updated_at)
