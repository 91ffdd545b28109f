"""Why an issue stopped covering a test or a job, and the evidence for that."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from tracker.conventions import bots
from tracker.conventions.bots import BotMessage
from tracker.conventions.generator import MULTIPLE
from tracker.conventions.markers import Marker, Operation, marker_in
from tracker.parsing import ParsedTarget
from tracker.records import Event, EventKind, Issue

BOT_DELAY = timedelta(minutes=10)  # the longest time between a bot's action and its comment


class Reason(StrEnum):
    """Why an issue stopped covering a target, in order of precedence."""

    DELETED = "deleted"
    EDITED = "edited"
    DUPLICATE = "duplicate"
    NOT_PLANNED = "not_planned"
    FIX = "fix"
    PASSED_RERUNS = "passed_reruns"
    TEST_GONE = "test_gone"
    MANUAL = "manual"
    UNKNOWN = "unknown"


class Outcome(StrEnum):
    """What happened to the target when its issue ended. Only REENABLED means that it runs again."""

    REENABLED = "reenabled"
    REMOVED = "removed"
    RENAMED = "renamed"
    SKIPPED_IN_SOURCE = "skipped_in_source"


PRECEDENCE = {reason: position for position, reason in enumerate(Reason)}


@dataclass(frozen=True, slots=True)
class Ending:
    """Why a span or an episode ended, with the evidence."""

    reason: Reason
    outcome: Outcome = Outcome.REENABLED
    evidence_url: str = ""
    evidence: str = ""
    skip: str = ""  # the file and line, if it was skipped in source


class OwnChange(NamedTuple):
    """A reopen, an edit or a close that the tracker made, and the comment that announced it."""

    marker: Marker
    at: datetime
    comment: Event


def own_changes(issue: Issue) -> list[OwnChange]:
    """The change that followed each of the tracker's comments.

    It can come a pass later, if the process was stopped in between. Only trusted comments are
    stored with a marker.
    """
    changes = []
    for comment in issue.events:
        marker = marker_in(comment.text) if comment.kind is EventKind.COMMENTED else None
        if marker and (at := _change_after(issue, comment, marker)):
            changes.append(OwnChange(marker, at, comment))
    return changes


def _change_after(issue: Issue, comment: Event, marker: Marker) -> datetime | None:
    edits = [revision.at for revision in issue.revisions[1:] if revision.at >= comment.at]
    later = [
        event
        for event in issue.events
        if event.kind is not EventKind.COMMENTED and event.at >= comment.at
    ]
    changes = [event.at for event in later[:1] if event.actor == comment.actor]
    if marker.operation is Operation.UPDATE:
        changes = edits
    elif marker.operation is Operation.CLOSE and _is_list(issue.title):
        changes += edits  # a test leaves a list by an edit, unless it is the last one
    return min(changes, default=None)


def _is_list(title: str) -> bool:
    return f" {MULTIPLE}" in title


def _closed_by_the_tracker(issue: Issue, at: datetime, key: str | None = None) -> Ending | None:
    for marker, changed_at, comment in own_changes(issue):
        is_a_close = marker.operation is Operation.CLOSE and changed_at == at
        if is_a_close and (key is None or marker.is_about(key)):
            evidence = "flaky-tracker found it ready"
            return Ending(Reason.PASSED_RERUNS, Outcome.REENABLED, comment.url, evidence)
    return None


def explain_close(issue: Issue, close: Event) -> Ending:
    """Why the issue was closed."""
    closed_by = f"closed by {close.actor}" if close.actor else ""
    if close.state_reason in (Reason.DUPLICATE, Reason.NOT_PLANNED):
        return Ending(Reason(close.state_reason), evidence_url=issue.url, evidence=closed_by)
    if close.inferred:
        return Ending(Reason.UNKNOWN, evidence_url=issue.url)
    if close.url:
        return Ending(Reason.FIX, evidence_url=close.url, evidence=close.text)
    if by_the_tracker := _closed_by_the_tracker(issue, close.at):
        return by_the_tracker
    by_hand = Ending(Reason.MANUAL, evidence_url=issue.url, evidence=closed_by)
    return _as_the_bot_says(_comments_around(issue, close.at)) or by_hand


def explain_removal(issue: Issue, at: datetime, test: ParsedTarget) -> Ending | None:
    """Why a bot removed a test from the issue's list, or None if no comment says why."""
    comments = [each for each in _comments_around(issue, at) if _is_about(each, test.name)]
    return _closed_by_the_tracker(issue, at, test.key) or _as_the_bot_says(comments)


def _comments_around(issue: Issue, at: datetime) -> list[Event]:
    return [
        event
        for event in issue.events
        if event.kind is EventKind.COMMENTED and abs(event.at - at) <= BOT_DELAY
    ]


def _is_about(comment: Event, name: str) -> bool:
    """A comment is about the tests that it names, or about all tests if it names none."""
    named = re.findall(r"\btest_[\w-]+(?![\w.-]*\.py)", comment.text)
    return not named or name in named


def _as_the_bot_says(comments: list[Event]) -> Ending | None:
    by_message = {bots.read_comment(comment.actor, comment.text): comment for comment in comments}
    if comment := by_message.get(BotMessage.PASSED_RERUNS):
        count = bots.reruns(comment.text)
        evidence = f"passed {count:,} reruns" if count else "passed its reruns"
        return Ending(Reason.PASSED_RERUNS, Outcome.REENABLED, comment.url, evidence)
    if comment := by_message.get(BotMessage.TEST_GONE):
        return Ending(
            Reason.TEST_GONE, Outcome.REMOVED, comment.url, "the bot cannot find the test"
        )
    return None
