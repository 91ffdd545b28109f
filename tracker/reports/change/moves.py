"""What changed: every start and end of an episode."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum

from tracker.conventions.labels import owners
from tracker.conventions.platforms import ALL, KNOWN, covered
from tracker.history.episodes import Episode, episodes_of
from tracker.history.reasons import Outcome, Reason
from tracker.history.spans import Span
from tracker.history.views import platforms_named
from tracker.parsing import Action, Kind
from tracker.records import INTERNAL
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.state.targets import describe_platforms, has_status, histories_with
from tracker.store import histories
from tracker.store.histories import History
from tracker.store.tables import spans

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Move(StrEnum):
    NEW = "new"
    AGAIN = "again"
    REENABLED = "reenabled"  # any end but the next; `outcome` says if it really came back
    SKIPPED_IN_SOURCE = "skipped_in_source"
    WIDENED = "widened"
    NARROWED = "narrowed"

    @property
    def step(self) -> int:
        """What it does to the number of targets that are off."""
        return {"new": 1, "again": 1, "reenabled": -1, "skipped_in_source": -1}.get(self, 0)


@dataclass(frozen=True, slots=True)
class Change:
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
        now = describe_platforms(self.kind, self.platforms)
        return now if self.was is None else f"{describe_platforms(self.kind, self.was)} → {now}"


def episode_changes(reader: Reader, where: Filter, since: datetime) -> list[Change]:
    """The starts and ends after `since` and up to the filter's "now", oldest first."""
    now = reader.now(where)
    found = [
        change
        for history in touched(reader, where, since)
        for change in boundaries(history, where, since, now)
    ]
    return sorted(found, key=lambda change: (change.at, change.suite, change.name))


def present_state(reader: Reader, where: Filter, targets: list[int]) -> dict[int, Change]:
    """Each target's last start or end, whether or not the filter still matches it."""
    now, found = reader.now(where), {}
    for history in histories.load(reader.connection, targets):
        changes = list(boundaries(history, where, _LONG_AGO, now))
        changes = changes or list(boundaries(history, Filter(), _LONG_AGO, now))
        if changes:
            last = changes[-1]
            lifted = last.change is Move.SKIPPED_IN_SOURCE and not any(
                s.holds(now) for s in history.skips
            )
            found[history.id] = replace(last, change=Move.REENABLED) if lifted else last
    return found


def boundaries(history: History, where: Filter, since: datetime, now: datetime) -> Iterator[Change]:
    for episode in episodes_of(where.view.select(history.spans, history.kind), history.skips):
        if since < episode.start <= now:
            yield _start(history, episode)
        if episode.end and since < episode.end <= now:
            yield _end(history, episode, episode.end)


def platform_moves(before: tuple[str, ...], after: tuple[str, ...]) -> list[Move]:
    """By where the test is skipped, so that adding `rocm` to `linux` is no change."""
    old, new = (covered(words or (ALL,), (*KNOWN, *before, *after)) for words in (before, after))
    return [
        move for move, gained in ((Move.WIDENED, new - old), (Move.NARROWED, old - new)) if gained
    ]


def touched(
    reader: Reader, where: Filter, since: datetime, *, whole: bool = True
) -> Iterator[History]:
    """The targets with a span that began or ended since then. Unless whole, without older spans."""
    now, recent = reader.now(where), spans.c.end.is_(None) | (spans.c.end >= since)
    moved = spans.c.start.between(since, now) | spans.c.end.between(since, now)
    only = None if whole or where.statuses else recent  # a status can rest on any span
    found = histories_with(reader, where, recent, moved, only=only)
    return (history for history in found if has_status(history, where, now))


def action_at(history: History, at: datetime) -> Action:
    return _action([span for span in history.spans if span.effective and span.holds(at)])


def _action(held: list[Span]) -> Action:
    return min((span.action for span in held), default=Action.DISABLED)


def _describe(history: History, move: Move, at: datetime, issue: int, episode: int) -> Change:
    """A change with the platforms that held at that instant, or that ended at it."""
    ended = move.step < 0
    held = [s for s in history.spans if s.effective and (s.end == at if ended else s.holds(at))]
    mention = history.mentions[issue]
    return Change(
        change=move,
        at=at,
        repo=history.repo,
        kind=history.kind,
        name=history.name_in(issue),
        suite=history.suite,
        platforms=platforms_named(held),
        issue=issue,
        url=mention.url,
        action=_action(held),
        episode=episode,
        file=history.file,
        error=mention.error_signature,
        owners=owners(history.labels),
        target=history.id,
    )


def _start(history: History, episode: Episode) -> Change:
    move = Move.NEW if episode.number == 1 else Move.AGAIN
    return _describe(history, move, episode.start, episode.issue, episode.number)


def _end(history: History, episode: Episode, at: datetime) -> Change:
    ending, issue = episode.ending, episode.end_issue
    assert ending is not None
    assert issue is not None
    skipped = ending.outcome is Outcome.SKIPPED_IN_SOURCE
    move = Move.SKIPPED_IN_SOURCE if skipped else Move.REENABLED
    return replace(
        _describe(history, move, at, issue, episode.number),
        reason=ending.reason,
        outcome=ending.outcome,
        evidence=ending.evidence,
        evidence_url=ending.evidence_url,
        skip=ending.skip or None,
    )
