"""A poll with a token: exact history through GraphQL, with search only as a head start."""

import logging
from collections import Counter
from datetime import datetime

from jobs.lease import Lease
from jobs.poll.base import Poll
from jobs.runtime import Runtime
from tracker.sources.github.client import PassingError, TooHeavyError, UnreachableError
from tracker.sources.github.graphql import Batch, GraphQL, Page
from tracker.store import issues, queue, repos
from tracker.store.tables import Repository

log = logging.getLogger(__name__)

_BATCH = 50
_TRIES_ALONE = 6
_SUCCESSES_BEFORE_GROWING = 3


class TokenPoll(Poll):
    access = "token"

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        super().__init__(runtime, repo, lease)
        self._api = GraphQL(self.client, repo.name)
        self._size = _BATCH
        self._successes = 0
        self._misses: Counter[int] = Counter()

    def ask_name(self) -> str:
        return self._api.current_name()

    def scan(self, *, full: bool) -> datetime | None:
        repo = self.repo
        if repo.access != self.access or (full and not repo.scan_started_at):
            self.begin_scan()
        if not repo.scan_started_at:
            return None
        if not repo.scan_cursor:
            self._start()
        waiting = 0
        for page in self._api.scan(repo.scan_cursor):
            waiting += self._keep(page)
            if waiting >= _BATCH:
                waiting = self._drain(leave=_BATCH - 1)
            self.show_progress()
        return repo.scan_started_at

    def catch_up(self, since: datetime) -> datetime:
        started = None
        for page in self._api.changes(since):
            started = started or self.client.now
            with self.db.write() as connection:
                queue.add_changed(connection, self.repo, page.stubs)
        with self.db.write() as connection:
            queue.add_stored(connection, self.repo, only_approximate=True)
        self._drain()
        return started or self.client.now

    def check_open_issues(self, *, just_scanned: bool) -> None:
        with self.db.read() as connection:
            node_ids = issues.open_ids(connection, self.repo)
        imported = self.verify([number for number, node_id in node_ids.items() if not node_id])
        wanted = {} if just_scanned else {n: node_id for n, node_id in node_ids.items() if node_id}
        with self.db.write() as connection:
            queue.add(connection, self.repo, wanted | {s.number: s.node_id or "" for s in imported})
        self._drain()

    def _start(self) -> None:
        """Show the open issues first. Queue all that is stored, to find drift and deletions."""
        with self.db.write() as connection:
            queue.add_stored(connection, self.repo, only_approximate=False)
        if not self.repo.scanned_at:
            self._queue_open()
        self._drain()

    def _queue_open(self) -> None:
        try:
            for text in self.title_searches():
                for page in self._api.search(f"{text} is:open"):
                    with self.db.write() as connection:
                        queue.add_changed(connection, self.repo, page.stubs)
        except PassingError as error:
            log.debug("No head start: %s", error)

    def _keep(self, page: Page) -> int:
        """The cursor moves in the same transaction that queues the page's issues."""
        repo, done = self.repo, self.repo.scan_done + len(page.stubs)
        with self.db.write() as connection:
            queued = queue.add_changed(connection, repo, page.stubs)
            cursor = page.cursor or repo.scan_cursor
            repos.update(
                connection, repo, scan_cursor=cursor, scan_done=done, scan_total=page.total
            )
        return queued

    def _drain(self, leave: int = 0) -> int:
        """Fetch queued issues until no more than `leave` are waiting, and say how many are."""
        while True:
            with self.db.read() as connection:
                waiting = queue.peek(connection, self.repo, _BATCH, but=self.unfetched)
            if len(waiting) <= leave:
                return len(waiting)
            asked = dict(list(waiting.items())[: self._size])
            batch = self._fetch(asked)
            arrived = [issue.number for issue in batch.issues] + batch.gone
            with self.db.write() as connection:
                issues.save(connection, self.repo, batch.issues)
                issues.mark_deleted(connection, self.repo, batch.gone, self.client.now)
                queue.remove(connection, self.repo, arrived)
            self._adapt(list(asked), arrived)

    def _fetch(self, asked: dict[int, str]) -> Batch:
        try:
            return self._api.fetch(asked)
        except PassingError as error:
            if isinstance(error, UnreachableError):
                raise
            if len(asked) == 1 or not isinstance(error, TooHeavyError):
                self.ask_name()  # raises if the fault is GitHub's and not these issues'
            if len(asked) == 1:
                self.unfetched.update(asked)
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
                self.unfetched.update(asked)
