"""Builds an approximate history of an issue from snapshots, which have no timeline."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import TypeVar

from tracker.conventions import generator
from tracker.records import Event, EventKind, Issue, Revision, Snapshot

T = TypeVar("T")

_SAME_CLOSE = timedelta(minutes=1)  # sources round the time of one close differently
_STAND_IN_NOTE = "\n\nThe saved file gave these in place of the body."
_DAY_ALONE_NOTE = "The saved file gave only the day."  # marks a close whose time is a guess
_SECOND = timedelta(seconds=1)


def stand_in_body(platforms: Iterable[str]) -> str:
    """A placeholder body for an issue whose platforms are known but whose real body is not."""
    return f"{generator.PLATFORM_LINE.capitalize()} {', '.join(platforms)}{_STAND_IN_NOTE}"


def merge_snapshot(known: Issue | None, seen: Snapshot, url: str) -> Issue | None:
    """Merge a snapshot into the known issue. Returns None if the snapshot adds nothing."""
    exact = _with_exact_times(known, seen) if known and not known.fetched_at else known
    merged = _merge_states(exact, seen, url) or exact
    assert merged, "a new issue always has a state to add"
    if exact != known:
        # Done after merging, or the snapshot that gave the times would not have counted as newer.
        times = [merged.updated_at, merged.created_at, *(event.at for event in merged.events)]
        merged = replace(merged, updated_at=max(times))
    if seen.is_live:
        # An author can be renamed, join or leave without changing the issue's `updated_at`.
        merged = replace(merged, author=seen.author or merged.author)
    is_newer = known is None or seen.updated_at > known.updated_at
    if seen.association and (seen.is_live or is_newer or not merged.association):
        merged = replace(merged, association=seen.association)
    return merged if merged != known else None


def _with_exact_times(known: Issue, seen: Snapshot) -> Issue:
    """Where only a date was known, take the exact time from the snapshot, however old it is."""
    midnight = datetime.combine(seen.created_at, time.min, seen.created_at.tzinfo)
    if known.created_at == midnight and seen.created_at > midnight:
        known = _created_at(known, seen.created_at)
    if seen.closed_at is None:
        return known if seen.is_live else _open_until(known, seen.updated_at)
    if _is_day_alone(seen.closed_at, created_at=seen.created_at):
        return known
    return _closed_at(known, seen.closed_at, state_reason=seen.state_reason or "")


def _created_at(known: Issue, at: datetime) -> Issue:
    """Move the creation time later, along with any event that would then come before it."""
    revisions = tuple(revision._replace(at=max(revision.at, at)) for revision in known.revisions)
    events = tuple(event._replace(at=max(event.at, at + _SECOND)) for event in known.events)
    return replace(known, revisions=revisions, events=events)


def _closed_at(known: Issue, at: datetime, state_reason: str) -> Issue:
    """Give this exact time to the close just before it, if only that close's date was known."""
    earlier = [event for event in known.events if event.at < at]
    if not earlier or known.close_in_force(at) != earlier[-1]:
        return known
    close = earlier[-1]
    if not _lacks_time(close, known) or close.at.date() != at.date():
        return known
    events = []
    for event in known.events:
        if event == close:
            events.append(_close(at, state_reason=state_reason or close.state_reason))
        elif event.at == close.at:
            events.append(event._replace(at=at))  # the reopen that this close implied
        else:
            events.append(event)
    return replace(known, events=tuple(events))


def _open_until(known: Issue, at: datetime) -> Issue:
    """The issue was open at this time, so move a date-only close on the same day after it."""
    if len(known.events) != 1 or not _lacks_time(known.events[0], known):
        return known
    close = known.events[0]
    if at.time() == time.min or at.date() != close.at.date() or at + _SECOND < close.at:
        return known
    moved = close._replace(at=at + _SECOND, text=_DAY_ALONE_NOTE)
    return replace(known, events=(moved,), updated_at=max(known.updated_at, moved.at))


def _is_day_alone(closed_at: datetime, *, created_at: datetime) -> bool:
    """Whether a close looks like a bare date: at 00:00, or a second after the creation."""
    return closed_at.time() == time.min or closed_at - created_at <= _SECOND


def _lacks_time(close: Event, issue: Issue) -> bool:
    """Whether only the day of a stored close is known."""
    if close.text == _DAY_ALONE_NOTE:
        return True
    return close.inferred and _is_day_alone(close.at, created_at=issue.created_at)


def _close(at: datetime, *, state_reason: str, text: str = "") -> Event:
    return Event(at, EventKind.CLOSED, text=text, state_reason=state_reason, inferred=True)


