"""From a GraphQL issue node, with all its pages, to an `Issue`."""

from dataclasses import replace
from datetime import datetime

from tracker.conventions import bots
from tracker.records import Event, EventKind, Issue, Stub
from tracker.sources.github.past import Node, entries, revisions_of
from tracker.text import storable
from tracker.times import from_iso


def to_stub(node: Node) -> Stub:
    return Stub(
        node_id=node["id"],
        number=node["number"],
        title=node["title"],
        updated_at=from_iso(node["updatedAt"]),
    )


def to_issue(node: Node, fetched_at: datetime) -> Issue:
    issue = Issue(
        number=node["number"],
        node_id=node["id"],
        url=node["url"],
        author=_login(node["author"]),
        association=node["authorAssociation"],
        updated_at=from_iso(node["updatedAt"]),
        fetched_at=fetched_at,
        labels=tuple(storable(label["name"]) for label in entries(node, "labels")),
        assignees=tuple(user["login"] for user in entries(node, "assignees")),
        revisions=revisions_of(node),
        events=_events(node),
    )
    return ending_in_its_state(issue, node)


def ending_in_its_state(issue: Issue, node: Node) -> Issue:
    """Make the events end in the issue's present state, which is right even if some are missing."""
    if node["state"] == "OPEN":
        return _ending_open(issue)
    return _ending_closed(issue, node)


def _login(actor: Node | None) -> str:
    """A login as REST spells it, so that a bot cannot be taken for the person of the same name."""
    if actor is None:  # a deleted account
        return ""
    if actor["__typename"] == "Bot":
        return f"{actor['login']}[bot]"
    return str(actor["login"])


def _events(node: Node) -> tuple[Event, ...]:
    """The closes, the reopens and the comments by bots, oldest first."""
    events = []
    for item in entries(node, "timelineItems"):
        at = from_iso(item["createdAt"])
        match item["__typename"]:
            case "ClosedEvent":
                events.append(_close(item, at))
            case "ReopenedEvent":
                events.append(Event(at=at, kind=EventKind.REOPENED, actor=_login(item["actor"])))
            # Whatever a bot says is kept, since a later version may understand more of it.
            case "IssueComment" if bots.is_bot(_login(item["author"])):
                events.append(_comment(item, at))
    return tuple(sorted(events, key=lambda event: event.at))


def _comment(item: Node, at: datetime) -> Event:
    return Event(
        at=at,
        kind=EventKind.COMMENTED,
        actor=_login(item["author"]),
        url=item["url"],
        text=storable(item["body"]),
    )


def _close(item: Node, at: datetime) -> Event:
    closer = item["closer"] or {}  # a commit or a pull request; empty for a project
    headline = closer.get("messageHeadline") or closer.get("title") or ""
    return Event(
        at=at,
        kind=EventKind.CLOSED,
        actor=_login(item["actor"]),
        url=closer.get("url", ""),
        text=storable(headline),
        state_reason=_state_reason(item),
    )


def _state_reason(node: Node) -> str:
    return (node["stateReason"] or "").lower()


def _ending_open(issue: Issue) -> Issue:
    """Add the reopen that the timeline of an open issue may lack."""
    if issue.close_in_force() is None:
        return issue
    reopened_at = max(issue.updated_at, _last_change_of_state(issue))
    reopen = Event(at=reopened_at, kind=EventKind.REOPENED, inferred=True)
    return replace(issue, events=(*issue.events, reopen))


def _ending_closed(issue: Issue, node: Node) -> Issue:
    """Add the close that the timeline of a closed issue may lack, or the reason for it."""
    reason = _state_reason(node)
    close = issue.close_in_force()
    events = list(issue.events)
    if close is None:
        stated_time = from_iso(node["closedAt"] or node["updatedAt"])
        closed_at = max(stated_time, _last_change_of_state(issue))
        events.append(
            Event(at=closed_at, kind=EventKind.CLOSED, state_reason=reason, inferred=True)
        )
    elif not close.state_reason:
        for position, event in enumerate(events):
            if event is close:
                events[position] = close._replace(state_reason=reason)
    return replace(issue, events=tuple(events))


def _last_change_of_state(issue: Issue) -> datetime:
    """When the issue was last created, closed or reopened."""
    latest = issue.created_at
    for event in issue.events:
        if event.kind is not EventKind.COMMENTED:
            latest = max(latest, event.at)
    return latest
