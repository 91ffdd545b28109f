"""One consistent look at the database."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable

from tracker.errors import NoDataError, UsageError
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Thresholds
from tracker.filters import Filter
from tracker.settings import Settings
from tracker.store import histories, repos
from tracker.store.database import Database
from tracker.store.tables import Repository

T = TypeVar("T")


class Reader:
    """A read transaction, and the repositories as it sees them."""

    def __init__(self, connection: Connection, settings: Settings | None = None) -> None:
        """`settings` gives the verdict rules' numbers, and whether errors may be published."""
        self._settings = settings
        self.connection = connection
        self.thresholds = settings.thresholds if settings else Thresholds()
        self.all_repos = repos.all_repos(connection)
        self._remembered: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What SQL cannot work out, kept because one report asks for it several times."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        answer: T = self._remembered[key]
        return answer

    def rows(self, query: Executable) -> list[Any]:
        return list(self.connection.execute(query).all())

    def histories(self, ids: Iterable[int]) -> list[TargetHistory]:
        """The targets with these ids, in that order."""
        return histories.load(self.connection, self.all_repos, ids)

    def repos(self, filters: Filter) -> list[Repository]:
        """The chosen repositories that have any data."""
        filled = {repo.name: repo for repo in self.all_repos if repo.as_of}
        if not filled:
            raise NoDataError(
                "There is no data yet. Run `flaky-tracker sync`, or try `flaky-tracker demo`."
            )
        for name in filters.repos:
            if name not in filled:
                raise UsageError(f"There is no data for {name}. Choose from: {', '.join(filled)}.")
        return [repo for name, repo in filled.items() if not filters.repos or name in filters.repos]

    def repo(self, filters: Filter) -> Repository:
        """The one chosen repository."""
        chosen = self.repos(filters)
        if len(chosen) > 1:
            names = ", ".join(repo.name for repo in chosen)
            raise UsageError(f"This is about one repository. Choose from: {names}.")
        return chosen[0]

    def repo_named(self, name: str) -> Repository:
        return next(repo for repo in self.all_repos if repo.name == name)

    def publishes_errors(self, repo_name: str) -> bool:
        return self._settings is not None and self._settings.publishes_errors(repo_name)

    def knows_skips(self, filters: Filter) -> bool:
        """Whether the source of every chosen repository has been read."""
        return all(repo.source_scanned_at for repo in self.repos(filters))

    def now(self, filters: Filter) -> datetime:
        """The instant that the data is complete to, or the filter's if that is earlier."""
        as_of = max(repo.as_of for repo in self.repos(filters) if repo.as_of)
        return min(as_of, filters.until or as_of)


@contextmanager
def reading(db: Database, settings: Settings | None = None) -> Iterator[Reader]:
    with db.read() as connection:
        yield Reader(connection, settings)
