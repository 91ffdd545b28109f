"""What changed: every start and end of an episode, and the difference between two instants."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

from tracker.errors import UsageError
from tracker.history.episodes import SHORTEST_GAP, Episode, episodes_of
from tracker.history.reasons import Outcome, Reason
from tracker.history.standing import OFF, Standing
from tracker.history.views import platforms_named
from tracker.parsing import Action, Kind
from tracker.parsing.labels import owners
from tracker.parsing.platforms import ALL, KNOWN, covered
from tracker.reports.filter import Filter
from tracker.reports.reader import Reader
from tracker.reports.targets import describe_platforms, has_status, histories_with
from tracker.store import histories
from tracker.store.histories import History
from tracker.store.tables import spans
from tracker.times import iso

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
    _target: int
    was: tuple[str, ...] | None = None  # the platforms before, if they changed
    reason: Reason | None = None
    outcome: Outcome | None = None
    evidence: str | None = None
    evidence_url: str | None = None
    skip: str | None = None
    note: str = ""

    @property
    def target(self) -> int:
        return self._target

    @property
    def is_unstable_start(self) -> bool:
        return self.change.step > 0 and self.action is Action.UNSTABLE

    @property
    def where(self) -> str:
        now = describe_platforms(self.kind, self.platforms)
        return now if self.was is None else f"{describe_platforms(self.kind, self.was)} → {now}"


@dataclass(frozen=True, slots=True)
class Difference:
    """One line of a comparison."""

    change: str
    repo: str
    kind: Kind
    name: str
    suite: str
    before: tuple[str, ...] | None  # platforms; None if it was running
    after: tuple[str, ...] | None
    at: datetime
    reason: Reason | None
    evidence_url: str | None
    issue: int
    url: str

    @property
    def where(self) -> str:
        sides = (side for side in (self.before, self.after) if side is not None)
        return " → ".join(describe_platforms(self.kind, side) for side in sides)


DIFFERENCES = (*Action, *Outcome, Move.WIDENED, Move.NARROWED, "came_and_went")


def episode_changes(reader: Reader, where: Filter, since: datetime) -> list[Change]:
    """The starts and ends after `since` and up to the filter's "now", oldest first."""
    now = reader.now(where)
    found = [
        change
        for history in _touched(reader, where, since)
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


def compare(reader: Reader, where: Filter, since: datetime) -> list[Difference]:
    """How the state at the filter's "now" differs from that at `since`."""
    now = reader.now(where)
    if since > now:
        raise UsageError(f"{iso(since)} is after the end, {iso(now)}. Give the earlier date first.")
    found = [
        difference
        for history in _touched(reader, where, since - SHORTEST_GAP)
        for difference in _differences(history, where, since, now)
    ]
    return sorted(
        found,
        key=lambda d: (DIFFERENCES.index(d.change), d.kind is Kind.JOB, d.repo, d.suite, d.name),
    )


def count_differences(rows: list[Difference]) -> Counter[str]:
    return Counter(row.change for row in rows)


def _touched(reader: Reader, where: Filter, since: datetime) -> Iterator[History]:
    now = reader.now(where)
    moved = spans.c.start.between(since, now) | spans.c.end.between(since, now)
    return (h for h in histories_with(reader, where, moved) if has_status(h, where, now))


def _differences(
    history: History, where: Filter, since: datetime, now: datetime
) -> Iterator[Difference]:
    old, new = (
        s if (s := history.standing(at, where.view)) and s.status in OFF else None
        for at in (since, now)
    )
    if old and new:
        moves = platform_moves(old.platforms, new.platforms) if history.kind is Kind.TEST else []
        edges = (t for s in history.spans for t in (s.start, s.end) if t and t <= now)
        current = describe(history, Move.WIDENED, max(edges), new.issues[-1], new.episodes)
        yield from (_difference(move, current, old, new) for move in moves)
    elif changes := list(boundaries(history, where, since, now)):
        last = changes[-1]
        name = last.action if new else str(last.outcome) if old else "came_and_went"
        yield _difference(name, last, old, new)


def _difference(name: str, c: Change, old: Standing | None, new: Standing | None) -> Difference:
    before, after = (standing.platforms if standing else None for standing in (old, new))
    subject = (c.repo, c.kind, c.name, c.suite)
    return Difference(name, *subject, before, after, c.at, c.reason, c.evidence_url, c.issue, c.url)


def describe(history: History, move: Move, at: datetime, issue: int, episode: int) -> Change:
    """A change with the platforms that held at that instant, or that ended at it."""
    ended = move.step < 0
    held = [s for s in history.spans if s.effective and (s.end == at if ended else s.holds(at))]
    mention = history.mentions[issue]
    return Change(
        change=move,
        at=at,
        repo=history.repo,
        kind=history.kind,
        name=mention.job_name or history.stored_name,
        suite=history.suite,
        platforms=platforms_named(held),
        issue=issue,
        url=mention.url,
        action=min((span.action for span in held), default=Action.DISABLED),
        episode=episode,
        file=history.file,
        error=mention.error_signature,
        owners=owners(history.labels),
        _target=history.id,
    )


def _start(history: History, episode: Episode) -> Change:
    move = Move.NEW if episode.number == 1 else Move.AGAIN
    return describe(history, move, episode.start, episode.issue, episode.number)


def _end(history: History, episode: Episode, at: datetime) -> Change:
    ending, issue = episode.ending, episode.end_issue
    assert ending is not None
    assert issue is not None
    skipped = ending.outcome is Outcome.SKIPPED_IN_SOURCE
    move = Move.SKIPPED_IN_SOURCE if skipped else Move.REENABLED
    return replace(
        describe(history, move, at, issue, episode.number),
        reason=ending.reason,
        outcome=ending.outcome,
        evidence=ending.evidence,
        evidence_url=ending.evidence_url,
        skip=ending.skip or None,
    )
