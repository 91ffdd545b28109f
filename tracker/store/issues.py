"""Loads and saves issues. Saving an issue also rebuilds the data derived from it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select

from tracker.history.snapshots import merge_snapshot
from tracker.history.spans import Coverage, coverage_of
from tracker.parsing import PARSER_VERSION, Rules, is_tracked
from tracker.parsing.body import error_signature
from tracker.records import Event, EventKind, Gap, Issue, Revision, Snapshot
from tracker.store import bulk, periods, repos, spans
from tracker.store.bulk import Values
from tracker.store.tables import Repository, events, issues, revisions

_BATCH = 500


def load(connection: Connection, repo: Repository, *where: ColumnElement[bool]) -> list[Issue]:
    """The repository's issues that meet these conditions, by number."""
    chosen = (issues.c.repo_id == repo.id, *where)
    revision_rows = _children(connection, revisions, chosen)
    event_rows = _children(connection, events, chosen)
    rows = connection.execute(select(issues).where(*chosen).order_by(issues.c.number))
    return [_issue(row, revision_rows[row.id], event_rows[row.id]) for row in rows]


def load_numbers(connection: Connection, repo: Repository, numbers: Iterable[int]) -> list[Issue]:
    """The stored issues that have these numbers, in order of number."""
    loaded = []
    for chunk in bulk.chunks(sorted(set(numbers))):
        loaded += load(connection, repo, issues.c.number.in_(chunk))
    return loaded


def all_numbers(connection: Connection, repo: Repository) -> set[int]:
    return set(connection.scalars(select(issues.c.number).where(issues.c.repo_id == repo.id)))


def first_created(connection: Connection, repo: Repository) -> datetime | None:
    """When the oldest tracked issue was opened."""
    query = select(func.min(issues.c.created_at)).where(issues.c.repo_id == repo.id)
    created_at: datetime | None = connection.scalar(query)
    return created_at


def open_ids(
    connection: Connection, repo: Repository, *, only_unknown_authors: bool = False
) -> dict[int, str]:
    """The node id of each open issue, by its number."""
    query = select(issues.c.number, issues.c.node_id).where(
        issues.c.repo_id == repo.id, issues.c.closed_at.is_(None), issues.c.deleted_at.is_(None)
    )
    if only_unknown_authors:
        query = query.where(issues.c.association == "")
    return {row.number: row.node_id for row in connection.execute(query)}


def ids_with_null_entries(connection: Connection, repo: Repository) -> dict[int, str]:
    """The node id of each issue that last came with null entries, by its number."""
    query = select(issues.c.number, issues.c.node_id).where(
        issues.c.repo_id == repo.id, issues.c.gap == Gap.NULL_ENTRIES, issues.c.deleted_at.is_(None)
    )
    return {row.number: row.node_id for row in connection.execute(query)}


def save(connection: Connection, repo: Repository, batch: Sequence[Issue]) -> None:
    """Store these issues, replacing any stored versions."""
    convention = repo.convention
    for chunk in bulk.chunks(batch, _BATCH):
        repos.touch(connection, repo)
        numbers = [issue.number for issue in chunk]
        stored = (issues.c.repo_id == repo.id) & issues.c.number.in_(numbers)
        named_before = spans.targets_of(connection, stored)
        connection.execute(issues.delete().where(stored))

        coverages = {issue.number: coverage_of(issue, convention) for issue in chunk}
        rows = [_issue_row(repo, issue, coverages[issue.number]) for issue in chunk]
        bulk.insert(connection, issues, rows)
        ids = bulk.ids_by(connection, issues.c.number, repo.id, numbers)
        _insert_children(connection, chunk, ids)

        by_id = {ids[number]: coverage for number, coverage in coverages.items()}
        named_now = spans.save(connection, repo, by_id)
        periods.refresh(connection, repo, named_before | named_now)


def save_snapshots(connection: Connection, repo: Repository, seen: Iterable[Snapshot]) -> set[int]:
    """Merge snapshots into the tracked issues, and return the numbers that changed."""
    repos.touch(connection, repo)
    snapshots = sorted(seen, key=lambda snapshot: snapshot.updated_at)
    stored = load_numbers(connection, repo, (snapshot.number for snapshot in snapshots))
    known = {issue.number: issue for issue in stored}

    changed = set()
    for snapshot in snapshots:
        old = known.get(snapshot.number)
        if old is None and not is_tracked(snapshot.title, repo.rules):
            continue
        url = snapshot.url or f"https://github.com/{repo.name}/issues/{snapshot.number}"
        if merged := merge_snapshot(old, snapshot, url):
            known[merged.number] = merged
            changed.add(merged.number)
    save(connection, repo, [known[number] for number in sorted(changed)])
    return changed