def _merge_states(known: Issue | None, seen: Snapshot, url: str) -> Issue | None:
    """Merge the snapshot's text, state, labels and assignees. None if it adds nothing."""
    if known is None:
        first = Revision(seen.created_at, seen.title, seen.body)
        blank = Issue(number=seen.number, url=url, updated_at=seen.updated_at, revisions=(first,))
        return _advance(blank, seen, after=seen.created_at)
    if _was_never_open(known) and seen.closed_at and seen.updated_at >= known.updated_at:
        fixed = _advance(replace(known, events=()), seen, after=known.created_at)
        return fixed if fixed != known else None
    if seen.updated_at > (known.deleted_at or known.updated_at):
        return _advance(known, seen, after=known.updated_at)
    if known.fetched_at:
        return None  # its timeline is exact
    filled = _fill_gaps(known, seen)
    if _was_closed_later_that_day(known, seen):
        closed_at = known.updated_at + _SECOND
        close = _close(closed_at, state_reason=seen.state_reason or "", text=_DAY_ALONE_NOTE)
        return replace(filled, updated_at=closed_at, events=(close,))
    return filled if filled != known else None


def _was_never_open(known: Issue) -> bool:
    """Whether rounded times made the issue close at the instant when it was created."""
    is_approximate = not known.fetched_at and not known.deleted_at
    return is_approximate and len(known.events) == 1 and known.closed_at == known.created_at


def _was_closed_later_that_day(known: Issue, seen: Snapshot) -> bool:
    """Whether a close looks older than the open state only because it has no time of day."""
    if known.events or known.deleted_at or seen.closed_at is None:
        return False
    has_dates_alone = seen.created_at.time() == time.min
    return has_dates_alone and seen.closed_at.date() == known.updated_at.date()


def _advance(known: Issue, seen: Snapshot, after: datetime) -> Issue:
    """Add a newer snapshot to the issue.

    The events that it implies are not dated before `after`.
    """
    revisions = _with_body(known.revisions, seen.body)
    last = revisions[-1]
    latest = Revision(seen.updated_at, seen.title, _newer_body(last.body, seen.body))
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
    """The closes and reopens that lead from the known state to the snapshot's state."""
    if seen.closed_at is None:
        if known.closed_at is None:
            return []
        return [Event(max(seen.updated_at, known.closed_at), EventKind.REOPENED, inferred=True)]

    closed_at = max(seen.closed_at, after)
    close = _close(closed_at, state_reason=seen.state_reason or "")
    if closed_at > seen.closed_at and _is_day_alone(seen.closed_at, created_at=seen.created_at):
        close = close._replace(text=_DAY_ALONE_NOTE)
    if known.closed_at is None:
        return [close]
    if seen.closed_at - known.closed_at < _SAME_CLOSE:
        return []
    # A second close implies a reopen at an unknown time. The gap is not counted as disabled.
    return [Event(closed_at, EventKind.REOPENED, inferred=True), close]


def _fill_gaps(known: Issue, seen: Snapshot) -> Issue:
    """From a snapshot that is not newer, take only the fields that are still missing."""
    filled = replace(
        known,
        revisions=_with_body(known.revisions, seen.body),
        author=known.author or seen.author or "",
    )
    if seen.updated_at != known.updated_at:
        return filled  # labels and assignees may have been removed since
    return replace(
        filled,
        labels=known.labels or seen.labels or (),
        assignees=known.assignees or seen.assignees or (),
    )


def _with_body(revisions: tuple[Revision, ...], body: str | None) -> tuple[Revision, ...]:
    """The revisions, with this body in place of each missing or placeholder body."""
    filled = []
    for revision in revisions:
        if revision.body is None or _stands_in_for(revision.body, body):
            filled.append(revision._replace(body=body))
        else:
            filled.append(revision)
    return tuple(filled)


def _stands_in_for(stand_in: str, body: str | None) -> bool:
    if body is None or body.endswith(_STAND_IN_NOTE) or not stand_in.endswith(_STAND_IN_NOTE):
        return False
    return _platforms(stand_in) == _platforms(body)


def _newer_body(known: str | None, seen: str | None) -> str | None:
    """The body from now on. A placeholder changes only the platforms of a real body."""
    if seen is None:
        return known
    if known is None or known.endswith(_STAND_IN_NOTE) or not seen.endswith(_STAND_IN_NOTE):
        return seen
    if _platforms(seen) == _platforms(known):
        return known
    other_lines = [line for line in known.splitlines() if not _platforms(line)]
    return "\n".join([seen.removesuffix(_STAND_IN_NOTE), *other_lines])


def _platforms(body: str) -> set[str]:
    return set(generator.platform_words(body))


def _either(preferred: T | None, fallback: T) -> T:
    return fallback if preferred is None else preferred


def _lines(body: str | None) -> list[str]:
    """A body's lines, ignoring the line endings and outer space in which saved files differ."""
    return (body or "").strip().splitlines()
