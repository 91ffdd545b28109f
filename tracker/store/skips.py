"""Records a scan of the source: the skips that are new, still there, and gone."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, select

from tracker.records import Citation
from tracker.store import bulk, derive, repos
from tracker.store.spans import targets_of
from tracker.store.tables import Repository, issues, skips


def record_scan(
    connection: Connection,
    repo: Repository,
    citations: Iterable[Citation],
    unread: Collection[str],
    at: datetime,
) -> list[Citation]:
    """Return the citations of tracked issues. Skips in the `unread` files stay as they were."""
    repos.touch(connection, repo)
    closes = _closes(connection, repo)
    tracked = [citation for citation in citations if citation.issue in closes]
    new = {(citation.issue, citation.path, citation.function): citation for citation in tracked}

    running = select(skips).where(skips.c.repo_id == repo.id, skips.c.end.is_(None))
    changed = set()
    for row in connection.execute(running).all():
        this = skips.update().where(skips.c.id == row.id)
        key = (row.issue, row.path, row.function)
        if key not in new and not row.function:  # format 0002 seldom kept the function
            key = next((other for other in new if other[:2] == key[:2]), key)
        if citation := new.pop(key, None):
            connection.execute(this, {"line": citation.line, "function": citation.function})
        elif row.path not in unread:
            connection.execute(this, {"end": at})
            changed.add(row.issue)

    # A skip counts from its issue's close, or from this scan while the issue is open.
    rows = [
        {**asdict(citation), "repo_id": repo.id, "start": min(closes[citation.issue] or at, at)}
        for citation in new.values()
    ]
    bulk.insert(connection, skips, rows)
    changed.update(citation.issue for citation in new.values())

    for chunk in bulk.chunks(changed):
        citing = (issues.c.repo_id == repo.id) & issues.c.number.in_(chunk)
        derive.refresh(connection, repo, targets_of(connection, citing))
    repos.update(connection, repo, source_scanned_at=at)
    return tracked


def _closes(connection: Connection, repo: Repository) -> dict[int, datetime | None]:
    """When each tracked issue was closed, by its number."""
    query = select(issues.c.number, issues.c.closed_at).where(issues.c.repo_id == repo.id)
    return dict(connection.execute(query).all())
