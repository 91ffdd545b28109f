"""Phases: the stretches in which an issue is open and CI reads it in one way.

Spans and CI's lists are both made from these, so they agree on when an issue is in force.
"""

from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from tracker.conventions import Convention, bots
from tracker.conventions.bots import BotMessage
from tracker.history.intervals import Interval
from tracker.history.reasons import BOT_DELAY
from tracker.records import EventKind, Issue, Revision
from tracker.times import HOUR

_LONGEST_REFUSAL = HOUR  # an issue that stayed open for longer has been on CI's list


@dataclass(frozen=True, slots=True, kw_only=True)
class Phase(Interval):
    """An interval in which an issue is open, its text is unchanged and CI's rules are unchanged.

    Spans and CI's lists are both made from phases, so they agree on when an issue is in force.
    """

    revision: Revision
    refused: bool  # the bot rejects its author, so the issue never reaches CI


def phases_of(issue: Issue, convention: Convention) -> list[Phase]:
    """The issue's phases, oldest first. There are none while the issue is closed or deleted."""
    instants = _turning_points(issue, convention)
    refusals = _refusals(issue) if convention.is_strict else []
    return [
        Phase(
            start=start,
            end=end,
            revision=issue.revision_at(start),
            refused=any(refusal.holds(start) for refusal in refusals),
        )
        for start, end in zip_longest(instants, instants[1:])
        if issue.is_open(start)
    ]


def is_in_force(issue: Issue, at: datetime, convention: Convention) -> bool:
    """Whether the issue is open at that instant, and was not refused by the bot."""
    return any(phase.holds(at) and not phase.refused for phase in phases_of(issue, convention))


def _turning_points(issue: Issue, convention: Convention) -> list[datetime]:
    instants = {revision.at for revision in issue.revisions}
    instants.update(event.at for event in issue.events if event.kind is not EventKind.COMMENTED)
    instants.update(convention.rule_changes)
    if issue.deleted_at:
        instants.add(issue.deleted_at)
    return sorted(at for at in instants if at >= issue.created_at)


def _refusals(issue: Issue) -> list[Interval]:
    """Each interval from an opening, edit or reopening to the close by which the bot refused it.

    The bot edits its existing comment, so a second refusal has no comment of its own.
    """
    comments = [
        event.at
        for event in issue.events
        if bots.read_comment(event.actor, event.text) is BotMessage.REFUSED
    ]
    if not comments:
        return []
    requests = [revision.at for revision in issue.revisions]
    requests += [event.at for event in issue.events if event.kind is EventKind.REOPENED]

    refusals = []
    for close in issue.events:
        if close.kind is not EventKind.CLOSED:
            continue
        is_explained = any(abs(at - close.at) <= BOT_DELAY for at in comments)
        is_repeated = bots.is_bot(close.actor) and comments[0] <= close.at
        recent = [at for at in requests if close.at - _LONGEST_REFUSAL < at <= close.at]
        if recent and (is_explained or is_repeated):
            refusals.append(Interval(start=min(recent), end=close.at))
    return refusals
