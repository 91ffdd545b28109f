"""Why an issue stopped covering a test or a job, and the evidence for that."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from tracker.conventions import bots
from tracker.conventions.bots import BotMessage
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


def explain_close(issue: Issue, close: Event) -> Ending:
    """Why the issue was closed."""
    closed_by = f"closed by {close.actor}" if close.actor else ""
    if close.state_reason in (Reason.DUPLICATE, Reason.NOT_PLANNED):
        return Ending(Reason(close.state_reason), evidence_url=issue.url, evidence=closed_by)
    if close.inferred:
        return Ending(Reason.UNKNOWN, evidence_url=issue.url)
    if close.url:
        return Ending(Reason.FIX, evidence_url=close.url, evidence=close.text)
    by_hand = Ending(Reason.MANUAL, evidence_url=issue.url, evidence=closed_by)
    return _as_the_bot_says(_comments_around(issue, close.at)) or by_hand


def explain_removal(issue: Issue, at: datetime, name: str) -> Ending | None:
    """Why the bot removed a test from the issue's list, or None if no comment says why."""
    comments = [comment for comment in _comments_around(issue, at) if _is_about(comment, name)]
    return _as_the_bot_says(comments)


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
