"""The rows of a query: tests and jobs at an instant, or their transitions in a date range."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from tracker.conventions.rules import HIGH_PRIORITY, TRIAGED
from tracker.errors import UsageError
from tracker.filters import Filter
from tracker.formats import columns
from tracker.history.columns import Ints
from tracker.history.flakes import cost_of
from tracker.history.periods import State
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import NOT_RUNNING, WITH_VERDICT, Change, Status, TargetState
from tracker.history.target import TargetHistory
from tracker.history.timeline import NOWHERE, Names, instant
from tracker.history.verdicts import Verdict
from tracker.parsing import Action, Kind
from tracker.records import INTERNAL
from tracker.reports.evidence import words
from tracker.reports.evidence.results import judgements, results_of
from tracker.reports.evidence.risk import relapse_risk
from tracker.reports.query import Query, Selection, What, select
from tracker.reports.reader import Reader
from tracker.reports.sorting import QUICK_COLUMNS, sorted_positions
from tracker.reports.sorting import Order as Order
from tracker.times import DAY

Standing = tuple[TargetHistory, TargetState]

_EVERY_ROW = slice(None)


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
    skip_url: str | None  # the commit that added the skip
    verdict: Verdict | None = None
    verdict_evidence: str | None = None
    failure_rate_below: float | None = None  # the share of runs, at 95% confidence
    relapse_risk: float | None = None
    relapse_risk_explanation: str | None = None
    failure_rate: float | None = None  # of the last 30 days, like the next
    red_runs: int | None = None
    disabled_days: float | None = None  # over all its issues and skips
    id: int = field(default=0, metadata=INTERNAL)

    @property
    def where(self) -> str:
        return describe_platforms(self.kind, self.platforms)


@dataclass(frozen=True, slots=True, kw_only=True)
class Transition:
    """One thing that happened to one test or job."""

    change: Change
    repo: str
    kind: Kind
    name: str
    suite: str
    # The platforms on which issues disabled it or marked it unstable, before and after the change.
    # None if no issue did.
    before: tuple[str, ...] | None
    after: tuple[str, ...] | None
    at: datetime
    reason: Reason | None
    evidence_url: str | None
    issue: int
    url: str
    platforms: tuple[str, ...]  # after the change; for an end, before it
    action: Action
    episode: int
    file: str
    error: str
    owners: tuple[str, ...]
    outcome: Outcome | None
    evidence: str | None
    skip: str | None
    was: tuple[str, ...] | None = None  # the earlier platforms, if the test was widened or narrowed
    note: str = ""  # a remark that a digest adds
    # These two are set if it is disabled again after it had been running.
    reenabled_at: datetime | None = None
    reopened: bool = False  # the issue that was closed last is open again
    high_priority: bool = field(default=False, metadata=INTERNAL)
    target: int = field(default=0, metadata=INTERNAL)
    step: int = field(default=0, metadata=INTERNAL)  # what it adds to the count of `What.BY_ISSUE`

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies the test or job. This also works in a stored digest, which has no ids."""
        return self.repo, self.file, self.suite, self.name

    @property
    def where(self) -> str:
        platforms = describe_platforms(self.kind, self.platforms)
        if self.was is None:
            return platforms
        return f"{describe_platforms(self.kind, self.was)} → {platforms}"


def row_type(query: Query) -> type[TargetRow] | type[Transition]:
    return TargetRow if query.what.is_instant else Transition


def rows(
    reader: Reader, query: Query, order: Order | None = None, part: slice = _EVERY_ROW
) -> list[TargetRow] | list[Transition]:
    """The rows that `count(query)` counts. All rows are sorted before `part` is taken."""
    make = targets if query.what.is_instant else transitions
    if order and order.column not in columns(row_type(query)):
        raise UsageError(f"There is no column {order.column!r} to sort by.")
    if order is None or order.column in QUICK_COLUMNS:
        return make(reader, query, part, order)

    def sort() -> list[Any]:
        every_row = reader.remember(("rows", query), lambda: make(reader, query))
        filled = [row for row in every_row if getattr(row, order.column) is not None]
        empty = [row for row in every_row if getattr(row, order.column) is None]
        filled.sort(key=lambda row: getattr(row, order.column), reverse=order.descending)
        return filled + empty

    return reader.remember(("rows", query, order), sort)[part]


