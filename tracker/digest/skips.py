"""The news of skips in source that no start or end of an episode tells."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from tracker.digest.ledger import Ledger
from tracker.digest.snapshot import Snapshot, Targets
from tracker.history.intervals import Interval
from tracker.history.reasons import Outcome
from tracker.history.skips import Skip, skip_at
from tracker.history.state import DISABLED_OR_UNSTABLE, TargetState, state_of
from tracker.history.target import TargetHistory
from tracker.history.spans import View
from tracker.parsing import Action
from tracker.reports.change.moves import Change, Move
from tracker.filters import Filter
from tracker.reports.reader import Reader
from tracker.reports.rows import target_row


@dataclass(frozen=True, slots=True)
class SkipNews:
    """The skips that a digest tells of, apart from those that took over from a closed issue."""

    added: list[Change] = field(default_factory=list)  # in the period, to a test that ran
    removed: list[Change] = field(default_factory=list)
    found: Targets = field(default_factory=list)  # from before the period, and untold


def skip_news(
    reader: Reader,
    filters: Filter,
    *,
    told: Ledger,
    targets: Snapshot,
    changed: list[TargetHistory],
    news: list[Change],
) -> SkipNews:
    """What has happened to skips since the readers were told.

    `targets` is how things stand now, `changed` holds every target that has changed since the
    cutoff, and `news` are the digest's starts and ends.
    """
    now = reader.now(filters)
    told_now = {(change.target, change.at) for change in news}
    skips = SkipNews()

    for history in changed:
        rows = _Rows(history, filters.view, now)
        for stretch in history.in_source(filters.view):
            # The end of its episode tells of this one: as moved, or as re-enabled if it is gone.
            if (history.id, stretch.start) in told_now:
                continue
            if told.cutoff < stretch.start <= now:
                skips.added.extend(rows.added(stretch))
            if stretch.end and told.cutoff < stretch.end <= now:
                skips.removed.extend(rows.removed(stretch.end))

    # What is left differs from the last digest by a commit from before its end.
    accounted_for = {change.target for change in news + skips.removed}
    no_longer_listed = told.skipped - targets.skipped_ids - accounted_for
    for history in reader.histories(sorted(no_longer_listed)):
        skips.removed.extend(_Rows(history, filters.view, now).removed_earlier())

    known = told.skipped | {change.target for change in skips.added}
    known |= {change.target for change in news if change.change is Move.SKIPPED_IN_SOURCE}
    for history, state in targets.skipped:
        if history.id not in known:
            skips.found.append((history, state))

    skips.found.sort(key=_newest_first)
    skips.added.sort(key=_order)
    skips.removed.sort(key=_order)
    return skips


def _newest_first(target: tuple[TargetHistory, TargetState]) -> tuple[float, str, str]:
    history, state = target
    return -state.since.timestamp(), history.repo, history.suite


def _order(change: Change) -> tuple[datetime, str, str]:
    return change.at, change.suite, change.name


@dataclass(frozen=True, slots=True)
class _Rows:
    """Makes the rows of one test. Each method gives one row, or none if there is no news."""

    history: TargetHistory
    view: View
    now: datetime

    def added(self, stretch: Interval) -> list[Change]:
        """The skip that began this stretch."""
        skip = skip_at(self.history.skips, stretch.start)
        assert skip is not None
        return [self._row(Move.SKIPPED_IN_SOURCE, stretch.start, skip, skip.added_in)]

    def removed(self, at: datetime) -> list[Change]:
        """The skip that went at that instant. If none did, an issue took over from it."""
        for skip in self.history.skips:
            if skip.end == at:
                return [self._row(Move.REENABLED, at, skip, skip.removed_in)]
        return []

    def removed_earlier(self) -> list[Change]:
        """The last skip that went, unless the test is still off and has only left the filter."""
        state = state_of(self.history, self.now, self.view)
        if state is None or state.skip or state.status in DISABLED_OR_UNSTABLE:
            return []
        ends = [skip.end for skip in self.history.skips if skip.end and skip.end <= self.now]
        if not ends:
            return []
        return [replace(change, note="learnt late") for change in self.removed(max(ends))]

    def _row(self, move: Move, at: datetime, skip: Skip, commit: str) -> Change:
        state = state_of(self.history, self.now, self.view)
        assert state is not None
        test = target_row(self.history, state, self.now)
        mention = self.history.issues[skip.issue]
        return Change(
            change=move,
            at=at,
            repo=test.repo,
            kind=test.kind,
            name=mention.name,
            suite=test.suite,
            platforms=test.platforms,
            issue=skip.issue,
            url=mention.url,
            action=Action.DISABLED,
            episode=test.episodes,
            file=test.file,
            error=mention.error_signature,
            owners=test.owners,
            target=test.id,
            reason=test.reason,
            outcome=Outcome.REENABLED if move is Move.REENABLED else Outcome.SKIPPED_IN_SOURCE,
            evidence_url=self.history.commit_url(skip, commit),
            skip=skip.place,
        )
