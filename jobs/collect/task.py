"""One run of one part of `collect`."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection

from jobs.lease import Lease
from jobs.runtime import Runtime
from tracker.store import collections
from tracker.store.collections import CollectPart
from tracker.store.tables import Repository

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 2


class Task:
    """The context that a collector runs in, with methods to report its progress."""

    def __init__(self, runtime: Runtime, repo: Repository, part: CollectPart, lease: Lease) -> None:
        self.runtime = runtime
        self.db = lease.db  # it saves nothing once another worker has taken over
        self.repo = repo
        self.part = part
        self._lease = lease
        self._updated_at = 0.0

    def pause(self, seconds: float) -> None:
        """Sleep. Raises if the process is to stop, or another worker has taken over."""
        self.runtime.clock.sleep(seconds)
        self._lease.check()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction. Raises if the process is stopping or the lease is lost."""
        self.pause(0)
        with self.db.write() as connection:
            yield connection

    def cursor(self) -> dict[str, Any] | None:
        """Where the last run left off."""
        with self.runtime.db.read() as connection:
            last = collections.find(connection, self.repo, self.part)
        return last.cursor if last else None

    def update_status(self, **values: Any) -> None:
        with self.writing() as connection:
            collections.update(connection, self.repo, self.part, **values)
        self._updated_at = time.monotonic()

    def begin_step(self, what: str, total: int = 0) -> None:
        """Report the current step, in the log and on the Status page."""
        log.info("%s: %s", self.repo.name, what)
        self.update_status(message=what, done=0, total=total)

    def advance(self, done: int) -> None:
        """Report the step's progress. This is cheap enough to call for every item."""
        if time.monotonic() - self._updated_at >= _SECONDS_BETWEEN_UPDATES:
            self.update_status(done=done)