def describe_platforms(kind: Kind, platforms: tuple[str, ...]) -> str:
    """The platforms in words. No platforms means "all" for a test, and nothing for a job."""
    if not platforms and kind is Kind.TEST:
        return "all"
    return ", ".join(platforms)


# Tests and jobs


def targets(
    reader: Reader, query: Query, part: slice = _EVERY_ROW, order: Order | None = None
) -> list[TargetRow]:
    """The rows of a query about an instant. By default they are sorted by status, then newest."""
    selection = select(reader, query)
    chosen = selection.take(sorted_positions(reader, query, selection, order)[part])
    filters = query.filters.at(query.end) if query.end else query.filters
    return target_rows(reader, filters, _standings(reader, chosen))


def list_targets(reader: Reader, filters: Filter) -> list[TargetRow]:
    """The answer of `list`: by default, the tests and jobs that have an open issue."""
    return targets(reader, Query(filters))


def standings(reader: Reader, filters: Filter) -> list[Standing]:
    """The tests and jobs of `list_targets`, as pairs of a history and a state."""
    return _standings(reader, select(reader, Query(filters)))


def ids_among(reader: Reader, filters: Filter, statuses: tuple[Status, ...]) -> set[int]:
    """The ids of the filter's tests and jobs that have one of these statuses.

    Advice is about a whole test, so it is worked out once, and each filter only chooses from it.
    """
    chosen = [replace(filters, statuses=own) for own in {statuses, filters.statuses or statuses}]
    return set.intersection(*(set(select(reader, Query(each)).targets.tolist()) for each in chosen))


def target_rows(reader: Reader, filters: Filter, found: list[Standing]) -> list[TargetRow]:
    """A row for each test or job, with its verdict and relapse risk if it has them."""
    now = reader.now(filters)
    judged = judgements(reader, filters, [history for history, _ in found])
    results = results_of(reader, filters, [history for history, _ in found])
    made = []
    for history, state in found:
        row = _target_row(history, state, now)
        own = results[history.id]
        if cost := cost_of(list(own.tests.values()), own.now):
            row = replace(row, failure_rate=cost.failure_rate, red_runs=cost.red_runs)
        judgement = judged.get(history.id)
        if judgement and state.status in WITH_VERDICT:
            row = replace(
                row,
                verdict=judgement.verdict,
                verdict_evidence=words.in_words(history.kind, judgement.evidence),
                failure_rate_below=words.bound(judgement.evidence),
            )
        if state.status in NOT_RUNNING and (risk := relapse_risk(reader, history, now)):
            row = replace(row, relapse_risk=risk.chance, relapse_risk_explanation=risk.explanation)
        made.append(row)
    return made


def _standings(reader: Reader, selection: Selection) -> list[Standing]:
    found = []
    histories = reader.histories(selection.targets.tolist())
    for history, period in zip(histories, selection.periods.tolist(), strict=True):
        state = selection.view.state_in(history, period, selection.end)
        assert state is not None
        found.append((history, state))
    return found


def _target_row(history: TargetHistory, state: TargetState, now: datetime) -> TargetRow:
    issues = [history.issues[number] for number in state.issues]
    ending = state.ending
    skip = state.skip
    return TargetRow(
        repo=history.repo,
        kind=history.kind,
        name=issues[-1].name,
        suite=history.suite,
        platforms=state.platforms,
        status=state.status,
        since=state.since,
        episodes=state.episodes,
        reason=ending.reason if ending else None,
        issues=state.issues,
        urls=tuple(issue.url for issue in issues),
        age_days=round((now - state.since) / DAY, 1),
        relapses=max(state.episodes - 1, 0),
        outcome=ending.outcome if ending else None,
        evidence=ending.evidence if ending else None,
        evidence_url=ending.evidence_url if ending else None,
        skip=skip.place if skip else None,
        module=history.module,
        file=history.file,
        owners=state.owners,
        assignees=state.assignees,
        triaged=TRIAGED in state.labels,
        high_priority=HIGH_PRIORITY in state.labels,
        skip_url=history.commit_url(skip, skip.added_in) if skip else None,
        disabled_days=round(state.time_disabled / DAY, 1),
        id=history.id,
    )


