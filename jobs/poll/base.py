"""The steps of a poll, whichever API it uses."""

import logging
from abc import ABC, abstractmethod
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar

from jobs.lease import Lease
from jobs.runtime import Runtime
from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.github.client import Client
from tracker.sources.github.rest import Rest
from tracker.store import issues, repos
from tracker.store.tables import Repository
from tracker.text import plural, shorten
from tracker.times import DAY, readable

log = logging.getLogger(__name__)

OVERLAP = timedelta(minutes=30)  # GitHub's lists can lag by minutes


class Poll(ABC):
    access: ClassVar[str]

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        self.runtime, self.db, self.repo, self._lease = runtime, runtime.db, repo, lease
        self.client = Client(runtime.settings.github_api_url, runtime.settings.token, pacer=self)
        self.rest = Rest(self.client, repo.name)
        self.unfetched: set[int] = set()

    def run(self, *, full: bool) -> None:
        repo = self.repo
        if repo.waiting_until:  # told to an earlier run, and still binding
            self.wait_for_rate_limit(
                (repo.waiting_until - self.runtime.clock.now()).total_seconds()
            )
        scan_start = self.scan(full=full)
        since = scan_start or repo.watermark
        assert since, "a repository with no watermark is always scanned"
        started = self.catch_up(since - OVERLAP)
        check = scan_start or not repo.checked_at or started - repo.checked_at >= DAY
        if check:
            self.check_open_issues(just_scanned=scan_start is not None)
        self._finish(since if self.unfetched else started, scan_start, checked=bool(check))

    @abstractmethod
    def ask_name(self) -> str:
        """Raises if the repository cannot be read."""

    @abstractmethod
    def scan(self, *, full: bool) -> datetime | None:
        """Go through all issues if that is needed, and return when that scan began."""

    @abstractmethod
    def catch_up(self, since: datetime) -> datetime:
        """Store what has changed, and return GitHub's time when the listing began."""

    @abstractmethod
    def check_open_issues(self, *, just_scanned: bool) -> None:
        """Find the deletions and transfers, which no list of changes shows."""

    def close(self) -> None:
        self.client.close()

    def sleep(self, seconds: float) -> None:
        self.runtime.clock.sleep(seconds)
        self._lease.check()

    def wait_for_rate_limit(self, seconds: float) -> None:
        if seconds > 0:
            # The extra second makes up for the fraction that a stored time drops.
            until = self.runtime.clock.now() + timedelta(seconds=seconds + 1)
            self.note(waiting_until=until, **self._budget())
            level = logging.WARNING if seconds > 5 else logging.DEBUG
            log.log(
                level, "%s: rate limit reached; waiting until %s.", self.repo.name, readable(until)
            )
            self.sleep(seconds)
        self.note(waiting_until=None)

    def note(self, **values: Any) -> None:
        with self.db.write() as connection:
            repos.update(connection, self.repo, **values)

    @cached_property
    def current_name(self) -> str:
        """Search does not follow a rename, so it needs today's name."""
        return self.ask_name()

    def title_searches(self) -> list[str]:
        """One query for each prefix. They match the word anywhere, so titles are checked again."""
        words = (prefix.replace('"', " ") for prefix in self.repo.rules.prefixes.values())
        return [f'repo:{self.current_name} is:issue in:title "{word}"' for word in words]

    def begin_scan(self) -> None:
        name = self.current_name  # this first request also tells GitHub's time
        log.debug("Scanning %s.", name)
        now = self.client.now
        first = {} if self.repo.scanned_at else {"as_of": now}
        progress = {"scan_cursor": None, "scan_done": 0, "scan_total": 0}
        self.note(access=self.access, scan_started_at=now, error="", **progress, **first)

    def show_progress(self) -> None:
        self.runtime.progress(self.repo.name, self.repo.scan_done, self.repo.scan_total)

    def verify(self, numbers: list[int]) -> list[Snapshot]:
        """Ask for each issue by number, and record the ones that are gone."""
        if not numbers:
            return []
        seen = {number: self.rest.issue(number, self.current_name) for number in numbers}
        found = [snapshot for snapshot in seen.values() if snapshot]
        with self.db.write() as connection:
            gone = [number for number, snapshot in seen.items() if snapshot is None]
            issues.mark_deleted(connection, self.repo, gone, self.client.now)
            issues.save_snapshots(connection, self.repo, found)
        return found

    def _budget(self) -> dict[str, int]:
        budget = self.client.budget
        return (
            {"budget_remaining": budget.remaining, "budget_limit": budget.limit} if budget else {}
        )

    def _finish(self, watermark: datetime, scan_start: datetime | None, *, checked: bool) -> None:
        now, here = self.client.now, self.runtime.clock.now()
        values: dict[str, Any] = {"watermark": watermark, "as_of": now, "error": ""}
        if scan_start:
            values |= {"scanned_at": scan_start, "scan_started_at": None, "scan_cursor": None}
        if checked:
            values["checked_at"] = now
        self.note(polled_at=here, attempted_at=here, **values, **self._budget())
        if self.unfetched:
            numbers = shorten(", ".join(f"#{number}" for number in sorted(self.unfetched)), 80)
            count = plural(len(self.unfetched), "issue")
            raise SourceError(f"GitHub would not send {count} ({numbers}); the next poll retries.")
