"""Targets, and where each stands."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import Select, case, func, select

from tracker.conventions.labels import HIGH_PRIORITY, TRIAGED, owners
from tracker.history.episodes import SHORTEST_GAP
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import COVERED, OFF, Status, TargetState
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Condition, Reader, open_at
from tracker.store import bulk, histories
from tracker.store.histories import History
from tracker.store.tables import issues, skips, spans, targets
from tracker.times import DAY

_ORDER = {status: position for position, status in enumerate(Status)} | {Status.PARTLY_REENABLED: 0}


@dataclass(frozen=True, slots=True)
class TargetRow:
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
    id: int = field(metadata=INTERNAL)

    @property
    def where(self) -> str:
        return describe_platforms(self.kind, self.platforms)


def describe_platforms(kind: Kind, platforms: tuple[str, ...]) -> str:
    return ", ".join(platforms) or ("all" if kind is Kind.TEST else "")


def list_targets(reader: Reader, where: Filter, most: int | None = None) -> list[TargetRow]:
    """By default, those that an issue covers. With `most`, open and recent ones go first."""
    now = reader.now(where)
    found = islice(target_states(reader, where), most)
    rows = [target_row(history, standing, now) for history, standing in found]
    return sorted(rows, key=lambda r: (_ORDER[r.status], now - r.since, r.repo, r.suite, r.name))


def count_by_status(rows: list[TargetRow]) -> dict[Status, int]:
    return dict(Counter(row.status for row in rows))


def oldest_first(rows: list[TargetRow]) -> list[TargetRow]:
    return sorted(rows, key=lambda row: (row.since, row.name))


def overdue(rows: list[TargetRow], days: int, now: datetime) -> list[TargetRow]:
    return [row for row in rows if row.status in OFF and now - row.since > days * DAY]


def target_states(reader: Reader, where: Filter) -> Iterator[tuple[History, TargetState]]:
    now, view, wanted = reader.now(where), where.view, where.statuses or COVERED
    conditions = [spans.c.start <= now]
    if set(wanted) <= set(COVERED):
        conditions.append(open_at(spans.c.end, now - SHORTEST_GAP))
    elif set(wanted) == {Status.SKIPPED_IN_SOURCE}:
        cited = select(issues.c.id).where(issues.c.number.in_(select(skips.c.issue)))
        conditions.append(spans.c.issue_id.in_(cited))
    for history in histories_with(reader, where, *conditions):
        standing = history.standing(now, view)
        if standing and standing.status in wanted:
            yield history, standing


def has_status(history: History, where: Filter, now: datetime) -> bool:
    """True too if the filter asks for none."""
    if not where.statuses:
        return True
    standing = history.standing(now, where.view)
    return standing is not None and standing.status in where.statuses


def histories_with(
    reader: Reader, where: Filter, *on_span: Condition, only: Condition | None = None
) -> Iterator[History]:
    """The targets in scope that have such a span, roughly the open and last changed first."""
    ids = reader.connection.scalars(_candidates(reader, where, on_span)).all()
    for chunk in bulk.chunks(ids, 250):
        yield from histories.load(reader.connection, chunk, only)


def covering_issues(reader: Reader, where: Filter) -> set[tuple[str, int]]:
    """The repository and number of each open issue that covers one of the filter's targets."""
    if where.statuses:
        found = target_states(reader, where)
        return {(history.repo, number) for history, now in found for number in now.issues}
    now = reader.now(where)
    holds = (spans.c.start <= now, open_at(spans.c.end, now))
    query = select(issues.c.repo_id, issues.c.number).join_from(spans, issues)
    query = query.join(targets, targets.c.id == spans.c.target_id)
    names = {repo.id: repo.name for repo in reader.all_repos}
    rows = reader.rows(query.where(*holds, *_in_view(reader, where)))
    return {(names[repo], number) for repo, number in rows}


def _candidates(reader: Reader, where: Filter, on_span: tuple[Condition, ...]) -> Select[Any]:
    target = (spans.c.target_id + 0).label("target")  # or SQLite reads all spans, to get this order
    query = select(target).join_from(spans, targets).where(*on_span, *_in_view(reader, where))
    is_open = func.max(case((spans.c.end.is_(None), 1), else_=0))
    last_change = func.max(func.coalesce(spans.c.end, spans.c.start))
    return query.group_by(target).order_by(is_open.desc(), last_change.desc())


def _in_view(reader: Reader, where: Filter) -> list[Condition]:
    """Conditions on spans joined to targets."""
    conditions = reader.in_scope(where, targets.c, targets.c.id)
    if where.platforms:
        on_test, on_job = (
            (targets.c.kind == kind) & spans.c.platform.in_(sorted(where.view.words(kind)))
            for kind in (Kind.TEST, Kind.JOB)
        )
        conditions.append(on_test | on_job)
    return conditions


def target_row(history: History, standing: TargetState, now: datetime) -> TargetRow:
    mentions = [history.mentions[number] for number in standing.issues]
    labels, ending = history.labels, standing.ending
    return TargetRow(
        repo=history.repo,
        kind=history.kind,
        name=history.name_in(standing.issues[-1]),
        suite=history.suite,
        platforms=standing.platforms,
        status=standing.status,
        since=standing.since,
        episodes=standing.episodes,
        reason=ending.reason if ending else None,
        issues=standing.issues,
        urls=tuple(mention.url for mention in mentions),
        age_days=round((now - standing.since) / DAY, 1),
        relapses=max(standing.episodes - 1, 0),
        outcome=ending.outcome if ending else None,
        evidence=ending.evidence if ending else None,
        evidence_url=ending.evidence_url if ending else None,
        skip=standing.skip.place if standing.skip else None,
        module=history.module,
        file=history.file,
        owners=owners(labels),
        assignees=tuple(sorted({name for mention in mentions for name in mention.assignees})),
        triaged=TRIAGED in labels,
        high_priority=HIGH_PRIORITY in labels,
        id=history.id,
    )
