"""Sends the digests in the outbox, and schedules retries of those that fail."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from jobs.runtime import Runtime
from jobs.signals import finishing
from tracker.digest.channels import CHANNELS, destinations
from tracker.digest.channels.base import DeliveryError, FailureKind
from tracker.errors import StoppedError, UsageError
from tracker.reports.service.archive import NEXT_STEPS
from tracker.settings import Settings
from tracker.store import outbox
from tracker.store.digest_tables import DeliveryState, DigestRow, OutboxRow
from tracker.store.outbox import DigestDestination

log = logging.getLogger(__name__)

REDIRECT_HINT = "If an address was replaced, run `digest retry NAME --to NEW_ADDRESS`."

_FIRST_RETRY_DELAY = timedelta(minutes=1)
_MAX_RETRY_DELAY = timedelta(hours=6)
_MAX_ATTEMPTS = 14  # about a day and a half


@dataclass(frozen=True, slots=True)
class DeliveryResult:
    """The result of one attempt to deliver, as a line for the user."""

    text: str
    failed: bool = False


def deliver_due(runtime: Runtime, digest_id: int | None = None) -> list[str]:
    """Try each delivery that is due, and return the error messages."""
    with runtime.db.read() as connection:
        pending = outbox.due(connection, runtime.clock.now(), digest_id)

    failures = []
    for delivery in pending:
        result = _deliver(runtime, delivery)
        if result is None:
            continue
        if result.failed:
            failures.append(result.text)
        else:
            log.info(result.text)
    return failures


def release_held(runtime: Runtime) -> None:
    """Make the held deliveries due. A worker starts with this, as the cause may now be fixed."""
    with runtime.db.write() as connection:
        outbox.make_held_due(connection, runtime.clock.now())


def retry_failed(runtime: Runtime, name: str | None = None) -> Iterator[DeliveryResult]:
    """Try at once each delivery whose last try failed, of one subscription or of all."""
    with runtime.db.read() as connection:
        unsent = outbox.unsent_after_failure(connection, name)
    return _deliver_now(runtime, unsent)


def redirect_failed(runtime: Runtime, name: str, to: DigestDestination) -> Iterator[DeliveryResult]:
    """Send to a new destination the digests that failed for a destination that was removed.

    The failed deliveries are kept, so that several new destinations can each be sent the digests.
    """
    with runtime.db.write() as connection:
        for delivery in outbox.unsent_after_failure(connection, name):
            if delivery.channel == to.channel and _is_removed(connection, runtime, delivery):
                outbox.drop(connection, delivery)
                outbox.queue(connection, delivery.digest_id, [to], runtime.clock.now())
        unsent = outbox.unsent_to(connection, name, to)
    return _deliver_now(runtime, unsent)


def _deliver_now(runtime: Runtime, unsent: list[OutboxRow]) -> Iterator[DeliveryResult]:
    for delivery in unsent:
        if _is_being_sent(delivery, runtime.clock.now()):
            yield _claimed_by_another_worker(delivery)
            continue
        result = _deliver(runtime, delivery)
        if result is not None:
            yield result


def _is_being_sent(delivery: OutboxRow, now: datetime) -> bool:
    """Whether a worker has claimed the delivery, and the claim has not expired."""
    if delivery.state != DeliveryState.SENDING or delivery.due_at is None:
        return False
    return delivery.due_at > now


def _claimed_by_another_worker(delivery: OutboxRow) -> DeliveryResult:
    return DeliveryResult(
        f"{delivery.channel} {delivery.destination}: Another worker is sending it."
    )


def _deliver(runtime: Runtime, delivery: OutboxRow) -> DeliveryResult | None:
    """Try a delivery. Return None if it was already dropped and its destination is still gone."""
    runtime.clock.sleep(0)  # raises if the process is stopping
    # A message that was sent but not recorded would be sent again.
    with finishing("the delivery in flight"):
        return _claim_and_send(runtime, delivery)


def _claim_and_send(runtime: Runtime, delivery: OutboxRow) -> DeliveryResult | None:
    """Claim a delivery, send it and record that, with no transaction open while it is sent."""
    with runtime.db.write() as connection:
        if delivery.error and _is_removed(connection, runtime, delivery):
            return _drop(connection, delivery)
        digest = outbox.claim(connection, delivery, runtime.clock.now())
    if digest is None:
        return _claimed_by_another_worker(delivery)

    label = f"{delivery.channel} {delivery.destination}"
    try:
        _send(runtime.settings, digest, DigestDestination(delivery.channel, delivery.destination))
    except DeliveryError as error:
        next_step = _record_failure(runtime, delivery, error)
        return DeliveryResult(f"{label}: {error} {next_step}", failed=True)

    with runtime.db.write() as connection:
        outbox.record_sent(connection, delivery, runtime.clock.now())
    return DeliveryResult(f"Sent {digest.name} of {digest.made_at:%Y-%m-%d} to {label}.")


def _is_removed(connection: Connection, runtime: Runtime, delivery: OutboxRow) -> bool:
    """Whether the settings no longer send the delivery's subscription to its destination."""
    name = outbox.subscription_name(connection, delivery)
    destination = DigestDestination(delivery.channel, delivery.destination)
    for subscription in runtime.settings.digests:
        if subscription.name == name:
            return destination not in destinations(subscription)
    return True


