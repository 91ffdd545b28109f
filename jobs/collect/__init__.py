"""`collect`: reads skips in the source, CI jobs and test reports, independently of polls."""

import logging
from collections.abc import Callable, Collection
from contextlib import suppress

from jobs.collect.reports import collect_reports
from jobs.collect.source import collect_source
from jobs.collect.task import Task
from jobs.collect.unstable import collect_jobs
from jobs.lease import Lease
from jobs.runtime import Runtime
from tracker.errors import SourceError, StoreError, TrackerError
from tracker.reports.service.health import why_disabled
from tracker.sources.github.errors import LowBudgetError
from tracker.store import collections, repos
from tracker.store.collections import CollectPart, CollectState
from tracker.store.tables import Repository
from tracker.times import HOUR

log = logging.getLogger(__name__)

_INTERVAL = 6 * HOUR
_INTERVAL_AFTER_A_FAILURE = HOUR
_INTERVAL_AFTER_A_PAUSE = HOUR / 2

_EVERY_PART = tuple(CollectPart)
RESULT_PARTS = (CollectPart.JOBS, CollectPart.REPORTS)

# Each collector returns a one-line summary of what it did.
_COLLECTORS: dict[CollectPart, Callable[[Task], str]] = {
    CollectPart.SOURCE: collect_source,
    CollectPart.JOBS: collect_jobs,
    CollectPart.REPORTS: collect_reports,
}


def collect(
    runtime: Runtime, names: list[str], parts: Collection[CollectPart] = _EVERY_PART
) -> None:
    """Collect these parts of these repositories now. A failed part does not stop the others."""
    failures = []
    for name in names:
        repo = _ready(runtime, name)
        if repo is None:
            failures.append(f"{name} has no finished sync yet. Run `flaky-tracker sync` first.")
            continue
        with Lease(runtime, collections.lease_name(name)).wait() as lease:
            for part in parts:
                if reason := why_disabled(runtime.settings, name, part):
                    log.info("%s: %s", name, reason)
                elif failure := _run(Task(runtime, repo, part, lease)):
                    failures.append(failure)
    if failures:
        raise SourceError("\n".join(failures))


def collect_due(runtime: Runtime) -> list[str]:
    """Collect the parts that are due and that no other worker is collecting.

    Returns the repositories whose results it has read.
    """
    collected = []
    for name in runtime.settings.repos:
        repo = _ready(runtime, name)
        if repo is None or not _due_parts(runtime, repo):
            continue
        lease = Lease(runtime, collections.lease_name(name))
        if not lease.take():
            continue
        with lease:
            for part in _due_parts(runtime, repo):  # another worker may just have finished
                if failure := _run(Task(runtime, repo, part, lease)):
                    log.error(failure)
                elif part in RESULT_PARTS:
                    collected.append(name)
    return list(dict.fromkeys(collected))


def _ready(runtime: Runtime, name: str) -> Repository | None:
    """The repository, or None before its first sync, since issues decide what to collect."""
    with runtime.db.read() as connection:
        repo = repos.find(connection, name)
    if repo is None or repo.as_of is None or repo.in_first_sync:
        return None
    return repo


def _due_parts(runtime: Runtime, repo: Repository) -> list[CollectPart]:
    enabled = [part for part in CollectPart if not why_disabled(runtime.settings, repo.name, part)]
    return [part for part in enabled if _is_due(runtime, repo, part)]


def _is_due(runtime: Runtime, repo: Repository, part: CollectPart) -> bool:
    with runtime.db.read() as connection:
        last = collections.find(connection, repo, part)
    if last is None or last.attempted_at is None or last.state == CollectState.RUNNING:
        return True  # if it really is still running, its lease keeps us out
    waited = abs(runtime.clock.now() - last.attempted_at)
    if last.state == CollectState.FAILED:
        # A restart usually means that someone has fixed the cause.
        was_restarted = last.attempted_at < runtime.clock.started_at
        return was_restarted or waited >= _INTERVAL_AFTER_A_FAILURE
    if last.state == CollectState.WAITING:
        return waited >= _INTERVAL_AFTER_A_PAUSE
    return waited >= _INTERVAL


def _run(task: Task) -> str | None:
    """Run one part and record how it went. Return its failure, if any."""
    name = task.repo.name
    task.update_status(
        state=CollectState.RUNNING, attempted_at=task.runtime.clock.now(), message="", total=0
    )
    try:
        result = _COLLECTORS[task.part](task)
    except LowBudgetError as error:
        message = f"{error} A worker carries on within the hour, and so does the next `collect`."
        task.update_status(state=CollectState.WAITING, message=message, total=0)
        log.warning("%s: %s", name, message)
        return None
    except SourceError as error:
        failure = str(error)
    except TrackerError:
        raise
    except Exception as error:  # a bug: show it on the Status page, and run the other parts
        log.debug("Collecting failed.", exc_info=True)
        failure = f"It hit a bug ({type(error).__name__}); run `collect` with -v and report it."
    else:
        task.update_status(
            state=CollectState.DONE, finished_at=task.runtime.clock.now(), message=result, total=0
        )
        log.info("%s: %s", name, result)
        return None
    with suppress(StoreError):  # report the part's failure, and not the database's
        task.update_status(state=CollectState.FAILED, message=failure, total=0)
    return f"{name}: {failure}"
