"""What changed: every start and end of an episode."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from tracker.conventions import Convention
from tracker.conventions.platforms import ALL
from tracker.history.episodes import Episode
from tracker.history.intervals import LONG_AGO
from tracker.history.reasons import Outcome, Reason
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.history.views import View, platforms_named
from tracker.parsing import Action, Kind
from tracker.records import INTERNAL
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.query.states import changed_since
from tracker.reports.state.targets import describe_platforms


class Move(StrEnum):
    """The kinds of change."""

    NEW = "new"
    AGAIN = "again"
    REENABLED = "reenabled"  # any end but the next; `outcome` says if it really came back
    SKIPPED_IN_SOURCE = "skipped_in_source"
    WIDENED = "widened"
    NARROWED = "narrowed"

    @property
    def step(self) -> int:
        """What it does to the number of targets that issues keep off."""
        if self in (Move.NEW, Move.AGAIN):
            return 1
        if self in (Move.REENABLED, Move.SKIPPED_IN_SOURCE):
            return -1
        return 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One thing that happened to one target."""

    change: Move
    at: datetime
    repo: str
    kind: Kind
    name: str
    suite: str
    platforms: tuple[str, ...]
    issue: int
    url: str
    action: Action
    episode: int
    file: str
    error: str
    owners: tuple[str, ...]
    target: int = field(metadata=INTERNAL)
    was: tuple[str, ...] | None = None  # the platforms before, if they changed
    reason: Reason | None = None
    outcome: Outcome | None = None
    evidence: str | None = None
    evidence_url: str | None = None
    skip: str | None = None
    note: str = ""

    @property
    def is_unstable_start(self) -> bool:
        return self.change.step > 0 and self.action is Action.UNSTABLE

    @property
    def where(self) -> str:
        platforms = describe_platforms(self.kind, self.platforms)
        if self.was is None:
            return platforms
        return f"{describe_platforms(self.kind, self.was)} → {platforms}"


def episode_changes(reader: Reader, where: Filter, since: datetime) -> list[Change]:
    """The starts and ends after `since` and up to the filter's "now", oldest first."""
    histories = changed_since(reader, where, since)
    return changes_of(histories, where.view, since=since, now=reader.now(where))


def changes_of(
    histories: Iterable[TargetHistory], view: View, *, since: datetime, now: datetime
) -> list[Change]:
    """The starts and ends of these targets after `since` and up to `now`, oldest first."""
    changes: list[Change] = []
    for history in histories:
        changes += _starts_and_ends(history, view, since, now)
    return sorted(changes, key=lambda change: (change.at, change.suite, change.name))


def present_state(reader: Reader, where: Filter, targets: list[int]) -> dict[int, Change]:
    """Each target's last start or end, whether or not the filter still matches it."""
    now = reader.now(where)
    latest = {}
    for history in reader.histories(targets):
        changes = list(_starts_and_ends(history, where.view, LONG_AGO, now))
        if not changes:
            changes = list(_starts_and_ends(history, View(), LONG_AGO, now))
        if changes:
            latest[history.id] = changes[-1]
    return latest


def platform_moves(
    before: tuple[str, ...], after: tuple[str, ...], convention: Convention
) -> list[Move]:
    """By where the test is skipped, so that naming a platform that was covered is no change."""
    named = (*before, *after)
    was_off = convention.covered_platforms(before or [ALL], among=named)
    is_off = convention.covered_platforms(after or [ALL], among=named)
    moves = []
    if is_off - was_off:
        moves.append(Move.WIDENED)
    if was_off - is_off:
        moves.append(Move.NARROWED)
    return moves


def _starts_and_ends(
    history: TargetHistory, view: View, since: datetime, now: datetime
) -> Iterator[Change]:
    for episode in history.episodes(view):
        if since < episode.start <= now:
            yield _start(history, episode)
        if episode.has_ended(now) and not episode.has_ended(since):
            yield _end(history, episode, now)


def _start(history: TargetHistory, episode: Episode) -> Change:
    move = Move.NEW if episode.number == 1 else Move.AGAIN
    spans = [span for span in history.spans if span.is_in_force(episode.start)]
    return _change(history, episode, move, at=episode.start, issue=episode.issue, spans=spans)


def _end(history: TargetHistory, episode: Episode, now: datetime) -> Change:
    ending = episode.resolution(now)
    assert ending is not None
    assert episode.end is not None
    assert episode.end_issue is not None
    is_skipped = ending.outcome is Outcome.SKIPPED_IN_SOURCE
    move = Move.SKIPPED_IN_SOURCE if is_skipped else Move.REENABLED
    spans = [span for span in history.spans if span.effective and span.end == episode.end]
    return replace(
        _change(history, episode, move, at=episode.end, issue=episode.end_issue, spans=spans),
        reason=ending.reason,
        outcome=ending.outcome,
        evidence=ending.evidence,
        evidence_url=ending.evidence_url,
        skip=ending.skip or None,
    )


def _change(
    history: TargetHistory,
    episode: Episode,
    move: Move,
    *,
    at: datetime,
    issue: int,
    spans: list[Span],
) -> Change:
    """`spans` are those that began or ended it, which give its platforms and its action."""
    mention = history.mentions[issue]
    is_unstable = all(span.action is Action.UNSTABLE for span in spans)
    return Change(
        change=move,
        at=at,
        repo=history.repo,
        kind=history.kind,
        name=mention.name,
        suite=history.suite,
        platforms=platforms_named(spans),
        issue=issue,
        url=mention.url,
        action=Action.UNSTABLE if is_unstable else Action.DISABLED,
        episode=episode.number,
        file=history.file,
        error=mention.error_signature,
        owners=history.owners,
        target=history.id,
    )
