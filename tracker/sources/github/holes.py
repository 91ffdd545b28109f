"""An issue that came with null entries, completed from what is stored of it."""

from dataclasses import dataclass, replace

from tracker.records import Event, EventKind, Issue
from tracker.sources.github.nodes import ending_in_its_state
from tracker.sources.github.past import Node, with_stored_texts


@dataclass(frozen=True, slots=True, kw_only=True)
class Holes:
    """What is missing from an issue that arrived."""

    node: Node  # the issue as GitHub sent it
    connections: list[str]  # those that lack an entry, or a part of one
    causes: list[str]  # what GitHub says of them


def fill_holes(issue: Issue, stored: Issue, holes: Holes) -> Issue:
    """The issue with all of its stored self that a null entry may stand for."""
    if "labels" in holes.connections:
        issue = replace(issue, labels=_union(stored.labels, issue.labels))
    if "assignees" in holes.connections:
        issue = replace(issue, assignees=_union(stored.assignees, issue.assignees))
    if "userContentEdits" in holes.connections:
        issue = with_stored_texts(issue, stored, "body")
    if "timelineItems" in holes.connections:
        issue = with_stored_texts(issue, stored, "title")
        events = _without_needless_guesses(_all_events(issue, stored))
        issue = ending_in_its_state(replace(issue, events=events), holes.node)
    return issue


def _union(stored: tuple[str, ...], sent: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stored + sent))


def _all_events(issue: Issue, stored: Issue) -> list[Event]:
    """The stored events and those that GitHub sent, each once, oldest first."""
    unmatched = [event for event in issue.events if not event.inferred]
    events = []
    for old in stored.events:
        new = next((event for event in unmatched if _are_the_same(event, old)), None)
        if new is None:
            events.append(old)
            continue
        unmatched.remove(new)
        has_lost_its_closer = bool(old.url) and not new.url
        events.append(old if has_lost_its_closer else new)
    return sorted(events + unmatched, key=lambda event: event.at)


def _are_the_same(one: Event, other: Event) -> bool:
    if one.kind is EventKind.COMMENTED and one.url != other.url:
        return False
    return one.kind is other.kind and one.at == other.at


def _without_needless_guesses(events: list[Event]) -> tuple[Event, ...]:
    """Drop each inferred close or reopen that only repeats the one before it."""
    kept = []
    last_change = EventKind.REOPENED  # an issue begins open
    for event in events:
        if event.inferred and event.kind is last_change:
            continue
        if event.kind is not EventKind.COMMENTED:
            last_change = event.kind
        kept.append(event)
    return tuple(kept)
