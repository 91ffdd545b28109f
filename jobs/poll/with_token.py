"""A poll with a token: it reads the exact history of each issue through GraphQL."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from jobs.lease import Lease
from jobs.poll.base import OVERLAP, Poll
from jobs.poll.fetcher import Fetcher
from jobs.runtime import Runtime
from tracker.parsing import is_tracked
from tracker.records import Stub
from tracker.sources.github.batch_size import BatchSize
from tracker.sources.github.errors import AccessError, TransientError
from tracker.sources.github.graphql import GraphQL, IssuePage, quote_first_cause
from tracker.store import issues, queue, repos
from tracker.store.tables import Repository

log = logging.getLogger(__name__)

_PAGES_PER_SAVE = 10  # a transaction costs about as much as a request
_FINISHED = "finished"


@dataclass(slots=True)
class _ScanPosition:
    """How far a scan has come. It is stored in `Repository.scan_cursor`."""

    cursor: str  # where GraphQL's next page starts; empty at first
    rest_page: str  # the path of REST's next page, or _FINISHED; empty if REST has not been needed

    @classmethod
    def parse(cls, text: str | None) -> "_ScanPosition":
        cursor, _, rest_page = (text or "").partition(" ")  # cursors are Base64, with no spaces
        return cls(cursor, rest_page)

    def __str__(self) -> str:
        return f"{self.cursor} {self.rest_page}".strip()


class TokenPoll(Poll):
    """A poll that lists issues, queues those that changed, and fetches their whole history."""

    access = "token"

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        super().__init__(runtime, repo, lease)
        self._api = GraphQL(self.client, repo.name)
        size = runtime.batch_sizes.setdefault(repo.name, BatchSize())
        self._fetcher = Fetcher(self.db, repo, self._api, size, self.unfetched)
        self._has_null_entries = False  # in the scan or in the list of changes

    def fetch_name(self) -> str:
        return self._api.current_name()

    def scan(self, *, full: bool) -> datetime | None:
        if not self.is_scanning(full=full):
            return None
        if not self.repo.scan_cursor:
            self._prepare_scan()
        self._find_unlisted_issues()  # an earlier poll may have stopped partway through
        position = _ScanPosition.parse(self.repo.scan_cursor)
        self._has_null_entries = position.rest_page == _FINISHED
        pages = self._api.scan(after=position.cursor or None)
        while self._scan_next_pages(pages):
            self._find_unlisted_issues()
            self._fetcher.drain(full_loads_only=True)
            self.show_progress()
        return self.repo.scan_started_at

    def catch_up(self, since: datetime) -> datetime:
        listed_at = None
        needs_rest = False
        for page in self._api.changes(since):
            listed_at = listed_at or self.client.now
            if page.null_count:
                needs_rest = True
                self._note_null_entries(page)
            with self.db.write() as connection:
                queue.add_changed(connection, self.repo, page.stubs)
        if needs_rest:
            for rest_page in self.rest.changes(since):
                with self.db.write() as connection:
                    queue.add_changed(connection, self.repo, rest_page.stubs)
        # Issues from a saved file, or from a poll with no token, get their timelines now.
        with self.db.write() as connection:
            queue.add_stored(connection, self.repo, only_approximate=True)
        self._fetcher.drain()
        return listed_at or self.client.now

    def check_open_issues(self, *, just_scanned: bool) -> None:
        with self.db.read() as connection:
            node_ids = issues.open_ids(connection, self.repo)
            # Nothing announces that a null entry is readable again, so retry closed issues too.
            node_ids |= issues.ids_with_null_entries(connection, self.repo)
        if just_scanned:  # the scan has already fetched every issue that has a node id
            node_ids = {number: node_id for number, node_id in node_ids.items() if not node_id}
        self.refetch(node_ids)

    def refetch(self, node_ids: dict[int, str]) -> None:
        to_fetch = {}
        imported = []
        for number, node_id in node_ids.items():
            if node_id:
                to_fetch[number] = node_id
            else:
                imported.append(number)
        # A saved file has no node ids, so REST must first be asked for them.
        for snapshot in self.verify(imported):
            to_fetch[snapshot.number] = snapshot.node_id or ""
        with self.db.write() as connection:
            queue.add(connection, self.repo, to_fetch)
        self._fetcher.drain()

    def recover_unfetched(self) -> None:
        """Read through REST the issues that GraphQL sends as null, which can be permanent."""
        if not self.unfetched:
            return
        with self.db.read() as connection:
            null_before = issues.ids_with_null_entries(connection, self.repo)
        for number, refusal in list(self.unfetched.items()):
            if not self._has_null_entries and number not in null_before:
                continue  # probably a transient error, so the next poll retries
            if refusal and not self.rest.issue(number, self.current_name):
                continue  # an issue that is hidden from the token must not count as deleted
            self.verify([number])
            with self.db.write() as connection:
                issues.mark_null_entries(connection, self.repo, number)
                queue.remove(connection, self.repo, [number])
            del self.unfetched[number]

    def _find_unlisted_issues(self) -> None:
        """If the scan has met a null entry, list the issues through REST, once for each scan."""
        repo = self.repo
        if not repo.has_unlisted_issues:
            return
        # An earlier scan for the same prefixes has covered everything up to its own start.
        since = None
        if repo.scanned_at and not repo.has_new_prefixes:
            since = repo.scanned_at - OVERLAP
        position = _ScanPosition.parse(repo.scan_cursor)
        for page in self.rest.changes(since, resume_at=position.rest_page):
            position.rest_page = page.next_path or _FINISHED
            with self.db.write() as connection:
                queue.add_changed(connection, repo, page.stubs)
                repos.update(
                    connection,
                    repo,
                    scan_cursor=str(position),
                    has_unlisted_issues=position.rest_page != _FINISHED,
                )

    def _note_null_entries(self, page: IssuePage) -> None:
        if not self._has_null_entries:
            message = "GraphQL's list of issues has null entries, so REST's list is read too."
            log.warning("%s: %s%s", self.repo.name, message, quote_first_cause(page.causes))
        self._has_null_entries = True

    def _prepare_scan(self) -> None:
        """Refetch the stored issues, to find drift. A first scan fetches the open issues."""
        with self.db.write() as connection:
            queue.add_stored(connection, self.repo, only_approximate=False)
        if not self.repo.scanned_at:
            self._queue_open()
        self._fetcher.drain()

    def _queue_open(self) -> None:
        """Search for the open issues, so that they show early. The scan finds them anyway."""
        searches = self.title_searches()
        try:
            for text in searches:
                for page in self._api.search(f"{text} is:open"):
                    with self.db.write() as connection:
                        queue.add_changed(connection, self.repo, page.stubs)
        except TransientError as error:
            log.debug("The search for open issues failed: %s", error)
        except AccessError as error:
            log.warning("%s: the open issues cannot be shown early. %s", self.repo.name, error)

    def _scan_next_pages(self, pages: Iterator[IssuePage]) -> bool:
        """Queue the next few pages, even if a later page fails. Return False at the end."""
        # The first page is saved alone, so that the progress bar gets its total early.
        count = _PAGES_PER_SAVE if self.repo.scan_cursor else 1
        arrived = []
        try:
            for page in islice(pages, count):
                arrived.append(page)
        finally:
            if arrived:
                self._queue_pages(arrived)
        return bool(arrived)

    def _queue_pages(self, pages: list[IssuePage]) -> None:
        """Queue the pages' tracked issues, and move the cursor in the same transaction."""
        position = _ScanPosition.parse(self.repo.scan_cursor)
        done = self.repo.scan_done
        has_unlisted_issues = False
        tracked = []
        for page in pages:
            position.cursor = page.cursor or position.cursor  # an empty page has none
            done += len(page.stubs)
            tracked += self._tracked(page)
            if page.null_count:
                has_unlisted_issues = position.rest_page != _FINISHED
                self._note_null_entries(page)
        with self.db.write() as connection:
            queue.add_changed(connection, self.repo, tracked)
            repos.update(
                connection,
                self.repo,
                scan_cursor=str(position),
                scan_done=done,
                scan_total=pages[-1].total,
                has_unlisted_issues=has_unlisted_issues,
            )

    def _tracked(self, page: IssuePage) -> list[Stub]:
        rules = self.repo.rules
        tracked = []
        for stub in page.stubs:
            if stub.number in self._stored_numbers or is_tracked(stub.title, rules):
                tracked.append(stub)
        return tracked

    @cached_property
    def _stored_numbers(self) -> set[int]:
        """The issues in the database, which stay tracked even if they lose their prefix."""
        with self.db.read() as connection:
            return issues.all_numbers(connection, self.repo)
