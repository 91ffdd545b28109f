"""Works off the queue: fetches its issues in batches, and stores them."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tracker.sources.github.errors import QueryTimeoutError, TransientError, UnreachableError
from tracker.sources.github.graphql import Batch, GraphQL
from tracker.store import issues, queue
from tracker.store.database import Database
from tracker.store.tables import Repository

_LARGEST_BATCH = 50
_ISSUES_A_SAVE = 500  # a transaction costs about as much as a request
_TRIES_ALONE = 6
_SUCCESSES_BEFORE_GROWING = 3


class Fetcher:
    """Fetches the queued issues, in batches as large as GitHub will answer.

    An issue that fails even alone is added to `unfetched`, and stays in the queue.
    """

    def __init__(self, db: Database, repo: Repository, api: GraphQL, unfetched: set[int]) -> None:
        self._db = db
        self._repo = repo
        self._api = api
        self._unfetched = unfetched
        self._batch_size = _LARGEST_BATCH
        self._successes = 0  # since the size last changed
        self._misses: Counter[int] = Counter()  # of each issue, when asked for alone

    def drain(self, *, full_loads_only: bool = False) -> None:
        """Empty the queue, or with `full_loads_only` leave what would not fill a transaction."""
        fewest = _ISSUES_A_SAVE if full_loads_only else 1
        while True:
            waiting = self._next_load(fewest)
            if not waiting:
                return
            fetched = Batch()
            try:
                for batch in self._batches(waiting):
                    fetched.issues += batch.issues
                    fetched.gone += batch.gone
            finally:  # a failure loses nothing that had arrived
                self._save(fetched)

    def _next_load(self, fewest: int) -> dict[int, str]:
        """The node ids of the next queued issues, by number."""
        with self._db.read() as connection:
            if queue.length(connection, self._repo) < fewest:
                return {}
            return queue.peek(connection, self._repo, _ISSUES_A_SAVE, but=self._unfetched)

    def _batches(self, waiting: dict[int, str]) -> Iterator[Batch]:
        """Ask until each issue has arrived or is set aside."""
        while waiting:
            asked = dict(islice(waiting.items(), self._batch_size))
            batch = self._fetch(asked)
            yield batch
            if batch.numbers:
                self._note_success()
            else:
                self._note_failure(list(asked))
            for number in self._unfetched.union(batch.numbers):
                waiting.pop(number, None)

    def _fetch(self, asked: dict[int, str]) -> Batch:
        """Ask once. The batch is empty after a failure that these issues may have caused."""
        try:
            return self._api.fetch(asked)
        except UnreachableError:
            raise
        except TransientError as error:
            alone = len(asked) == 1
            just_too_large = isinstance(error, QueryTimeoutError) and not alone
            if not just_too_large:
                self._api.current_name()  # raises if the fault is GitHub's and not these issues'
            if alone:
                self._unfetched.update(asked)
            return Batch()

    def _note_success(self) -> None:
        """Double the batches again, once a few have got through."""
        self._successes += 1
        if self._successes >= _SUCCESSES_BEFORE_GROWING:
            self._resize(min(self._batch_size * 2, _LARGEST_BATCH))

    def _note_failure(self, asked: list[int]) -> None:
        """Halve a batch that brought nothing, and set aside an issue that fails even alone."""
        if len(asked) > 1:
            self._resize(len(asked) // 2)
            return
        number = asked[0]
        self._misses[number] += 1
        if self._misses[number] >= _TRIES_ALONE:
            self._unfetched.add(number)

    def _resize(self, batch_size: int) -> None:
        self._batch_size = batch_size
        self._successes = 0

    def _save(self, fetched: Batch) -> None:
        with self._db.write() as connection:
            issues.save(connection, self._repo, fetched.issues)
            if fetched.gone:
                issues.mark_deleted(connection, self._repo, fetched.gone, self._api.now)
            queue.remove(connection, self._repo, fetched.numbers)
