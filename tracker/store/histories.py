"""Reads back all that is stored about a target, as the pure history functions take it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, Row, bindparam, func, select

from tracker.conventions.labels import owners
from tracker.history.episodes import Skip
from tracker.history.reasons import Ending, Outcome, Reason
from tracker.history.spans import Span
from tracker.history.state import TargetState, state_of
from tracker.history.views import View
from tracker.parsing import Action, Kind
from tracker.store import bulk
from tracker.store.tables import issues, jobs, repositories, skips, spans, suites, targets, tests


class Mention(NamedTuple):
    """One issue that has named the target, and how it did."""

    number: int
    url: str
    labels: tuple[str, ...]
    assignees: tuple[str, ...]
    error_signature: str
    job_name: str | None
    module: str | None
    file: str | None


@dataclass
class History:
    id: int
    repo: str
    kind: Kind
    key: str
    stored_name: str
    suite: str
    workflow: str
    spans: list[Span] = field(default_factory=list)
    mentions: dict[int, Mention] = field(default_factory=dict)
    skips: list[Skip] = field(default_factory=list)

    @property
    def name(self) -> str:
        return _first(mention.job_name for mention in self._by_recency) or self.stored_name

    @property
    def module(self) -> str:
        return _first(mention.module for mention in self._by_recency)

    @property
    def file(self) -> str:
        return _first(mention.file for mention in self._by_recency)

    @property
    def labels(self) -> set[str]:
        """Those of the open issues or else the last one, with the last known owners."""
        still_open = {span.issue for span in self.spans if span.end is None}
        current = self._by_recency[: len(still_open) or 1]
        found = {label for mention in current for label in mention.labels}
        return found.union(next(filter(None, (owners(m.labels) for m in self._by_recency)), ()))

    def name_in(self, issue: int) -> str:
        """A job's name as that issue spells it."""
        return self.mentions[issue].job_name or self.stored_name

    def standing(self, at: datetime, view: View) -> TargetState | None:
        return state_of(self.kind, self.spans, self.skips, at, view)

    @cached_property
    def _by_recency(self) -> list[Mention]:
        """The open issues, newest first, then the closed ones, last closed first."""
        if len(self.mentions) == 1:
            return list(self.mentions.values())
        order = sorted(self.spans, key=lambda s: (s.end is None, s.end or s.start, s.issue))
        return [self.mentions[n] for n in dict.fromkeys(span.issue for span in reversed(order))]


def _first(texts: Iterable[str | None]) -> str:
    return next(filter(None, texts), "")


_TARGETS = (
    select(
        targets.c.id,
        repositories.c.name,
        targets.c.kind,
        targets.c.key,
        targets.c.name,
        func.coalesce(suites.c.name, ""),
        func.coalesce(jobs.c.workflow, ""),
    )
    .join_from(targets, repositories)
    .outerjoin(tests, tests.c.target_id == targets.c.id)
    .outerjoin(suites, suites.c.id == tests.c.suite_id)
    .outerjoin(jobs, jobs.c.target_id == targets.c.id)
    .where(targets.c.id.in_(bindparam("ids")))
)
_SPANS = (
    select(
        spans.c.target_id,
        *spans.c["platform", "action", "effective", "start", "end"],
        *spans.c["reason", "outcome", "evidence_url", "evidence"],
        *issues.c["number", "url", "labels", "assignees", "error_signature"],
        *spans.c["job_name", "module", "file"],
    )
    .join_from(spans, issues)
    .where(spans.c.target_id.in_(bindparam("ids")))
    .order_by(spans.c.start, issues.c.number, spans.c.platform)
)
_SKIPS = (
    select(spans.c.target_id, skips)
    .join_from(spans, issues)
    .join(skips, (skips.c.issue == issues.c.number) & (skips.c.repo_id == issues.c.repo_id))
    .where(spans.c.target_id.in_(bindparam("ids")))
    .distinct()
    .order_by(skips.c.start, skips.c.path, skips.c.line)
)
_ANY_SKIP = select(skips.c.id).limit(1)
_action, _reason, _outcome = cache(Action), cache(Reason), cache(Outcome)  # enums are slow to call


def load(
    connection: Connection, ids: Iterable[int], only: ColumnElement[bool] | None = None
) -> list[History]:
    """In the order of the ids. `only` leaves out the spans that do not meet it."""
    wanted = _SPANS if only is None else _SPANS.where(only)
    return [history for chunk in bulk.chunks(ids) for history in _load(connection, chunk, wanted)]


def _load(connection: Connection, ids: list[int], wanted: Executable) -> list[History]:
    chosen = {"ids": ids}
    found = {
        target: History(target, repo, Kind(kind), *names)
        for target, repo, kind, *names in connection.execute(_TARGETS, chosen).all()
    }
    for row in connection.execute(wanted, chosen).all():
        target, platform, action, effective, start, end, reason, outcome, url, text, *issue = row
        ending = Ending(_reason(reason), _outcome(outcome), url, text) if reason else None
        span = Span(issue[0], platform, _action(action), effective, start, end, ending)
        history = found[target]
        history.spans.append(span)
        history.mentions[span.issue] = Mention._make(issue)
    cited = defaultdict(list)
    for row in connection.execute(_SKIPS, chosen) if connection.scalar(_ANY_SKIP) else ():
        cited[row.target_id].append(row)
    for target, rows in cited.items():
        found[target].skips = [_skip(row) for row in rows if _applies(row, found[target])]
    return [found[target] for target in ids if target in found]


def _applies(skip: Row[Any], history: History) -> bool:
    """A skip on one test of a MULTIPLE issue says nothing of the others."""
    return history.kind is Kind.TEST and history.stored_name.startswith(skip.function)


def _skip(row: Row[Any]) -> Skip:
    return Skip(row.issue, row.path, row.line, row.start, row.end)
