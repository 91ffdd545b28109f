"""Holds a lease in the database for as long as a piece of work runs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import TracebackType

from sqlalchemy import Connection

from jobs.runtime import Runtime
from tracker.errors import StoreError, TrackerError
from tracker.store import leases

log = logging.getLogger(__name__)

_RENEWALS_PER_TERM = 4


class LeaseLostError(TrackerError):
    """The lease expired and another process took it, so this process must stop its work."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name}: this process stalled and another took its work over, "
            "so it has dropped what it had not yet saved."
        )


class Lease:
    """The right to do a piece of work that only one process may do at a time.

    Call `take` or `wait` first. Inside `with`, a thread renews the lease.
    The work must write through `db`, which saves nothing once the lease is lost.
    """

    def __init__(self, runtime: Runtime, name: str) -> None:
        self.db = runtime.db.guarded_by(self._while_held)
        self._unguarded_db = runtime.db
        self._clock = runtime.clock
        self._name = name
        self._holder = leases.new_holder()
        self._done = threading.Event()
        self._lost = False
        self._renewer = threading.Thread(target=self._renew_until_done, daemon=True)

    def take(self) -> bool:
        """Take the lease if it is free, and return whether it was."""
        with self._unguarded_db.write() as connection:
            if not leases.take(connection, self._name, self._holder, self._clock.now()):
                return False
            # Taking it may have waited for a frozen process's lock, so restart the term now.
            return self._extend(connection)

    def wait(self) -> "Lease":
        """Take the lease as soon as it is free."""
        if not self.take():
            log.info("%s: another process is at work; waiting for it to finish.", self._name)
            while not self.take():
                self._clock.sleep(1)
        return self

    def check(self) -> None:
        """Raise if the lease is known to be lost. This only saves time: `db` guards the writes."""
        if self._lost:
            raise LeaseLostError(self._name)

    def confirm(self) -> None:
        """Raise unless the database says that the lease is ours. For work that `db` cannot undo."""
        with self.db.write():
            pass

    def __enter__(self) -> "Lease":
        self._renewer.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._done.set()
        self._renewer.join()
        # A lease that cannot be released simply expires.
        with suppress(StoreError), self._unguarded_db.write() as connection:
            self._lost = not leases.release(connection, self._name, self._holder)
        # A process that froze in a transaction finds its connection closed. Report the cause.
        if self._lost and isinstance(error, StoreError):
            raise LeaseLostError(self._name) from error

    @contextmanager
    def _while_held(self, connection: Connection) -> Iterator[None]:
        """Let a transaction commit only if the lease is still ours."""
        # Check before the transaction too, so that stale work does not block the new holder.
        if not leases.is_held_by(connection, self._name, self._holder):
            raise LeaseLostError(self._name)
        yield
        # This locks the lease's row, so nobody can take it between here and the commit. If it were
        # locked earlier, a long write would block the renewals.
        if not self._extend(connection):
            raise LeaseLostError(self._name)

    def _extend(self, connection: Connection) -> bool:
        return leases.extend(connection, self._name, self._holder, self._clock.now())

    def _renew_until_done(self) -> None:
        pause = leases.TERM.total_seconds() / _RENEWALS_PER_TERM
        while not self._lost and not self._done.wait(pause):
            # If the database is busy, there is time for another try.
            with suppress(StoreError), self._unguarded_db.write() as connection:
                self._lost = not self._extend(connection)
