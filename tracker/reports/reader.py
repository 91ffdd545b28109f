"""A consistent view of the database, with a cache of what was computed from it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable

from tracker.errors import NoDataError, UsageError
from tracker.filters import Filter
from tracker.history.periods import View
from tracker.history.target import TargetHistory
from tracker.history.timeline import Timeline, TimelineView
from tracker.history.verdicts import Thresholds
from tracker.settings import Settings
from tracker.store import histories, repos
from tracker.store.database import Database
from tracker.store.tables import Repository
from tracker.store.timeline import load_timeline

T = TypeVar("T")

_ANSWERS_KEPT = 400
_ANY_PLATFORM = View()


@dataclass
class _CacheEntry:
    lock: Lock = field(default_factory=Lock)
    is_known: bool = False
    value: Any = None

    def get(self, compute: Callable[[], T]) -> T:
        """When several threads ask at once, one computes the answer and the others wait."""
        with self.lock:
            if not self.is_known:
                self.value = compute()
                self.is_known = True
        value: T = self.value
        return value


class Cache:
    """Answers that were computed from the latest versions of the data. Threads may share it."""

    def __init__(self) -> None:
        self._lock = Lock()
        # Two versions, so that a slow reader of the old data does not discard the new answers.
        self._answers_of = lru_cache(2)(
            lambda _version: lru_cache(_ANSWERS_KEPT)(lambda _key: _CacheEntry())
        )
        self._lasting_answers_of = lru_cache(1)(
            lambda _version: defaultdict[Hashable, _CacheEntry](_CacheEntry)
        )

    def get(self, version: Hashable, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            entry = self._answers_of(version)(key)
        return entry.get(compute)

    def get_lasting(self, version: Hashable, key: Hashable, compute: Callable[[], T]) -> T:
        """The same for the few answers that go by the version of the periods."""
        with self._lock:
            entry = self._lasting_answers_of(version)[key]
        return entry.get(compute)


class Reader:
    """A read transaction, and the repositories as it sees them."""

    def __init__(
        self, connection: Connection, settings: Settings | None = None, cache: Cache | None = None
    ) -> None:
        """`settings` gives the verdict thresholds, and says whether errors may be published."""
        self.settings = settings
        self._cache = cache or Cache()
        self._own_cache = Cache()
        self.connection = connection
        self.thresholds = settings.thresholds if settings else Thresholds()
        self.all_repos = repos.all_repos(connection)
        # Equal versions give equal reports.
        self.version = tuple((repo.id, repo.version) for repo in self.all_repos)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute an answer once for this version of the data. Callers must not change it."""
        return self._cache.get(self.version, key, compute)

    def remember_briefly(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The same, but only while this reader is open. It is for answers that take much memory."""
        return self._own_cache.get(self.version, key, compute)

    def remember_across_polls(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The same, until an issue or a skip changes. It is for slow answers that need no more."""
        version = tuple((repo.id, repo.periods_version) for repo in self.all_repos)
        # Kept here too, in case newer data pushes it out of the cache during a report.
        return self.remember_briefly(key, lambda: self._cache.get_lasting(version, key, compute))

    @property
    def timeline(self) -> Timeline:
        return self.remember_across_polls(
            "timeline", lambda: load_timeline(self.connection, self.all_repos)
        )

    def view(self, view: View = _ANY_PLATFORM) -> TimelineView:
        """The timeline on some platforms, or by default on any."""
        return self.timeline.view(view)

    def rows(self, query: Executable) -> list[Any]:
        return list(self.connection.execute(query).all())

    def histories(self, ids: Iterable[int]) -> list[TargetHistory]:
        """The targets with these ids, in that order."""
        return histories.load(self.connection, self.all_repos, ids)

    def repos(self, filters: Filter) -> list[Repository]:
        """The filter's repositories that have data. Raises if there are none."""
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
        """The filter's repository. Raises UsageError if the filter selects several."""
        chosen = self.repos(filters)
        # The demo's commands must work with no options, so its first repository is the default.
        if len(chosen) > 1 and not all(repo.sample for repo in chosen):
            names = ", ".join(repo.name for repo in chosen)
            raise UsageError(f"This needs a single repository. Choose from: {names}.")
        return chosen[0]

    def repo_named(self, name: str) -> Repository:
        return next(repo for repo in self.all_repos if repo.name == name)

    def publishes_errors(self, repo_name: str) -> bool:
        return self.settings is not None and self.settings.publishes_errors(repo_name)

    def knows_skips(self, filters: Filter) -> bool:
        """Whether the source code of all the filter's repositories has been checked for skips."""
        return all(repo.source_scanned_at for repo in self.repos(filters))

    def now(self, filters: Filter) -> datetime:
        """The end of the data, or the filter's `until` if that is earlier."""
        as_of = max(repo.as_of for repo in self.repos(filters) if repo.as_of)
        return min(as_of, filters.until or as_of)


@contextmanager
def reading(
    db: Database, settings: Settings | None = None, cache: Cache | None = None
) -> Iterator[Reader]:
    """A server passes the same `cache` every time, so that its requests share their work."""
    with db.read() as connection:
        yield Reader(connection, settings, cache)
