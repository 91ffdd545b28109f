"""A poll with no token: search for the past, the REST list for changes. History is approximate."""

from datetime import datetime
from typing import Any

from jobs.lease import Lease
from jobs.poll.base import Poll
from jobs.runtime import Runtime
from tracker.records import Snapshot
from tracker.store import issues, repos
from tracker.store.tables import Repository
from tracker.times import iso

_MOST_VERIFIED = 20  # of the 60 requests that an hour allows


class AnonymousPoll(Poll):
    access = "anonymous"

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        super().__init__(runtime, repo, lease)
        self._seen: set[int] = set()

    def ask_name(self) -> str:
        return self.rest.current_name()

    def scan(self, *, full: bool) -> datetime | None:
        repo = self.repo
        if repo.access == "token" and repo.scanned_at:
            return None  # search has nothing to add to what a token has seen
        if repo.access != self.access or (full and not repo.scan_started_at):
            self.begin_scan()
        if not repo.scan_started_at:
            return None
        if not repo.scan_cursor and not repo.scanned_at:
            self._search_open()
        self._search_past()
        return repo.scan_started_at

    def catch_up(self, since: datetime) -> datetime:
        started = None
        for snapshots in self.rest.changes(since):
            started = started or self.client.now
            self._save(snapshots)
        return started or self.client.now

    def check_open_issues(self, *, just_scanned: bool) -> None:
        """Absence from a search proves nothing. It only says which issues to ask for."""
        if not just_scanned:
            self._search_open()
        with self.db.read() as connection:
            missing = sorted(issues.open_ids(connection, self.repo).keys() - self._seen)
        if missing:  # start at another place each day, so that all get their turn
            turn = self.client.now.toordinal() * _MOST_VERIFIED % len(missing)
            self.verify((missing[turn:] + missing[:turn])[:_MOST_VERIFIED])

    def _search_open(self) -> None:
        for text in self.title_searches():
            for found in self.rest.search(f"{text} is:open"):
                self._save(found.snapshots)

    def _search_past(self) -> None:
        """The cursor is the index of a search and the creation time that it has reached."""
        first, _, reached = (self.repo.scan_cursor or "0").partition(" ")
        since = datetime.fromisoformat(reached) if reached else None
        for index, text in list(enumerate(self.title_searches()))[int(first) :]:
            for found in self.rest.search(text, since):
                done = self.repo.scan_done + len(found.snapshots)
                cursor = f"{index} {iso(found.snapshots[-1].created_at) if found.snapshots else ''}"
                self._save(
                    found.snapshots,
                    scan_cursor=cursor,
                    scan_done=done,
                    scan_total=done + found.left,
                )
                self.show_progress()
            since = None

    def _save(self, snapshots: list[Snapshot], **progress: Any) -> None:
        self._seen.update(snapshot.number for snapshot in snapshots)
        with self.db.write() as connection:
            issues.save_snapshots(connection, self.repo, snapshots)
            if progress:
                repos.update(connection, self.repo, **progress)
