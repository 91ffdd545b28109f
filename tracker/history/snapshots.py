"""An approximate history, pieced together from states that were seen with no timeline."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from tracker.records import Event, EventKind, Issue, Revision, Snapshot

T = TypeVar("T")


def merge_snapshot(known: Issue | None, seen: Snapshot, url: str) -> Issue | None:
    """The issue with what the snapshot adds, or None if it adds nothing. Nothing is taken away."""
    if known is None:
        first = Revision(seen.created_at, seen.title, seen.body)
        blank = Issue(number=seen.number, url=url, updated_at=seen.updated_at, revisions=(first,))
        return _advance(blank, seen, seen.created_at)
    if seen.updated_at > (known.deleted_at or known.updated_at):
        return _advance(known, seen, known.updated_at)
    filled = known if known.fetched_at else _fill_gaps(known, seen)
    return filled if filled != known else None


def _advance(known: Issue, seen: Snapshot, after: datetime) -> Issue:
    revisions = _with_body(known.revisions, seen.body)
    last = revisions[-1]
    latest = Revision(seen.updated_at, seen.title, _either(seen.body, last.body))
    changed = (latest.title, _words(latest.body)) != (last.title, _words(last.body))
    return replace(
        known,
        updated_at=seen.updated_at,
        revisions=(*revisions, latest) if changed else revisions,
        events=(*known.events, *_state_changes(known, seen, after)),
        node_id=known.node_id or seen.node_id or "",
        author=known.author or seen.author or "",
        labels=_either(seen.labels, known.labels),
        assignees=_either(seen.assignees, known.assignees),
        fetched_at=None,
        deleted_at=None,
    )


def _state_changes(known: Issue, seen: Snapshot, after: datetime) -> list[Event]:
    was, now = known.closed_at, seen.closed_at
    if now is None:
        return [Event(seen.updated_at, EventKind.REOPENED, inferred=True)] if was else []
    if was and now - was < timedelta(minutes=1):
        return []
    close = Event(
        max(now, after), EventKind.CLOSED, state_reason=seen.state_reason or "", inferred=True
    )
    # A second close implies a reopen at an unknown time. None of the gap is claimed as off.
    return [Event(close.at, EventKind.REOPENED, inferred=True), close] if was else [close]


def _fill_gaps(known: Issue, seen: Snapshot) -> Issue:
    same_time = seen.updated_at == known.updated_at
    return replace(
        known,
        revisions=_with_body(known.revisions, seen.body),
        author=known.author or seen.author or "",
        labels=known.labels or (seen.labels or () if same_time else ()),
        assignees=known.assignees or (seen.assignees or () if same_time else ()),
    )


def _with_body(revisions: tuple[Revision, ...], body: str | None) -> tuple[Revision, ...]:
    return tuple(r._replace(body=body) if r.body is None else r for r in revisions)


def _either(new: T | None, old: T) -> T:
    return old if new is None else new


def _words(body: str | None) -> list[str]:
    return (body or "").strip().splitlines()
