"""Holds a lease in the database for as long as a piece of work runs."""

import logging
import threading
from contextlib import suppress
from types import TracebackType

from jobs.runtime import Runtime
from tracker.errors import StoreError, TrackerError
from tracker.store import leases

log = logging.getLogger(__name__)

_RENEWALS_A_TERM = 4


class Lease:
    """The right to do a piece of work that only one process may do at a time.

    Call `take` or `wait` first. Inside `with`, a thread keeps the lease from running out.
    """

    def __init__(self, runtime: Runtime, name: str) -> None:
        self._db = runtime.db
        self._clock = runtime.clock
        self._name = name
        self._holder = leases.new_holder()
        self._done = threading.Event()
        self._lost = False
        self._renewer = threading.Thread(target=self._renew_until_done, daemon=True)

    def take(self) -> bool:
        """Take the lease if it is free, and say whether it was."""
        with self._db.write() as connection:
            return leases.take(connection, self._name, self._holder, self._clock.now())

    def wait(self) -> "Lease":
        """Take the lease as soon as it is free."""
        if not self.take():
            log.info("%s: another process is at work; waiting for it to finish.", self._name)
            while not self.take():
                self._clock.sleep(1)
        return self

    def check(self) -> None:
        """Raise if the lease has run out and passed to another process."""
        if self._lost:
            raise TrackerError("This work stalled, and another worker has taken it over.")

    def __enter__(self) -> "Lease":
        self._renewer.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._done.set()
        self._renewer.join()
        # A lease that cannot be released just runs out.
        with suppress(StoreError), self._db.write() as connection:
            leases.release(connection, self._name, self._holder)

    def _renew_until_done(self) -> None:
        pause = leases.TERM.total_seconds() / _RENEWALS_A_TERM
        while not self._lost and not self._done.wait(pause):
            # If the database is busy, there is time for another try.
            with suppress(StoreError), self._db.write() as connection:
                extended = leases.extend(connection, self._name, self._holder, self._clock.now())
                self._lost = not extended
