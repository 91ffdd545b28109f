"""Records a scan of the source: the skips that are new, still there, and gone."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import Connection, func, select

from tracker.records import Citation
from tracker.store import bulk, derive, repos
from tracker.store.spans import targets_of
from tracker.store.tables import Repository, issues, skips, spans


def record_scan(
    connection: Connection,
    repo: Repository,
    citations: Iterable[Citation],
    unread: Collection[str],
    at: datetime,
) -> list[Citation]:
    """Return the citations of tracked issues. Skips in the `unread` files stay as they were."""
    repos.touch(connection, repo)
    found = {(c.issue, c.path, c.function): c for c in _tracked(connection, repo, citations)}
    running = select(skips).where(skips.c.repo_id == repo.id, skips.c.end.is_(None))
    old = {(r.issue, r.path, r.function): r for r in connection.execute(running)}
    changed = set()
    for key, row in old.items():
        this = skips.update().where(skips.c.id == row.id)
        if key in found and found[key].line != row.line:
            connection.execute(this, {"line": found[key].line})
        elif key not in found and row.path not in unread:
            connection.execute(this, {"end": at})
            changed.add(row.issue)
    new = [citation for key, citation in found.items() if key not in old]
    rows = [
        {**asdict(citation), "repo_id": repo.id, "start": _start(connection, repo, citation, at)}
        for citation in new
    ]
    bulk.insert(connection, skips, rows)
    for chunk in bulk.chunks(changed.union(citation.issue for citation in new)):
        citing = (issues.c.repo_id == repo.id) & issues.c.number.in_(chunk)
        derive.refresh(connection, repo, targets_of(connection, citing))
    repos.update(connection, repo, source_scanned_at=at)
    return list(found.values())


def _tracked(
    connection: Connection, repo: Repository, citations: Iterable[Citation]
) -> list[Citation]:
    """A function's name is kept only where it must tell the tests of one issue apart."""
    kept = []
    for chunk in bulk.chunks(citations):
        query = (
            select(issues.c.number, func.count(spans.c.target_id.distinct()))
            .outerjoin_from(issues, spans)
            .where(issues.c.repo_id == repo.id, issues.c.number.in_({c.issue for c in chunk}))
            .group_by(issues.c.number)
        )
        named = dict(connection.execute(query).all())
        kept += [
            citation if named[citation.issue] > 1 else replace(citation, function="")
            for citation in chunk
            if citation.issue in named
        ]
    return kept


def _start(connection: Connection, repo: Repository, citation: Citation, at: datetime) -> datetime:
    """A skip counts from its issue's close, or from this scan while the issue is open."""
    cited = (issues.c.repo_id == repo.id, issues.c.number == citation.issue)
    closed_at: datetime | None = connection.scalar(select(issues.c.closed_at).where(*cited))
    return min(closed_at or at, at)
