"""HTTP to GitHub, one request at a time: retries, rate limits, redirects and the server's time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Protocol, TypeVar

import httpx
import tenacity

from tracker import network
from tracker.errors import SourceError
from tracker.sources.github.errors import (
    AccessError,
    NotFoundError,
    QueryTimeoutError,
    RateLimitError,
    TransientError,
    UnknownOutcomeError,
    UnreachableError,
)
from tracker.text import one_line, shorten
from tracker.times import in_utc

T = TypeVar("T")

_ATTEMPTS = 8
_ATTEMPTS_TO_CONNECT = 3
_MAX_RATE_LIMIT_WAITS = 12
_MAX_WAIT = 3700.0  # seconds; a budget is renewed every hour
_DEFAULT_RATE_LIMIT_WAIT = 60  # seconds; what GitHub asks for when its reply gives no time
_MAX_REDIRECTS = 5
_MAX_MESSAGE_LENGTH = 2000  # characters; GitHub's longest refusals have about 500
_SECONDARY_LIMIT = "secondary rate limit"
_TIMEOUT = httpx.Timeout(30, connect=10)


class Pacer(Protocol):
    """Waits on behalf of a client, so that the caller can interrupt or refuse a wait."""

    def sleep(self, seconds: float) -> None:
        """Wait. Raises if the work has been cancelled."""

    def wait_for_rate_limit(self, seconds: float) -> None:
        """Wait until GitHub accepts requests again, or raise."""


@dataclass(frozen=True, slots=True)
class Budget:
    """What is left of the hourly rate limit."""

    remaining: int
    limit: int


class Client:
    """A connection to GitHub's API that retries, and keeps within the rate limits."""

    now: datetime  # GitHub's time at its last reply

    def __init__(self, api_url: str, token: str | None, pacer: Pacer) -> None:
        self.root = httpx.URL(f"{api_url}/")
        self.budget: Budget | None = None
        self.has_token = token is not None
        self._token = token
        self._pacer = pacer
        self._waits: dict[str, float] = {}  # seconds until each exhausted rate limit resets
        self._headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "flaky-tracker",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        # Created on first use, so that a bad proxy or certificate setting fails like a request.
        self._http: httpx.Client | None = None

    def close(self) -> None:
        if self._http is not None:
            self._http.close()

    @cached_property
    def graphql_url(self) -> httpx.URL:
        """Where GraphQL is served. Enterprise Server has /api/graphql beside its /api/v3."""
        if self.root.path.endswith("/v3/"):
            return self.root.join("../graphql")
        return self.root.join("graphql")

    def call(
        self,
        url: httpx.URL,
        read: Callable[[httpx.Response], T],
        json: Any = None,
        *,
        can_shrink: bool = False,
        follow_redirects: bool = True,
    ) -> T:
        """Send a request until `read` accepts the reply, and return the result of `read`.

        With `can_shrink` a timeout is raised at once, so that the caller can ask for less.
        Without `follow_redirects`, `read` gets the redirect itself.
        """

        def is_worth_retrying(error: BaseException) -> bool:
            if can_shrink and isinstance(error, QueryTimeoutError):
                return False
            return isinstance(error, TransientError)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(is_worth_retrying),
            stop=_is_out_of_attempts,
            wait=tenacity.wait_exponential(multiplier=0.2, max=4),
            sleep=self._pacer.sleep,
            reraise=True,
        )
        send = self._follow_redirects if follow_redirects else self._send
        result: T = retrying(self._call_within_limits, send, url, read, json)
        return result

    def write(self, method: str, url: httpx.URL, json: Any) -> Any:
        """Send a write once, and return the JSON of the reply.

        It is never retried, and never follows a redirect, which could lead to another repository.
        After a RateLimitError nothing was written, and the next request waits for the limit.
        """
        try:
            reply = self._send(url, json, method)
            self._note_budget(reply, "core")
            self._check_status(reply)
            if reply.is_success:
                written = reply.json()
                _ = written["id"]  # a proxy's sign-in page has status 200 too
                return written
        except RateLimitError:
            advised = _header_number(reply, "retry-after")
            self._waits["core"] = advised or self._waits.get("core") or _DEFAULT_RATE_LIMIT_WAIT
            raise
        except AccessError as error:
            needed = self.quote(reply.headers.get("x-accepted-github-permissions", "issues=write"))
            raise AccessError(error.reason, f"give the token the permission {needed}") from None
        except UnreachableError:
            raise
        except (TransientError, ValueError, LookupError, TypeError) as error:
            raise UnknownOutcomeError("GitHub did not answer a write properly.") from error
        raise NotFoundError(
            f"GitHub answered {reply.status_code}: the issue was deleted or transferred, "
            "issues are turned off, or the token may not write them."
        )

    def quote(self, message: object) -> str:
        """A short form of the server's message that is safe to log and store."""
        return shorten(self.quote_in_full(message), 200).rstrip(".")

    def quote_in_full(self, message: object) -> str:
        """The server's message, safe to log and store. It is kept long, as it may give the fix."""
        text = str(message)
        if self._token:
            text = text.replace(self._token, "***")
        return shorten(one_line(text), _MAX_MESSAGE_LENGTH)

    def _call_within_limits(
        self,
        send: Callable[[httpx.URL, Any], httpx.Response],
        url: httpx.URL,
        read: Callable[[httpx.Response], T],
        json: Any,
    ) -> T:
        """Make one attempt. Waiting for a rate limit does not count as a failure."""
        resource = "search" if "/search/" in url.path else "core"  # each has its own limit
        for earlier_refusals in range(_MAX_RATE_LIMIT_WAITS):
            wait = self._waits.get(resource)
            if wait:
                self._pacer.wait_for_rate_limit(min(wait, _MAX_WAIT))
                del self._waits[resource]  # last, so that the limit stays if the wait raises
            reply = send(url, json)
            try:
                self._note_time(reply)
                self._note_budget(reply, resource)
                self._check_status(reply)
                return read(reply)
            except RateLimitError:
                advised = _header_number(reply, "retry-after")
                until_renewal = self._waits.get(resource)
                backoff = _DEFAULT_RATE_LIMIT_WAIT * 2**earlier_refusals
                self._waits[resource] = advised or until_renewal or backoff
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                # The reply has the wrong shape, as a proxy's sign-in page has.
                raise TransientError(
                    f"{url.host} does not answer as GitHub does; "
                    "check GITHUB_API_URL and any proxy."
                ) from error
        raise RateLimitError("GitHub keeps reporting a rate limit; check what else uses the token.")

    def _follow_redirects(self, url: httpx.URL, json: Any) -> httpx.Response:
        """Send a request. httpx would follow a redirect to any host, and turn a POST into a GET."""
        for _ in range(_MAX_REDIRECTS):
            reply = self._send(url, json)
            if not reply.has_redirect_location:
                return reply
            url = url.join(reply.headers["location"])
        raise SourceError(f"{url.host} redirects in a loop; check GITHUB_API_URL.")

    def _send(self, url: httpx.URL, json: Any, method: str = "") -> httpx.Response:
        """Send one request. Every request passes through here, so the token's host is checked."""
        self._pacer.sleep(0)  # raises if the work has been cancelled
        if url.scheme != self.root.scheme or url.netloc != self.root.netloc:
            place = self.quote(f"{url.scheme}://{url.netloc.decode()}")
            raise SourceError(f"The API pointed to {place}, which is not GITHUB_API_URL; check it.")
        if self._http is None:
            self._http = network.http_client(headers=self._headers, timeout=_TIMEOUT)
        method = method or ("POST" if json else "GET")
        try:
            reply = self._http.request(method, url, json=json)
        except network.NO_CONNECTION as error:
            diagnosis = network.diagnose(error, setting="GITHUB_API_URL")
            raise UnreachableError(f"Cannot reach GitHub at {self.root} {diagnosis}") from None
        except httpx.TimeoutException as error:
            raise QueryTimeoutError("GitHub did not answer in time; try again later.") from error
        except httpx.RequestError as error:
            raise TransientError("GitHub's reply was cut short; try again later.") from error
        # The consumed stream points back at its reply, and that cycle would keep every body of a
        # long scan in memory until Python next collects garbage.
        reply.stream = httpx.ByteStream(reply.content)
        return reply

    def _note_time(self, reply: httpx.Response) -> None:
        if "date" in reply.headers:
            self.now = in_utc(parsedate_to_datetime(reply.headers["date"]))
        elif reply.is_success:
            raise ValueError("no Date header")

    def _note_budget(self, reply: httpx.Response, resource: str) -> None:
        remaining = _header_number(reply, "x-ratelimit-remaining")
        limit = _header_number(reply, "x-ratelimit-limit")
        renewed_at = _header_number(reply, "x-ratelimit-reset")
        if resource == "core" and remaining is not None and limit:
            self.budget = Budget(remaining=remaining, limit=limit)
        if remaining == 0 and renewed_at:
            seconds_left = max(renewed_at - self.now.timestamp(), 0)
            self._waits[resource] = seconds_left + 1  # both times are rounded to the second

    def _check_status(self, reply: httpx.Response) -> None:
        """Raise for a failure. The caller decides what 404 and 410 mean."""
        status = reply.status_code
        if status == 429 or (status == 403 and _is_rate_limit(reply)):
            raise RateLimitError
        if reply.is_success and _is_secondary_limit(reply):
            raise RateLimitError
        if status == 401:
            cause = "rejected the token" if self.has_token else "requires a token"
            raise SourceError(f"GitHub {cause}; put a valid one in GITHUB_TOKEN.")
        if status == 403:
            raise AccessError(self.quote_in_full(_refusal(reply)))
        if status >= 500:
            message = f"GitHub keeps failing with status {status}; try again later."
            if status in (502, 504):  # how a query that ran out of time ends
                raise QueryTimeoutError(message)
            raise TransientError(message)
        if status >= 400 and status not in (404, 410):
            cause = self.quote(_message(reply))
            raise SourceError(f"GitHub refused a request ({status} {cause}); check the settings.")


