"""The channels that deliver digests."""

from tracker.digest.channels.apprise import AppriseChannel
from tracker.digest.channels.base import Channel
from tracker.digest.channels.email import EmailChannel
from tracker.digest.channels.folder import FolderChannel
from tracker.digest.channels.slack import SlackChannel
from tracker.store.outbox import DigestDestination
from tracker.subscription import Subscription

CHANNELS: dict[str, type[Channel]] = {
    "folder": FolderChannel,
    "email": EmailChannel,
    "slack": SlackChannel,
    "apprise": AppriseChannel,
}


def destinations(subscription: Subscription) -> list[DigestDestination]:
    """Everywhere that a subscription's digests go.

    Each recipient is a separate destination, so that a retry does not mail the others again.
    """
    places = []
    if subscription.folder:
        folder = subscription.folder.expanduser().absolute()
        places.append(DigestDestination(channel="folder", address=str(folder)))
    for recipient in subscription.email:
        places.append(DigestDestination(channel="email", address=recipient))
    if subscription.slack_webhook_env:
        places.append(DigestDestination(channel="slack", address=subscription.slack_webhook_env))
    for variable in subscription.apprise_env:
        places.append(DigestDestination(channel="apprise", address=variable))
    return places
