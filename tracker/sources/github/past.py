"""An issue's past titles and bodies, from renames and edits of which some may be missing."""

import re
from dataclasses import replace
from datetime import datetime
from enum import Enum
from typing import Any, Literal

from tracker.records import Issue, Revision
from tracker.text import storable
from tracker.times import from_iso

Node = dict[str, Any]

_RENAME = "RenamedTitleEvent"
_UNKNOWN_TITLE = ""  # it names no test, so nothing is claimed to have been off under it
_HUNK_OF_A_DIFF = re.compile(r"^@@ -\d", re.MULTILINE)


class EditShape(Enum):
    """What an issue's `userContentEdits` holds. Each value says so to the user."""

    NOTHING_TO_TELL = "no version to compare with today's body"
    WHOLE_BODIES = "whole bodies, newest first"
    OTHER_ORDER = "whole bodies, but not newest first"
    NOT_BODIES = "something other than whole bodies"


def entries(node: Node, connection: str) -> list[Node]:
    """One of an issue's lists, without its null entries."""
    return [entry for entry in node[connection]["nodes"] if entry is not None]


def revisions_of(node: Node) -> tuple[Revision, ...]:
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


def edit_shape(node: Node) -> EditShape:
    """Check the edits against what is known for sure: the newest must be today's body."""
    listed = node["userContentEdits"]["nodes"]
    edits = _edits_oldest_first(node)
    versions = [edit["diff"] for edit in edits if edit["diff"] is not None]
    if not versions:
        return EditShape.NOTHING_TO_TELL

    is_in_order = edits == entries(node, "userContentEdits")[::-1]
    if _are_alike(versions[-1], node["body"]):
        return EditShape.WHOLE_BODIES if is_in_order else EditShape.OTHER_ORDER

    newest_is_missing = listed[0] is None or listed[0]["diff"] is None
    has_diffs = any(_HUNK_OF_A_DIFF.search(version) for version in versions)
    if newest_is_missing and is_in_order and not has_diffs:
        return EditShape.NOTHING_TO_TELL
    return EditShape.NOT_BODIES


def with_stored_bodies(issue: Issue, stored: Issue) -> Issue:
    """An issue whose edits cannot be read, with the bodies that earlier polls saw."""
    current = issue.revisions[-1].body
    current_since = stored.revisions[-1].at
    if not _are_alike(stored.revisions[-1].body, current):
        current_since = max(current_since, issue.updated_at)

    times = {revision.at for revision in (*issue.revisions, *stored.revisions)}
    revisions = []
    for at in sorted(times | {current_since}):
        if at < issue.created_at:
            continue  # a saved file may have rounded it down
        body = current if at >= current_since else stored.revision_at(at).body
        revisions.append(Revision(at=at, title=issue.revision_at(at).title, body=body))
    return replace(issue, revisions=tuple(revisions))


def with_stored_texts(issue: Issue, stored: Issue, part: Literal["title", "body"]) -> Issue:
    """An issue with some renames or edits missing, with the stored titles or bodies as its past."""
    sent = _changes(issue, part)
    texts = _changes(stored, part)
    adds_nothing = all(_is_among(text, sent) for text in texts.values())
    if not texts or (adds_nothing and not stored.fetched_at):
        return issue  # GitHub dates these texts better than a file or a poll with no token did

    texts |= {at: text for at, text in sent.items() if at > stored.updated_at}
    texts = _ending_in(sent[max(sent)], texts, issue.updated_at)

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
    """Each known title or body by the time from which it stood."""
    texts = {}
    previous = None
    for revision in issue.revisions:
        text = revision.title if part == "title" else revision.body
        if text is not None and text != previous:
            texts[revision.at] = text
            previous = text
    return texts


def _is_among(text: str, texts: dict[datetime, str]) -> bool:
    return any(_are_alike(text, other) for other in texts.values())


def _titles(node: Node) -> dict[datetime, str]:
    """Each title by the time from which it stood, or from which it is known to have."""
    created_at = from_iso(node["createdAt"])
    titles = {created_at: _original_title(node)}
    after_last_hole = None  # the time of the entry that follows the latest null one
    follows_a_hole = False
    for item in node["timelineItems"]["nodes"]:
        if item is None:
            follows_a_hole = True
            continue
        at = max(from_iso(item["createdAt"]), created_at)
        if follows_a_hole:
            after_last_hole = at
            follows_a_hole = False
        if item["__typename"] != _RENAME:
            continue
        # Each rename tells the title before it, and so what a missing one changed it to.
        if after_last_hole and item["previousTitle"] != titles[max(titles)]:
            titles[after_last_hole] = item["previousTitle"]
        titles[at] = item["currentTitle"]
        after_last_hole = None

    if after_last_hole and not follows_a_hole and node["title"] != titles[max(titles)]:
        titles[after_last_hole] = node["title"]
    return _ending_in(node["title"], titles, from_iso(node["updatedAt"]))


def _original_title(node: Node) -> str:
    # A null entry does not say what it was. A timeline that has any is fetched again, along
    # with its first rename alone.
    if "firstRename" in node and node["firstRename"]["nodes"] == [None]:
        return _UNKNOWN_TITLE
    for item in entries(node, "timelineItems"):
        if item["__typename"] == _RENAME:
            return str(item["previousTitle"])
    return str(node["title"])


def _bodies(node: Node) -> dict[datetime, str]:
    """Each body by the time from which it stood."""
    created_at = from_iso(node["createdAt"])
    current = node["body"] or ""
    # Despite its name, "diff" holds the whole body, or nothing if someone has deleted that version.
    edits = [edit for edit in _edits_oldest_first(node) if edit["diff"] is not None]
    if not edits or edit_shape(node) is EditShape.NOT_BODIES:
        return {created_at: current}

    # If the original is missing, the oldest known version stands in for it. An unknown body would
    # read as every platform, and its first edit as a re-enable on most of them.
    bodies = {created_at: edits[0]["diff"]}
    for edit in edits[1:]:
        edited_at = max(from_iso(edit["editedAt"]), created_at)
        bodies[edited_at] = edit["diff"]
    return _ending_in(current, bodies, from_iso(node["updatedAt"]))


def _edits_oldest_first(node: Node) -> list[Node]:
    # The sort is stable, so that edits of one second keep GitHub's order.
    reverse_of_listed = reversed(entries(node, "userContentEdits"))
    return sorted(reverse_of_listed, key=lambda edit: from_iso(edit["editedAt"]))


def _ending_in(
    current: str, texts: dict[datetime, str], updated_at: datetime
) -> dict[datetime, str]:
    """Make a history end in the issue's present text, which is right even where it has a hole."""
    last_change = max(texts)
    if not _are_alike(texts[last_change], current):
        last_change = max(last_change, updated_at)
    return texts | {last_change: current}


def _are_alike(one: str | None, other: str | None) -> bool:
    """Whether two texts differ in white space at most, which is no missing edit."""
    return (one or "").split() == (other or "").split()
