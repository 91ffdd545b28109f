"""Runs the subscriptions: checks their settings, and makes each digest that is due."""

import logging
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from jobs.runtime import Runtime
from tracker.digest.channels import CHANNELS, destinations
from tracker.digest.compose import Composer
from tracker.digest.facts import Digest
from tracker.digest.ledger import Ledger
from tracker.digest.render import Message, render, with_id
from tracker.errors import NoDataError, UsageError
from tracker.reports.choices import unmatched
from tracker.reports.reader import Reader, reading
from tracker.reports.service.health import health
from tracker.settings import Settings
from tracker.store import digest_tables, outbox
from tracker.store.outbox import DigestDestination
from tracker.subscription import Subscription

log = logging.getLogger(__name__)


def check_subscriptions(settings: Settings) -> None:
    """Raise UsageError for the first subscription that has a mistake, naming it."""
    for number, subscription in enumerate(settings.digests, start=1):
        try:
            check_subscription(settings, subscription)
        except UsageError as error:
            raise UsageError(f"digests[{number}] ({subscription.name}): {error}") from None


def check_subscription(settings: Settings, subscription: Subscription) -> None:
    """Raise UsageError for a repository that is not polled, or for a missing secret."""
    for repo in sorted(subscription.repos):
        if repo not in settings.repos:
            raise UsageError(f"repos has {repo}. Choose from: {', '.join(settings.repos)}.")
    for destination in destinations(subscription):
        # A channel checks its settings as it is set up.
        CHANNELS[destination.channel](settings, destination.address)


def unmatched_names(reader: Reader, settings: Settings) -> dict[str, list[str]]:
    """By subscription, a warning for each name in its filter that matches nothing in the data."""
    warnings = {}
    for subscription in settings.digests:
        warnings[subscription.name] = unmatched(reader, subscription.filters, settings.repos)
    return warnings


def make_due(runtime: Runtime) -> None:
    """Start each new subscription, and make a digest for each subscription that is due."""
    for subscription in runtime.settings.digests:
        try:
            _make_if_due(runtime, subscription)
        except (NoDataError, UsageError) as error:
            log.debug("Digest %s waits: %s", subscription.name, error)


def archive(
    connection: Connection,
    digest: Digest,
    message: Message,
    now: datetime,
    to: list[DigestDestination],
    slot: datetime | None = None,
) -> int:
    """Store a digest, queue it for its destinations, and return its id.

    `slot` is the time that the digest was scheduled for, or None if it is sent by hand.
    """
    row = {
        "name": digest.name,
        "slot": slot,
        "made_at": now,
        "start": digest.start,
        "end": digest.end,
        "subject": message.subject,
        "facts": message.facts,
        "chart": message.chart,
        **_formats_with_links(message),
    }
    digest_id = outbox.add(connection, row, to)

    # The links include the digest's id, so render again. Nothing is sent before the commit.
    if message.public_url:
        formats = _formats_with_links(with_id(message, digest, digest_id))
        digests = digest_tables.digests
        connection.execute(digests.update().where(digests.c.id == digest_id).values(formats))
    return digest_id


def _formats_with_links(message: Message) -> dict[str, Any]:
    return {
        "text": message.text,
        "markdown": message.markdown,
        "html": message.html,
        "slack": message.slack,
    }


def _make_if_due(runtime: Runtime, subscription: Subscription) -> None:
    now = runtime.clock.now()
    slot = subscription.latest_slot(now)
    with runtime.db.read() as connection:
        stored = outbox.subscription(connection, subscription.name)

    if stored is not None and stored.served_at >= slot:
        return
    if _awaits_a_poll(runtime, subscription, slot):
        return
    if stored is None:
        _start(runtime, subscription, now)
    else:
        _make(runtime, subscription, stored, now)


def _awaits_a_poll(runtime: Runtime, subscription: Subscription, slot: datetime) -> bool:
    """Whether a backfill has yet to end, or a poll has yet to catch up after downtime."""
    with reading(runtime.db, runtime.settings) as reader:
        states = health(reader, runtime.settings, runtime.clock.now())
        last_attempts = {repo.name: repo.attempted_at for repo in reader.all_repos}
    state_of = {state.repo: state for state in states}

    for repo in subscription.repos or runtime.settings.repos:
        if repo not in state_of:
            return True
        state = state_of[repo]
        last_attempt = last_attempts[repo]
        # A failed poll does not delay the digest, which then reports the failure.
        was_attempted = last_attempt is not None and last_attempt >= slot
        if state.stale and not was_attempted:
            return True
        if state.in_first_sync and not state.error:
            return True
    return False


def _start(runtime: Runtime, subscription: Subscription, now: datetime) -> None:
    """Begin the first period where the data ends, so that past issues are not reported as new."""
    with reading(runtime.db, runtime.settings) as reader:
        composer = Composer(reader, runtime.settings, subscription.filters, now)
        ledger = composer.ledger_at(composer.now)
    with runtime.db.write() as connection:
        outbox.subscribe(connection, subscription.name, now, ledger.model_dump(mode="json"))


def _make(
    runtime: Runtime,
    subscription: Subscription,
    stored: digest_tables.SubscriptionRow,
    now: datetime,
) -> None:
    """Make the subscription's next digest, unless another worker does so first."""
    previous_ledger = Ledger.model_validate(stored.ledger)
    with reading(runtime.db, runtime.settings) as reader:
        composer = Composer(reader, runtime.settings, subscription.filters, now)
        digest, ledger = composer.after(subscription.name, previous_ledger)
    message = render(digest, runtime.settings.public_url)

    to = destinations(subscription)
    if digest.is_quiet and digest.trusted and subscription.when_quiet == "nothing":
        to = []

    # One transaction, so that a digest is neither lost nor made twice.
    with runtime.db.write() as connection:
        is_ours = outbox.advance(connection, stored, now, ledger.model_dump(mode="json"))
        if is_ours:
            archive(connection, digest, message, now, to, slot=subscription.latest_slot(now))
    if is_ours:  # logged only after the commit, which may fail
        log.info("Made the digest %s", message.subject)
