"""Empties the outbox."""

import logging
from datetime import datetime, timedelta

from jobs.runtime import Runtime
from tracker.digest.channels import CHANNELS
from tracker.digest.channels.base import DeliveryError
from tracker.errors import StoppedError, UsageError
from tracker.settings import Settings
from tracker.store import outbox
from tracker.store.digest_tables import Delivery, Digest

log = logging.getLogger(__name__)

_FIRST_RETRY = timedelta(minutes=1)
_LONGEST_RETRY = timedelta(hours=6)
_MOST_ATTEMPTS = 14  # about a day and a half


def deliver_due(runtime: Runtime, digest_id: int | None = None) -> list[str]:
    """Try each pending delivery whose time has come, and return what went wrong."""
    with runtime.db.read() as connection:
        pending = outbox.due(connection, runtime.clock.now(), digest_id)

    failures = []
    for delivery in pending:
        runtime.clock.sleep(0)  # raises if the process has been told to stop
        try:
            _deliver(runtime, delivery)
        except DeliveryError as error:
            retry_at = _retry_time(delivery, error, runtime.clock.now())
            with runtime.db.write() as connection:
                outbox.record_failure(connection, delivery, str(error), retry_at)
            outlook = "A worker will try again." if retry_at else "It will not be tried again."
            failures.append(f"{delivery.channel} {delivery.destination}: {error} {outlook}")
    return failures


def _deliver(runtime: Runtime, delivery: Delivery) -> None:
    """Claim a delivery, send it and record that, with no transaction open while it is sent."""
    with runtime.db.write() as connection:
        digest = outbox.claim(connection, delivery, runtime.clock.now())
    if digest is None:
        return

    _send(runtime.settings, delivery, digest)

    with runtime.db.write() as connection:
        outbox.record_sent(connection, delivery, runtime.clock.now())
    log.info("Sent %s to %s %s.", digest.name, delivery.channel, delivery.destination)


def _send(settings: Settings, delivery: Delivery, digest: Digest) -> None:
    """Hand the digest to its channel. Any failure becomes a DeliveryError."""
    try:
        channel = CHANNELS[delivery.channel](settings, delivery.destination)
        channel.send(digest)
    except (DeliveryError, StoppedError):
        raise
    except UsageError as error:
        raise DeliveryError(str(error)) from None
    except Exception as error:
        # A library's own words might quote a secret.
        raise DeliveryError(f"Sending failed with {type(error).__name__}.") from None


def _retry_time(delivery: Delivery, error: DeliveryError, now: datetime) -> datetime | None:
    """When to try again, or None to give up."""
    attempts_made = delivery.attempts + 1  # the row was read before this try
    if error.permanent or attempts_made >= _MOST_ATTEMPTS:
        return None
    backoff: timedelta = min(_FIRST_RETRY * 2**delivery.attempts, _LONGEST_RETRY)
    requested_wait = timedelta(seconds=error.retry_after)
    return now + max(backoff, requested_wait)
