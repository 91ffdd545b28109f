"""Ends the PostgreSQL transactions of processes that have frozen, and so frees their locks.

The server's own timeouts cannot do this. `idle_in_transaction_session_timeout` and
`statement_timeout` both miss a client that freezes in the middle of an `executemany`, and both
would end healthy work that is merely slow.
"""

import logging
import os
import socket
import threading
import uuid
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Engine, text
from sqlalchemy.exc import DBAPIError

log = logging.getLogger(__name__)

# Shorter than a lease's term, so that the locks are released before the lease expires.
LONGEST_SILENCE = timedelta(seconds=30)
_CHECKS_PER_SILENCE = 6
_NAME_PREFIX = "flaky-tracker session "

# All the sessions of a process have one name. A process counts as frozen if none of its sessions
# has begun or ended a statement recently. PostgreSQL lets a user end their own sessions.
_END_FROZEN_TRANSACTIONS = text("""
    WITH ours AS (
        SELECT pid, application_name, xact_start,
               max(state_change) OVER (PARTITION BY application_name) AS last_heard_at
        FROM pg_stat_activity
        WHERE datname = current_database()
          AND usename = session_user
          AND starts_with(application_name, :prefix)
    )
    SELECT application_name, pg_terminate_backend(pid)
    FROM ours
    WHERE xact_start IS NOT NULL AND last_heard_at < now() - :silence
""")


def new_session_name() -> str:
    """An `application_name` for all the sessions of this process."""
    # The host is last, since the server keeps only 63 bytes.
    return f"{_NAME_PREFIX}{uuid.uuid4().hex[:8]} {os.getpid()}@{socket.gethostname()}"


class Watchdog:
    """A thread that looks for frozen processes. Its query also shows that this process is alive.

    It needs an engine of its own, so that it never waits for a busy pool.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._watch_until_stopped, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _watch_until_stopped(self) -> None:
        pause = LONGEST_SILENCE.total_seconds() / _CHECKS_PER_SILENCE
        while not self._stopping.wait(pause):
            # If the database is unreachable, the main work reports that.
            with suppress(DBAPIError):
                self._end_frozen_transactions()
        self._engine.dispose()

    def _end_frozen_transactions(self) -> None:
        values = {"prefix": _NAME_PREFIX, "silence": LONGEST_SILENCE}
        with self._engine.connect() as connection:
            session_names = set(connection.scalars(_END_FROZEN_TRANSACTIONS, values))
        for name in sorted(session_names):
            log.warning("Rolled back the open transactions of a frozen process (%s).", name)
