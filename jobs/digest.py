"""Makes the digests that are due, and empties the outbox."""

import logging
from dataclasses import asdict
from datetime import datetime, timedelta

from sqlalchemy import Connection

from jobs.runtime import Runtime
from tracker.digest.channels import CHANNELS, destinations
from tracker.digest.channels.base import DeliveryError
from tracker.digest.compose import Composer, filter_of
from tracker.digest.facts import Digest
from tracker.digest.ledger import Ledger
from tracker.digest.render import Message, render
from tracker.errors import NoDataError, StoppedError, UsageError
from tracker.reports.query.reader import Reader, reading
from tracker.reports.service.health import health
from tracker.settings import Settings
from tracker.store import outbox
from tracker.store.digest_tables import Delivery
from tracker.subscription import Subscription

log = logging.getLogger(__name__)

_FIRST_RETRY = timedelta(minutes=1)
_LONGEST_RETRY = timedelta(hours=6)
_MOST_ATTEMPTS = 14  # about a day and a half


def check_subscriptions(settings: Settings) -> None:
    """Stop the start on a mistake that would otherwise show only when a digest is due."""
    for number, subscription in enumerate(settings.digests, start=1):
        try:
            check_subscription(settings, subscription)
        except UsageError as error:
            raise UsageError(f"digests[{number}] ({subscription.name}): {error}") from None


def check_subscription(settings: Settings, subscription: Subscription) -> None:
    if unknown := set(subscription.repos) - set(settings.repos):
        raise UsageError(f"repos has {min(unknown)}. Choose from: {', '.join(settings.repos)}.")
    for channel, destination in destinations(subscription):
        CHANNELS[channel](settings, destination)


def make_due(runtime: Runtime) -> None:
    for subscription in runtime.settings.digests:
        try:
            _serve(runtime, subscription)
        except (NoDataError, UsageError) as error:
            log.debug("Digest %s waits: %s", subscription.name, error)


def _serve(runtime: Runtime, subscription: Subscription) -> None:
    now, name = runtime.clock.now(), subscription.name
    slot = subscription.latest_slot(now)
    with reading(runtime.db) as reader:
        state = outbox.subscription(reader.connection, name)
        if (state and state.served_at >= slot) or _awaits_a_poll(
            runtime, reader, subscription, slot
        ):
            return
        composer = Composer(reader, runtime.settings, filter_of(subscription), now)
        if state:
            digest, ledger = composer.after(name, Ledger.model_validate(state.ledger))
        else:  # the backfill is not news: the first period starts here
            ledger = composer.ledger_at(composer.now)
    told = ledger.model_dump(mode="json")
    if state is None:
        with runtime.db.write() as connection:
            outbox.subscribe(connection, name, now, told)
        return
    message = render(digest, runtime.settings.public_url)
    silent = digest.is_quiet and digest.trusted and subscription.when_quiet == "nothing"
    to = [] if silent else destinations(subscription)
    with runtime.db.write() as connection:
        if outbox.advance(connection, state, now, told):
            archive(connection, digest, message, now, to, slot)
            log.info("Made the digest %s", message.subject)


def _awaits_a_poll(runtime: Runtime, reader: Reader, sub: Subscription, slot: datetime) -> bool:
    """A first backfill must end, and after downtime a poll gets its chance to catch up."""
    states = {state.repo: state for state in health(reader, runtime.settings, runtime.clock.now())}
    tried = {repo.name: repo.attempted_at for repo in reader.all_repos}
    for name in sub.repos or runtime.settings.repos:
        state, attempt = states.get(name), tried.get(name)
        if state is None or (state.stale and (attempt is None or attempt < slot)):
            return True
        if state.in_first_sync and not state.error:
            return True
    return False


def archive(
    connection: Connection,
    digest: Digest,
    message: Message,
    now: datetime,
    to: list[tuple[str, str]],
    slot: datetime | None = None,
) -> int:
    row = {
        "name": digest.name,
        "slot": slot,
        "made_at": now,
        "start": digest.start,
        "end": digest.end,
    }
    return outbox.add(connection, row | asdict(message), to)


def deliver_due(runtime: Runtime, digest_id: int | None = None) -> list[str]:
    """Try each pending delivery whose time has come, and return what went wrong."""
    with runtime.db.read() as connection:
        pending = outbox.due(connection, runtime.clock.now(), digest_id)
    failures = []
    for delivery in pending:
        runtime.clock.sleep(0)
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
    with runtime.db.write() as connection:
        digest = outbox.claim(connection, delivery, runtime.clock.now())
    if digest is None:
        return
    try:
        CHANNELS[delivery.channel](runtime.settings, delivery.destination).send(digest)
    except (DeliveryError, StoppedError):
        raise
    except UsageError as error:
        raise DeliveryError(str(error)) from None
    except Exception as error:  # a library's own words might quote a secret
        raise DeliveryError(f"Sending failed with {type(error).__name__}.") from None
    with runtime.db.write() as connection:
        outbox.record_sent(connection, delivery, runtime.clock.now())
    log.info("Sent %s to %s %s.", digest.name, delivery.channel, delivery.destination)


def _retry_time(delivery: Delivery, error: DeliveryError, now: datetime) -> datetime | None:
    if error.permanent or delivery.attempts + 1 >= _MOST_ATTEMPTS:
        return None
    backoff: timedelta = min(_FIRST_RETRY * 2**delivery.attempts, _LONGEST_RETRY)
    return now + max(backoff, timedelta(seconds=error.retry_after))
