"""Stores digests and deliveries. A conditional UPDATE claims work, so only one worker gets it."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Update, select

from tracker.store import bulk
from tracker.store.digest_tables import (
    DeliveryState,
    DigestRow,
    OutboxRow,
    SubscriptionRow,
    deliveries,
    digests,
    subscriptions,
)
from tracker.store.tables import targets

_SEND_TIMEOUT = timedelta(minutes=10)  # after this, another worker may claim the delivery


class DigestDestination(NamedTuple):
    """One place that a digest goes to."""

    channel: str
    address: str  # a recipient, a folder, or the name of a variable; never a secret


class ArchivedFacts(NamedTuple):
    """An archived digest, without its rendered forms."""

    id: int
    name: str
    facts: dict[str, Any]


def subscription(connection: Connection, name: str) -> SubscriptionRow | None:
    """A subscription's progress, or None if it has not started."""
    row = connection.execute(select(subscriptions).where(subscriptions.c.name == name)).first()
    if row is None:
        return None
    return SubscriptionRow(**row._asdict())


def all_subscriptions(connection: Connection) -> list[SubscriptionRow]:
    """Every subscription that has started, whether or not the settings still have it."""
    rows = connection.execute(select(subscriptions))
    return [SubscriptionRow(**row._asdict()) for row in rows]


def subscribe(connection: Connection, name: str, now: datetime, ledger: dict[str, Any]) -> None:
    """Start a subscription, unless another worker has just started it."""
    row = {"name": name, "served_at": now, "ledger": ledger}
    bulk.insert_missing(connection, subscriptions, [row])


def advance(
    connection: Connection, old: SubscriptionRow, now: datetime, ledger: dict[str, Any]
) -> bool:
    """Mark a subscription as served. False if another worker has done so since it was read."""
    statement = (
        subscriptions.update()
        .where(subscriptions.c.name == old.name, subscriptions.c.served_at == old.served_at)
        .values(served_at=now, ledger=ledger)
    )
    return connection.execute(statement).rowcount == 1


def replace_ledger(connection: Connection, name: str, ledger: dict[str, Any]) -> None:
    """Rewrite a subscription's ledger, without moving its schedule."""
    statement = subscriptions.update().where(subscriptions.c.name == name).values(ledger=ledger)
    connection.execute(statement)


def stored_targets(connection: Connection) -> set[int]:
    """The ids of all the targets that a ledger can still refer to."""
    return set(connection.scalars(select(targets.c.id)))


def add(
    connection: Connection, digest: bulk.Values, destinations: Iterable[DigestDestination]
) -> int:
    """Archive a digest, with one pending delivery for each destination, and return its id."""
    inserted = connection.execute(digests.insert().returning(digests.c.id), digest)
    digest_id: int = inserted.scalar_one()
    queue(connection, digest_id, destinations, digest["made_at"])
    return digest_id


def queue(
    connection: Connection,
    digest_id: int,
    destinations: Iterable[DigestDestination],
    due_at: datetime,
) -> None:
    """Add a pending delivery for each destination that the digest does not have yet."""
    rows = []
    for destination in destinations:
        row = {
            "digest_id": digest_id,
            "channel": destination.channel,
            "destination": destination.address,
            "state": DeliveryState.PENDING,
            "attempts": 0,
            "due_at": due_at,
            "error": "",
        }
        rows.append(row)
    bulk.insert_missing(connection, deliveries, rows)


def archived_facts(connection: Connection) -> Iterator[ArchivedFacts]:
    """The facts of every archived digest."""
    for row in connection.execute(select(digests.c.id, digests.c.name, digests.c.facts)):
        yield ArchivedFacts(id=row.id, name=row.name, facts=row.facts)


def remove(connection: Connection, digest_id: int) -> None:
    """Delete an archived digest. Its deliveries are deleted too."""
    connection.execute(digests.delete().where(digests.c.id == digest_id))


def clear(connection: Connection) -> None:
    """Delete every digest, delivery and subscription."""
    connection.execute(digests.delete())
    connection.execute(subscriptions.delete())


