"""A published `disabled-tests-condensed.json`, from a file or a URL."""

from pathlib import Path
from typing import Annotated

import httpx
from pydantic import Field, TypeAdapter, ValidationError

from tracker import network
from tracker.conventions.lists import CiList
from tracker.encoding import decode
from tracker.errors import SourceError

_LARGEST = 50 * 2**20
_TIMEOUT = httpx.Timeout(30)
_Number = int | Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]
# For each test: its issue's number, the URL and the platforms.
_LIST = TypeAdapter(dict[str, tuple[_Number, str, list[str]]])


def read_published(place: str) -> CiList:
    """Read the list of disabled tests at a path or a URL."""
    if place.startswith(("http://", "https://")):
        name = "The published list"  # its URL may hold a signature
        data = _download(place, name)
    else:
        name = place
        data = _read_file(place)
    if len(data) > _LARGEST:
        raise SourceError(f"{name} is over 50 MB. Give a disabled-tests-condensed.json.")
    try:
        text = decode(data).strip()
        entries = _LIST.validate_json(text or "{}")  # an empty file disables nothing
    except (ValidationError, SourceError):
        raise SourceError(
            f"{name} is not a list of disabled tests. Give a disabled-tests-condensed.json; "
            "if this is one, its generator has published something else."
        ) from None
    return {test: list(entry) for test, entry in entries.items()}


def _read_file(path: str) -> bytes:
    """The file's bytes, up to just past the limit."""
    try:
        with Path(path).open("rb") as file:
            return file.read(_LARGEST + 1)
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _download(url: str, name: str) -> bytes:
    """The reply's bytes, up to just past the limit."""
    data = bytearray()
    try:
        with (
            network.http_client(timeout=_TIMEOUT) as http,
            http.stream("GET", url, follow_redirects=True) as reply,
        ):
            reply.raise_for_status()
            for chunk in reply.iter_bytes():
                data += chunk
                if len(data) > _LARGEST:
                    break
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise SourceError(f"{name} gives status {status}. Check the URL.") from None
    except network.NO_CONNECTION as error:
        diagnosis = network.diagnose(error, setting="the URL")
        raise SourceError(f"{name} is out of reach {diagnosis}") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise SourceError(f"{name} is out of reach ({error}). Check the URL.") from None
    return bytes(data)
