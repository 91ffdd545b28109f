"""From a GraphQL issue node, with all its pages, to an `Issue`."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from tracker.conventions import bots
from tracker.records import Event, EventKind, Issue, Revision, Stub
from tracker.text import storable
from tracker.times import from_iso

Node = dict[str, Any]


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
        updated_at=from_iso(node["updatedAt"]),
        fetched_at=fetched_at,
        labels=tuple(storable(label["name"]) for label in node["labels"]["nodes"]),
        assignees=tuple(user["login"] for user in node["assignees"]["nodes"] if user),
        revisions=_revisions(node),
        events=_events(node),
    )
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


def _revisions(node: Node) -> tuple[Revision, ...]:
    """The title and body from each instant at which either changed."""
    titles = _titles(node)
    bodies = _bodies(node)
    revisions = []
    title = ""
    body = ""
    for at in sorted(titles.keys() | bodies.keys()):
        title = titles.get(at, title)
        body = bodies.get(at, body)
        revisions.append(Revision(at=at, title=storable(title), body=storable(body)))
    return tuple(revisions)


def _titles(node: Node) -> dict[datetime, str]:
    """Each title by the time from which it stood."""
    created_at = from_iso(node["createdAt"])
    timeline = node["timelineItems"]["nodes"]
    renames = [item for item in timeline if item["__typename"] == "RenamedTitleEvent"]
    original = renames[0]["previousTitle"] if renames else node["title"]
    titles = {created_at: original}
    for rename in renames:
        renamed_at = max(from_iso(rename["createdAt"]), created_at)
        titles[renamed_at] = rename["currentTitle"]
    return _ending_in(node["title"], titles, node)


def _bodies(node: Node) -> dict[datetime, str]:
    """Each body by the time from which it stood."""
    created_at = from_iso(node["createdAt"])
    current = node["body"] or ""
    # Edits come newest first, and the oldest is the original. Despite its name, "diff" holds
    # the whole body, or nothing if someone has deleted that version.
    oldest_first = reversed(node["userContentEdits"]["nodes"])
    edits = [edit for edit in oldest_first if edit["diff"] is not None]
    original = edits[0]["diff"] if edits else current
    bodies = {created_at: original}
    for edit in edits[1:]:
        edited_at = max(from_iso(edit["editedAt"]), created_at)
        bodies[edited_at] = edit["diff"]
    return _ending_in(current, bodies, node)


def _ending_in(current: str, texts: dict[datetime, str], node: Node) -> dict[datetime, str]:
    """Make a history end in the issue's present text, which is right even where it has a hole."""
    last_change = max(texts)
    # A difference in white space alone is no missing edit.
    if texts[last_change].split() != current.split():
        last_change = max(last_change, from_iso(node["updatedAt"]))
    return texts | {last_change: current}


def _events(node: Node) -> tuple[Event, ...]:
    """The closes, the reopens and the comments by bots, oldest first."""
    events = []
    for item in node["timelineItems"]["nodes"]:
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
