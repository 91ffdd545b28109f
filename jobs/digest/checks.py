"""Finds at the start the mistakes that would otherwise show only when a digest is due."""

from tracker.digest.channels import CHANNELS, destinations
from tracker.errors import UsageError
from tracker.reports.choices import unmatched
from tracker.reports.reader import Reader
from tracker.settings import Settings
from tracker.subscription import Subscription


def check_subscriptions(settings: Settings) -> None:
    """Raise UsageError for the first subscription that has a mistake, naming it."""
    for number, subscription in enumerate(settings.digests, start=1):
        try:
            check_subscription(settings, subscription)
        except UsageError as error:
            raise UsageError(f"digests[{number}] ({subscription.name}): {error}") from None


def check_subscription(settings: Settings, subscription: Subscription) -> None:
    """Raise UsageError if it names a repository that is not polled, or lacks a secret."""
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
