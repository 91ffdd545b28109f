"""The events in the history of a test or a job, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from tracker.conventions import Convention, bots
from tracker.conventions.bots import BotMessage
from tracker.conventions.markers import marker_in
from tracker.history.reasons import explain_close, own_changes
from tracker.history.skips import Skip
from tracker.history.target import TargetHistory
from tracker.parsing import Kind, Parsed, ParsedTarget, parse
from tracker.records import Event, EventKind, Issue
from tracker.reports.rows import describe_platforms
from tracker.text import spaced

_BOT_SAYS = {
    BotMessage.PASSED_RERUNS: "the test passed its reruns",
    BotMessage.TEST_GONE: "the test cannot be found",
    BotMessage.NOT_STOPPED: "the test failed although the issue was open",
    BotMessage.FLAKED_AGAIN: "the test failed again",
    BotMessage.REFUSED: "the author is not allowed to disable tests or jobs",
}


@dataclass(frozen=True, slots=True)
class TimelineEvent:
    """One event in the history of a test or a job, with a link to its evidence."""

    at: datetime
    issue: int
    event: str
    detail: str
    url: str


@dataclass(frozen=True, slots=True)
class _Reading:
    """How CI read the issue from one instant on."""

    at: datetime
    title: str
    is_an_edit: bool  # False if CI's rules changed instead
    parsed: Parsed
    targets: dict[str, ParsedTarget]

    def effect_on(self, key: str) -> str:
        target = self.targets.get(key)
        if target is None:
            return "does not name it"
        if not target.effective:
            return "ignored by CI"
        if target.kind is Kind.JOB:
            return str(self.parsed.action)
        return f"{self.parsed.action} on {describe_platforms(target.kind, target.platforms)}"


class IssueStory:
    """The events of one issue. The issue is parsed once, however many targets it names."""

    def __init__(self, issue: Issue, convention: Convention, *, is_trusted: bool) -> None:
        self._issue = issue
        self._is_opened_by_the_tracker = is_trusted and marker_in(issue.revisions[0].body)
        self._convention = convention

    def events(self, key: str) -> Iterator[TimelineEvent]:
        """The issue's events, described for the target with this key."""
        issue = self._issue
        by = f", by {issue.author}" if issue.author else ""
        if self._is_opened_by_the_tracker:
            by = ", by flaky-tracker"
        yield self._event(issue.created_at, "opened", self._readings[0].effect_on(key) + by)

        for before, after in pairwise(self._readings):
            if after.title != before.title:
                yield self._event(after.at, "retitled", after.title)
            if after.effect_on(key) != before.effect_on(key):
                cause = "edited" if after.is_an_edit else "CI's rules changed"
                detail = f"now {after.effect_on(key)}"
                if comment := self._own_comment(after.at, key):
                    yield self._event(after.at, cause, f"{detail}, by flaky-tracker", comment.url)
                else:
                    yield self._event(after.at, cause, detail)

        yield from filter(None, map(self._describe, issue.events))
        if issue.deleted_at:
            yield self._event(issue.deleted_at, "deleted", "found to be deleted or transferred")

    def sample_error(self, key: str, now: datetime) -> str:
        """The error in the body at that instant, if the error belongs to this target."""
        for reading in reversed(self._readings):
            if reading.at <= now:
                return reading.parsed.error if reading.parsed.error_key == key else ""
        return ""

    @cached_property
    def _readings(self) -> list[_Reading]:
        issue = self._issue
        edits = {revision.at for revision in issue.revisions}
        rule_changes = filter(issue.is_open, self._convention.rule_changes)
        readings = []
        for at in sorted(edits.union(rule_changes)):
            revision = issue.revision_at(at)
            parsed = parse(revision.title, revision.body, self._convention.rules, at=at)
            targets = {target.key: target for target in parsed.targets}
            readings.append(_Reading(at, revision.title, at in edits, parsed, targets))
        return readings

    def _describe(self, event: Event) -> TimelineEvent | None:
        if event.kind is EventKind.CLOSED:
            ending = explain_close(self._issue, event)
            why = ": ".join(filter(None, (spaced(ending.reason), ending.evidence)))
            return self._event(event.at, "closed", why, ending.evidence_url)
        if event.kind is EventKind.REOPENED:
            if comment := self._own_comment(event.at):
                detail = "by flaky-tracker, because the test flaked again"
                return self._event(event.at, "reopened", detail, comment.url)
            return self._event(event.at, "reopened", f"by {event.actor}" if event.actor else "")
        if message := bots.read_comment(event.actor, event.text):
            return self._event(event.at, "bot comment", _BOT_SAYS[message], event.url)
        return None

    def _own_comment(self, at: datetime, key: str | None = None) -> Event | None:
        """The tracker's comment, if the change at that instant was the tracker's."""
        for change in own_changes(self._issue):
            if change.at == at and (key is None or change.marker.is_about(key)):
                return change.comment
        return None

    def _event(self, at: datetime, event: str, detail: str, url: str = "") -> TimelineEvent:
        return TimelineEvent(at, self._issue.number, event, detail, url or self._issue.url)


def skip_events(history: TargetHistory) -> Iterator[TimelineEvent]:
    """When each skip was added to the source and removed, with the commits if they are known."""
    for skip in history.skips:
        yield _skip_event(history, skip, "skipped in source", at=skip.start, commit=skip.added_in)
        if skip.end:
            yield _skip_event(history, skip, "skip removed", at=skip.end, commit=skip.removed_in)


def _skip_event(
    history: TargetHistory, skip: Skip, event: str, *, at: datetime, commit: str
) -> TimelineEvent:
    detail = f"{skip.place}, by commit {commit[:12]}" if commit else skip.place
    url = history.commit_url(skip, commit) or history.issues[skip.issue].url
    return TimelineEvent(at, skip.issue, event, detail, url)