# Transitions


def transitions(
    reader: Reader, query: Query, part: slice = _EVERY_ROW, order: Order | None = None
) -> list[Transition]:
    """The rows of a query about a range. By default the newest are first, or by kind of change."""
    selection = select(reader, query)
    chosen = selection.take(sorted_positions(reader, query, selection, order)[part])
    timeline = chosen.view.timeline
    if query.what is not What.DIFFERENCES:
        previous = timeline.previous[chosen.periods]
        return _transitions(reader, chosen, before=previous, after=chosen.periods)

    sides = []
    for at in (selection.start or selection.end, selection.end):
        sides.append(np.array([timeline.period_at(target, at) for target in chosen.targets]))
    return _transitions(reader, chosen, before=sides[0], after=sides[1])


def _transitions(
    reader: Reader, selection: Selection, *, before: Ints, after: Ints
) -> list[Transition]:
    """`before` and `after` are the periods that each row compares."""
    view = selection.view
    by_issue = selection.matches.period & view.in_episode
    ids = selection.targets.tolist()
    histories = {history.id: history for history in reader.histories(sorted(set(ids)))}

    def platforms(period: int) -> Names | None:
        is_by_issue = view.state[period] in (State.DISABLED, State.UNSTABLE)
        return view.platforms[period] if is_by_issue else None

    made = []
    for row, target in enumerate(ids):
        transition = replace(
            _transition(selection, row, histories[target]),
            before=platforms(before[row]),
            after=platforms(after[row]),
            step=int(by_issue[after[row]]) - int(by_issue[before[row]]),
        )
        if transition.change in (Change.WIDENED, Change.NARROWED):
            transition = replace(transition, was=transition.before)
        made.append(transition)
    return made


def _transition(selection: Selection, row: int, history: TargetHistory) -> Transition:
    view = selection.view
    timeline = view.timeline
    period = int(selection.periods[row])
    previous = int(timeline.previous[period])
    subject = int(selection.subjects[row])
    change = selection.changes[row]
    assert change is not None

    # Whether an issue ended here, or a skip that had replaced an issue.
    is_an_end = view.last_close[period] == period or view.change[period] is Change.REENABLED
    number, ending = view.close_before(history, period) if is_an_end else (None, None)
    evidence_url = ending.evidence_url if ending else None
    skip = view.skip_in(history, period)
    if skip:
        number = skip.issue
        evidence_url = history.commit_url(skip, skip.added_in) or evidence_url
    elif not view.counted[period] and (skip := view.skip_in(history, previous)):
        number = skip.issue
        evidence_url = history.commit_url(skip, skip.removed_in) or evidence_url
    issue = history.issues[number or view.issue_behind(history, period)]

    reenabled_at, reopened = None, False
    reenable = view.reenable[view.episode_start[previous]]
    if view.change[period] is Change.AGAIN and reenable != NOWHERE:
        reenabled_at = instant(timeline.start[reenable])
        closed, last_ending = view.close_before(history, previous)
        was_edited = last_ending is not None and last_ending.reason is Reason.EDITED
        reopened = closed == issue.number and not was_edited

    is_unstable = view.state[subject] == State.UNSTABLE
    return Transition(
        change=change,
        repo=history.repo,
        kind=history.kind,
        name=issue.name,
        suite=history.suite,
        before=None,
        after=None,
        at=instant(timeline.start[period]),
        reason=ending.reason if ending else None,
        evidence_url=evidence_url,
        issue=issue.number,
        url=issue.url,
        platforms=view.platforms[subject],
        action=Action.UNSTABLE if is_unstable else Action.DISABLED,
        episode=int(view.number[period]),
        file=history.file,
        error=issue.error_signature,
        owners=timeline.owners[subject],
        outcome=ending.outcome if ending else None,
        evidence=ending.evidence if ending else None,
        skip=skip.place if skip else None,
        reenabled_at=reenabled_at,
        reopened=reopened,
        high_priority=HIGH_PRIORITY in timeline.labels[subject],
        target=history.id,
    )
