"""The digests that were made, the state of their deliveries, and the digests that are due."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, or_, select

from tracker.reports.reader import Reader
from tracker.store.digest_tables import (
    DeliveryState,
    DigestRow,
    deliveries,
    digests,
    subscriptions,
)
from tracker.subscription import Subscription

_GRACE = timedelta(minutes=1)  # a running worker looks for work every few seconds

# What happens next to a delivery that has not arrived.
NEXT_STEPS = {
    DeliveryState.PENDING: "It will be retried.",
    DeliveryState.SENDING: "It is being retried.",
    DeliveryState.HELD: "It is queued until you fix that. A worker or `digest retry` will send it.",
    DeliveryState.FAILED: "Only `digest retry` will try it again.",
}


@dataclass(frozen=True, slots=True)
class Archived:
    """A digest in the archive, without its content."""

    id: int
    name: str
    made_at: datetime
    start: datetime
    end: datetime
    subject: str


@dataclass(frozen=True, slots=True)
class DeliveryRow:
    """The state of one digest's delivery to one destination."""

    name: str
    made_at: datetime
    channel: str
    destination: str
    state: str
    attempts: int
    due_at: datetime | None
    error: str

    @property
    def needs_a_person(self) -> bool:
        return self.state in (DeliveryState.HELD, DeliveryState.FAILED)

    def next_step(self, now: datetime) -> str:
        """What happens next to a delivery that has not arrived."""
        if self.due_at and self.due_at < now - _GRACE and not self.needs_a_person:
            return "It is overdue. Check that a worker is running."
        return NEXT_STEPS[DeliveryState(self.state)]


@dataclass(frozen=True, slots=True)
class Schedule:
    """When a subscription's next digest is due."""

    subscription: Subscription
    has_started: bool  # a worker has seen the subscription
    due_at: datetime
    is_missed: bool  # that time has passed, and no worker has made the digest


def archive(reader: Reader, most: int = 200) -> list[Archived]:
    """Newest first."""
    query = select(*digests.c["id", "name", "made_at", "start", "end", "subject"])
    query = query.order_by(digests.c.made_at.desc(), digests.c.id.desc()).limit(most)
    return [Archived(*row) for row in reader.rows(query)]


def archived(reader: Reader, digest_id: int) -> DigestRow:
    """One digest, with its content."""
    (row,) = reader.rows(select(digests).where(digests.c.id == digest_id))
    return DigestRow(**row._asdict())


def stored_facts(reader: Reader, digest_id: int) -> dict[str, Any] | None:
    """A digest's JSON as it was stored, or None if no digest has this id."""
    rows = reader.rows(select(digests.c.facts).where(digests.c.id == digest_id))
    return rows[0].facts if rows else None


def delivery_states(reader: Reader, most: int = 200) -> list[DeliveryRow]:
    """Newest first."""
    return [DeliveryRow(*row) for row in reader.rows(_deliveries().limit(most))]


def undelivered(reader: Reader, now: datetime) -> list[DeliveryRow]:
    """The deliveries that have failed or are overdue, however old they are. Newest first."""
    has_failed = (deliveries.c.error != "") & (deliveries.c.state != DeliveryState.DROPPED)
    query = _deliveries().where(or_(has_failed, deliveries.c.due_at < now - _GRACE))
    return [DeliveryRow(*row) for row in reader.rows(query)]


def schedules(
    reader: Reader, wanted: list[Subscription], *, now: datetime, known_since: datetime
) -> list[Schedule]:
    """The schedule of each subscription.

    The database knows nothing of a subscription that no worker has seen. Its first digest is
    taken to be due after `known_since`, when the caller read the settings.
    """
    served = dict(reader.rows(select(subscriptions.c.name, subscriptions.c.served_at)))
    # The sample data has no worker, and never sends anything.
    is_sample = any(repo.sample for repo in reader.all_repos)
    found = []
    for subscription in wanted:
        last = now if is_sample else served.get(subscription.name, known_since)
        due_at = subscription.next_slot(last)
        schedule = Schedule(
            subscription=subscription,
            has_started=is_sample or subscription.name in served,
            due_at=due_at,
            is_missed=due_at < now - _GRACE,
        )
        found.append(schedule)
    return found


def _deliveries() -> Select[Any]:
    columns = deliveries.c["channel", "destination", "state", "attempts", "due_at", "error"]
    query = select(digests.c.name, digests.c.made_at, *columns).join_from(deliveries, digests)
    return query.order_by(deliveries.c.id.desc())
