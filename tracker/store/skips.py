"""Stores the skips in source, from a scan of a folder or from git's history."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from tracker.records import Citation, DatedSkip
from tracker.store import bulk, collections, periods, repos
from tracker.store.bulk import Values
from tracker.store.collections import CollectPart
from tracker.store.histories import citation_of
from tracker.store.source_tables import skips
from tracker.store.spans import targets_of
from tracker.store.tables import Repository, issues


def record_scan(
    connection: Connection,
    repo: Repository,
    citations: Iterable[Citation],
    unread: Iterable[str],
    at: datetime,
) -> list[Citation]:
    """Record what a folder holds now, and return the citations of tracked issues.

    The skips in the `unread` files and folders stay as they were.
    """
    repos.touch(connection, repo)
    close_times = _close_times(connection, repo)
    tracked = [citation for citation in citations if citation.issue in close_times]
    new = {citation.identity: citation for citation in tracked}
    unread = list(unread)

    active = connection.execute(
        _select_skips(repo).where(skips.c.end.is_(None)).order_by(skips.c.id)
    ).all()
    unmoved = {row.id: new.pop(citation_of(row).identity, None) for row in active}
    with_one_test = _issues_with_one_test(connection, repo)

    changed = set()
    for row in active:
        stored = citation_of(row)
        this = skips.update().where(skips.c.id == row.id)
        current = unmoved[row.id] or _take_moved(stored, new, with_one_test)
        if current is None and not _is_under(row.path, unread):
            connection.execute(this, {"end": max(at, row.start)})
            changed.add(row.issue)
        elif current is not None and current != stored:
            connection.execute(this, asdict(current))
            changed.add(row.issue)

    rows = []
    for citation in new.values():
        # With no history, a skip counts from its issue's close, or from now if that is open.
        start = min(close_times[citation.issue] or at, at)
        rows.append(_row(repo, DatedSkip(citation=citation, start=start)))
        changed.add(citation.issue)
    bulk.insert(connection, skips, rows)

    if changed:  # the next read of git's history must start from the beginning
        collections.update(connection, repo, CollectPart.SOURCE, cursor=None)
    _finish(connection, repo, changed, at)
    return tracked


def current_paths(connection: Connection, repo: Repository) -> set[str]:
    """The files that hold a skip now."""
    query = select(skips.c.path).where(skips.c.repo_id == repo.id, skips.c.end.is_(None))
    return set(connection.scalars(query))


def dated(connection: Connection, repo: Repository) -> list[DatedSkip]:
    """The skips that came from git's history."""
    rows = connection.execute(
        _select_skips(repo).where(skips.c.added_in != "").order_by(skips.c.id)
    )
    return [_dated_skip(row) for row in rows]


def record_history(
    connection: Connection, repo: Repository, history: list[DatedSkip], at: datetime
) -> None:
    """Replace the stored skips that came from git's history.

    A skip from a folder scan is deleted if the history cites its issue, and is otherwise ended.
    """
    repos.touch(connection, repo)
    own = skips.c.repo_id == repo.id
    changed = {skip.citation.issue for skip in set(history) ^ set(dated(connection, repo))}
    connection.execute(skips.delete().where(own, skips.c.added_in != ""))

    known_to_git = {skip.citation.issue for skip in history}
    for row in connection.execute(_select_skips(repo)).all():
        this = skips.c.id == row.id
        if row.issue in known_to_git:
            connection.execute(skips.delete().where(this))
            changed.add(row.issue)
        elif row.end is None:
            connection.execute(skips.update().where(this), {"end": max(at, row.start)})
            changed.add(row.issue)

    bulk.insert(connection, skips, [_row(repo, skip) for skip in history])
    _finish(connection, repo, changed, at)


def _select_skips(repo: Repository) -> Any:
    return select(skips).where(skips.c.repo_id == repo.id)


def _close_times(connection: Connection, repo: Repository) -> dict[int, datetime | None]:
    """When each tracked issue was closed, by its number."""
    query = select(issues.c.number, issues.c.closed_at).where(issues.c.repo_id == repo.id)
    return dict(connection.execute(query).all())


def _issues_with_one_test(connection: Connection, repo: Repository) -> set[int]:
    query = select(issues.c.number).where(issues.c.repo_id == repo.id, issues.c.only_key != "")
    return set(connection.scalars(query))


def _take_moved(
    stored: Citation, new: dict[Any, Citation], with_one_test: set[int]
) -> Citation | None:
    """Remove from `new` and return the citation that is the stored skip after a rename, if any.

    The class may have been renamed. The function may have been too if the issue names only one
    test, since every skip that cites such an issue is on that test.
    """
    for identity, citation in new.items():
        is_same_file = citation.issue == stored.issue and citation.path == stored.path
        if is_same_file and (stored.issue in with_one_test or citation.function == stored.function):
            return new.pop(identity)
    return None


def _is_under(path: str, places: list[str]) -> bool:
    return any(path == place or path.startswith(f"{place}/") for place in places)


def _row(repo: Repository, skip: DatedSkip) -> Values:
    return {
        **asdict(skip.citation),
        "repo_id": repo.id,
        "start": skip.start,
        "end": skip.end,
        "added_in": skip.added_in,
        "removed_in": skip.removed_in,
    }


def _dated_skip(row: Row[Any]) -> DatedSkip:
    return DatedSkip(
        citation=citation_of(row),
        start=row.start,
        end=row.end,
        added_in=row.added_in,
        removed_in=row.removed_in,
    )


def _finish(connection: Connection, repo: Repository, changed: set[int], at: datetime) -> None:
    """Derive again the targets of the issues whose skips have changed."""
    for chunk in bulk.chunks(changed):
        cited = (issues.c.repo_id == repo.id) & issues.c.number.in_(chunk)
        periods.refresh(connection, repo, targets_of(connection, cited))
    repos.update(connection, repo, source_scanned_at=at)
