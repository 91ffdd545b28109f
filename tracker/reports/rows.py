"""The list: one row for each target, with where it stands."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice

from tracker.conventions.labels import HIGH_PRIORITY, TRIAGED
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import NOT_RUNNING, DISABLED_OR_UNSTABLE, Status, TargetState
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence import words
from tracker.reports.evidence.risk import relapse_risk
from tracker.filters import Filter
from tracker.reports.reader import Reader
from tracker.reports.evidence.results import WITH_VERDICT, Judgement, judgements
from tracker.reports.query.states import target_states
from tracker.times import DAY

_ORDER = {status: position for position, status in enumerate(Status)}
_ORDER[Status.PARTLY_REENABLED] = _ORDER[Status.DISABLED]


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetRow:
    """A test or a job at one instant."""

    repo: str
    kind: Kind
    name: str
    suite: str
    platforms: tuple[str, ...]
    status: Status
    since: datetime
    episodes: int
    reason: Reason | None
    issues: tuple[int, ...]
    urls: tuple[str, ...]
    age_days: float
    relapses: int
    outcome: Outcome | None
    evidence: str | None
    evidence_url: str | None
    skip: str | None
    module: str
    file: str
    owners: tuple[str, ...]
    assignees: tuple[str, ...]
    triaged: bool
    high_priority: bool
    skip_url: str | None  # the commit that brought the skip
    verdict: Verdict | None = None
    verdict_evidence: str | None = None
    failure_rate_below: float | None = None  # the share of runs, at 95% confidence
    relapse_risk: float | None = None
    relapse_risk_explanation: str | None = None
    id: int = field(metadata=INTERNAL)

    @property
    def where(self) -> str:
        return describe_platforms(self.kind, self.platforms)


def describe_platforms(kind: Kind, platforms: tuple[str, ...]) -> str:
    """A test that names no platform is off on all, while such a job is on none."""
    if not platforms and kind is Kind.TEST:
        return "all"
    return ", ".join(platforms)


def list_targets(reader: Reader, filters: Filter, most: int | None = None) -> list[TargetRow]:
    """By default, those that an issue covers. With `most`, open and recent ones are kept."""
    now = reader.now(filters)
    states = list(islice(target_states(reader, filters), most))
    judged = judgements(reader, filters, [history for history, _ in states])
    rows = target_rows(reader, filters, states, judged)
    rows.sort(key=lambda row: (row.repo, row.suite, row.name, row.file))
    rows.sort(key=lambda row: (_ORDER[row.status], now - row.since))
    return rows


def count_by_status(rows: list[TargetRow]) -> dict[Status, int]:
    return dict(Counter(row.status for row in rows))


def oldest_first(rows: list[TargetRow]) -> list[TargetRow]:
    return sorted(rows, key=lambda row: (row.since, row.name))


def overdue(rows: list[TargetRow], days: int, now: datetime) -> list[TargetRow]:
    """Those that have been off for more than so many days."""
    return [row for row in rows if row.status in DISABLED_OR_UNSTABLE and now - row.since > days * DAY]


def target_rows(
    reader: Reader,
    filters: Filter,
    states: list[tuple[TargetHistory, TargetState]],
    judged: dict[int, Judgement],
) -> list[TargetRow]:
    """A row for each state, with its verdict and its relapse risk where it has them."""
    now = reader.now(filters)
    rows = []
    for history, state in states:
        row = target_row(history, state, now)
        judgement = judged.get(history.id)
        if judgement and state.status in WITH_VERDICT:
            row = replace(
                row,
                verdict=judgement.verdict,
                verdict_evidence=words.in_words(history.kind, judgement.evidence),
                failure_rate_below=words.bound(judgement.evidence),
            )
        is_stopped_test = history.kind is Kind.TEST and state.status in NOT_RUNNING
        if is_stopped_test and (risk := relapse_risk(reader, history, now)):
            row = replace(row, relapse_risk=risk.chance, relapse_risk_explanation=risk.explanation)
        rows.append(row)
    return rows


def target_row(history: TargetHistory, state: TargetState, now: datetime) -> TargetRow:
    """What the issues and the source say of a target, with no verdict."""
    mentions = [history.issues[number] for number in state.issues]
    assignees = {name for mention in mentions for name in mention.assignees}
    ending = state.ending
    skip = state.skip
    return TargetRow(
        repo=history.repo,
        kind=history.kind,
        name=mentions[-1].name,
        suite=history.suite,
        platforms=state.platforms,
        status=state.status,
        since=state.since,
        episodes=state.episodes,
        reason=ending.reason if ending else None,
        issues=state.issues,
        urls=tuple(mention.url for mention in mentions),
        age_days=round((now - state.since) / DAY, 1),
        relapses=max(state.episodes - 1, 0),
        outcome=ending.outcome if ending else None,
        evidence=ending.evidence if ending else None,
        evidence_url=ending.evidence_url if ending else None,
        skip=skip.place if skip else None,
        module=history.module,
        file=history.file,
        owners=history.owners,
        assignees=tuple(sorted(assignees)),
        triaged=TRIAGED in history.labels,
        high_priority=HIGH_PRIORITY in history.labels,
        skip_url=history.commit_url(skip, skip.added_in) if skip else None,
        id=history.id,
    )
