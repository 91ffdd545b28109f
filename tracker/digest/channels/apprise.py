"""Teams, Discord and the rest, through the optional Apprise library."""

import logging

from tracker.digest.channels.base import Channel, DeliveryError, Fault, secret
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import Digest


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
        body = digest.markdown.replace("@", "@\N{ZERO WIDTH SPACE}")
        delivered = self._sender.notify(body=body, title=digest.subject, body_format="markdown")
        if not delivered:
            # Apprise gives no cause, so a wrong URL cannot be told from an outage.
            raise DeliveryError(
                f"Apprise could not deliver it. Check {self.destination}.", fault=Fault.MENDABLE
            )

    def probe(self) -> str:
        return "Apprise knows the URL; nothing was sent"
