"""An approximate history, pieced together from states that were seen with no timeline."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from tracker.records import Event, EventKind, Issue, Revision, Snapshot

T = TypeVar("T")

_SAME_CLOSE = timedelta(minutes=1)  # sources round the time of one close differently


def merge_snapshot(known: Issue | None, seen: Snapshot, url: str) -> Issue | None:
    """The issue with what the snapshot adds, or None if it adds nothing. Nothing is taken away."""
    if known is None:
        first = Revision(seen.created_at, seen.title, seen.body)
        blank = Issue(number=seen.number, url=url, updated_at=seen.updated_at, revisions=(first,))
        return _advance(blank, seen, after=seen.created_at)
    if seen.updated_at > (known.deleted_at or known.updated_at):
        return _advance(known, seen, after=known.updated_at)
    if known.fetched_at:
        return None  # its timeline is exact
    filled = _fill_gaps(known, seen)
    return filled if filled != known else None


def _advance(known: Issue, seen: Snapshot, after: datetime) -> Issue:
    """Add a newer state on top. What it implies is dated no earlier than `after`."""
    revisions = _with_body(known.revisions, seen.body)
    last = revisions[-1]
    latest = Revision(seen.updated_at, seen.title, _either(seen.body, last.body))
    if latest.title != last.title or _lines(latest.body) != _lines(last.body):
        revisions = (*revisions, latest)
    return replace(
        known,
        updated_at=seen.updated_at,
        revisions=revisions,
        events=(*known.events, *_state_changes(known, seen, after)),
        node_id=known.node_id or seen.node_id or "",
        author=known.author or seen.author or "",
        labels=_either(seen.labels, known.labels),
        assignees=_either(seen.assignees, known.assignees),
        fetched_at=None,
        deleted_at=None,
    )


def _state_changes(known: Issue, seen: Snapshot, after: datetime) -> list[Event]:
    """The closes and reopens that lead from the known state to the seen one."""
    if seen.closed_at is None:
        if known.closed_at is None:
            return []
        return [Event(seen.updated_at, EventKind.REOPENED, inferred=True)]

    closed_at = max(seen.closed_at, after)
    close = Event(closed_at, EventKind.CLOSED, state_reason=seen.state_reason or "", inferred=True)
    if known.closed_at is None:
        return [close]
    if seen.closed_at - known.closed_at < _SAME_CLOSE:
        return []
    # A second close implies a reopen at an unknown time. None of the gap is claimed as off.
    return [Event(closed_at, EventKind.REOPENED, inferred=True), close]


def _fill_gaps(known: Issue, seen: Snapshot) -> Issue:
    """Take from a state that is no newer only what the earlier source left out."""
    filled = replace(
        known,
        revisions=_with_body(known.revisions, seen.body),
        author=known.author or seen.author or "",
    )
    if seen.updated_at != known.updated_at:
        return filled  # labels and assignees may have been taken off since
    return replace(
        filled,
        labels=known.labels or seen.labels or (),
        assignees=known.assignees or seen.assignees or (),
    )


def _with_body(revisions: tuple[Revision, ...], body: str | None) -> tuple[Revision, ...]:
    """The revisions, with this body wherever none was known."""
    return tuple(revision._replace(body=_either(revision.body, body)) for revision in revisions)


def _either(preferred: T | None, fallback: T) -> T:
    return fallback if preferred is None else preferred


def _lines(body: str | None) -> list[str]:
    """A body without the line endings and outer space in which saved files differ."""
    return (body or "").strip().splitlines()
