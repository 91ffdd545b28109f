"""Gets the list's bytes, within a limit on time and one on size."""

import base64
import threading
from http.client import HTTPException
from pathlib import Path
from queue import Empty, SimpleQueue
from urllib.error import HTTPError, URLError
from urllib.parse import unquote
from urllib.request import Request, urlopen

from pytest_flaky_tracker._listing import ListError

_MOST_SECONDS = 4
_MOST_MEGABYTES = 10
_MOST_BYTES = _MOST_MEGABYTES * 2**20


def fetch(source: str | Path) -> bytes:
    """The content of a URL or a file. Raises ListError."""
    answers: SimpleQueue[bytes | ListError] = SimpleQueue()

    def work() -> None:
        try:
            answers.put(_read(source))
        except ListError as error:
            answers.put(error)

    # A socket's timeout bounds neither the look-up of a name nor a reply that only trickles.
    threading.Thread(target=work, daemon=True).start()
    try:
        answer = answers.get(timeout=_MOST_SECONDS)
    except Empty:
        raise ListError(f"it did not arrive in {_MOST_SECONDS} seconds") from None
    if isinstance(answer, ListError):
        raise answer
    if len(answer) > _MOST_BYTES:
        raise ListError(f"it is over {_MOST_MEGABYTES} MB")
    return answer


def describe(source: str | Path) -> str:
    """The source as a log may show it: with no password and no query, where a token may be."""
    if isinstance(source, Path):
        return str(source)
    url, _ = _split_login(source)
    return url.partition("?")[0]


def _read(source: str | Path) -> bytes:
    """One byte more than the limit, if there are that many."""
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                return file.read(_MOST_BYTES + 1)
        with urlopen(_request(source), timeout=2 * _MOST_SECONDS) as reply:
            return bytes(reply.read(_MOST_BYTES + 1))
    except HTTPError as error:
        error.close()
        raise ListError(f"the server answered with status {error.code}") from None
    except URLError as error:
        raise ListError(f"the server cannot be reached ({error.reason})") from None
    except OSError as error:
        raise ListError(f"it cannot be read ({error.strerror or error})") from None
    except (HTTPException, ValueError):  # their messages may quote the URL
        raise ListError("its address is malformed, or the reply is") from None


def _request(source: str) -> Request:
    url, login = _split_login(source)
    request = Request(url, headers={"User-Agent": "pytest-flaky-tracker"})
    if login:
        encoded = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    return request


def _split_login(url: str) -> tuple[str, str]:
    """The URL without its `user:password`, and that part."""
    scheme, _, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    return f"{scheme}://{host}{slash}{path}", login
