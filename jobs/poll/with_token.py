"""A poll with a token: exact history through GraphQL, with search only as a head start."""

import gc
import logging
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from itertools import islice

from jobs.lease import Lease
from jobs.poll.base import Poll
from jobs.poll.fetcher import Fetcher
from jobs.runtime import Runtime
from tracker.parsing import is_tracked
from tracker.sources.github.client import TransientError
from tracker.sources.github.graphql import GraphQL, Page
from tracker.store import issues, queue, repos
from tracker.store.tables import Repository

log = logging.getLogger(__name__)

_PAGES_A_SAVE = 10  # a transaction costs about as much as a request


class TokenPoll(Poll):
    access = "token"

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        super().__init__(runtime, repo, lease)
        self._api = GraphQL(self.client, repo.name)
        self._fetcher = Fetcher(self.db, repo, self._api, self.unfetched)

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
        pages = self._api.scan(repo.scan_cursor)
        while self._scan_on(pages):
            self._fetcher.drain(full_loads_only=True)
            self.show_progress()
            gc.collect(0)  # httpx's replies are cycles, too few to set this off but large
        return repo.scan_started_at

    def catch_up(self, since: datetime) -> datetime:
        started = None
        for page in self._api.changes(since):
            started = started or self.client.now
            with self.db.write() as connection:
                queue.add_changed(connection, self.repo, page.stubs)
        with self.db.write() as connection:
            queue.add_stored(connection, self.repo, only_approximate=True)
        self._fetcher.drain()
        return started or self.client.now

    def check_open_issues(self, *, just_scanned: bool) -> None:
        with self.db.read() as connection:
            node_ids = issues.open_ids(connection, self.repo)
        imported = self.verify([number for number, node_id in node_ids.items() if not node_id])
        wanted = {} if just_scanned else {n: node_id for n, node_id in node_ids.items() if node_id}
        with self.db.write() as connection:
            queue.add(connection, self.repo, wanted | {s.number: s.node_id or "" for s in imported})
        self._fetcher.drain()

    def _start(self) -> None:
        """Show the open issues first. Queue all that is stored, to find drift and deletions."""
        with self.db.write() as connection:
            queue.add_stored(connection, self.repo, only_approximate=False)
        if not self.repo.scanned_at:
            self._queue_open()
        self._fetcher.drain()

    def _queue_open(self) -> None:
        try:
            for text in self.title_searches():
                for page in self._api.search(f"{text} is:open"):
                    with self.db.write() as connection:
                        queue.add_changed(connection, self.repo, page.stubs)
        except TransientError as error:
            log.debug("No head start: %s", error)

    def _scan_on(self, pages: Iterator[Page]) -> bool:
        """Take the next few pages, and say whether there were any. A failure loses none."""
        count = _PAGES_A_SAVE if self.repo.scan_cursor else 1  # the first tells the total
        seen = []
        try:
            for page in islice(pages, count):
                seen.append(page)
        finally:
            if seen:
                self._keep(seen)
        return bool(seen)

    def _keep(self, pages: list[Page]) -> None:
        """The cursor moves in the same transaction that queues the pages' issues."""
        repo, rules = self.repo, self.repo.rules
        stubs = [stub for page in pages for stub in page.stubs]
        ours = [s for s in stubs if s.number in self._stored or is_tracked(s.title, rules)]
        cursor = next((page.cursor for page in reversed(pages) if page.cursor), repo.scan_cursor)
        progress = {"scan_done": repo.scan_done + len(stubs), "scan_total": pages[-1].total}
        with self.db.write() as connection:
            queue.add_changed(connection, repo, ours)
            repos.update(connection, repo, scan_cursor=cursor, **progress)

    @cached_property
    def _stored(self) -> set[int]:
        """Most of a scan is ordinary issues, and this spares looking each of them up."""
        with self.db.read() as connection:
            return issues.all_numbers(connection, self.repo)
