"""Slack by incoming webhook. The URL is the secret, so no message here quotes it."""

import re
from http import HTTPStatus

import httpx

from tracker import network
from tracker.digest.blocks import escape
from tracker.digest.channels.base import (
    TIMEOUT_SECONDS,
    Channel,
    DeliveryError,
    FailureKind,
    secret,
)
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import DigestRow

_ERROR_CODE = re.compile(r"[a-z_]{1,40}")  # such as channel_not_found
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_INVALID_MESSAGE_CODES = ("invalid_blocks", "invalid_payload")
_MAX_WAIT_DIGITS = 5  # about a day, in seconds


class SlackChannel(Channel):
    """Posts blocks. The destination is the variable that holds the webhook's URL."""

    def __init__(self, settings: Settings, destination: str) -> None:
        super().__init__(settings, destination)
        self._url = _webhook_url(destination)

    def send(self, digest: DigestRow) -> None:
        message = {"text": escape(digest.subject), "blocks": digest.slack, "unfurl_links": False}
        reply = self._post(message)
        if not reply.is_success:
            raise self._refusal(reply)

    def probe(self) -> str:
        # A live webhook answers an empty message with 400, and posts nothing.
        reply = self._post({})
        if reply.status_code not in (HTTPStatus.OK, HTTPStatus.BAD_REQUEST):
            raise self._refusal(reply)
        return "the webhook answers"

    def _post(self, message: dict[str, object]) -> httpx.Response:
        try:
            with network.http_client(timeout=httpx.Timeout(TIMEOUT_SECONDS)) as http:
                return http.post(self._url, json=message)
        except network.NetworkSettingError as error:
            raise DeliveryError(str(error), kind=FailureKind.NEEDS_FIX) from None
        except network.NO_CONNECTION as error:
            diagnosis = network.diagnose(error, setting=f"the webhook in {self.destination}")
            raise DeliveryError(
                f"Slack is out of reach {diagnosis}", kind=FailureKind.NEEDS_FIX
            ) from None
        except httpx.HTTPError as error:
            cause = type(error).__name__
            # The post may have arrived, so treat this as transient, which limits the retries.
            raise DeliveryError(
                f"Slack is out of reach ({cause}). "
                f"Check the network, and the webhook in {self.destination}."
            ) from None

    def _refusal(self, reply: httpx.Response) -> DeliveryError:
        """The error for an unsuccessful reply."""
        answer = str(reply.status_code)
        # Only Slack's own codes are quoted, since any other body might echo the URL.
        if _ERROR_CODE.fullmatch(reply.text) and reply.text not in str(self._url):
            answer += f" {reply.text}"

        if reply.status_code in _TRY_LATER or reply.is_server_error:
            return DeliveryError(f"Slack answered {answer}.", retry_after=_seconds_to_wait(reply))
        if reply.text in _INVALID_MESSAGE_CODES:
            return DeliveryError(f"Slack answered {answer}.", kind=FailureKind.PERMANENT)
        remedy = f"Check the webhook in {self.destination}."
        return DeliveryError(f"Slack answered {answer}. {remedy}", kind=FailureKind.NEEDS_FIX)


def _webhook_url(variable: str) -> httpx.URL:
    invalid = UsageError(f"{variable} must hold the webhook's URL, starting with https://.")
    try:
        url = httpx.URL(secret(variable, key="slack_webhook_env"))
    except httpx.InvalidURL:
        raise invalid from None
    if url.scheme not in ("http", "https") or not url.host:
        raise invalid
    return url


def _seconds_to_wait(reply: httpx.Response) -> int:
    wait = reply.headers.get("retry-after", "")
    if not wait.isdecimal():
        return 0
    return int(wait[:_MAX_WAIT_DIGITS])
