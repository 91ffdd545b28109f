"""Holds a lease in the database for as long as a piece of work runs."""

import logging
import threading
from contextlib import suppress
from types import TracebackType

from jobs.runtime import Runtime
from tracker.errors import StoreError, TrackerError
from tracker.store import leases

log = logging.getLogger(__name__)


class Lease:
    """Call `take` or `wait` first. Inside `with`, a thread keeps the lease from running out."""

    def __init__(self, runtime: Runtime, name: str) -> None:
        self._db, self._clock, self._name = runtime.db, runtime.clock, name
        self._holder = leases.new_holder()
        self._done = threading.Event()
        self._lost = False
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def take(self) -> bool:
        with self._db.write() as connection:
            return leases.take(connection, self._name, self._holder, self._clock.now())

    def wait(self) -> "Lease":
        if not self.take():
            log.info("%s: another process is polling; waiting for it to finish.", self._name)
            while not self.take():
                self._clock.sleep(1)
        return self

    def check(self) -> None:
        if self._lost:
            raise TrackerError("This poll stalled, and another worker has taken it over.")

    def __enter__(self) -> "Lease":
        self._keeper.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._done.set()
        self._keeper.join()
        with suppress(StoreError), self._db.write() as connection:  # else it just runs out
            leases.release(connection, self._name, self._holder)

    def _keep(self) -> None:
        while not self._lost and not self._done.wait(leases.TERM.total_seconds() / 4):
            with suppress(StoreError), self._db.write() as connection:
                now = self._clock.now()
                self._lost = not leases.extend(connection, self._name, self._holder, now)
