"""From a GraphQL issue node, with all its pages, to an `Issue`."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from tracker.conventions import bots
from tracker.records import Event, EventKind, Issue, Revision, Stub
from tracker.text import storable

Node = dict[str, Any]
_time = datetime.fromisoformat


def to_stub(node: Node) -> Stub:
    return Stub(node["id"], node["number"], node["title"], _time(node["updatedAt"]))


def to_issue(node: Node, fetched_at: datetime) -> Issue:
    issue = Issue(
        number=node["number"],
        node_id=node["id"],
        url=node["url"],
        author=_login(node["author"]),
        updated_at=_time(node["updatedAt"]),
        fetched_at=fetched_at,
        labels=tuple(storable(label["name"]) for label in node["labels"]["nodes"]),
        assignees=tuple(user["login"] for user in node["assignees"]["nodes"] if user),
        revisions=_revisions(node),
        events=tuple(sorted(_events(node), key=lambda event: event.at)),
    )
    return _agree_with_state(issue, node)


def _login(actor: Node | None) -> str:
    """As REST spells it, so that a bot cannot be taken for the person of the same name."""
    if actor is None:
        return ""
    return f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else str(actor["login"])


def _revisions(node: Node) -> tuple[Revision, ...]:
    titles, bodies = _titles(node), _bodies(node)
    revisions: list[Revision] = []
    title = body = ""
    for at in sorted({*titles, *bodies}):
        title, body = titles.get(at, title), bodies.get(at, body)
        revisions.append(Revision(at, storable(title), storable(body)))
    return tuple(revisions)


def _titles(node: Node) -> dict[datetime, str]:
    created = _time(node["createdAt"])
    renames = [x for x in node["timelineItems"]["nodes"] if x["__typename"] == "RenamedTitleEvent"]
    titles = {created: renames[0]["previousTitle"] if renames else node["title"]}
    titles.update({max(_time(x["createdAt"]), created): x["currentTitle"] for x in renames})
    return _ending_in(node["title"], titles, node)


def _bodies(node: Node) -> dict[datetime, str]:
    """Edits come newest first and hold the whole body; the oldest is the original."""
    created, body = _time(node["createdAt"]), node["body"] or ""
    edits = [x for x in reversed(node["userContentEdits"]["nodes"]) if x["diff"] is not None]
    bodies = {created: edits[0]["diff"] if edits else body}
    bodies.update({max(_time(x["editedAt"]), created): x["diff"] for x in edits[1:]})
    return _ending_in(body, bodies, node)


def _ending_in(current: str, texts: dict[datetime, str], node: Node) -> dict[datetime, str]:
    """The issue itself is right about the present, even where its history has a hole."""
    last = max(texts)
    if texts[last] == current or texts[last].split() == current.split():
        return texts | {last: current}
    return texts | {max(last, _time(node["updatedAt"])): current}


def _events(node: Node) -> list[Event]:
    events = []
    for item in node["timelineItems"]["nodes"]:
        at = _time(item["createdAt"])
        match item["__typename"]:
            case "ClosedEvent":
                events.append(_close(item, at))
            case "ReopenedEvent":
                events.append(Event(at, EventKind.REOPENED, _login(item["actor"])))
            case "IssueComment" if bots.read_comment(
                author := _login(item["author"]), item["body"]
            ):
                text = storable(item["body"])
                events.append(Event(at, EventKind.COMMENTED, author, item["url"], text))
    return events


def _close(item: Node, at: datetime) -> Event:
    closer = item["closer"] or {}  # empty for a project
    headline = storable(closer.get("messageHeadline") or closer.get("title") or "")
    reason = (item["stateReason"] or "").lower()
    return Event(
        at, EventKind.CLOSED, _login(item["actor"]), closer.get("url", ""), headline, reason
    )


def _agree_with_state(issue: Issue, node: Node) -> Issue:
    """Add the close or reopen that a timeline lacks, and the reason that a close event lacks."""
    close, reason = issue.close_in_force(), (node["stateReason"] or "").lower()
    latest = max(
        [issue.created_at, *(e.at for e in issue.events if e.kind is not EventKind.COMMENTED)]
    )
    if node["state"] == "OPEN":
        missing = close and Event(max(issue.updated_at, latest), EventKind.REOPENED, inferred=True)
    elif close and (close.state_reason or not reason):
        missing = None
    elif close:
        explained = close._replace(state_reason=reason)
        return replace(issue, events=tuple(explained if e is close else e for e in issue.events))
    else:
        at = max(_time(node["closedAt"] or node["updatedAt"]), latest)
        missing = Event(at, EventKind.CLOSED, state_reason=reason, inferred=True)
    return replace(issue, events=(*issue.events, missing)) if missing else issue
