"""A published `disabled-tests-condensed.json`, from a file or a URL."""

from pathlib import Path
from typing import Annotated

import httpx
from pydantic import Field, TypeAdapter, ValidationError

from tracker.conventions.lists import CiList
from tracker.encoding import decode
from tracker.errors import SourceError

_LARGEST = 50 * 2**20
_Number = int | Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]
_LIST = TypeAdapter(dict[str, tuple[_Number, str, list[str]]])


def read_published(place: str) -> CiList:
    is_url = place.startswith(("http://", "https://"))
    name = "The published list" if is_url else place  # a URL may hold a signature
    try:
        data = _download(place) if is_url else _read(Path(place))
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise SourceError(f"{name} gives status {status}. Check the URL.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SourceError(f"{name} is out of reach ({error}). Check the URL.") from None
    except OSError as error:
        raise SourceError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    if len(data) > _LARGEST:
        raise SourceError(f"{name} is over 50 MB. Give a disabled-tests-condensed.json.")
    try:
        return {
            key: list(entry)
            for key, entry in _LIST.validate_json(decode(data).strip() or "{}").items()
        }
    except (ValidationError, SourceError):
        raise SourceError(
            f"{name} is not a list of disabled tests. Give a disabled-tests-condensed.json; "
            "if this is one, its generator has published something else."
        ) from None


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_LARGEST + 1)


def _download(url: str) -> bytes:
    data = bytearray()
    with httpx.stream("GET", url, follow_redirects=True, timeout=30) as reply:
        for chunk in reply.raise_for_status().iter_bytes():
            data += chunk
            if len(data) > _LARGEST:
                break
    return bytes(data)