def mark_deleted(
    connection: Connection, repo: Repository, numbers: Iterable[int], at: datetime
) -> None:
    """Record that these issues were deleted or transferred. Their history is kept."""
    gone = [issue for issue in load_numbers(connection, repo, numbers) if not issue.deleted_at]
    save(connection, repo, [replace(issue, deleted_at=at) for issue in gone])


def mark_null_entries(connection: Connection, repo: Repository, number: int) -> None:
    """Record that GraphQL sent null for this issue, so that polls ask for it only once a day."""
    stored = load_numbers(connection, repo, [number])
    save(connection, repo, [replace(issue, gap=Gap.NULL_ENTRIES) for issue in stored])


def reparse(connection: Connection, repo: Repository, rules: Rules) -> None:
    """Derive everything again from the raw issues, under these rules and this parser."""
    if rules.prefixes != repo.rules.prefixes:
        # Issues with the new prefixes have been ignored so far. With no `access`, a poll scans.
        repos.update(connection, repo, has_new_prefixes=True, access="")
        repos.update(connection, repo, scan_started_at=None, scan_cursor=None)
    repos.update(connection, repo, parser_version=PARSER_VERSION, **asdict(rules))
    for chunk in bulk.chunks(sorted(all_numbers(connection, repo)), _BATCH):
        save(connection, repo, load_numbers(connection, repo, chunk))


def _children(
    connection: Connection, table: Table, chosen: Iterable[ColumnElement[bool]]
) -> dict[int, list[Row[Any]]]:
    """The revisions or the events of the chosen issues, by issue id."""
    query = (
        select(table)
        .where(table.c.issue_id.in_(select(issues.c.id).where(*chosen)))
        .order_by(table.c.issue_id, table.c.position)
    )
    by_issue = defaultdict(list)
    for row in connection.execute(query):
        by_issue[row.issue_id].append(row)
    return by_issue


def _issue(row: Row[Any], revision_rows: list[Row[Any]], event_rows: list[Row[Any]]) -> Issue:
    return Issue(
        number=row.number,
        url=row.url,
        node_id=row.node_id,
        author=row.author,
        association=row.association,
        labels=row.labels,
        assignees=row.assignees,
        updated_at=row.updated_at,
        fetched_at=row.fetched_at,
        gap=Gap(row.gap),
        deleted_at=row.deleted_at,
        revisions=tuple(map(_revision, revision_rows)),
        events=tuple(map(_event, event_rows)),
    )


def _revision(row: Row[Any]) -> Revision:
    return Revision(at=row.at, title=row.title, body=row.body)


def _event(row: Row[Any]) -> Event:
    return Event(
        at=row.at,
        kind=EventKind(row.kind),
        actor=row.actor,
        url=row.url,
        text=row.text,
        state_reason=row.state_reason,
        inferred=row.inferred,
    )


def _issue_row(repo: Repository, issue: Issue, coverage: Coverage) -> Values:
    return {
        "repo_id": repo.id,
        "number": issue.number,
        "url": issue.url,
        "node_id": issue.node_id,
        "author": issue.author,
        "association": issue.association,
        "labels": issue.labels,
        "assignees": issue.assignees,
        "created_at": issue.created_at,
        "updated_at": issue.updated_at,
        "closed_at": issue.closed_at,
        "fetched_at": issue.fetched_at,
        "gap": issue.gap.value,
        "deleted_at": issue.deleted_at,
        "error_signature": error_signature(coverage.latest.error),
        "error_key": coverage.latest.error_key,
        "only_key": coverage.only_key,
    }


def _insert_children(connection: Connection, batch: list[Issue], ids: dict[int, int]) -> None:
    revision_rows = []
    event_rows = []
    for issue in batch:
        issue_id = ids[issue.number]
        for position, revision in enumerate(issue.revisions):
            revision_rows.append(dict(revision._asdict(), issue_id=issue_id, position=position))
        for position, event in enumerate(issue.events):
            event_rows.append(dict(event._asdict(), issue_id=issue_id, position=position))
    bulk.insert(connection, revisions, revision_rows)
    bulk.insert(connection, events, event_rows)
