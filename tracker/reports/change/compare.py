"""How the list at one instant differs from the list at an earlier one."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from tracker.errors import UsageError
from tracker.history.episodes import SHORTEST_GAP
from tracker.history.reasons import Ending, Outcome, Reason
from tracker.history.skips import Skip
from tracker.history.state import OFF, Status, TargetState, state_of
from tracker.history.target import TargetHistory
from tracker.history.views import View
from tracker.parsing import Action, Kind
from tracker.reports.change.moves import Move, platform_moves
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.query.states import changed_since
from tracker.reports.state.targets import describe_platforms
from tracker.times import iso

CAME_AND_WENT = "came_and_went"
DIFFERENCES = (*Action, *Outcome, Move.WIDENED, Move.NARROWED, CAME_AND_WENT)


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    """One way in which a target differs between the two instants."""

    change: str
    repo: str
    kind: Kind
    name: str
    suite: str
    before: tuple[str, ...] | None  # platforms; None if no issue kept it off
    after: tuple[str, ...] | None
    at: datetime
    reason: Reason | None
    evidence_url: str | None
    issue: int
    url: str

    @property
    def where(self) -> str:
        sides = [side for side in (self.before, self.after) if side is not None]
        if self.before == self.after:
            sides = sides[:1]
        return " → ".join(describe_platforms(self.kind, side) for side in sides)


def compare(reader: Reader, where: Filter, since: datetime) -> list[Difference]:
    """From `since` to the filter's "now"."""
    now = reader.now(where)
    if since > now:
        raise UsageError(f"{iso(since)} is after the end, {iso(now)}. Give the earlier date first.")
    rows = []
    # An episode that `since` finds in a short gap rests on a span that ended just before.
    for history in changed_since(reader, where, since - SHORTEST_GAP):
        if after := state_of(history, now, where.view):
            rows += _Comparison(history, where.view, since, now, after).differences()
    return sorted(rows, key=_order)


def count_differences(rows: list[Difference]) -> Counter[str]:
    return Counter(row.change for row in rows)


def _order(row: Difference) -> tuple[object, ...]:
    return DIFFERENCES.index(row.change), row.kind is Kind.JOB, row.repo, row.suite, row.name


class _Comparison:
    """One target's states at the two instants."""

    def __init__(
        self, history: TargetHistory, view: View, since: datetime, now: datetime, after: TargetState
    ) -> None:
        self._history = history
        self._view = view
        self._since = since
        self._now = now
        self._before = state_of(history, since, view)
        self._after = after

    def differences(self) -> list[Difference]:
        before = self._before
        after = self._after
        if after.status in OFF and before and before.status in OFF:
            return self._while_off(before)
        if after.status in OFF and after.episode:
            return [self._row(_action(after), after.since, after.episode.issue)]
        return self._while_not_off()

    def _while_off(self, before: TargetState) -> list[Difference]:
        after = self._after
        changes: list[str] = []
        if _action(before) is not _action(after):
            changes.append(_action(after))
        if self._history.kind is Kind.TEST:
            changes += platform_moves(before.platforms, after.platforms, self._history.convention)
        return [self._row(change, self._last_edge(), after.issues[-1]) for change in changes]

    def _while_not_off(self) -> list[Difference]:
        """No issue keeps it off at the second instant."""
        before = self._before
        after = self._after
        was_skipped = before is not None and before.status is Status.SKIPPED_IN_SOURCE
        if after.skip and was_skipped:
            return []
        if after.skip:
            row = self._row(after.status, after.since, after.skip.issue, after.ending)
            return [self._with_commit(row, after.skip, after.skip.added_in)]

        row_of_return = self._return()
        if row_of_return is None:
            return []
        if was_skipped or (before and before.status in OFF):
            return [row_of_return]
        return [replace(row_of_return, change=CAME_AND_WENT)]

    def _return(self) -> Difference | None:
        """The last time between the two instants at which it stopped being off or skipped."""
        episode = self._after.episode
        ending = self._after.ending
        rows = []
        if episode and episode.end and episode.end_issue and ending:
            rows.append(self._row(ending.outcome, episode.end, episode.end_issue, ending))
        ends = {stretch.end_by(self._now) for stretch in self._history.in_source(self._view)}
        for skip in self._history.skips:
            if skip.end and skip.end in ends:
                row = self._row(Outcome.REENABLED, skip.end, skip.issue, ending)
                rows.append(self._with_commit(row, skip, skip.removed_in))
        since_then = [row for row in rows if row.at > self._since]
        return max(since_then, key=lambda row: row.at, default=None)

    def _with_commit(self, row: Difference, skip: Skip, commit: str) -> Difference:
        return replace(row, evidence_url=self._history.commit_url(skip, commit) or row.evidence_url)

    def _last_edge(self) -> datetime:
        """When a span last began or ended."""
        edges = [span.end_by(self._now) or span.start for span in self._history.spans]
        return max(edge for edge in edges if edge <= self._now)

    def _row(
        self, change: str, at: datetime, issue: int, ending: Ending | None = None
    ) -> Difference:
        mention = self._history.mentions[issue]
        return Difference(
            change=change,
            repo=self._history.repo,
            kind=self._history.kind,
            name=mention.name,
            suite=self._history.suite,
            before=_platforms_off(self._before),
            after=_platforms_off(self._after),
            at=at,
            reason=ending.reason if ending else None,
            evidence_url=ending.evidence_url if ending else None,
            issue=issue,
            url=mention.url,
        )


def _action(state: TargetState) -> Action:
    return Action.UNSTABLE if state.status is Status.UNSTABLE else Action.DISABLED


def _platforms_off(state: TargetState | None) -> tuple[str, ...] | None:
    return state.platforms if state and state.status in OFF else None
