"""Completes an issue from stored data, when GitHub sent null entries or unreadable edits."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from tracker.records import Event, EventKind, Issue, Revision
from tracker.sources.github.nodes import Node, end_in_current_state, end_with_text, same_text


@dataclass(frozen=True, slots=True, kw_only=True)
class NullEntries:
    """The lists of a fetched issue in which GitHub sent null in place of an entry."""

    node: Node  # the issue as GitHub sent it
    connections: list[str]  # the lists that lack an entry, or part of one
    causes: list[str]  # GitHub's messages about them


def fill_null_entries(issue: Issue, stored: Issue, nulls: NullEntries) -> Issue:
    """Add to the issue whatever is stored that a null entry may have hidden."""
    if "labels" in nulls.connections:
        issue = replace(issue, labels=_union(stored.labels, issue.labels))
    if "assignees" in nulls.connections:
        issue = replace(issue, assignees=_union(stored.assignees, issue.assignees))
    if "userContentEdits" in nulls.connections:
        issue = _with_stored_texts(issue, stored, "body")
    if "timelineItems" in nulls.connections:
        issue = _with_stored_texts(issue, stored, "title")
        events = _drop_redundant_inferred(_all_events(issue, stored))
        issue = end_in_current_state(replace(issue, events=events), nulls.node)
    return issue


def with_stored_bodies(issue: Issue, stored: Issue) -> Issue:
    """For an issue whose edits cannot be read, use the bodies that earlier polls saw."""
    current = issue.revisions[-1].body
    current_since = stored.revisions[-1].at
    if not same_text(stored.revisions[-1].body, current):
        current_since = max(current_since, issue.updated_at)

    times = {revision.at for revision in (*issue.revisions, *stored.revisions)}
    revisions = []
    for at in sorted(times | {current_since}):
        if at < issue.created_at:
            continue  # a saved file may have rounded it down
        body = current if at >= current_since else stored.revision_at(at).body
        revisions.append(Revision(at=at, title=issue.revision_at(at).title, body=body))
    return replace(issue, revisions=tuple(revisions))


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


def _drop_redundant_inferred(events: list[Event]) -> tuple[Event, ...]:
    """Drop each inferred close or reopen that only repeats the previous change of state."""
    kept = []
    last_change = EventKind.REOPENED  # an issue begins open
    for event in events:
        if event.inferred and event.kind is last_change:
            continue
        if event.kind is not EventKind.COMMENTED:
            last_change = event.kind
        kept.append(event)
    return tuple(kept)


def _with_stored_texts(issue: Issue, stored: Issue, part: Literal["title", "body"]) -> Issue:
    """For an issue with missing renames or edits, use the stored titles or bodies as its past."""
    sent = _changes(issue, part)
    texts = _changes(stored, part)
    adds_nothing = all(_is_among(text, sent) for text in texts.values())
    if not texts or (adds_nothing and not stored.fetched_at):
        return issue  # GitHub's times are more exact than those of a file or a tokenless poll

    texts |= {at: text for at, text in sent.items() if at > stored.updated_at}
    texts = end_with_text(sent[max(sent)], texts, issue.updated_at)

    times = {revision.at for revision in issue.revisions} | texts.keys()
    revisions: list[Revision] = []
    text = texts[min(texts)]
    for at in sorted(times):
        text = texts.get(at, text)
        if at < issue.created_at:
            continue  # a saved file may have rounded it down
        other = issue.revision_at(at)
        title = text if part == "title" else other.title
        body = text if part == "body" else other.body
        if not revisions or (title, body) != (revisions[-1].title, revisions[-1].body):
            revisions.append(Revision(at=at, title=title, body=body))
    return replace(issue, revisions=tuple(revisions))


def _changes(issue: Issue, part: Literal["title", "body"]) -> dict[datetime, str]:
    """Each known title or body, by the time when it took effect."""
    texts = {}
    previous = None
    for revision in issue.revisions:
        text = revision.title if part == "title" else revision.body
        if text is not None and text != previous:
            texts[revision.at] = text
            previous = text
    return texts


def _is_among(text: str, texts: dict[datetime, str]) -> bool:
    return any(same_text(text, other) for other in texts.values())
