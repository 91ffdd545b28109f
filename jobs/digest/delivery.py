"""Empties the outbox."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from jobs.runtime import Runtime
from jobs.signals import finishing
from tracker.digest.channels import CHANNELS, destinations
from tracker.digest.channels.base import DeliveryError, Fault
from tracker.errors import StoppedError, UsageError
from tracker.settings import Settings
from tracker.store import outbox
from tracker.store.digest_tables import Delivery, DeliveryState, Digest
from tracker.store.outbox import Destination

log = logging.getLogger(__name__)

REDIRECT_HINT = "If an address was replaced, run `digest retry NAME --to NEW_ADDRESS`."

_FIRST_RETRY = timedelta(minutes=1)
_LONGEST_RETRY = timedelta(hours=6)
_MOST_ATTEMPTS = 14  # about a day and a half
_OUTLOOKS = {
    DeliveryState.PENDING: "A worker will try again.",
    DeliveryState.HELD: "It is kept until then. A worker or `digest retry` will send it.",
    DeliveryState.FAILED: "Only `digest retry` will try it again.",
}


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of a delivery's turn, in one line."""

    text: str
    failed: bool = False


def deliver_due(runtime: Runtime, digest_id: int | None = None) -> list[str]:
    """Try each delivery whose time has come, and return what went wrong."""
    with runtime.db.read() as connection:
        pending = outbox.due(connection, runtime.clock.now(), digest_id)

    failures = []
    for delivery in pending:
        outcome = _deliver(runtime, delivery)
        if outcome is None:
            continue
        if outcome.failed:
            failures.append(outcome.text)
        else:
            log.info(outcome.text)
    return failures


def release_held(runtime: Runtime) -> None:
    """Make the held deliveries due. A worker starts with this, as its settings may be mended."""
    with runtime.db.write() as connection:
        outbox.make_held_due(connection, runtime.clock.now())


def retry_failed(runtime: Runtime, name: str | None = None) -> Iterator[Outcome]:
    """Try at once each delivery whose last try failed, of one subscription or of all."""
    with runtime.db.read() as connection:
        unsent = outbox.unsent_after_failure(connection, name)
    return _deliver_now(runtime, unsent)


def redirect_failed(runtime: Runtime, name: str, to: Destination) -> Iterator[Outcome]:
    """Send a new destination the digests that failed for one that the settings no longer have.

    The failed deliveries are kept, so that several new destinations can each be sent the digests.
    """
    with runtime.db.write() as connection:
        for delivery in outbox.unsent_after_failure(connection, name):
            if delivery.channel == to.channel and _is_removed(connection, runtime, delivery):
                outbox.drop(connection, delivery)
                outbox.queue(connection, delivery.digest_id, [to], runtime.clock.now())
        unsent = outbox.unsent_to(connection, name, to)
    return _deliver_now(runtime, unsent)


def _deliver_now(runtime: Runtime, unsent: list[Delivery]) -> Iterator[Outcome]:
    for delivery in unsent:
        if _is_being_sent(delivery, runtime.clock.now()):
            yield _left_to_another(delivery)
            continue
        outcome = _deliver(runtime, delivery)
        if outcome is not None:
            yield outcome


def _is_being_sent(delivery: Delivery, now: datetime) -> bool:
    """Whether a worker has claimed it, and is not yet taken for dead."""
    if delivery.state != DeliveryState.SENDING or delivery.due_at is None:
        return False
    return delivery.due_at > now


def _left_to_another(delivery: Delivery) -> Outcome:
    return Outcome(f"{delivery.channel} {delivery.destination}: Another worker has taken it on.")


def _deliver(runtime: Runtime, delivery: Delivery) -> Outcome | None:
    """Give a delivery its turn. None for one that was dropped and still has nowhere to go."""
    runtime.clock.sleep(0)  # raises if the process has been told to stop
    # A message that was taken but not recorded would be sent again.
    with finishing("the delivery in flight"):
        return _claim_and_send(runtime, delivery)


def _claim_and_send(runtime: Runtime, delivery: Delivery) -> Outcome | None:
    """Claim a delivery, send it and record that, with no transaction open while it is sent."""
    with runtime.db.write() as connection:
        if delivery.error and _is_removed(connection, runtime, delivery):
            return _drop(connection, delivery)
        digest = outbox.claim(connection, delivery, runtime.clock.now())
    if digest is None:
        return _left_to_another(delivery)

    place = f"{delivery.channel} {delivery.destination}"
    try:
        _send(runtime.settings, digest, Destination(delivery.channel, delivery.destination))
    except DeliveryError as error:
        outlook = _record_failure(runtime, delivery, error)
        return Outcome(f"{place}: {error} {outlook}", failed=True)

    with runtime.db.write() as connection:
        outbox.record_sent(connection, delivery, runtime.clock.now())
    return Outcome(f"Sent {digest.name} of {digest.made_at:%Y-%m-%d} to {place}.")


def _is_removed(connection: Connection, runtime: Runtime, delivery: Delivery) -> bool:
    """Whether the settings no longer send the delivery's subscription to its destination."""
    name = outbox.subscription_name(connection, delivery)
    destination = Destination(delivery.channel, delivery.destination)
    for subscription in runtime.settings.digests:
        if subscription.name == name:
            return destination not in destinations(subscription)
    return True


def _drop(connection: Connection, delivery: Delivery) -> Outcome | None:
    if delivery.state == DeliveryState.DROPPED:
        return None
    outbox.drop(connection, delivery)
    place = f"{delivery.channel} {delivery.destination}"
    return Outcome(f"{place}: Not sent, because the settings no longer have it. {REDIRECT_HINT}")


def _send(settings: Settings, digest: Digest, to: Destination) -> None:
    """Hand the digest to its channel. Any failure becomes a DeliveryError."""
    try:
        channel = CHANNELS[to.channel](settings, to.address)
        channel.send(digest)
    except (DeliveryError, StoppedError):
        raise
    except UsageError as error:
        raise DeliveryError(str(error), fault=Fault.MENDABLE) from None
    except Exception as error:
        # A library's own words might quote a secret.
        raise DeliveryError(f"Sending failed with {type(error).__name__}.") from None


def _record_failure(runtime: Runtime, delivery: Delivery, error: DeliveryError) -> str:
    """Store a failed try, and return a sentence on what happens next."""
    state = _state_after(delivery, error)
    retry_at = None
    if state != DeliveryState.FAILED:
        retry_at = runtime.clock.now() + _wait_after(delivery, error)
    with runtime.db.write() as connection:
        outbox.record_failure(connection, delivery, str(error), state, retry_at)
    return _OUTLOOKS[state]


def _state_after(delivery: Delivery, error: DeliveryError) -> DeliveryState:
    if error.fault is Fault.PERMANENT:
        return DeliveryState.FAILED
    # One that was held may have used up its tries, and must outlast a hiccup after the mending.
    if error.fault is Fault.MENDABLE or delivery.state == DeliveryState.HELD:
        return DeliveryState.HELD
    attempts_made = delivery.attempts + 1  # the row was read before this try
    if attempts_made >= _MOST_ATTEMPTS:
        return DeliveryState.FAILED
    return DeliveryState.PENDING


def _wait_after(delivery: Delivery, error: DeliveryError) -> timedelta:
    doublings = min(delivery.attempts, _MOST_ATTEMPTS)  # a held one's would overflow in the end
    backoff: timedelta = min(_FIRST_RETRY * 2**doublings, _LONGEST_RETRY)
    requested_wait = timedelta(seconds=error.retry_after)
    return max(backoff, requested_wait)
