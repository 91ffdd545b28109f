"""One consistent look at the database, and the SQL that a `Filter` stands for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, Select, func, select

from tracker.conventions.labels import NO_OWNER, OWNER_PREFIXES, TRIAGED
from tracker.errors import NoDataError, UsageError
from tracker.reports.query.filter import Filter
from tracker.store import repos
from tracker.store.database import Database
from tracker.store.tables import Repository, labels, suites, targets, tests
from tracker.text import storable

Condition = ColumnElement[bool]


class Reader:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.all_repos = repos.all_repos(connection)
        self.ids_by_status: dict[Filter, list[int]] = {}

    def rows(self, query: Executable) -> list[Any]:
        return list(self.connection.execute(query).all())

    def repos(self, where: Filter) -> list[Repository]:
        """The chosen repositories that have any data."""
        filled = {repo.name: repo for repo in self.all_repos if repo.as_of}
        if not filled:
            raise NoDataError(
                "There is no data yet. Run `flaky-tracker sync`, or try `flaky-tracker demo`."
            )
        if unknown := [name for name in where.repos if name not in filled]:
            raise UsageError(
                f"There is no data for {unknown[0]}. Choose from: {', '.join(filled)}."
            )
        return [repo for name, repo in filled.items() if not where.repos or name in where.repos]

    def repo(self, where: Filter) -> Repository:
        chosen = self.repos(where)
        if len(chosen) > 1:
            names = ", ".join(repo.name for repo in chosen)
            raise UsageError(f"This is about one repository. Choose from: {names}.")
        return chosen[0]

    def knows_skips(self, where: Filter) -> bool:
        return all(repo.source_scanned_at for repo in self.repos(where))

    def now(self, where: Filter) -> datetime:
        """The instant that the data is complete to, or the filter's if that is earlier."""
        as_of = max(repo.as_of for repo in self.repos(where) if repo.as_of)
        return min(as_of, where.until or as_of)

    def in_scope(
        self, where: Filter, columns: Any, target_id: ColumnElement[int]
    ) -> list[Condition]:
        """All of the filter but platform, status and time, for a table with `repo_id`, `kind`."""
        conditions: list[Condition] = [target_id.in_(query) for query in _matching_targets(where)]
        if where.repos:
            conditions.append(columns.repo_id.in_([repo.id for repo in self.repos(where)]))
        if where.kind:
            conditions.append(columns.kind == where.kind)
        if where.triaged is False:
            conditions.append(target_id.not_in(_labelled([TRIAGED])))
        return conditions


@contextmanager
def reading(db: Database) -> Iterator[Reader]:
    with db.read() as connection:
        yield Reader(connection)


def open_at(end: ColumnElement[Any], at: datetime) -> Condition:
    """The end comes after that instant, or has not come at all."""
    return end.is_(None) | (end > at)


def owner_labels(names: Iterable[str]) -> list[str]:
    """The labels that `rocm`, `module: rocm` or `none` can mean."""
    wanted = [NO_OWNER if name.lower() == "none" else name.strip().lower() for name in names]
    return [prefix + name for name in wanted for prefix in ("", *OWNER_PREFIXES)]


def _matching_targets(where: Filter) -> Iterator[Select[Any]]:
    if where.suites:
        named = func.lower(suites.c.name).in_([storable(name).lower() for name in where.suites])
        yield select(tests.c.target_id).where(
            tests.c.suite_id.in_(select(suites.c.id).where(named))
        )
    if where.owners:
        yield _labelled(owner_labels(where.owners)).where(labels.c.is_owner)
    if where.labels:
        yield _labelled(where.labels)
    if where.triaged:
        yield _labelled([TRIAGED])
    if words := storable(where.search).lower().split()[:20]:
        found = targets.alias()
        holds = (found.c.search_text.contains(word[:1000], autoescape=True) for word in words)
        yield select(found.c.id).where(*holds)


def _labelled(names: Iterable[str]) -> Select[Any]:
    wanted = func.lower(labels.c.name).in_([storable(name).lower() for name in names])
    return select(labels.c.target_id).where(wanted).correlate(None)
