"""Leases, so that of many workers one polls a repository, and another takes over if it dies."""

import os
import socket
import uuid
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from tracker.store import bulk
from tracker.store.tables import leases

TERM = timedelta(seconds=45)


def new_holder() -> str:
    """A name that tells this holder's machine and process."""
    return f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex[:8]}"


def take(connection: Connection, name: str, holder: str, now: datetime) -> bool:
    """Take a lease that is free, has run out or was left by a dead process; or extend one's own."""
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
    """False if someone else has had the lease since."""
    own = leases.update().where(leases.c.name == name, leases.c.holder == holder)
    return connection.execute(own, {"expires_at": now + TERM}).rowcount == 1


def is_held_by(connection: Connection, name: str, holder: str) -> bool:
    """False if someone else has had the lease since. Unlike `extend`, it locks nothing."""
    current: str | None = connection.scalar(select(leases.c.holder).where(leases.c.name == name))
    return current == holder


def release(connection: Connection, name: str, holder: str) -> bool:
    """Give the lease back. False if someone else has had it since."""
    own = leases.delete().where(leases.c.name == name, leases.c.holder == holder)
    return connection.execute(own).rowcount == 1


def holders(connection: Connection, now: datetime) -> dict[str, str]:
    """The living holder of each lease that is taken."""
    rows = connection.execute(select(leases).where(leases.c.expires_at > now))
    return {row.name: row.holder for row in rows if not _is_dead(row.holder)}


def _is_dead(holder: str) -> bool:
    """Only a process of this machine can be known to have died."""
    host, pid, _ = holder.rsplit(" ", 2)
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 only asks whether it exists
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
