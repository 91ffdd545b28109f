"""Teams, Discord and the rest, through the optional Apprise library."""

import logging
from typing import TYPE_CHECKING

from tracker.digest.channels.base import Channel, DeliveryError, Fault, secret
from tracker.digest.channels.excerpt import excerpt
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import Digest

if TYPE_CHECKING:
    from apprise import NotifyBase

_SHARE_OF_LIMIT = 0.8  # the rest is for the escapes and tags that a service's own markup adds


class AppriseChannel(Channel):
    """Sends Markdown. The destination is the variable that holds an Apprise URL."""

    def __init__(self, settings: Settings, destination: str) -> None:
        super().__init__(settings, destination)
        try:
            import apprise
        except ImportError:
            raise UsageError('apprise_env needs an extra: pip install ".[apprise]".') from None
        logging.getLogger("apprise").disabled = True  # it quotes URLs, which are secrets

        url = secret(destination, key="apprise_env")
        self._sender = apprise.Apprise()
        if not self._sender.add(url):
            raise UsageError(f"{destination} does not hold a URL that Apprise knows.")

    def send(self, digest: Digest) -> None:
        # A zero-width space keeps a title's @everyone from being a mention.
        markdown = digest.markdown.replace("@", "@\N{ZERO WIDTH SPACE}")
        services = list(self._sender)  # a variable can hold several URLs
        reached = 0
        for service in services:
            if _notify(service, title=digest.subject, markdown=markdown):
                reached += 1

        if reached == 0:
            # Apprise gives no cause that is safe to show, so a wrong URL looks like an outage.
            raise DeliveryError(
                f"Apprise could not deliver it. Check {self.destination}, any HTTPS_PROXY or "
                "HTTP_PROXY, and that REQUESTS_CA_BUNDLE holds any private authority.",
                fault=Fault.MENDABLE,
            )
        if reached < len(services):
            # Trying again by itself would repeat it for the others without end.
            raise DeliveryError(
                f"Apprise reached only {reached} of the {len(services)} URLs in "
                f"{self.destination}, and a retry goes to all. Give each a variable of its own.",
                fault=Fault.PERMANENT,
            )

    def probe(self) -> str:
        return "Apprise knows the URL; nothing was sent"


def _notify(service: "NotifyBase", *, title: str, markdown: str) -> bool:
    """Send one service as much as it takes, and say whether that arrived."""
    import apprise

    if service.overflow_mode != apprise.OverflowMode.SPLIT:  # the URL may ask for all, in parts
        room = int(service.body_maxlen * _SHARE_OF_LIMIT) - len(title)
        markdown = excerpt(markdown, room)
        # Apprise's own cut can fall inside a line or a link, so it is only the last resort.
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    sender = apprise.Apprise(service)
    return bool(sender.notify(body=markdown, title=title, body_format="markdown"))
