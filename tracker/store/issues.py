"""Issues in and out of the database. Saving one derives again all that depends on it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, select

from tracker.history.snapshots import merge_snapshot
from tracker.history.spans import Coverage, coverage_of
from tracker.parsing import PARSER_VERSION, Rules, is_tracked
from tracker.parsing.body import error_signature
from tracker.records import Event, EventKind, Issue, Revision, Snapshot
from tracker.store import bulk, derive, repos, spans
from tracker.store.tables import Repository, events, issues, revisions

_BATCH = 500
_SAME_NAME = (
    *("number", "url", "node_id", "author", "labels", "assignees"),
    *("updated_at", "fetched_at", "deleted_at"),
)


def load(connection: Connection, repo: Repository, *where: ColumnElement[bool]) -> list[Issue]:
    chosen = (issues.c.repo_id == repo.id, *where)
    texts, happenings = (_children(connection, table, chosen) for table in (revisions, events))
    return [
        Issue(
            **{name: getattr(row, name) for name in _SAME_NAME},
            revisions=tuple(Revision(r.at, r.title, r.body) for r in texts[row.id]),
            events=tuple(map(_event, happenings[row.id])),
        )
        for row in connection.execute(select(issues).where(*chosen).order_by(issues.c.number))
    ]


def load_numbers(connection: Connection, repo: Repository, numbers: Iterable[int]) -> list[Issue]:
    return [
        issue
        for chunk in bulk.chunks(sorted(set(numbers)))
        for issue in load(connection, repo, issues.c.number.in_(chunk))
    ]


def all_numbers(connection: Connection, repo: Repository) -> set[int]:
    return set(connection.scalars(select(issues.c.number).where(issues.c.repo_id == repo.id)))


def open_ids(connection: Connection, repo: Repository) -> dict[int, str]:
    """The node id of each open issue, by its number."""
    query = select(issues.c.number, issues.c.node_id).where(
        issues.c.repo_id == repo.id, issues.c.closed_at.is_(None), issues.c.deleted_at.is_(None)
    )
    return {row.number: row.node_id for row in connection.execute(query)}


def save(connection: Connection, repo: Repository, batch: Sequence[Issue]) -> None:
    """Put these issues in the place of their stored selves."""
    for chunk in bulk.chunks(batch, _BATCH):
        repos.touch(connection, repo)
        stored = (issues.c.repo_id == repo.id) & issues.c.number.in_([i.number for i in chunk])
        before = spans.targets_of(connection, stored)
        connection.execute(issues.delete().where(stored))
        coverages = {issue.number: coverage_of(issue, repo.rules) for issue in chunk}
        ids = _insert(connection, repo, chunk, coverages)
        after = spans.save(connection, repo, {ids[n]: c for n, c in coverages.items()})
        derive.refresh(connection, repo, before | after)


def save_snapshots(connection: Connection, repo: Repository, seen: Iterable[Snapshot]) -> set[int]:
    """Add what the snapshots tell of tracked issues, and return the numbers that changed."""
    repos.touch(connection, repo)
    ordered = sorted(seen, key=lambda snapshot: snapshot.updated_at)
    known = {i.number: i for i in load_numbers(connection, repo, (s.number for s in ordered))}
    changed = set()
    for snapshot in ordered:
        old = known.get(snapshot.number)
        url = snapshot.url or f"https://github.com/{repo.name}/issues/{snapshot.number}"
        if (old or is_tracked(snapshot.title, repo.rules)) and (
            new := merge_snapshot(old, snapshot, url)
        ):
            known[new.number] = new
            changed.add(new.number)
    save(connection, repo, [known[number] for number in sorted(changed)])
    return changed


def mark_deleted(
    connection: Connection, repo: Repository, numbers: Iterable[int], at: datetime
) -> None:
    gone = [issue for issue in load_numbers(connection, repo, numbers) if not issue.deleted_at]
    save(connection, repo, [replace(issue, deleted_at=at) for issue in gone])


def reparse(connection: Connection, repo: Repository, rules: Rules) -> None:
    """Derive everything again from the raw issues, under these rules and this parser."""
    if rules.prefixes != repo.rules.prefixes:
        # Issues with the new prefixes have been passed over so far.
        repos.update(connection, repo, access="", scan_started_at=None, scan_cursor=None)
    repos.update(
        connection,
        repo,
        parser_version=PARSER_VERSION,
        **{k: v for k, v in asdict(rules).items() if v},
    )
    for chunk in bulk.chunks(sorted(all_numbers(connection, repo)), _BATCH):
        save(connection, repo, load_numbers(connection, repo, chunk))


def _children(
    connection: Connection, table: Table, chosen: Iterable[ColumnElement[bool]]
) -> dict[int, list[Row[Any]]]:
    query = select(table).where(table.c.issue_id.in_(select(issues.c.id).where(*chosen)))
    found = defaultdict(list)
    for row in connection.execute(query.order_by(table.c.issue_id, table.c.position)):
        found[row.issue_id].append(row)
    return found


def _event(row: Row[Any]) -> Event:
    kind = EventKind(row.kind)
    return Event(row.at, kind, row.actor, row.url, row.text, row.state_reason, row.inferred)


def _insert(
    connection: Connection, repo: Repository, batch: list[Issue], coverages: dict[int, Coverage]
) -> dict[int, int]:
    """Store the raw rows, and return each issue's id by its number."""
    names = (*_SAME_NAME, "created_at", "closed_at")
    rows = [
        {name: getattr(issue, name) for name in names}
        | {"repo_id": repo.id, "error_signature": error_signature(coverage.latest.error)}
        for issue, coverage in zip(batch, coverages.values(), strict=True)
    ]
    bulk.insert(connection, issues, rows)
    ids = bulk.ids_by(connection, issues.c.number, repo.id, coverages)
    for table in (revisions, events):
        children = [
            dict(child._asdict(), issue_id=ids[issue.number], position=position)
            for issue in batch
            for position, child in enumerate(getattr(issue, table.name))
        ]
        bulk.insert(connection, table, children)
    return ids
