"""Works out a digest's facts, from the history and from what its readers have been told."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from tracker.digest.facts import ChangeSummary, Digest, Totals
from tracker.digest.ledger import Ledger, finding_key
from tracker.digest.scope import Scope
from tracker.digest.skips import skip_news
from tracker.digest.snapshot import Snapshot, Targets
from tracker.digest.verdicts import carried_over, verdict_news
from tracker.parsing import Kind
from tracker.reports.change.moves import (
    Change,
    Move,
    changes_of,
    platform_moves,
    present_state,
)
from tracker.reports.trend import Series, daily_counts
from tracker.reports.findings.audit import Finding, Limits, audit
from tracker.filters import Filter
from tracker.reports.reader import Reader
from tracker.reports.evidence.results import has_results, judgements
from tracker.reports.query.states import changed_since
from tracker.reports.service.health import health, notices
from tracker.reports.rows import TargetRow, target_rows
from tracker.settings import Settings
from tracker.subscription import Subscription
from tracker.times import WEEK

_CHARTED_PERIOD = 13 * WEEK
_OLDEST_SHOWN = 5


def filter_of(subscription: Subscription) -> Filter:
    """The tests and jobs that a subscription is about."""
    return Filter(
        repos=subscription.repos,
        platforms=subscription.platforms,
        named_only=subscription.named_only,
        only=subscription.only,
        suites=subscription.suites,
        owners=subscription.owners,
        assignees=subscription.assignees,
    )


@dataclass(frozen=True, slots=True)
class _State:
    """How the filter's targets and issues stand at one instant."""

    at: datetime
    targets: Snapshot
    findings: list[Finding]

    def to_ledger(self, scope: Scope) -> Ledger:
        return Ledger(
            scope=scope.to_text(),
            horizon=self.at,
            cutoff=self.at,
            off={history.id: state.platforms for history, state in self.targets.off},
            jobs={history.id for history, _ in self.targets.off_of(Kind.JOB)},
            skipped=self.targets.skipped_ids,
            findings={finding_key(finding) for finding in self.findings},
        )


class Composer:
    """Makes the digests of one filter, each ending at `now`, where the data does."""

    def __init__(
        self,
        reader: Reader,
        settings: Settings,
        filters: Filter,
        clock: datetime,
        *,
        findings_of: Callable[[Filter], list[Finding]] | None = None,
        with_trend: bool = True,
    ) -> None:
        """`clock` is this machine's time, which only says whether the data is stale.

        A caller that keeps audits gives them as `findings_of`. One that draws no chart can do
        without the trend.
        """
        self._reader = reader
        self._findings_of = findings_of or partial(audit, reader, limits=Limits.of(settings))
        self._with_trend = with_trend
        self._filters = replace(filters, statuses=(), since=None)
        self._scope = Scope.of(reader, self._filters)
        self._notices = notices(health(reader, settings, clock), filters.repos)
        self.now = reader.now(filters)

    def ledger_at(self, at: datetime) -> Ledger:
        """The ledger of readers who know how things stood then, and want no older news."""
        filters = self._filters.at(at)
        state = _State(at=at, targets=self._snapshot(filters), findings=self._findings_of(filters))
        ledger = state.to_ledger(self._scope)
        ledger.verdicts = verdict_news(self._reader, filters, state.targets, told={}).known
        return ledger

    def between(self, name: str, since: datetime) -> Digest:
        """A digest of the time after `since`, whatever anyone has been told."""
        digest, _ledger = self.after(name, self.ledger_at(min(since, self.now)))
        return digest

    def after(self, name: str, told: Ledger) -> tuple[Digest, Ledger]:
        """A digest of all that those readers have not been told, and their ledger after it."""
        scope = self._scope
        if told.scope != scope.to_text():
            # Its ids and findings may mean something else now, so they are worked out anew.
            afresh = self.ledger_at(min(told.cutoff, self.now))
            afresh.verdicts = carried_over(told.verdicts, at_cutoff=afresh.verdicts)
            told = afresh
            if self._is_scanning():
                # The scan may still find old issues that only the new rules match.
                scope = scope.provisional()

        targets = self._snapshot(self._filters)
        state = _State(at=self.now, targets=targets, findings=self._findings_of(self._filters))
        current = state.to_ledger(scope)
        # Not cut off at `now`: results may be newer than the last poll.
        verdicts = verdict_news(self._reader, self._filters, targets, told.verdicts)
        current.verdicts = verdicts.known
        changed = list(changed_since(self._reader, self._filters, told.horizon))
        changes = changes_of(changed, self._filters.view, since=told.horizon, now=self.now)
        news = told.untold(changes)

        gaps = _unexplained(told, current, news)
        last_changes = self._last_changes(set(gaps))
        # A fuller history may show that a target was never off. No row can name such a one.
        never_off = gaps.keys() - last_changes.keys()
        for target in sorted(last_changes):
            correction = _correction(last_changes[target], gaps[target], told)
            news += [correction] * abs(gaps[target])

        summaries = {}
        for kind in (Kind.TEST, Kind.JOB):
            totals = Totals(
                start=len(told.off_targets(kind) - never_off),
                end=len(current.off_targets(kind)),
            )
            summaries[kind] = _summarise(kind, totals, news)

        tests = summaries[Kind.TEST]
        in_source = Totals(start=self._skipped_at_cutoff(told), end=len(targets.skipped))
        not_running = Totals(
            start=tests.totals.start + in_source.start, end=tests.totals.end + in_source.end
        )
        skips = skip_news(
            self._reader, self._filters, told=told, targets=targets, changed=changed, news=news
        )
        digest = Digest(
            name=name,
            repos=self._scope.repos,
            start=told.cutoff,
            end=self.now,
            totals=tests.totals,
            not_running=not_running,
            in_source=in_source,
            source_read=self._reader.knows_skips(self._filters),
            new=tests.new,
            again=tests.again,
            reenabled=tests.reenabled,
            skipped_in_source=tests.skipped_in_source,
            jobs=summaries[Kind.JOB],
            platform_changes=self._platform_changes(told, current, news),
            skips_added=skips.added,
            skips_found=self._rows(skips.found),
            skips_removed=skips.removed,
            became_ready=verdicts.became_ready,
            began_failing=verdicts.began_failing,
            has_results=has_results(self._reader, self._filters),
            findings=_new_findings(told, state),
            oldest=self._rows(_off_the_longest(told, targets)),
            counted=targets.counted(),
            notices=[notice.text for notice in self._notices],
            trusted=all(notice.level == "info" for notice in self._notices),
            filters=self._filters,
            trend=self._trend(),
        )
        return digest, told.followed_by(current, changes)

    def _is_scanning(self) -> bool:
        return any(repo.scan_started_at for repo in self._reader.repos(self._filters))

    def _snapshot(self, filters: Filter) -> Snapshot:
        return self._reader.remember(("snapshot", filters), lambda: Snapshot.of(self._reader, filters))

    def _rows(self, targets: Targets) -> list[TargetRow]:
        """Their rows as `list` gives them, with verdict and risk, which is slow for many."""
        filters = self._filters.at(self.now)
        judged = judgements(self._reader, filters, [history for history, _ in targets])
        return target_rows(self._reader, filters, targets, judged)

    def _trend(self) -> Series:
        if not self._with_trend:
            return Series()
        charted = replace(self._filters.tests, since=self.now - _CHARTED_PERIOD)
        return daily_counts(self._reader, charted)

    def _skipped_at_cutoff(self, told: Ledger) -> int:
        """How many were skipped in source then, as known now: a skip just found is no loss."""
        skipped = self._snapshot(self._filters.at(told.cutoff)).skipped_ids
        # One whose close was learnt late is already in the other part.
        return len(skipped - told.off.keys())

    def _platform_changes(self, told: Ledger, current: Ledger, news: list[Change]) -> list[Change]:
        """The tests that stayed off throughout, but on other platforms."""
        still_off = told.off_targets(Kind.TEST) & current.off_targets(Kind.TEST)
        in_the_news = {change.target for change in news}

        moved = {
            target for target in still_off - in_the_news if told.off[target] != current.off[target]
        }

        rows = []
        for target, last_change in self._last_changes(moved).items():
            was = told.off[target]
            platforms = current.off[target]
            convention = self._reader.repo_named(last_change.repo).convention
            if moves := platform_moves(was, platforms, convention):
                # One that both gained and lost counts as widened.
                rows.append(replace(last_change, change=moves[0], was=was, platforms=platforms))
        return rows

    def _last_changes(self, targets: set[int]) -> dict[int, Change]:
        """Each target's last start or end, if it has any."""
        return present_state(self._reader, self._filters, sorted(targets))


