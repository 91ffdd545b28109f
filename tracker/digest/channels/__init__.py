"""Where digests go."""

from tracker.digest.channels.apprise import AppriseChannel
from tracker.digest.channels.base import Channel
from tracker.digest.channels.email import EmailChannel
from tracker.digest.channels.folder import FolderChannel
from tracker.digest.channels.slack import SlackChannel
from tracker.subscription import Subscription

CHANNELS: dict[str, type[Channel]] = {
    "folder": FolderChannel,
    "email": EmailChannel,
    "slack": SlackChannel,
    "apprise": AppriseChannel,
}


def destinations(subscription: Subscription) -> list[tuple[str, str]]:
    """Each recipient is a destination of its own, so that one refusal repeats nothing."""
    folder, slack = subscription.folder, subscription.slack_webhook_env
    return [
        *([("folder", str(folder.expanduser().absolute()))] if folder else []),
        *(("email", address) for address in subscription.email),
        *([("slack", slack)] if slack else []),
        *(("apprise", variable) for variable in subscription.apprise_env),
    ]
