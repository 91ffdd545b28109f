"""Why a span ended, with the evidence."""

from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from tracker.conventions import bots
from tracker.records import Event, EventKind, Issue

_AROUND_A_CLOSE = timedelta(minutes=10)


class Reason(StrEnum):
    """In order of precedence."""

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
    """What became of the target. Only the first means that it runs again."""

    REENABLED = "reenabled"
    REMOVED = "removed"
    RENAMED = "renamed"
    SKIPPED_IN_SOURCE = "skipped_in_source"


PRECEDENCE = {reason: position for position, reason in enumerate(Reason)}


class Ending(NamedTuple):
    reason: Reason
    outcome: Outcome = Outcome.REENABLED
    evidence_url: str = ""
    evidence: str = ""
    skip: str = ""  # the file and line, if it was skipped in source


def explain_close(issue: Issue, close: Event) -> Ending:
    by = f"closed by {close.actor}" if close.actor else ""
    if close.state_reason in (Reason.DUPLICATE, Reason.NOT_PLANNED):
        return Ending(Reason(close.state_reason), evidence_url=issue.url, evidence=by)
    if close.inferred:
        return Ending(Reason.UNKNOWN, evidence_url=issue.url)
    if close.url:
        return Ending(Reason.FIX, evidence_url=close.url, evidence=close.text)
    return _bots_word(issue, close) or Ending(Reason.MANUAL, evidence_url=issue.url, evidence=by)


def _bots_word(issue: Issue, close: Event) -> Ending | None:
    said = {
        bots.read_comment(event.actor, event.text): event
        for event in issue.events
        if event.kind is EventKind.COMMENTED and abs(event.at - close.at) <= _AROUND_A_CLOSE
    }
    if comment := said.get(bots.BotMessage.PASSED_RERUNS):
        count = bots.reruns(comment.text)
        evidence = f"passed {count:,} reruns" if count else "passed its reruns"
        return Ending(Reason.PASSED_RERUNS, Outcome.REENABLED, comment.url, evidence)
    if comment := said.get(bots.BotMessage.TEST_GONE):
        return Ending(Reason.TEST_GONE, Outcome.REMOVED, comment.url, "the bot cannot find it")
    return None
