"""Turns a GraphQL issue node into an `Issue`, with its events and its past titles and bodies."""

import re
from dataclasses import replace
from datetime import datetime
from enum import Enum
from typing import Any

from tracker.conventions import bots
from tracker.conventions.markers import ACTIONS_BOT, marker_in
from tracker.conventions.rules import INSIDERS
from tracker.records import Event, EventKind, Issue, Revision, Stub
from tracker.text import storable
from tracker.times import from_iso

Node = dict[str, Any]

_RENAME = "RenamedTitleEvent"
_CHANGES = ("ClosedEvent", "ReopenedEvent")
_UNKNOWN_TITLE = ""  # it names no test, so nothing counts as disabled during that time
_DIFF_HUNK = re.compile(r"^@@ -\d", re.MULTILINE)


class EditShape(Enum):
    """What an issue's `userContentEdits` holds. The values are shown to the user."""

    UNKNOWN = "no version to compare with today's body"
    WHOLE_BODIES = "whole bodies, newest first"
    OTHER_ORDER = "whole bodies, but not newest first"
    NOT_BODIES = "something other than whole bodies"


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
    return end_in_current_state(issue, node)


def end_in_current_state(issue: Issue, node: Node) -> Issue:
    """Make the events end in the issue's current state, even if some events are missing."""
    if node["state"] == "OPEN":
        return _ending_open(issue)
    return _ending_closed(issue, node)


def entries(node: Node, connection: str) -> list[Node]:
    """One of an issue's lists, without its null entries."""
    return [entry for entry in node[connection]["nodes"] if entry is not None]


def _login(actor: Node | None) -> str:
    """A login as REST spells it, so that a bot is not mistaken for a person with the same name."""
    if actor is None:  # a deleted account
        return ""
    if actor["__typename"] == "Bot":
        return f"{actor['login']}[bot]"
    return str(actor["login"])


# Closes, reopens and comments


def _events(node: Node) -> tuple[Event, ...]:
    """The closes, the reopens and the comments by bots and by the tracker, oldest first."""
    events = []
    for item in entries(node, "timelineItems"):
        at = from_iso(item["createdAt"])
        match item["__typename"]:
            case "ClosedEvent":
                events.append(_close(item, at))
            case "ReopenedEvent":
                events.append(Event(at=at, kind=EventKind.REOPENED, actor=_login(item["actor"])))
            case "IssueComment" if _is_worth_keeping(item, node):
                events.append(_comment(item, at))
    return tuple(sorted(events, key=lambda event: event.at))


def _is_worth_keeping(comment: Node, issue: Node) -> bool:
    """Every bot comment is kept, since a later version may recognise more of them.

    Anyone can copy the tracker's marker, so a comment with one needs a trusted author.
    """
    author = _login(comment["author"])
    if not marker_in(comment["body"]):
        return bots.is_bot(author)
    if author == ACTIONS_BOT or comment["authorAssociation"] in INSIDERS:
        return True
    if author == _login(issue["author"]):
        return bots.is_bot(author) or issue["authorAssociation"] in INSIDERS
    # GitHub hides private members, and calls no App a member. But others cannot close an issue.
    changes = [item for item in entries(issue, "timelineItems") if item["__typename"] in _CHANGES]
    return bool(author) and any(_login(item["actor"]) == author for item in changes)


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


# Past titles and bodies, from renames and edits of which some may be missing


def revisions_of(node: Node) -> tuple[Revision, ...]:
    """The title and body after each change to either of them."""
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


def edit_shape(node: Node) -> EditShape:
    """Check the format of the edits. The newest edit must equal the current body."""
    listed = node["userContentEdits"]["nodes"]
    edits = _edits_oldest_first(node)
    versions = [edit["diff"] for edit in edits if edit["diff"] is not None]
    if not versions:
        return EditShape.UNKNOWN

    is_in_order = edits == entries(node, "userContentEdits")[::-1]
    if same_text(versions[-1], node["body"]):
        return EditShape.WHOLE_BODIES if is_in_order else EditShape.OTHER_ORDER

    newest_is_missing = listed[0] is None or listed[0]["diff"] is None
    has_diffs = any(_DIFF_HUNK.search(version) for version in versions)
    if newest_is_missing and is_in_order and not has_diffs:
        return EditShape.UNKNOWN
    return EditShape.NOT_BODIES


def _titles(node: Node) -> dict[datetime, str]:
    """Each title, by the earliest time when it is known to have been in effect."""
    created_at = from_iso(node["createdAt"])
    titles = {created_at: _original_title(node)}
    after_last_null = None  # the time of the entry that follows the latest null entry
    follows_null = False
    for item in node["timelineItems"]["nodes"]:
        if item is None:
            follows_null = True
            continue
        at = max(from_iso(item["createdAt"]), created_at)
        if follows_null:
            after_last_null = at
            follows_null = False
        if item["__typename"] != _RENAME:
            continue
        # A rename gives the previous title, which reveals the result of a missing rename.
        if after_last_null and item["previousTitle"] != titles[max(titles)]:
            titles[after_last_null] = item["previousTitle"]
        titles[at] = item["currentTitle"]
        after_last_null = None

    if after_last_null and not follows_null and node["title"] != titles[max(titles)]:
        titles[after_last_null] = node["title"]
    return end_with_text(node["title"], titles, from_iso(node["updatedAt"]))


def _original_title(node: Node) -> str:
    # A null entry has no type. So a timeline with null entries is fetched again, with an extra
    # query for its first rename.
    if "firstRename" in node and node["firstRename"]["nodes"] == [None]:
        return _UNKNOWN_TITLE
    for item in entries(node, "timelineItems"):
        if item["__typename"] == _RENAME:
            return str(item["previousTitle"])
    return str(node["title"])


def _bodies(node: Node) -> dict[datetime, str]:
    """Each body, by the time when it took effect."""
    created_at = from_iso(node["createdAt"])
    current = node["body"] or ""
    # Despite its name, "diff" holds the whole body, or nothing if someone has deleted that version.
    edits = [edit for edit in _edits_oldest_first(node) if edit["diff"] is not None]
    if not edits or edit_shape(node) is EditShape.NOT_BODIES:
        return {created_at: current}

    # If the original is missing, use the oldest known version. An unknown body would
    # count as every platform, and its first edit as a re-enable on most of them.
    bodies = {created_at: edits[0]["diff"]}
    for edit in edits[1:]:
        edited_at = max(from_iso(edit["editedAt"]), created_at)
        bodies[edited_at] = edit["diff"]
    return end_with_text(current, bodies, from_iso(node["updatedAt"]))


def _edits_oldest_first(node: Node) -> list[Node]:
    # The sort is stable, so that edits of one second keep GitHub's order.
    reverse_of_listed = reversed(entries(node, "userContentEdits"))
    return sorted(reverse_of_listed, key=lambda edit: from_iso(edit["editedAt"]))


def end_with_text(
    current: str, texts: dict[datetime, str], updated_at: datetime
) -> dict[datetime, str]:
    """Make a history end in the issue's current text, even if some changes are missing."""
    last_change = max(texts)
    if not same_text(texts[last_change], current):
        last_change = max(last_change, updated_at)
    return texts | {last_change: current}


def same_text(one: str | None, other: str | None) -> bool:
    """Whether two texts differ only in white space, which does not indicate a missing edit."""
    return (one or "").split() == (other or "").split()
