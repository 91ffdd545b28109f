"""Spans: the intervals in which one issue names one test or job on one platform.

An issue's life is first split into phases, at every edit, close and reopen. Each phase is then
parsed, and a span lasts for as long as consecutive phases ask the same thing of CI.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest

from tracker.conventions import Convention, bots
from tracker.conventions.bots import BotMessage
from tracker.conventions.platforms import ALL
from tracker.history.reasons import (
    BOT_DELAY,
    Ending,
    Outcome,
    Reason,
    explain_close,
    explain_removal,
)
from tracker.parsing import Action, Kind, Parsed, ParsedTarget, parse
from tracker.records import EventKind, Issue, Revision
from tracker.times import HOUR

_LONGEST_REFUSAL = HOUR  # an issue that stayed open for longer has been on CI's list

_DELETED = Ending(Reason.DELETED, evidence="the issue was deleted or transferred")


@dataclass(frozen=True, slots=True, kw_only=True)
class Interval:
    """From `start` up to, but not including, `end`. If `end` is None, it has not ended."""

    start: datetime
    end: datetime | None = None

    def holds(self, at: datetime) -> bool:
        return self.start <= at and not self.has_ended(at)

    def has_ended(self, at: datetime) -> bool:
        return self.end is not None and self.end <= at

    def end_by(self, at: datetime) -> datetime | None:
        """The end, or None if the interval had not ended by that instant."""
        return self.end if self.has_ended(at) else None


# Phases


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


# Spans


@dataclass(frozen=True, slots=True, kw_only=True)
class Span(Interval):
    """An interval in which one issue names one target on one platform."""

    issue: int
    platform: str | None  # None for a job whose name has no platform word
    action: Action
    effective: bool
    ending: Ending | None = None

    def is_in_force(self, at: datetime) -> bool:
        """Whether CI applies the span at that instant."""
        return self.effective and self.holds(at)

    def as_of(self, at: datetime) -> "Span":
        """The span without an end that still lies ahead at that instant."""
        return replace(self, end=None, ending=None) if self.end and self.end > at else self


@dataclass(slots=True)
class Coverage:
    """Everything that one issue has ever covered, by target key."""

    latest: Parsed  # the issue as it reads today
    targets: dict[str, ParsedTarget] = field(default_factory=dict)
    spans: dict[str, list[Span]] = field(default_factory=dict)
    only_key: str = ""  # the key of the target that the title last named; empty for a list


def coverage_of(issue: Issue, convention: Convention) -> Coverage:
    """Go through the issue's phases in order, and end a span wherever its coverage changes."""
    return _Walk(issue, convention).run()


@dataclass(frozen=True, slots=True)
class _Claim:
    """One thing that an issue asks of CI. A span lasts for as long as its claim does."""

    key: str
    platform: str | None
    action: Action
    effective: bool


class _Walk:
    """Builds the spans of one issue, in one pass through its phases."""

    def __init__(self, issue: Issue, convention: Convention) -> None:
        self._issue = issue
        self._convention = convention
        self._readings: dict[tuple[Revision, int], Parsed] = {}
        self._running: dict[_Claim, datetime] = {}  # the claims being made, with when each began
        self._coverage = Coverage(self._read(issue.revisions[-1], at=None))

    def run(self) -> Coverage:
        for phase in phases_of(self._issue, self._convention):
            self._begin(phase)
            if phase.end:
                self._finish(phase, phase.end)
        for claim in list(self._running):
            self._cut(claim, end=None, ending=None)
        return self._coverage

    def _begin(self, phase: Phase) -> None:
        parsed = self._read(phase.revision, phase.start)
        claims = _claims_of(parsed, refused=phase.refused)
        # `_finish` ended all other claims, so these changed only because of the bot's refusal.
        for claim in self._running.keys() - claims.keys():
            self._cut(claim, phase.start, Ending(Reason.EDITED, evidence_url=self._issue.url))
        for claim, target in claims.items():
            self._running.setdefault(claim, phase.start)
            self._coverage.targets[claim.key] = target
            self._coverage.only_key = "" if parsed.is_list else claim.key

    def _finish(self, phase: Phase, at: datetime) -> None:
        """End the claims that do not outlast the phase."""
        revision = self._issue.revision_at(at)
        next_claims = _claims_of(self._read(revision, at), refused=phase.refused)
        closing = self._ending_at(at)
        for claim in list(self._running):
            if claim not in next_claims and not self._issue.is_deleted(at):
                self._cut(claim, at, self._edit(claim, phase.revision, at, next_claims))
            elif closing:
                self._cut(claim, at, closing)

    def _cut(self, claim: _Claim, end: datetime | None, ending: Ending | None) -> None:
        span = Span(
            start=self._running.pop(claim),
            end=end,
            issue=self._issue.number,
            platform=claim.platform,
            action=claim.action,
            effective=claim.effective,
            ending=ending,
        )
        self._coverage.spans.setdefault(claim.key, []).append(span)

    def _ending_at(self, at: datetime) -> Ending | None:
        """Why the issue covers nothing at this instant, or None if it is open."""
        if close := self._issue.close_in_force(at):
            return explain_close(self._issue, close)
        if self._issue.is_deleted(at):
            return _DELETED
        return None

    def _edit(
        self, claim: _Claim, before: Revision, at: datetime, next_claims: dict[_Claim, ParsedTarget]
    ) -> Ending:
        """Why the issue stopped making a claim at that instant."""
        url = self._issue.url
        after = self._issue.revision_at(at)
        if after == before:
            return Ending(Reason.EDITED, Outcome.REENABLED, url, "CI began to read its platforms")

        is_still_named = any(other.key == claim.key for other in next_claims)
        if after.title != before.title:
            is_renamed = next_claims and not is_still_named
            outcome = Outcome.RENAMED if is_renamed else Outcome.REENABLED
            return Ending(Reason.EDITED, outcome, url, f"retitled to {after.title}")

        edited = Ending(Reason.EDITED, Outcome.REENABLED, url, "the body was edited")
        if is_still_named:
            return edited
        return explain_removal(self._issue, at, self._coverage.targets[claim.key]) or edited

    def _read(self, revision: Revision, at: datetime | None) -> Parsed:
        """Parse a revision. The result is cached for each version of CI's rules."""
        changes = self._convention.rule_changes_for(f"{revision.title} {revision.body}")
        era = sum(at is None or change <= at for change in changes)
        if (revision, era) not in self._readings:
            parsed = parse(revision.title, revision.body, self._convention.rules, at=at)
            self._readings[revision, era] = parsed
        return self._readings[revision, era]


def _claims_of(parsed: Parsed, *, refused: bool) -> dict[_Claim, ParsedTarget]:
    if parsed.action is None:
        return {}
    unnamed = ALL if parsed.kind is Kind.TEST else None
    claims = {}
    for target in parsed.targets:
        effective = target.effective and not refused
        for platform in target.platforms or (unnamed,):
            claims[_Claim(target.key, platform, parsed.action, effective)] = target
    return claims
