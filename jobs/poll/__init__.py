"""Polls GitHub and keeps the database in step with it."""

import logging
from contextlib import closing, suppress

from jobs.lease import Lease
from jobs.poll.anonymous import AnonymousPoll
from jobs.poll.with_token import TokenPoll
from jobs.runtime import Runtime
from jobs.scan import scan_checkout
from tracker.errors import SourceError, StoreError, TrackerError
from tracker.store import repos
from tracker.store.opening import open_repo
from tracker.store.tables import Repository
from tracker.times import WEEK

log = logging.getLogger(__name__)


def sync(runtime: Runtime, *, full: bool = False, weekly_scan: bool = False) -> None:
    """Poll every repository now. One that fails does not hold up the rest."""
    failures = []
    for name in runtime.settings.repos:
        try:
            with Lease(runtime, name).wait() as lease:
                _poll(runtime, lease, name, full=full, weekly_scan=weekly_scan)
        except SourceError as error:
            failures.append(f"{name}: {error}" if len(runtime.settings.repos) > 1 else str(error))
    if failures:
        raise SourceError("\n".join(failures))


def poll_due(runtime: Runtime) -> None:
    """Poll the repositories whose interval has passed and that no other worker has in hand."""
    for name in runtime.settings.repos:
        lease = Lease(runtime, name)
        if _is_due(runtime, name) and lease.take():
            with lease:
                try:
                    if _is_due(runtime, name):  # another worker may just have finished
                        _poll(runtime, lease, name, full=False, weekly_scan=True)
                except SourceError as error:
                    log.error("%s: %s", name, error)


def _is_due(runtime: Runtime, name: str) -> bool:
    with runtime.db.read() as connection:
        repo = repos.find(connection, name)
    if repo is None or repo.attempted_at is None:
        return True
    failed_before_this_run = repo.error and repo.attempted_at < runtime.clock.started_at
    waited = runtime.clock.now() - repo.attempted_at
    return bool(failed_before_this_run) or abs(waited) >= runtime.settings.poll_interval


def _poll(runtime: Runtime, lease: Lease, name: str, *, full: bool, weekly_scan: bool) -> None:
    repo = open_repo(runtime.db, runtime.settings, name)
    kind = TokenPoll if runtime.settings.github_token else AnonymousPoll
    overdue = repo.scanned_at and repo.as_of and repo.as_of - repo.scanned_at >= WEEK
    try:
        with closing(kind(runtime, repo, lease)) as poll:
            poll.run(full=full or bool(weekly_scan and overdue))
        if checkout := runtime.settings.checkout_of(name):
            scan_checkout(runtime.db, repo, checkout)
    except SourceError as error:
        _record(runtime, repo, str(error))
        raise
    except TrackerError:
        raise
    except Exception as error:  # a bug: it must show on the dashboard, and not stop the others
        log.debug("The poll failed.", exc_info=True)
        message = f"The poll hit a bug ({type(error).__name__}); run `sync` with -v and report it."
        _record(runtime, repo, message)
        raise SourceError(message) from error


def _record(runtime: Runtime, repo: Repository, message: str) -> None:
    with suppress(StoreError), runtime.db.write() as connection:
        repos.record_failure(connection, repo, message, runtime.clock.now())
