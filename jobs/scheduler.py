"""Runs the jobs in the background. APScheduler only ticks; the database says what is due."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC

from apscheduler.schedulers.background import BackgroundScheduler

from jobs import collect, digest, poll
from jobs.runtime import Runtime
from tracker.errors import SourceError, StoppedError, TrackerError

log = logging.getLogger(__name__)

_TICK_SECONDS = 10


@contextmanager
def running_jobs(runtime: Runtime) -> Iterator[None]:
    """Poll, send digests and collect in background threads, for as long as the `with` lasts."""
    # A tick that finds the last one still at work is normal, and not worth a warning.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    tick_seconds = min(_TICK_SECONDS, runtime.settings.poll_interval.total_seconds())
    for job in (poll.poll_due, _send_due, collect.collect_due):
        scheduler.add_job(
            _tick,
            trigger="interval",
            args=[job, runtime],
            seconds=tick_seconds,
            next_run_time=runtime.clock.now(),
        )
    scheduler.start()
    try:
        yield
    finally:
        runtime.clock.stop()
        scheduler.shutdown()


def run_once(runtime: Runtime) -> None:
    """Poll, then send and collect what is due. A failed poll still lets the digests say so."""
    failures = []
    try:
        poll.sync(runtime, weekly_scan=True)
    except SourceError as error:
        failures.append(str(error))
    digest.make_due(runtime)
    failures.extend(digest.deliver_due(runtime))
    collect.collect_due(runtime)  # last, since it can be slow; it logs its own failures
    if failures:
        raise TrackerError("\n".join(failures))


def _send_due(runtime: Runtime) -> None:
    digest.make_due(runtime)
    for failure in digest.deliver_due(runtime):
        log.error(failure)


def _tick(job: Callable[[Runtime], None], runtime: Runtime) -> None:
    """Run a job once. A failure is logged, and the next tick tries again."""
    try:
        job(runtime)
    except StoppedError:
        return
    except TrackerError as error:
        log.error(error)
