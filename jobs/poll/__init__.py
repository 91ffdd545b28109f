"""Polls GitHub and keeps the database up to date."""

import logging
from collections.abc import Sequence
from contextlib import closing, suppress

from jobs.lease import Lease
from jobs.poll.anonymous import AnonymousPoll
from jobs.poll.base import Poll
from jobs.poll.with_token import TokenPoll
from jobs.runtime import Runtime
from jobs.scan import scan_checkout
from tracker.errors import SourceError, StoreError, TrackerError
from tracker.store import repos
from tracker.store.opening import open_repo
from tracker.store.tables import Repository
from tracker.times import WEEK

log = logging.getLogger(__name__)


def sync(
    runtime: Runtime, names: Sequence[str] = (), *, full: bool = False, weekly_scan: bool = False
) -> None:
    """Poll these repositories now, or all. A repository that fails does not stop the others."""
    failures = []
    for name in names or runtime.settings.repos:
        try:
            with Lease(runtime, name).wait() as lease:
                _poll(runtime, lease, name, full=full, weekly_scan=weekly_scan)
        except SourceError as error:
            if len(runtime.settings.repos) > 1:
                failures.append(f"{name}: {error}")
            else:
                failures.append(str(error))
    if failures:
        raise SourceError("\n".join(failures))


def poll_due(runtime: Runtime) -> None:
    """Poll the repositories whose interval has passed and that no other worker is polling."""
    for name in runtime.settings.repos:
        if not _is_due(runtime, name):
            continue
        lease = Lease(runtime, name)
        if not lease.take():
            continue
        with lease:
            if not _is_due(runtime, name):
                continue  # another worker has just polled it
            try:
                _poll(runtime, lease, name, full=False, weekly_scan=True)
            except SourceError as error:
                log.error("%s: %s", name, error)


def _is_due(runtime: Runtime, name: str) -> bool:
    with runtime.db.read() as connection:
        repo = repos.find(connection, name)
    if repo is None or repo.attempted_at is None:
        return True
    # After a failure, a restart usually means that someone has fixed the cause.
    if repo.error and repo.attempted_at < runtime.clock.started_at:
        return True
    # A clock that was set back must not delay the polls.
    waited = abs(runtime.clock.now() - repo.attempted_at)
    return waited >= runtime.settings.poll_interval


def _poll(runtime: Runtime, lease: Lease, name: str, *, full: bool, weekly_scan: bool) -> None:
    """Poll one repository and scan its checkout. A failure is recorded, and then raised."""
    repo = open_repo(lease.db, runtime.settings, name)
    if weekly_scan and _last_scan_is_a_week_old(repo):
        full = True
    try:
        with closing(_new_poll(runtime, repo, lease)) as poll:
            poll.run(full=full)
        checkout = runtime.settings.checkout_of(name)
        if checkout:
            scan_checkout(lease.db, repo, checkout)
    except SourceError as error:
        _record_failure(runtime, lease, repo, str(error))
        raise
    except TrackerError:
        raise
    except Exception as error:  # a bug: show it on the dashboard, and poll the other repositories
        log.debug("The poll failed.", exc_info=True)
        message = f"The poll hit a bug ({type(error).__name__}); run `sync` with -v and report it."
        _record_failure(runtime, lease, repo, message)
        raise SourceError(message) from error


def _last_scan_is_a_week_old(repo: Repository) -> bool:
    if repo.scanned_at is None or repo.as_of is None:
        return False
    return repo.as_of - repo.scanned_at >= WEEK


def _new_poll(runtime: Runtime, repo: Repository, lease: Lease) -> Poll:
    if runtime.settings.token:
        return TokenPoll(runtime, repo, lease)
    return AnonymousPoll(runtime, repo, lease)


def _record_failure(runtime: Runtime, lease: Lease, repo: Repository, message: str) -> None:
    # If the database fails as well, report the poll's error and not the database's.
    with suppress(StoreError), lease.db.write() as connection:
        repos.record_failure(connection, repo, message, runtime.clock.now())