def _drop(connection: Connection, delivery: OutboxRow) -> DeliveryResult | None:
    if delivery.state == DeliveryState.DROPPED:
        return None
    outbox.drop(connection, delivery)
    label = f"{delivery.channel} {delivery.destination}"
    return DeliveryResult(
        f"{label}: Not sent, because the settings no longer have it. {REDIRECT_HINT}"
    )


def _send(settings: Settings, digest: DigestRow, to: DigestDestination) -> None:
    """Hand the digest to its channel. Any failure becomes a DeliveryError."""
    try:
        channel = CHANNELS[to.channel](settings, to.address)
        channel.send(digest)
    except (DeliveryError, StoppedError):
        raise
    except UsageError as error:
        raise DeliveryError(str(error), kind=FailureKind.NEEDS_FIX) from None
    except Exception as error:
        # A library's error message might quote a secret.
        raise DeliveryError(f"Sending failed with {type(error).__name__}.") from None


def _record_failure(runtime: Runtime, delivery: OutboxRow, error: DeliveryError) -> str:
    """Store a failed try, and return a sentence on what happens next."""
    state = _state_after(delivery, error)
    retry_at = None
    if state != DeliveryState.FAILED:
        retry_at = runtime.clock.now() + _wait_after(delivery, error)
    with runtime.db.write() as connection:
        outbox.record_failure(connection, delivery, str(error), state, retry_at)
    return NEXT_STEPS[state]


def _state_after(delivery: OutboxRow, error: DeliveryError) -> DeliveryState:
    if error.kind is FailureKind.PERMANENT:
        return DeliveryState.FAILED
    # A held delivery may have used up its attempts. A transient error must not then end it.
    if error.kind is FailureKind.NEEDS_FIX or delivery.state == DeliveryState.HELD:
        return DeliveryState.HELD
    attempts_made = delivery.attempts + 1  # the row was read before this try
    if attempts_made >= _MAX_ATTEMPTS:
        return DeliveryState.FAILED
    return DeliveryState.PENDING


def _wait_after(delivery: OutboxRow, error: DeliveryError) -> timedelta:
    doublings = min(delivery.attempts, _MAX_ATTEMPTS)  # held deliveries are retried without limit
    backoff: timedelta = min(_FIRST_RETRY_DELAY * 2**doublings, _MAX_RETRY_DELAY)
    requested_wait = timedelta(seconds=error.retry_after)
    return max(backoff, requested_wait)
