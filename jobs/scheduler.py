"""Runs the jobs in the background. APScheduler calls them often; each checks what is due."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC

from apscheduler.schedulers.background import BackgroundScheduler

from jobs import act, collect, digest, poll
from jobs.runtime import Runtime
from jobs.signals import finishing
from tracker.errors import SourceError, StoppedError, TrackerError
from tracker.reports.reader import reading

log = logging.getLogger(__name__)

_TICK_SECONDS = 10


class DigestJob:
    """Makes and sends the digests, and remembers the steps that a worker does only once."""

    def __init__(self) -> None:
        self._has_released_held = False
        self._warned_of: set[str] = set()

    def tick(self, runtime: Runtime) -> None:
        """Run, and log what went wrong."""
        for failure in self.run(runtime):
            log.error(failure)

    def run(self, runtime: Runtime) -> list[str]:
        """Make and send what is due, and return what went wrong."""
        if not self._has_released_held:
            digest.release_held(runtime)
            self._has_released_held = True
        self._warn_of_unmatched_names(runtime)
        digest.make_due(runtime)
        return digest.deliver_due(runtime)

    def _warn_of_unmatched_names(self, runtime: Runtime) -> None:
        with reading(runtime.db, runtime.settings) as reader:
            warnings_by_name = digest.unmatched_names(reader, runtime.settings)
        for name, warnings in warnings_by_name.items():
            for warning in warnings:
                line = f"Digest {name}: {warning}"
                if line not in self._warned_of:
                    log.warning(line)
                    self._warned_of.add(line)


@contextmanager
def running_jobs(runtime: Runtime) -> Iterator[None]:
    """Poll, send digests and collect in background threads, for as long as the `with` lasts."""
    # APScheduler warns when a job's previous call is still running, which is normal here.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    tick_seconds = min(_TICK_SECONDS, runtime.settings.poll_interval.total_seconds())
    for job in (poll.poll_due, DigestJob().tick, _collect_and_act):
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
        with finishing("the current work"):
            runtime.clock.stop()
            log.info("Stopping once the current work is finished.")
            scheduler.shutdown()  # waits for the jobs, and so for a delivery in flight


def run_once(runtime: Runtime, *, collecting: bool = True) -> None:
    """Poll, then send, collect and act as is due. Digests are sent even if the poll fails."""
    failures = []
    try:
        poll.sync(runtime, weekly_scan=True)
    except SourceError as error:
        failures.append(str(error))
    failures.extend(DigestJob().run(runtime))
    if collecting:  # late, since it can be slow; it logs its own failures
        failures.extend(act.act_after_collect(runtime, collect.collect_due(runtime)))
    if failures:
        raise TrackerError("\n".join(failures))


def _collect_and_act(runtime: Runtime) -> None:
    for failure in act.act_after_collect(runtime, collect.collect_due(runtime)):
        log.error(failure)


def _tick(job: Callable[[Runtime], None], runtime: Runtime) -> None:
    """Run a job once. A failure is logged, and the next tick tries again."""
    try:
        job(runtime)
    except StoppedError:
        return
    except TrackerError as error:
        log.error(error)
