"""Slack by incoming webhook. The URL is the secret, so no message here quotes it."""

import re
from contextlib import suppress

import httpx

from tracker.digest.blocks import escape
from tracker.digest.channels.base import TIMEOUT, Channel, DeliveryError, secret
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import Digest


class SlackChannel(Channel):
    def __init__(self, settings: Settings, destination: str) -> None:
        super().__init__(settings, destination)
        self._url = httpx.URL()
        with suppress(httpx.InvalidURL):
            self._url = httpx.URL(secret(destination, "slack_webhook_env"))
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise UsageError(f"{destination} must hold the webhook's URL, starting with https://.")

    def send(self, digest: Digest) -> None:
        message = {"text": escape(digest.subject), "blocks": digest.slack, "unfurl_links": False}
        reply = self._post(message)
        if not reply.is_success:
            raise self._refusal(reply)

    def probe(self) -> str:
        """A live webhook answers an empty message with 400, and posts nothing."""
        reply = self._post({})
        if reply.status_code not in (200, 400):
            raise self._refusal(reply)
        return "the webhook answers"

    def _post(self, message: dict[str, object]) -> httpx.Response:
        try:
            return httpx.post(self._url, json=message, timeout=TIMEOUT)
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise DeliveryError(f"Slack is out of reach ({cause}). Check the network.") from None

    def _refusal(self, reply: httpx.Response) -> DeliveryError:
        status, wait = reply.status_code, reply.headers.get("retry-after", "")
        is_code = re.fullmatch(r"[a-z_]{1,40}", reply.text) and reply.text not in str(self._url)
        said = f"Slack answered {status}{f' {reply.text}' if is_code else ''}."
        if status in (408, 429) or status >= 500:
            return DeliveryError(said, retry_after=int(wait[:5]) if wait.isdecimal() else 0)
        return DeliveryError(f"{said} Check the webhook in {self.destination}.", permanent=True)
