"""Works off the queue: fetches its issues in batches, and stores them."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tracker.sources.github.client import QueryTimeoutError, TransientError, UnreachableError
from tracker.sources.github.graphql import Batch, GraphQL
from tracker.store import issues, queue
from tracker.store.database import Database
from tracker.store.tables import Repository

_BATCH = 50
_ISSUES_A_SAVE = 500  # a transaction costs about as much as a request
_TRIES_ALONE = 6
_SUCCESSES_BEFORE_GROWING = 3


class Fetcher:
    def __init__(self, db: Database, repo: Repository, api: GraphQL, unfetched: set[int]) -> None:
        """An issue that fails even alone is added to `unfetched`, and stays in the queue."""
        self._db, self._repo, self._api, self._unfetched = db, repo, api, unfetched
        self._size = _BATCH
        self._successes = 0
        self._misses: Counter[int] = Counter()

    def drain(self, *, full_loads_only: bool = False) -> None:
        while waiting := self._queued(fewest=_ISSUES_A_SAVE if full_loads_only else 1):
            fetched = Batch()
            try:
                for batch in self._batches(waiting):
                    fetched.issues += batch.issues
                    fetched.gone += batch.gone
            finally:
                self._save(fetched)

    def _queued(self, fewest: int) -> dict[int, str]:
        with self._db.read() as connection:
            if queue.length(connection, self._repo) < fewest:
                return {}
            return queue.peek(connection, self._repo, _ISSUES_A_SAVE, but=self._unfetched)

    def _batches(self, waiting: dict[int, str]) -> Iterator[Batch]:
        """Ask until each issue has arrived or is set aside."""
        while asked := dict(islice(waiting.items(), self._size)):
            batch = self._fetch(asked)
            yield batch
            self._adapt(list(asked), batch.numbers)
            for number in self._unfetched.union(batch.numbers):
                waiting.pop(number, None)

    def _fetch(self, asked: dict[int, str]) -> Batch:
        try:
            return self._api.fetch(asked)
        except UnreachableError:
            raise
        except TransientError as error:
            if len(asked) == 1 or not isinstance(error, QueryTimeoutError):
                self._api.current_name()  # raises if the fault is GitHub's and not these issues'
            if len(asked) == 1:
                self._unfetched.update(asked)
            return Batch()

    def _adapt(self, asked: list[int], arrived: list[int]) -> None:
        """Halve a batch that brought nothing, and set aside an issue that fails even alone."""
        if arrived:
            self._successes += 1
            if self._successes >= _SUCCESSES_BEFORE_GROWING:
                self._size, self._successes = min(self._size * 2, _BATCH), 0
        elif len(asked) > 1:
            self._size, self._successes = len(asked) // 2, 0
        else:
            self._misses.update(asked)
            if self._misses[asked[0]] >= _TRIES_ALONE:
                self._unfetched.update(asked)

    def _save(self, fetched: Batch) -> None:
        with self._db.write() as connection:
            issues.save(connection, self._repo, fetched.issues)
            if fetched.gone:
                issues.mark_deleted(connection, self._repo, fetched.gone, self._api.now)
            queue.remove(connection, self._repo, fetched.numbers)
