"""A poll with no token: it uses REST's search and list of changes, so history is approximate."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from jobs.lease import Lease
from jobs.poll.base import Poll
from jobs.runtime import Runtime
from tracker.records import Snapshot
from tracker.store import issues, repos
from tracker.store.tables import Repository
from tracker.times import from_iso, iso

_MAX_VERIFIED = 20  # of the 60 requests that an hour allows


@dataclass(frozen=True, slots=True)
class _SearchCursor:
    """How far a scan has come: the index of the search, and the last creation time read."""

    search: int = 0
    reached: datetime | None = None

    @classmethod
    def parse(cls, text: str | None) -> "_SearchCursor":
        if not text:
            return cls()
        search, _, reached = text.partition(" ")
        return cls(search=int(search), reached=from_iso(reached) if reached else None)

    def __str__(self) -> str:
        reached = iso(self.reached) if self.reached else ""
        return f"{self.search} {reached}"


class AnonymousPoll(Poll):
    """A poll through REST, which shows each issue as it is now and has no timelines."""

    access = "anonymous"

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        super().__init__(runtime, repo, lease)
        self._seen: set[int] = set()  # the issues that this poll has received

    def fetch_name(self) -> str:
        return self.rest.current_name()

    def scan(self, *, full: bool) -> datetime | None:
        repo = self.repo
        if repo.access == "token" and repo.scanned_at:
            return None  # a scan with a token has already found everything
        if not self.is_scanning(full=full):
            return None
        if not repo.scan_cursor and not repo.scanned_at:
            self._search_open()
        self._search_past()
        return repo.scan_started_at

    def catch_up(self, since: datetime) -> datetime:
        listed_at = None
        for page in self.rest.changes(since):
            listed_at = listed_at or self.client.now
            self._save(page.snapshots)
        return listed_at or self.client.now

    def check_open_issues(self, *, just_scanned: bool) -> None:
        """Ask for the open issues that search left out. Their absence alone proves nothing."""
        if not just_scanned:
            self._search_open()
        with self.db.read() as connection:
            open_numbers = issues.open_ids(connection, self.repo).keys()
        missing = sorted(open_numbers - self._seen)
        if not missing:
            return
        # Start at a different issue each day, so that every issue is checked eventually.
        start = self.client.now.toordinal() * _MAX_VERIFIED % len(missing)
        in_turn = missing[start:] + missing[:start]
        self.verify(in_turn[:_MAX_VERIFIED])

    def refetch(self, node_ids: dict[int, str]) -> None:
        """Search first, since it is cheap. Issues that it leaves out may take several polls."""
        self._search_open()
        missing = sorted(node_ids.keys() - self._seen)
        self.verify(missing[:_MAX_VERIFIED])

    def _search_open(self) -> None:
        for text in self.title_searches():
            for page in self.rest.search(f"{text} is:open"):
                self._save(page.snapshots)

    def _search_past(self) -> None:
        """Go through every match of every search, from where an earlier run stopped."""
        start = _SearchCursor.parse(self.repo.scan_cursor)
        for index, text in enumerate(self.title_searches()):
            if index < start.search:
                continue
            since = start.reached if index == start.search else None
            for page in self.rest.search(text, since):
                reached = page.snapshots[-1].created_at if page.snapshots else None
                done = self.repo.scan_done + len(page.snapshots)
                self._save(
                    page.snapshots,
                    scan_cursor=str(_SearchCursor(search=index, reached=reached)),
                    scan_done=done,
                    scan_total=done + page.left,
                )
                self.show_progress()

    def _save(self, snapshots: list[Snapshot], **progress: Any) -> None:
        """Store issues, and the scan's progress in the same transaction."""
        self._seen.update(snapshot.number for snapshot in snapshots)
        with self.db.write() as connection:
            issues.save_snapshots(connection, self.repo, snapshots)
            if progress:
                repos.update(connection, self.repo, **progress)
