"""The digests' writes. Work is claimed by a conditional UPDATE, so only one worker gets it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, select

from tracker.store import bulk
from tracker.store.digest_tables import (
    Delivery,
    Digest,
    Subscription,
    deliveries,
    digests,
    subscriptions,
)

_TIME_TO_SEND = timedelta(minutes=10)  # after it, the sender is taken for dead


def subscription(connection: Connection, name: str) -> Subscription | None:
    row = connection.execute(select(subscriptions).where(subscriptions.c.name == name)).first()
    return Subscription(**row._asdict()) if row else None


def subscribe(connection: Connection, name: str, now: datetime, ledger: dict[str, Any]) -> None:
    row = {"name": name, "served_at": now, "ledger": ledger}
    bulk.insert_missing(connection, subscriptions, [row])


def advance(
    connection: Connection, old: Subscription, now: datetime, ledger: dict[str, Any]
) -> bool:
    """False if another worker has served the subscription since it was read."""
    unchanged = (subscriptions.c.name == old.name, subscriptions.c.served_at == old.served_at)
    values = {"served_at": now, "ledger": ledger}
    return connection.execute(subscriptions.update().where(*unchanged), values).rowcount == 1


def add(
    connection: Connection, digest: bulk.Values, destinations: Iterable[tuple[str, str]]
) -> int:
    """Archive a digest, with one pending delivery for each channel and destination."""
    digest_id: int = connection.execute(
        digests.insert().returning(digests.c.id), digest
    ).scalar_one()
    pending = {"state": "pending", "attempts": 0, "due_at": digest["made_at"], "error": ""}
    rows = [
        {"digest_id": digest_id, "channel": channel, "destination": destination, **pending}
        for channel, destination in dict.fromkeys(destinations)
    ]
    bulk.insert(connection, deliveries, rows)
    return digest_id


def clear(connection: Connection) -> None:
    for table in (digests, subscriptions):
        connection.execute(table.delete())


def due(connection: Connection, now: datetime, digest_id: int | None = None) -> list[Delivery]:
    query = select(deliveries).where(deliveries.c.due_at <= now).order_by(deliveries.c.id)
    if digest_id is not None:
        query = query.where(deliveries.c.digest_id == digest_id)
    return [Delivery(**row._asdict()) for row in connection.execute(query)]


def claim(connection: Connection, delivery: Delivery, now: datetime) -> Digest | None:
    """The digest to send, unless another worker got there first."""
    unclaimed = (deliveries.c.attempts == delivery.attempts, deliveries.c.due_at <= now)
    statement = deliveries.update().where(deliveries.c.id == delivery.id, *unclaimed)
    values = {"attempts": delivery.attempts + 1, "due_at": now + _TIME_TO_SEND}
    if not connection.execute(statement, values).rowcount:
        return None
    row = connection.execute(select(digests).where(digests.c.id == delivery.digest_id)).one()
    return Digest(**row._asdict())


def record_sent(connection: Connection, delivery: Delivery, now: datetime) -> None:
    values = {"state": "sent", "sent_at": now, "due_at": None, "error": ""}
    connection.execute(deliveries.update().where(deliveries.c.id == delivery.id), values)


def record_failure(
    connection: Connection, delivery: Delivery, error: str, retry_at: datetime | None
) -> None:
    values = {"state": "pending" if retry_at else "failed", "due_at": retry_at, "error": error}
    connection.execute(deliveries.update().where(deliveries.c.id == delivery.id), values)
