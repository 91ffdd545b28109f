"""Leases, which let only one worker do a job, and let another take over if that worker dies."""

import os
import socket
import uuid
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from tracker.store import bulk
from tracker.store.tables import leases

TERM = timedelta(seconds=45)


def new_holder() -> str:
    """A unique holder name that includes the host and the process id."""
    return f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex[:8]}"


def take(connection: Connection, name: str, holder: str, now: datetime) -> bool:
    """Take the lease if it is free, expired, left by a dead process, or already this holder's."""
    values = {"holder": holder, "expires_at": now + TERM}
    bulk.insert_missing(connection, leases, [{"name": name, **values}])

    this = leases.c.name == name
    is_free = (leases.c.holder == holder) | (leases.c.expires_at <= now)
    current = connection.scalar(select(leases.c.holder).where(this))
    if current and _is_dead(current):
        is_free |= leases.c.holder == current
    # The update repeats the test, since another worker may have been quicker.
    return connection.execute(leases.update().where(this, is_free), values).rowcount == 1


def extend(connection: Connection, name: str, holder: str, now: datetime) -> bool:
    """Renew the lease. Return False if another holder has taken it."""
    own = leases.update().where(leases.c.name == name, leases.c.holder == holder)
    return connection.execute(own, {"expires_at": now + TERM}).rowcount == 1


def is_held_by(connection: Connection, name: str, holder: str) -> bool:
    """Whether this holder still has the lease. Unlike `extend`, this locks nothing."""
    current: str | None = connection.scalar(select(leases.c.holder).where(leases.c.name == name))
    return current == holder


def release(connection: Connection, name: str, holder: str) -> bool:
    """Release the lease. Return False if another holder has taken it."""
    own = leases.delete().where(leases.c.name == name, leases.c.holder == holder)
    return connection.execute(own).rowcount == 1


def holders(connection: Connection, now: datetime) -> dict[str, str]:
    """The holder of each lease, except leases that expired or whose holder has died."""
    rows = connection.execute(select(leases).where(leases.c.expires_at > now))
    return {row.name: row.holder for row in rows if not _is_dead(row.holder)}


def _is_dead(holder: str) -> bool:
    """Whether the holder's process has ended. That can be known only on this machine."""
    host, pid, _ = holder.rsplit(" ", 2)
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 only asks whether it exists
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
