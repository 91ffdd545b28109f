"""The quarantine list: fetching `quarantine.json`, parsing it, and printing its entries safely."""

import base64
import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import unquote
from urllib.request import Request, urlopen

T = TypeVar("T")

_VERSION = 1
_RULES = ("none", "pytorch")
_PLATFORM_ALIASES = {"darwin": "mac", "macos": "mac", "ubuntu": "linux", "win": "windows"}

_MAX_SECONDS = 4
_MAX_MEGABYTES = 10
_MAX_BYTES = _MAX_MEGABYTES * 2**20


class ListError(Exception):
    """The list cannot be used. The message is a clause that says why."""


@dataclass(frozen=True, kw_only=True)
class ListEntry:
    """What one issue quarantines: a test, or a class or file of them."""

    file: str  # empty for any file
    path: tuple[str, ...]  # the classes, and then the name with its parameters
    platforms: frozenset[str]  # empty for all
    issue: int
    url: str

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file, *self.path]))


@dataclass(frozen=True, kw_only=True)
class QuarantineList:
    """A whole list."""

    repo: str
    rules: str
    as_of: str
    entries: list[ListEntry]


def parse(data: bytes) -> QuarantineList:
    """Parse the whole list or raise ListError, since a partial list would look complete."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise ListError("it is not JSON, or is cut short") from None

    version = _field(document, "version", int)
    rules = _field(document, "rules", str) if version == _VERSION else ""
    if rules not in _RULES:
        raise ListError("this plugin does not know its version or its rules; upgrade the plugin")
    return QuarantineList(
        repo=_field(document, "repo", str),
        rules=rules,
        as_of=_field(document, "as_of", str),
        entries=[_entry(fields) for fields in _field(document, "tests", list)],
    )


def _entry(fields: Any) -> ListEntry:
    path = _words(fields, "classes")
    full_name = _field(fields, "name", str) + _field(fields, "parameters", str)
    if full_name:
        path = [*path, full_name]
    return ListEntry(
        file=_field(fields, "file", str),
        path=tuple(path),
        platforms=frozenset(map(canonical_platform, _words(fields, "platforms"))),
        issue=_field(fields, "issue", int),
        url=_field(fields, "url", str),
    )


def canonical_platform(word: str) -> str:
    """A platform's name as the tracker spells it."""
    return _PLATFORM_ALIASES.get(word, word)


def _field(fields: Any, key: str, kind: type[T]) -> T:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, kind):
        raise ListError(f"it is not a quarantine.json: {key!r} is missing or of the wrong type")
    return value


def _words(fields: Any, key: str) -> list[str]:
    words = _field(fields, key, list)
    if not all(isinstance(word, str) for word in words):
        raise ListError(f"it is not a quarantine.json: {key!r} holds something other than text")
    return words


def fetch(source: str | Path) -> bytes:
    """The content of a URL or a file. Raises ListError."""
    answers: SimpleQueue[bytes | ListError] = SimpleQueue()

    def work() -> None:
        try:
            answers.put(_read(source))
        except ListError as error:
            answers.put(error)

    # Use a thread, since a socket's timeout limits neither DNS nor a reply that arrives slowly.
    threading.Thread(target=work, daemon=True).start()
    try:
        answer = answers.get(timeout=_MAX_SECONDS)
    except Empty:
        raise ListError(f"it did not arrive in {_MAX_SECONDS} seconds") from None
    if isinstance(answer, ListError):
        raise answer
    if len(answer) > _MAX_BYTES:
        raise ListError(f"it is over {_MAX_MEGABYTES} MB")
    return answer


def describe(source: str | Path) -> str:
    """The source as a log may show it: with no password and no query, where a token may be."""
    if isinstance(source, Path):
        return str(source)
    url, _ = _split_login(source)
    return url.partition("?")[0]


def _read(source: str | Path) -> bytes:
    """Read up to one byte more than the limit, so that the caller can detect a larger list."""
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                return file.read(_MAX_BYTES + 1)
        with urlopen(_request(source), timeout=2 * _MAX_SECONDS) as reply:
            return bytes(reply.read(_MAX_BYTES + 1))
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


def one_line(text: str, max_length: int = 300) -> str:
    """The text without line breaks or escape codes, which could forge a line of CI's log."""
    text = text[:max_length]
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


def issue_urls(entries: Iterable[ListEntry]) -> str:
    urls = dict.fromkeys(one_line(entry.url) for entry in entries)
    return ", ".join(urls)