def _is_out_of_attempts(state: tenacity.RetryCallState) -> bool:
    if state.outcome and isinstance(state.outcome.exception(), UnreachableError):
        return state.attempt_number >= _ATTEMPTS_TO_CONNECT
    return state.attempt_number >= _ATTEMPTS


def _header_number(reply: httpx.Response, header: str) -> int | None:
    value = reply.headers.get(header, "")
    if not value.isdecimal():
        return None
    return int(value)


def _is_rate_limit(reply: httpx.Response) -> bool:
    """Whether a 403 is for a rate limit, and not for a missing permission."""
    none_left = _header_number(reply, "x-ratelimit-remaining") == 0
    return none_left or "retry-after" in reply.headers or "rate limit" in reply.text.lower()


def _is_secondary_limit(reply: httpx.Response) -> bool:
    """Whether a reply with status 200 reports a secondary rate limit. It may have data too."""
    if _SECONDARY_LIMIT.encode() not in reply.content.lower():
        return False
    # An issue may well have these words too, so only GitHub's own messages count.
    body = reply.json()
    if not isinstance(body, dict):
        return False
    errors = [body, *(body.get("errors") or [])]
    return any(_SECONDARY_LIMIT in str(error.get("message")).lower() for error in errors)


def _refusal(reply: httpx.Response) -> str:
    """GitHub's message for a 403. For SAML, the page that authorizes the token is in a header."""
    _, _, page = reply.headers.get("x-github-sso", "").partition("url=")
    if page:
        return f"{_message(reply)} Authorize it at {page}"
    return _message(reply)


def _message(reply: httpx.Response) -> str:
    """GitHub's message for a failure."""
    try:
        return str(reply.json()["message"])
    except (ValueError, LookupError, TypeError):
        return reply.reason_phrase
