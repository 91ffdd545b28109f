"""The tables of the digests: each subscription's progress, the archive, and the outbox."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field, SQLModel

from tracker.store.columns import instant, owned_by, table_of


class SubscriptionRow(SQLModel, table=True):
    """The progress of a `[[digests]]` entry of the settings."""

    __tablename__ = "subscriptions"

    name: str = Field(primary_key=True)
    served_at: datetime = instant()  # on this machine's clock; any later slot is due
    ledger: dict[str, Any] = Field(sa_type=JSON)  # what has been reported to its readers


class DigestRow(SQLModel, table=True):
    """A digest as it was rendered, so that a retry sends the same words."""

    __tablename__ = "digests"
    __table_args__ = (UniqueConstraint("name", "slot", name="uq_digests_slot"),)

    id: int = Field(primary_key=True)
    name: str
    slot: datetime | None = instant()  # None if it was sent by hand
    made_at: datetime = instant()
    start: datetime = instant()
    end: datetime = instant()
    subject: str
    facts: dict[str, Any] = Field(sa_type=JSON)
    text: str
    markdown: str
    html: str
    slack: list[dict[str, Any]] = Field(sa_type=JSON)
    chart: bytes | None


class DeliveryState(StrEnum):
    """The state of a delivery."""

    PENDING = "pending"  # waiting for the first attempt, or for a retry after a transient error
    SENDING = "sending"
    SENT = "sent"
    HELD = "held"  # waiting for an operator to fix something; retried without limit
    FAILED = "failed"  # given up, until `digest retry`
    DROPPED = "dropped"  # the settings no longer have its destination


class OutboxRow(SQLModel, table=True):
    """The delivery of one digest to one destination."""

    __tablename__ = "deliveries"
    __table_args__ = (
        UniqueConstraint("digest_id", "channel", "destination", name="uq_deliveries_destination"),
    )

    id: int = Field(primary_key=True)
    digest_id: int = owned_by("digests")
    channel: str
    destination: str  # an address, a folder, or the name of a variable; never a secret
    state: str  # a DeliveryState
    attempts: int
    due_at: datetime | None = instant(index=True)  # None once it is sent or given up
    sent_at: datetime | None = instant()
    error: str


subscriptions = table_of(SubscriptionRow)
digests = table_of(DigestRow)
deliveries = table_of(OutboxRow)
