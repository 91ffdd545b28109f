"""The SQL that a `Filter` stands for."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, bindparam, func, or_, select

from tracker.conventions.labels import NO_OWNER, OWNER_PREFIXES, TRIAGED
from tracker.parsing import Kind
from tracker.reports.query.by_state import assignees_by_id, ids_only_on, verdicts_by_id
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import Condition
from tracker.reports.query.reader import Reader
from tracker.reports.query.search import ids_meant_by, search_words
from tracker.store.tables import labels, spans, suites, targets, tests
from tracker.text import storable


def in_period(reader: Reader, where: Filter, at: ColumnElement[Any]) -> Condition:
    """The instant lies between the filter's start, if it has one, and its "now"."""
    now = reader.now(where)
    return at.between(where.since, now) if where.since else at <= now


def one_of(column: ColumnElement[int], ids: list[int]) -> Condition:
    """`IN`, for ids that may outnumber the parameters that a statement can take."""
    return column.in_(bindparam(None, ids, type_=column.type, literal_execute=True))


def in_scope(
    reader: Reader, where: Filter, columns: Any, target_id: ColumnElement[int]
) -> list[Condition]:
    """All of the filter but platform, status and time, for a table with `repo_id` and `kind`."""
    conditions = []
    if where.repos:
        conditions.append(columns.repo_id.in_([repo.id for repo in reader.repos(where)]))
    if where.kind:
        conditions.append(columns.kind == where.kind)
    if where.suites:
        conditions.append(target_id.in_(_in_suites(where.suites)))
    if where.owners:
        spellings = owner_labels(where.owners, owner_prefixes(reader))
        conditions.append(target_id.in_(_labelled(spellings).where(labels.c.is_owner)))
    if where.labels:
        conditions.append(target_id.in_(_labelled(where.labels)))
    if where.triaged is not None:
        is_triaged = target_id.in_(_labelled([TRIAGED]))
        conditions.append(is_triaged if where.triaged else ~is_triaged)
    if where.search.strip():
        conditions.append(target_id.in_(_searched(reader, where.search)))
    return conditions + _by_state(reader, where, target_id)


def spans_in_scope(reader: Reader, where: Filter) -> list[Condition]:
    """All of the filter but status and time, for spans joined to their targets."""
    conditions = in_scope(reader, where, targets.c, targets.c.id)
    if not where.platforms:
        return conditions
    # Given the bare column, SQLite would walk all of a repository's targets by its index.
    repo_id = targets.c.repo_id + 0
    seen = []
    for repo in reader.repos(where):
        for kind in (Kind.TEST, Kind.JOB):
            words = sorted(where.view.words(kind, repo.convention))
            is_such = (repo_id == repo.id) & (targets.c.kind == kind)
            seen.append(is_such & spans.c.platform.in_(words))
    return [*conditions, or_(*seen)]


def owner_prefixes(reader: Reader) -> list[str]:
    """How an owner's label can start, in any of the repositories."""
    return [prefix for repo in reader.all_repos for prefix in repo.convention.owner_prefixes]


def owner_labels(names: Iterable[str], prefixes: Sequence[str] = OWNER_PREFIXES) -> list[str]:
    """The labels, in lower case, that `nn`, `module: nn` or `none` can mean."""
    spellings = []
    for name in names:
        name = name.strip().lower()
        if name == "none":
            name = NO_OWNER
        spellings += [prefix.lower() + name for prefix in ("", *prefixes)]
    return spellings


def _by_state(reader: Reader, where: Filter, target_id: ColumnElement[int]) -> list[Condition]:
    """The verdict, the assignee and `only`."""
    conditions = []
    scope = where.unfiltered
    if where.verdicts:
        verdicts = reader.remember(("verdicts", scope), lambda: verdicts_by_id(reader, where))
        ids = [target for target, verdict in verdicts.items() if verdict in where.verdicts]
        conditions.append(one_of(target_id, ids))
    if where.assignees:
        key = ("assignees", scope, where.assignees, where.view)
        assignees = reader.remember(key, lambda: assignees_by_id(reader, where))
        ids = [target for target, logins in assignees.items() if logins & where.assignee_logins]
        is_theirs = one_of(target_id, ids)
        is_nobodys = ~one_of(target_id, list(assignees))
        conditions.append(is_theirs | is_nobodys if where.wants_unassigned else is_theirs)
    if where.only and where.platforms:
        ids = reader.remember(("only", scope, where.platforms), lambda: ids_only_on(reader, where))
        conditions.append(one_of(target_id, ids))
    return conditions


def _in_suites(names: Iterable[str]) -> Select[Any]:
    named = select(suites.c.id).where(_is_any_of(suites.c.name, names))
    return select(tests.c.target_id).where(tests.c.suite_id.in_(named))


def _labelled(names: Iterable[str]) -> Select[Any]:
    # Uncorrelated, since the outer query may join the labels too.
    return select(labels.c.target_id).where(_is_any_of(labels.c.name, names)).correlate(None)


def _is_any_of(column: ColumnElement[str], names: Iterable[str]) -> Condition:
    return func.lower(column).in_([storable(name).lower() for name in names])


def _searched(reader: Reader, text: str) -> Select[Any]:
    """The targets that hold every word, and those that CI would take the whole text for."""
    searched = targets.alias()
    has_words = [
        searched.c.search_text.contains(word, autoescape=True) for word in search_words(text)
    ]
    is_meant = one_of(searched.c.id, ids_meant_by(reader, text))
    return select(searched.c.id).where(and_(*has_words) | is_meant)
