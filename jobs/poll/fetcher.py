"""Fetches the queued issues in batches, and stores them."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sqlalchemy import Connection

from tracker.records import Gap, Issue
from tracker.sources.github.batch_size import BatchSize
from tracker.sources.github.errors import QueryTimeoutError, TransientError, UnreachableError
from tracker.sources.github.graphql import GraphQL, IssueBatch, quote_first_cause
from tracker.sources.github.incomplete import fill_null_entries, with_stored_bodies
from tracker.sources.github.nodes import EditShape
from tracker.store import issues, queue
from tracker.store.database import Database
from tracker.store.tables import Repository

log = logging.getLogger(__name__)

_ISSUES_PER_SAVE = 500  # a transaction costs about as much as a request
_MAX_TRIES_ALONE = 6
_MAX_CAUSES_REPORTED = 3  # messages that include a request id are all different
# What a poll does with an edit history that has an unexpected shape.
_REMEDIES = {
    EditShape.OTHER_ORDER: "They are put in order by their times",
    EditShape.NOT_BODIES: "They are not used, so past platforms are only as polls have seen them",
}


class Fetcher:
    """Fetches the queued issues, in batches as large as GitHub will answer.

    An issue that is refused, or fails even alone, is added to `unfetched` and stays in the queue.
    """

    def __init__(
        self,
        db: Database,
        repo: Repository,
        api: GraphQL,
        size: BatchSize,
        unfetched: dict[int, str],
    ) -> None:
        self._db = db
        self._repo = repo
        self._api = api
        self._unfetched = unfetched
        self._size = size
        self._size_at_first_failure: dict[int, int] = {}  # by issue number
        self._shapes_reported: set[EditShape] = set()
        self._causes_reported: set[str] = set()
        self._misses: Counter[int] = Counter()  # by issue number, when fetched alone

    def drain(self, *, full_loads_only: bool = False) -> None:
        """Empty the queue, or with `full_loads_only` stop when too few are left to fill a save."""
        minimum = _ISSUES_PER_SAVE if full_loads_only else 1
        while True:
            waiting = self._next_load(minimum)
            if not waiting:
                return
            fetched = IssueBatch()
            try:
                for batch in self._batches(waiting):
                    fetched.issues += batch.issues
                    fetched.gone += batch.gone
                    fetched.edit_shapes |= batch.edit_shapes
                    fetched.null_entries |= batch.null_entries
            finally:  # keep the issues that arrived before a failure
                self._save(fetched)

    def _next_load(self, minimum: int) -> dict[int, str]:
        """The node ids of the next queued issues, by number."""
        with self._db.read() as connection:
            if queue.length(connection, self._repo) < minimum:
                return {}
            return queue.peek(
                connection, self._repo, _ISSUES_PER_SAVE, exclude=set(self._unfetched)
            )

    def _batches(self, waiting: dict[int, str]) -> Iterator[IssueBatch]:
        """Fetch batches until each issue has arrived or has been given up on."""
        while waiting:
            asked = dict(islice(waiting.items(), self._size.value))
            batch = self._fetch(asked)
            yield batch
            self._unfetched.update(batch.refused)
            if batch.numbers or batch.refused:
                self._size.note_success(len(asked))
            else:
                self._note_failure(list(asked))
            for number in (*self._unfetched, *batch.numbers):
                waiting.pop(number, None)

    def _fetch(self, asked: dict[int, str]) -> IssueBatch:
        """Fetch one batch. It is empty after a failure that these issues may have caused."""
        try:
            return self._api.fetch(asked)
        except UnreachableError:
            raise
        except TransientError as error:
            alone = len(asked) == 1
            just_too_large = isinstance(error, QueryTimeoutError) and not alone
            if alone:
                self._give_up_on(next(iter(asked)))
            if not just_too_large:
                self._api.current_name()  # raises if GitHub fails for every query
            return IssueBatch()

    def _note_failure(self, asked: list[int]) -> None:
        """Shrink the batch size after a failure, or give up on an issue that fails alone."""
        if len(asked) > 1:
            for number in asked:
                self._size_at_first_failure.setdefault(number, self._size.value)
            self._size.note_failure(len(asked))
            return
        number = asked[0]
        self._misses[number] += 1
        if self._misses[number] >= _MAX_TRIES_ALONE:
            self._give_up_on(number)

    def _give_up_on(self, number: int) -> None:
        """Skip an issue for the rest of this poll, and undo the shrinking that it caused."""
        self._unfetched[number] = ""
        self._size.restore(self._size_at_first_failure.get(number, self._size.value))

    def _save(self, fetched: IssueBatch) -> None:
        self._warn_of_nulls(fetched)
        self._warn_of_edit_shapes(fetched)
        with self._db.write() as connection:
            issues.save(connection, self._repo, self._merged_with_stored(connection, fetched))
            if fetched.gone:
                issues.mark_deleted(connection, self._repo, fetched.gone, self._api.now)
            queue.remove(connection, self._repo, fetched.numbers)

    def _merged_with_stored(self, connection: Connection, fetched: IssueBatch) -> list[Issue]:
        """The issues to store, with stored data in place of null entries and unreadable edits."""
        unreadable = set()
        for number, shape in fetched.edit_shapes.items():
            if shape is EditShape.NOT_BODIES:
                unreadable.add(number)
        with_gaps = unreadable | fetched.null_entries.keys()

        by_number = {issue.number: issue for issue in fetched.issues}
        for stored in issues.load_numbers(connection, self._repo, with_gaps):
            number = stored.number
            if nulls := fetched.null_entries.get(number):
                by_number[number] = fill_null_entries(by_number[number], stored, nulls)
            if number in unreadable:
                by_number[number] = with_stored_bodies(by_number[number], stored)
        for number in with_gaps:
            gap = Gap.NULL_ENTRIES if number in fetched.null_entries else Gap.UNREADABLE_EDITS
            by_number[number] = replace(by_number[number], gap=gap)
        return list(by_number.values())

    def _warn_of_nulls(self, fetched: IssueBatch) -> None:
        """Warn about null entries, once per poll for each distinct message from GitHub."""
        for number, nulls in fetched.null_entries.items():
            reason = quote_first_cause(nulls.causes)
            if (
                reason not in self._causes_reported
                and len(self._causes_reported) < _MAX_CAUSES_REPORTED
            ):
                self._causes_reported.add(reason)
                log.warning(
                    "%s: issues such as #%d have null entries in %s. What is stored of them "
                    "is kept, and polls ask for them again once a day.%s",
                    self._repo.name,
                    number,
                    ", ".join(nulls.connections),
                    reason,
                )

    def _warn_of_edit_shapes(self, fetched: IssueBatch) -> None:
        """Warn about each unexpected shape of edit history, once per poll."""
        for number, shape in fetched.edit_shapes.items():
            if shape in _REMEDIES and shape not in self._shapes_reported:
                self._shapes_reported.add(shape)
                log.warning(
                    "%s: edit histories such as that of #%d hold %s. %s. "
                    "Run `flaky-tracker doctor --deep`, and report it.",
                    self._repo.name,
                    number,
                    shape.value,
                    _REMEDIES[shape],
                )
