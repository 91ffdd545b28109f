"""The facts of one digest."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime

from tracker.digest.ledger import Ledger
from tracker.history.state import OFF, Status
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.change.moves import (
    Change,
    Move,
    episode_changes,
    platform_moves,
    present_state,
)
from tracker.reports.change.trend import Series, daily_counts
from tracker.reports.findings.audit import Finding, Limits, audit
from tracker.reports.query.filter import Filter
from tracker.reports.query.links import to_query
from tracker.reports.query.reader import Reader
from tracker.reports.service.health import health, notices
from tracker.reports.state.targets import TargetRow, list_targets, oldest_first
from tracker.settings import Settings
from tracker.subscription import Subscription
from tracker.times import WEEK

_CHARTED = 13 * WEEK
_OLDEST = 5


@dataclass(frozen=True, slots=True)
class Totals:
    start: int
    end: int


@dataclass(frozen=True)
class ChangeSummary:
    """start + new + again - reenabled - skipped_in_source = end."""

    totals: Totals
    new: list[Change]
    again: list[Change]
    reenabled: list[Change]
    skipped_in_source: list[Change]

    @property
    def changes(self) -> list[Change]:
        return [*self.new, *self.again, *self.reenabled, *self.skipped_in_source]


@dataclass(frozen=True)
class Digest(ChangeSummary):
    name: str
    start: datetime
    end: datetime
    jobs: ChangeSummary
    platform_changes: list[Change]
    skips_found: list[TargetRow]  # for ends that an earlier digest gave as re-enables
    skips_removed: list[Change]
    findings: list[Finding]
    oldest: list[TargetRow]
    notices: list[str]
    trusted: bool  # False if the data is stale or incomplete
    where: Filter = field(metadata=INTERNAL)
    trend: Series = field(metadata=INTERNAL)

    @property
    def is_quiet(self) -> bool:
        skips = self.skips_found or self.skips_removed
        return not (
            self.changes or self.jobs.changes or self.platform_changes or skips or self.findings
        )


def filter_of(subscription: Subscription) -> Filter:
    return Filter(
        repos=subscription.repos,
        platforms=subscription.platforms,
        named_only=subscription.named_only,
        suites=subscription.suites,
        owners=subscription.owners,
    )


class Composer:
    def __init__(self, reader: Reader, settings: Settings, where: Filter, clock: datetime) -> None:
        """`clock` is this machine's time, which only says whether the data is stale."""
        self._reader, self._limits = reader, Limits.of(settings)
        self._where = replace(where, statuses=(), since=None)
        # A repository that joins, or whose backfill ends, changes the scope: its past is not news.
        repos = [f"{repo.name} {repo.scanned_at is not None}" for repo in reader.repos(where)]
        self._notices = notices(health(reader, settings, clock), where.repos)
        self.now = reader.now(where)
        self.scope = json.dumps([repos, to_query(self._where)])

    def ledger_at(self, at: datetime) -> Ledger:
        """For readers who know how things stood at that instant, and want no older news."""
        return self._state(at)[0]

    def between(self, name: str, since: datetime) -> Digest:
        return self.after(name, self.ledger_at(min(since, self.now)))[0]

    def after(self, name: str, told: Ledger) -> tuple[Digest, Ledger]:
        """All that those readers have not been told, and their ledger once they have."""
        if told.scope != self.scope:
            told = self.ledger_at(min(told.cutoff, self.now))
        state, rows, findings = self._state(self.now)
        history = episode_changes(self._reader, self._where, told.horizon)
        news = told.untold(history)
        news += self._corrections(told, state, news)
        moved = {c.target for c in news if c.change is Move.SKIPPED_IN_SOURCE}
        newly_skipped = state.skipped - told.skipped - moved
        off_tests = [row for row in rows if row.status in OFF and row.kind is Kind.TEST]
        digest = Digest(
            **vars(_account(Kind.TEST, state, news)),
            name=name,
            start=told.cutoff,
            end=self.now,
            jobs=_account(Kind.JOB, state, news),
            platform_changes=self._platform_changes(told, state, {c.target for c in news}),
            skips_found=[row for row in rows if row.id in newly_skipped],
            skips_removed=self._skips_removed(told, state),
            findings=[finding for finding in findings if _key(finding) not in told.findings],
            oldest=oldest_first([row for row in off_tests if row.since <= told.cutoff])[:_OLDEST],
            notices=[notice.text for notice in self._notices],
            trusted=all(notice.level == "info" for notice in self._notices),
            where=self._where,
            trend=daily_counts(self._reader, replace(self._where.tests, since=self.now - _CHARTED)),
        )
        return digest, told.followed_by(state, history)

    def _state(self, at: datetime) -> tuple[Ledger, list[TargetRow], list[Finding]]:
        where = self._where.at(at)
        rows = list_targets(self._reader, replace(where, statuses=OFF))
        skipped = list_targets(self._reader, replace(where, statuses=(Status.SKIPPED_IN_SOURCE,)))
        findings = audit(self._reader, where, self._limits)
        ledger = Ledger(
            scope=self.scope,
            horizon=at,
            cutoff=at,
            off={row.id: row.platforms for row in rows},
            jobs={row.id for row in rows if row.kind is Kind.JOB},
            skipped={row.id for row in skipped},
            findings=set(map(_key, findings)),
        )
        return ledger, rows + skipped, findings

    def _corrections(self, told: Ledger, state: Ledger, news: list[Change]) -> list[Change]:
        """Rows for what the news leaves unexplained: an end undone, or a change of owner."""
        gaps = Counter(state.off.keys())
        gaps.subtract(told.off.keys())
        for change in news:
            gaps[change.target] -= change.change.step
        current = self._present([target for target, gap in gaps.items() if gap])
        return [
            _correction(current[target], gap, told)
            for target, gap in sorted(gaps.items())
            if target in current
            for _ in range(abs(gap))
        ]

    def _platform_changes(self, told: Ledger, state: Ledger, in_news: set[int]) -> list[Change]:
        moves = {
            target: found
            for target in sorted((told.off.keys() & state.off.keys()) - state.jobs - in_news)
            if (found := platform_moves(told.off[target], state.off[target]))
        }
        return [
            replace(
                change, change=moves[target][0], was=told.off[target], platforms=state.off[target]
            )
            for target, change in self._present(list(moves)).items()
        ]

    def _skips_removed(self, told: Ledger, state: Ledger) -> list[Change]:
        left = self._present(sorted(told.skipped - state.skipped - state.off.keys()))
        return [change for change in left.values() if change.change is Move.REENABLED]

    def _present(self, targets: list[int]) -> dict[int, Change]:
        return present_state(self._reader, self._where, targets)


def _account(kind: Kind, state: Ledger, news: list[Change]) -> ChangeSummary:
    rows = {
        move.value: [change for change in news if change.kind is kind and change.change is move]
        for move in Move
        if move.step
    }
    # Worked back from the end: a target that a new parser no longer reads leaves without a row.
    end = len(state.jobs) if kind is Kind.JOB else len(state.off) - len(state.jobs)
    start = end - sum(change.change.step for change in news if change.kind is kind)
    return ChangeSummary(Totals(start, end), **rows)


def _correction(present: Change, gap: int, told: Ledger) -> Change:
    """`present` is the target's last start or end."""
    if gap > 0:
        undone = any(
            t == present.target and step < 0 and at > present.at for t, step, at in told.told
        )
        note = "reopened within the hour" if undone else "not in the last digest's count"
        move = Move.AGAIN if undone or present.episode > 1 else Move.NEW
        return replace(present, change=move, note=note)
    if present.change.step < 0:
        return replace(present, note="learnt late")
    return replace(
        present, change=Move.REENABLED, note="still off, but no longer matches this digest"
    )


def _key(finding: Finding) -> str:
    return f"{finding.repo} {finding.issue} {finding.code}"
