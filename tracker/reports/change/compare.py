"""How the state at one instant differs from that at an earlier one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from tracker.errors import UsageError
from tracker.history.episodes import SHORTEST_GAP, episodes_of
from tracker.history.reasons import Ending, Outcome, Reason
from tracker.history.state import issues_off, platforms_off
from tracker.parsing import Action, Kind
from tracker.reports.change.moves import Move, action_at, platform_moves, touched
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.state.targets import describe_platforms
from tracker.store.histories import History
from tracker.times import iso

DIFFERENCES = (*Action, *Outcome, Move.WIDENED, Move.NARROWED, "came_and_went")


@dataclass(frozen=True, slots=True)
class Difference:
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


def compare(reader: Reader, where: Filter, since: datetime) -> list[Difference]:
    """From `since` to the filter's "now"."""
    now = reader.now(where)
    if since > now:
        raise UsageError(f"{iso(since)} is after the end, {iso(now)}. Give the earlier date first.")
    found = [
        difference
        for history in touched(reader, where, since - SHORTEST_GAP, whole=False)
        for difference in _differences(history, where, since, now)
    ]
    return sorted(
        found,
        key=lambda d: (DIFFERENCES.index(d.change), d.kind is Kind.JOB, d.repo, d.suite, d.name),
    )


def count_differences(rows: list[Difference]) -> Counter[str]:
    return Counter(row.change for row in rows)


def _differences(
    history: History, where: Filter, since: datetime, now: datetime
) -> Iterator[Difference]:
    seen = where.view.select(history.spans, history.kind)
    episodes = [episode for episode in episodes_of(seen, history.skips) if episode.start <= now]
    before, after = (
        platforms_off(history.spans, seen, at) if any(e.holds(at) for e in episodes) else None
        for at in (since, now)
    )

    def row(change: str, at: datetime, issue: int, ending: Ending | None = None) -> Difference:
        subject = (history.repo, history.kind, history.name_in(issue), history.suite)
        url = history.mentions[issue].url
        reason, evidence = (ending.reason, ending.evidence_url) if ending else (None, None)
        return Difference(change, *subject, before, after, at, reason, evidence, issue, url)

    last = episodes[-1] if episodes else None
    if before is not None and after is not None:
        for move in platform_moves(before, after) if history.kind is Kind.TEST else ():
            edges = (t for s in history.spans for t in (s.start, s.end) if t and t <= now)
            yield row(move, max(edges), issues_off(seen, now)[-1])
    elif last and after is not None:
        yield row(action_at(history, last.start), last.start, last.issue)
    elif last and last.end and last.end > since and last.ending and last.end_issue:
        change = "came_and_went" if before is None else last.ending.outcome
        yield row(change, last.end, last.end_issue, last.ending)