def _unexplained(told: Ledger, current: Ledger, news: list[Change]) -> dict[int, int]:
    """The starts (above zero) or ends (below) that the news lacks, for each target that lacks any.

    That happens when the past itself changes: an end is undone, or a test gets another owner.
    """
    gaps = Counter(current.off.keys())
    gaps.subtract(told.off.keys())
    for change in news:
        gaps[change.target] -= change.change.step
    return {target: gap for target, gap in gaps.items() if gap != 0}


def _correction(last_change: Change, gap: int, told: Ledger) -> Change:
    """The row that stands for a target's missing start or end, with a note that says why."""
    lacks_an_end = gap < 0
    if lacks_an_end:
        if last_change.change.step < 0:
            return replace(last_change, note="learnt late")
        note = "still off, but no longer matches this digest"
        return replace(last_change, change=Move.REENABLED, note=note)

    if told.told_end_after(last_change.target, last_change.at):
        return replace(last_change, change=Move.AGAIN, note="reopened within the hour")
    move = Move.AGAIN if last_change.episode > 1 else Move.NEW
    return replace(last_change, change=move, note="not in the last digest's count")


def _summarise(kind: Kind, totals: Totals, news: list[Change]) -> ChangeSummary:
    """The news of tests, or of jobs, sorted by what happened."""

    def rows(move: Move) -> list[Change]:
        return [change for change in news if change.kind is kind and change.change is move]

    return ChangeSummary(
        totals=totals,
        new=rows(Move.NEW),
        again=rows(Move.AGAIN),
        reenabled=rows(Move.REENABLED),
        skipped_in_source=rows(Move.SKIPPED_IN_SOURCE),
    )


def _new_findings(told: Ledger, state: _State) -> list[Finding]:
    return [finding for finding in state.findings if finding_key(finding) not in told.findings]


def _off_the_longest(told: Ledger, targets: Snapshot) -> Targets:
    """The oldest tests that are off, leaving out those that this digest gives as news."""
    oldest = targets.off_of(Kind.TEST)[:_OLDEST_SHOWN]
    return [(history, state) for history, state in oldest if state.since <= told.cutoff]
