"""HTTP to GitHub, one request at a time: retries, rate limits, redirects and the server's time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from typing import Any, Protocol, TypeVar

import httpx
import tenacity

from tracker.errors import SourceError
from tracker.text import one_line, shorten
from tracker.times import in_utc

T = TypeVar("T")

_ATTEMPTS = 8
_ATTEMPTS_TO_CONNECT = 3
_MOST_LIMIT_WAITS = 12
_LONGEST_WAIT = 3700.0
_MOST_REDIRECTS = 5
_TIMEOUT = httpx.Timeout(30, connect=10)
_tls = cache(httpx.create_ssl_context)  # loading the authorities costs more than an idle poll


class TransientError(SourceError):
    """A failure that may be gone at the next try."""


class QueryTimeoutError(TransientError):
    """A query may have run into GitHub's time limit."""


class UnreachableError(TransientError):
    pass


class RateLimitError(SourceError):
    pass


class Pacer(Protocol):
    def sleep(self, seconds: float) -> None:
        """Raises if the work is to stop."""

    def wait_for_rate_limit(self, seconds: float) -> None: ...


@dataclass(frozen=True, slots=True)
class Budget:
    remaining: int
    limit: int


class Client:
    now: datetime  # GitHub's time at its last reply

    def __init__(self, api_url: str, token: str | None, pacer: Pacer) -> None:
        self.root = httpx.URL(f"{api_url}/")
        self.budget: Budget | None = None
        self.has_token = token is not None
        self._token = token
        self._pacer = pacer
        self._spent: dict[bool, float] = {}  # seconds to the reset, by "is it a search?"
        headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "flaky-tracker",
            "X-GitHub-Api-Version": "2022-11-28",
        } | ({"Authorization": f"Bearer {token}"} if token else {})
        self._http = httpx.Client(headers=headers, timeout=_TIMEOUT, verify=_tls())

    def close(self) -> None:
        self._http.close()

    @cached_property
    def graphql_url(self) -> httpx.URL:
        """Beside the REST root; Enterprise Server has /api/v3 and /api/graphql."""
        return self.root.join("../graphql" if self.root.path.endswith("/v3/") else "graphql")

    def call(
        self,
        url: httpx.URL,
        read: Callable[[httpx.Response], T],
        json: Any = None,
        *,
        can_shrink: bool = False,
    ) -> T:
        """Send until `read` accepts a reply. If the caller can shrink it, a timeout is theirs."""
        worth_retrying = tenacity.retry_if_exception(
            lambda error: (
                isinstance(error, TransientError)
                and not (can_shrink and isinstance(error, QueryTimeoutError))
            )
        )
        retrying = tenacity.Retrying(
            retry=worth_retrying,
            stop=_out_of_attempts,
            wait=tenacity.wait_exponential(multiplier=0.2, max=4),
            sleep=self._pacer.sleep,
            reraise=True,
        )
        result: T = retrying(self._within_limits, url, read, json)
        return result

    def quote(self, message: object) -> str:
        """The server's words, made safe to log and store."""
        text = str(message).replace(self._token, "***") if self._token else str(message)
        return shorten(one_line(text), 200).rstrip(".")

    def _within_limits(self, url: httpx.URL, read: Callable[[httpx.Response], T], json: Any) -> T:
        is_search = "/search/" in url.path
        for earlier_waits in range(_MOST_LIMIT_WAITS):
            if wait := self._spent.pop(is_search, None):
                self._pacer.wait_for_rate_limit(min(wait, _LONGEST_WAIT))
            reply = self._send(url, json)
            try:
                self._note_budget(reply, is_search)
                return read(self._accepted(reply))
            except RateLimitError:
                told, reset = _number(reply, "retry-after"), self._spent.get(is_search)
                self._spent[is_search] = told or reset or 60 * 2**earlier_waits
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                cure = "check GITHUB_API_URL and any proxy"
                raise TransientError(
                    f"{url.host} does not answer as GitHub does; {cure}."
                ) from error
        raise RateLimitError(
            "GitHub keeps refusing for its rate limit; check who shares the token."
        )

    def _send(self, url: httpx.URL, json: Any) -> httpx.Response:
        for _ in range(_MOST_REDIRECTS):
            self._pacer.sleep(0)
            reply = self._exchange(url, json)
            if not reply.has_redirect_location:
                return reply
            url = url.join(reply.headers["location"])
        raise SourceError(f"{url.host} redirects in a circle; check GITHUB_API_URL.")

    def _exchange(self, url: httpx.URL, json: Any) -> httpx.Response:
        """The one place that sends, and so the one that guards the token."""
        root = self.root
        if (url.scheme, url.netloc) != (root.scheme, root.netloc):
            place = self.quote(f"{url.scheme}://{url.netloc.decode()}")
            raise SourceError(f"The API pointed to {place}, which is not GITHUB_API_URL; check it.")
        try:
            return self._http.request("POST" if json else "GET", url, json=json)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause, cure = self.quote(error), "check the network and GITHUB_API_URL"
            raise UnreachableError(f"Cannot reach GitHub at {root} ({cause}); {cure}.") from error
        except httpx.TimeoutException as error:
            raise QueryTimeoutError("GitHub did not answer in time; try again later.") from error
        except httpx.RequestError as error:
            raise TransientError("GitHub's reply was cut short; try again later.") from error

    def _note_budget(self, reply: httpx.Response, is_search: bool) -> None:
        if "date" in reply.headers:
            self.now = in_utc(parsedate_to_datetime(reply.headers["date"]))
        elif reply.is_success:
            raise ValueError("no Date header")
        remaining, limit, reset = (
            _number(reply, f"x-ratelimit-{name}") for name in ("remaining", "limit", "reset")
        )
        if remaining is not None and limit and not is_search:
            self.budget = Budget(remaining, limit)
        if remaining == 0 and reset:
            self._spent[is_search] = max(reset - self.now.timestamp(), 0) + 1

    def _accepted(self, reply: httpx.Response) -> httpx.Response:
        status = reply.status_code
        if status == 429 or (status == 403 and _is_limit(reply)):
            raise RateLimitError
        if status == 401:
            cause = "rejected the token" if self.has_token else "wants a token"
            raise SourceError(f"GitHub {cause}; put a valid one in GITHUB_TOKEN.")
        if status == 403:
            cure = "use a token that may read the repository's issues"
            raise SourceError(f"GitHub refused access ({self.quote(_message(reply))}); {cure}.")
        if status >= 500:
            kind = QueryTimeoutError if status in (502, 504) else TransientError
            raise kind(f"GitHub keeps failing with status {status}; try again later.")
        if status >= 400 and status not in (404, 410):
            said = self.quote(_message(reply))
            raise SourceError(f"GitHub refused a request ({status} {said}); check the settings.")
        return reply


def _out_of_attempts(state: tenacity.RetryCallState) -> bool:
    unreachable = state.outcome and isinstance(state.outcome.exception(), UnreachableError)
    return state.attempt_number >= (_ATTEMPTS_TO_CONNECT if unreachable else _ATTEMPTS)


def _number(reply: httpx.Response, header: str) -> int | None:
    value = reply.headers.get(header, "")
    return int(value) if value.isdecimal() else None


def _is_limit(reply: httpx.Response) -> bool:
    none_left = _number(reply, "x-ratelimit-remaining") == 0
    return none_left or "retry-after" in reply.headers or "rate limit" in reply.text.lower()


def _message(reply: httpx.Response) -> str:
    try:
        return str(reply.json()["message"])
    except (ValueError, LookupError, TypeError):
        return reply.reason_phrase


def unknown_repository(name: str) -> SourceError:
    return SourceError(
        f"GitHub has no repository {name} that you may read; check TRACKER_REPOS and the token."
    )
