"""The steps of a poll, shared by polls with and without a token."""

import logging
from abc import ABC, abstractmethod
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar, NoReturn

from jobs.lease import Lease
from jobs.runtime import Runtime
from tracker.errors import SourceError
from tracker.parsing import Rules
from tracker.records import Snapshot
from tracker.sources.github.client import Client
from tracker.sources.github.rest import Rest
from tracker.store import issues, repos
from tracker.store.tables import Repository
from tracker.text import plural, shorten
from tracker.times import DAY, readable

log = logging.getLogger(__name__)

OVERLAP = timedelta(minutes=30)  # GitHub's lists can lag by minutes
_SHORT_WAIT_SECONDS = 5  # not worth a warning


class Poll(ABC):
    """One poll of one repository. It also does the waiting for its client, as a `Pacer`."""

    access: ClassVar[str]  # "token" or "anonymous"

    def __init__(self, runtime: Runtime, repo: Repository, lease: Lease) -> None:
        self.runtime = runtime
        self.db = lease.db
        self.repo = repo
        self._lease = lease
        self.client = Client(runtime.settings.github_api_url, runtime.settings.token, pacer=self)
        self.rest = Rest(self.client, repo.name)
        # The issues that could not be fetched, by number, with GitHub's reason for any refusal.
        self.unfetched: dict[int, str] = {}

    def run(self, *, full: bool) -> None:
        """Scan if that is needed, catch up on changes, and look for deletions once a day."""
        repo = self.repo
        if repo.waiting_until:  # a rate limit that an earlier run hit still applies
            wait = repo.waiting_until - self.runtime.clock.now()
            self.wait_for_rate_limit(wait.total_seconds())

        scan_start = self.scan(full=full)
        since = scan_start or repo.watermark
        assert since, "a repository with no watermark is always scanned"
        listed_at = self.catch_up(since - OVERLAP)

        just_scanned = scan_start is not None
        if just_scanned or repo.checked_at is None or listed_at - repo.checked_at >= DAY:
            self.check_open_issues(just_scanned=just_scanned)
            self.update_repo(checked_at=self.client.now)
        self._refetch_unknown_authors()
        self.recover_unfetched()

        if self.unfetched:
            self._finish_incomplete(watermark=since, scan_start=scan_start)
        else:
            self._finish(watermark=listed_at, scan_start=scan_start)

    @abstractmethod
    def fetch_name(self) -> str:
        """Fetch the repository's current name. Raises if the repository cannot be read."""

    @abstractmethod
    def scan(self, *, full: bool) -> datetime | None:
        """List all issues if a scan is needed. Return the scan's start time, or else None."""

    @abstractmethod
    def catch_up(self, since: datetime) -> datetime:
        """Store what has changed, and return GitHub's time when the listing began."""

    @abstractmethod
    def check_open_issues(self, *, just_scanned: bool) -> None:
        """Find deletions, transfers and changes of membership, which no list of changes shows."""

    @abstractmethod
    def refetch(self, node_ids: dict[int, str]) -> None:
        """Fetch and store these issues again. An issue from a saved file has no node id."""

    def recover_unfetched(self) -> None:
        """Read the issues in `unfetched` through another API. By default there is none."""
        return

    def close(self) -> None:
        self.client.close()

    def sleep(self, seconds: float) -> None:
        """Wait. Raises if the process is stopping, or the lease is lost."""
        self.runtime.clock.sleep(seconds)
        self._lease.check()

    def wait_for_rate_limit(self, seconds: float) -> None:
        """Wait, and store when the wait ends, for the Status page and for the next run."""
        if seconds > 0:
            # The extra second makes up for the fraction that a stored time drops.
            until = self.runtime.clock.now() + timedelta(seconds=seconds + 1)
            self.update_repo(waiting_until=until, **self._budget())
            level = logging.WARNING if seconds > _SHORT_WAIT_SECONDS else logging.DEBUG
            log.log(
                level, "%s: rate limit reached; waiting until %s.", self.repo.name, readable(until)
            )
            self.sleep(seconds)
        self.update_repo(waiting_until=None)

    def update_repo(self, **values: Any) -> None:
        """Store these fields of the repository."""
        with self.db.write() as connection:
            repos.update(connection, self.repo, **values)

    @cached_property
    def current_name(self) -> str:
        """The repository's current name, which search needs because it does not follow renames."""
        return self.fetch_name()

    def title_searches(self) -> list[str]:
        return title_searches(self.current_name, self.repo.rules)

    def is_scanning(self, *, full: bool) -> bool:
        """Begin a scan if needed, and return whether a scan is in progress."""
        unfinished = self.repo.scan_started_at is not None
        # The access differs for a new repository, new prefixes, and a token added or removed.
        if self.repo.access != self.access or (full and not unfinished):
            self._begin_scan()
        return self.repo.scan_started_at is not None

    def show_progress(self) -> None:
        self.runtime.progress(self.repo.name, self.repo.scan_done, self.repo.scan_total)

    def verify(self, numbers: list[int]) -> list[Snapshot]:
        """Ask for each issue by number, record the ones that are gone, and return the others."""
        if not numbers:
            return []
        snapshots = []
        gone = []
        for number in numbers:
            snapshot = self.rest.issue(number, self.current_name)
            if snapshot:
                snapshots.append(snapshot)
            else:
                gone.append(number)
        with self.db.write() as connection:
            issues.mark_deleted(connection, self.repo, gone, self.client.now)
            issues.save_snapshots(connection, self.repo, snapshots)
        return snapshots

    def _refetch_unknown_authors(self) -> None:
        """quarantine.json needs to know who is a member. Files and old databases may not say."""
        if self.repo.convention.is_strict:
            return
        with self.db.read() as connection:
            unknown = issues.open_ids(connection, self.repo, only_unknown_authors=True)
        if unknown:
            self.refetch(unknown)

    def _begin_scan(self) -> None:
        name = self.current_name  # this first request also gives GitHub's time
        log.debug("Scanning %s.", name)
        now = self.client.now
        # Reports need a time, to show what has arrived while the first sync goes on.
        as_of = self.repo.as_of or now
        self.update_repo(
            access=self.access,
            as_of=as_of,
            scan_started_at=now,
            scan_cursor=None,
            scan_done=0,
            scan_total=0,
            has_unlisted_issues=False,
            error="",
        )

    def _budget(self) -> dict[str, int]:
        """The repository's fields for the rate limit, if GitHub has reported a limit."""
        budget = self.client.budget
        if budget is None:
            return {}
        return {"budget_remaining": budget.remaining, "budget_limit": budget.limit}

    def _finish(self, *, watermark: datetime, scan_start: datetime | None) -> None:
        """Record that the data is complete, up to GitHub's last reply."""
        local_time = self.runtime.clock.now()
        self.update_repo(
            watermark=watermark,
            as_of=self.client.now,
            polled_at=local_time,
            attempted_at=local_time,
            error="",
            **self._end_of_scan(scan_start),
            **self._confirmed_fields(),
            **self._budget(),
        )

    def _confirmed_fields(self) -> dict[str, Any]:
        """The repository's fields to update because a poll has finished with nothing missing."""
        repo = self.repo
        fields: dict[str, Any] = {"has_unlisted_issues": False}
        if repo.has_new_prefixes:
            fields["has_new_prefixes"] = False
        # With no settings file, there are no trusted authors. But if the stored rules differ from
        # the current settings, a settings file exists somewhere else, and it may name some.
        if repo.trusted_authors is None and repo.rules == self.runtime.settings.rules(repo.name):
            fields["trusted_authors"] = ()
        return fields

    def _finish_incomplete(self, *, watermark: datetime, scan_start: datetime | None) -> NoReturn:
        """Fail the poll without advancing `as_of`. The missing issues stay in the queue."""
        # A first sync stays unfinished, because its lists would be incomplete. The next poll
        # resumes the scan from its last page.
        finished_scan = None if self.repo.in_first_sync else scan_start
        self.update_repo(watermark=watermark, **self._end_of_scan(finished_scan), **self._budget())
        numbers = ", ".join(f"#{number}" for number in sorted(self.unfetched))
        count = plural(len(self.unfetched), "issue")
        message = f"GitHub would not send {count} ({shorten(numbers, 80)}); the next poll retries."
        refusals = [reason for reason in self.unfetched.values() if reason]
        if refusals:
            message += f" It says: {refusals[0]}"
        raise SourceError(message)

    def _end_of_scan(self, scan_start: datetime | None) -> dict[str, Any]:
        """The repository's fields that mark a scan as finished, if this poll scanned."""
        if scan_start is None:
            return {}
        return {"scanned_at": scan_start, "scan_started_at": None, "scan_cursor": None}


def title_searches(name: str, rules: Rules) -> list[str]:
    """One query for each prefix. Search matches it anywhere in a title, so callers must filter."""
    searches = []
    for prefix in rules.prefixes.values():
        phrase = prefix.replace('"', " ")
        searches.append(f'repo:{name} is:issue in:title "{phrase}"')
    return searches
