"""The digests that were made, and the state of their deliveries."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select

from tracker.reports.reader import Reader
from tracker.store.digest_tables import DeliveryState, DigestRow, deliveries, digests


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
    columns = deliveries.c["channel", "destination", "state", "attempts", "due_at", "error"]
    query = select(digests.c.name, digests.c.made_at, *columns).join_from(deliveries, digests)
    query = query.order_by(deliveries.c.id.desc()).limit(most)
    return [DeliveryRow(*row) for row in reader.rows(query)]


def troubled(states: list[DeliveryRow]) -> list[DeliveryRow]:
    """The latest delivery to each destination, if that delivery has not succeeded."""
    latest = {(row.name, row.channel, row.destination): row for row in reversed(states)}
    return [row for row in latest.values() if row.error and row.state != DeliveryState.DROPPED]
