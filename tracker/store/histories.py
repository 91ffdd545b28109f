"""Loads everything that is stored about a test or a job as a `TargetHistory`."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, func, select

from tracker.conventions.identity import TestIdentity, identity_of
from tracker.history.reasons import Ending, Outcome, Reason
from tracker.history.skips import Skip, is_on
from tracker.history.spans import Span
from tracker.history.target import IssueReference, TargetHistory
from tracker.parsing import Action
from tracker.records import Citation
from tracker.store import bulk
from tracker.store.source_tables import skips
from tracker.store.tables import Repository, issues, spans, suites, targets, tests

_TARGETS = (
    select(*targets.c["id", "repo_id", "key"], func.coalesce(suites.c.name, "").label("suite"))
    .outerjoin(tests, tests.c.target_id == targets.c.id)
    .outerjoin(suites, suites.c.id == tests.c.suite_id)
)
_SPANS = (
    select(
        spans,
        *issues.c[
            "number", "url", "labels", "assignees", "error_signature", "error_key", "only_key"
        ],
    )
    .join_from(spans, issues)
    .order_by(spans.c.start, issues.c.number, spans.c.platform)
)
_SKIPS = (
    select(spans.c.target_id, issues.c.only_key, skips)
    .join_from(spans, issues)
    .join(skips, (skips.c.issue == issues.c.number) & (skips.c.repo_id == issues.c.repo_id))
    .distinct()
    .order_by(skips.c.start, skips.c.path, skips.c.line)
)


def load(
    connection: Connection, repos: Iterable[Repository], ids: Iterable[int]
) -> list[TargetHistory]:
    """The histories of these targets, in the same order.

    `repos` must include their repositories.
    """
    repos_by_id = {repo.id: repo for repo in repos}
    histories = []
    for chunk in bulk.chunks(ids):
        by_id = _load_targets(connection, repos_by_id, chunk)
        _add_spans(connection, by_id)
        _add_skips(connection, by_id)
        histories += [by_id[target] for target in chunk if target in by_id]
    return histories


def _load_targets(
    connection: Connection, repos: dict[int, Repository], ids: list[int]
) -> dict[int, TargetHistory]:
    conventions = {repo_id: repo.convention for repo_id, repo in repos.items()}
    return {
        row.id: TargetHistory(
            id=row.id,
            repo=repos[row.repo_id].name,
            convention=conventions[row.repo_id],
            identity=identity_of(row.key),
            suite=row.suite,
        )
        for row in connection.execute(_TARGETS.where(targets.c.id.in_(ids)))
    }


def _add_spans(connection: Connection, histories: dict[int, TargetHistory]) -> None:
    for row in connection.execute(_SPANS.where(spans.c.target_id.in_(histories))):
        history = histories[row.target_id]
        history.spans.append(_span(row))
        if row.number not in history.issues:
            history.issues[row.number] = _reference(row, history)


def _span(row: Row[Any]) -> Span:
    ending = None
    if row.reason:
        ending = Ending(Reason(row.reason), Outcome(row.outcome), row.evidence_url, row.evidence)
    return Span(
        start=row.start,
        end=row.end,
        issue=row.number,
        platform=row.platform,
        action=Action(row.action),
        effective=row.effective,
        ending=ending,
    )


def _reference(row: Row[Any], history: TargetHistory) -> IssueReference:
    identity = history.identity
    return IssueReference(
        number=row.number,
        url=row.url,
        labels=row.labels,
        assignees=row.assignees,
        error_signature=row.error_signature if row.error_key == identity.key else "",
        is_list=not row.only_key,
        name=identity.full_name if isinstance(identity, TestIdentity) else row.job_name,
        module=row.module or "",
        file=row.file or "",
    )


def _add_skips(connection: Connection, histories: dict[int, TargetHistory]) -> None:
    for row in connection.execute(_SKIPS.where(spans.c.target_id.in_(histories))):
        history = histories[row.target_id]
        test = history.identity
        if not isinstance(test, TestIdentity):
            continue
        if is_on(citation_of(row), test, row.only_key, history.convention):
            history.skips.append(_skip(row))


def citation_of(row: Row[Any]) -> Citation:
    """The citation in a row of `skips`."""
    return Citation(
        issue=row.issue,
        path=row.path,
        line=row.line,
        function=row.function,
        suite=row.suite,
        conditional=row.conditional,
        rivals=row.rivals,
    )


def _skip(row: Row[Any]) -> Skip:
    return Skip(
        start=row.start,
        end=row.end,
        issue=row.issue,
        path=row.path,
        line=row.line,
        conditional=row.conditional,
        added_in=row.added_in,
        removed_in=row.removed_in,
    )