def due(connection: Connection, now: datetime, digest_id: int | None = None) -> list[OutboxRow]:
    """The deliveries that are due, of one digest or of all, oldest first."""
    query = select(deliveries).where(deliveries.c.due_at <= now).order_by(deliveries.c.id)
    if digest_id is not None:
        query = query.where(deliveries.c.digest_id == digest_id)
    return [OutboxRow(**row._asdict()) for row in connection.execute(query)]


def unsent_after_failure(connection: Connection, name: str | None = None) -> list[OutboxRow]:
    """The deliveries whose last try failed, of one subscription or of all, oldest first."""
    query = select(deliveries).where(deliveries.c.error != "").order_by(deliveries.c.id)
    if name is not None:
        query = query.join(digests).where(digests.c.name == name)
    return [OutboxRow(**row._asdict()) for row in connection.execute(query)]


def unsent_to(connection: Connection, name: str, to: DigestDestination) -> list[OutboxRow]:
    """A subscription's deliveries to one destination that have not been sent, oldest first."""
    query = (
        select(deliveries)
        .join(digests)
        .where(
            digests.c.name == name,
            deliveries.c.channel == to.channel,
            deliveries.c.destination == to.address,
            deliveries.c.state != DeliveryState.SENT,
        )
        .order_by(deliveries.c.id)
    )
    return [OutboxRow(**row._asdict()) for row in connection.execute(query)]


def make_held_due(connection: Connection, now: datetime) -> None:
    """End the wait of every held delivery."""
    is_held = deliveries.c.state == DeliveryState.HELD
    connection.execute(deliveries.update().where(is_held).values(due_at=now))


def subscription_name(connection: Connection, delivery: OutboxRow) -> str | None:
    """The name of the delivery's digest, or None if that has been deleted."""
    query = select(digests.c.name).where(digests.c.id == delivery.digest_id)
    name: str | None = connection.scalar(query)
    return name


def claim(connection: Connection, delivery: OutboxRow, now: datetime) -> DigestRow | None:
    """Claim a delivery, and return its digest. None if another worker got there first."""
    statement = _update_if_unchanged(delivery).values(
        state=DeliveryState.SENDING,
        attempts=delivery.attempts + 1,
        due_at=now + _SEND_TIMEOUT,
    )
    if connection.execute(statement).rowcount == 0:
        return None
    row = connection.execute(select(digests).where(digests.c.id == delivery.digest_id)).one()
    return DigestRow(**row._asdict())


def drop(connection: Connection, delivery: OutboxRow) -> None:
    """Stop trying a delivery, unless another worker has claimed it."""
    statement = _update_if_unchanged(delivery).values(state=DeliveryState.DROPPED, due_at=None)
    connection.execute(statement)


def record_sent(connection: Connection, delivery: OutboxRow, now: datetime) -> None:
    """Record that the delivery was sent, unless another worker has already recorded that.

    This applies even if the claim has expired, so that no further copy is sent.
    """
    statement = (
        deliveries.update()
        .where(deliveries.c.id == delivery.id, deliveries.c.state != DeliveryState.SENT)
        .values(state=DeliveryState.SENT, sent_at=now, due_at=None, error="")
    )
    connection.execute(statement)


def record_failure(
    connection: Connection,
    delivery: OutboxRow,
    error: str,
    state: DeliveryState,
    retry_at: datetime | None,
) -> None:
    """Record that the claimed attempt failed, unless another worker has taken over since."""
    statement = (
        deliveries.update()
        .where(
            deliveries.c.id == delivery.id,
            deliveries.c.state == DeliveryState.SENDING,
            deliveries.c.attempts == delivery.attempts + 1,
        )
        .values(state=state, due_at=retry_at, error=error)
    )
    connection.execute(statement)


def _update_if_unchanged(delivery: OutboxRow) -> Update:
    """An UPDATE that matches no row if the delivery has been claimed or ended since it was read."""
    return deliveries.update().where(
        deliveries.c.id == delivery.id,
        deliveries.c.state == delivery.state,
        deliveries.c.attempts == delivery.attempts,
    )
