"""Downloads reports from an S3 bucket or from signed URLs. The GitHub token is never sent."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import IO, TypeVar
from urllib.parse import quote, urlencode
from xml.etree.ElementTree import ParseError

import httpx
import tenacity
from defusedxml.ElementTree import fromstring

from tracker import network
from tracker.errors import SourceError
from tracker.sources.github.errors import TransientError
from tracker.text import storable
from tracker.times import from_iso

T = TypeVar("T")

LARGEST_DOWNLOAD = 500 * 2**20  # bytes

_LARGEST_LISTING = 8 * 2**20  # bytes, of one page
_MAX_PAGES = 100  # of one listing; each has up to 1,000 files
_ATTEMPTS = 8
_TIMEOUT = httpx.Timeout(30, connect=10)
# Ask for no compression, since one compressed chunk could expand far beyond the size limit.
_HEADERS = {"User-Agent": "flaky-tracker", "Accept-Encoding": "identity"}
_TRANSIENT_STATUSES = (408, 429)  # besides those from 500 on


class TooLargeError(SourceError):
    """A download is over its limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"it is over {limit // 2**20} MB")


class RefusedError(SourceError):
    """The host responded, but refused the request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BucketFile:
    """A file that a bucket lists."""

    name: str  # without its folders
    url: str
    size: int
    created_at: datetime


@dataclass(frozen=True, slots=True)
class _BucketPage:
    """One page of a bucket's listing."""

    files: list[BucketFile]
    continuation: str | None


class Storage:
    """Downloads with retries. Its errors name a host and never a URL, which may be signed."""

    def __init__(self, sleep: Callable[[float], None]) -> None:
        self._sleep = sleep
        # Created on first use, so that a bad proxy or certificate setting fails like a request.
        self._http: httpx.Client | None = None

    def close(self) -> None:
        if self._http is not None:
            self._http.close()

    def list_bucket(self, bucket_url: str, prefix: str) -> list[BucketFile]:
        """The files whose keys start with the prefix."""
        query = {"list-type": "2", "prefix": prefix}

        def fetch_page() -> _BucketPage:
            body = io.BytesIO()
            self._fetch(f"{bucket_url}/?{urlencode(query)}", body, _LARGEST_LISTING)
            return _read_page(body.getvalue(), bucket_url)

        files = []
        try:
            for _ in range(_MAX_PAGES):
                page = self._retrying(fetch_page)
                files += page.files
                if page.continuation is None:
                    return files
                query["continuation-token"] = page.continuation
        except TooLargeError:
            pass
        raise RefusedError("The bucket's listing is too long; check `artifact_bucket_url`.")

    def download(self, url: str, file: IO[bytes], listed_size: int) -> None:
        """Write the zip at this URL to the file."""

        def fetch_zip() -> None:
            file.seek(0)
            file.truncate()
            self._fetch(url, file, LARGEST_DOWNLOAD)
            # If the size matches the listing, the transfer worked and a retry would not help.
            if file.tell() != listed_size and not zipfile.is_zipfile(file):
                host = httpx.URL(url).host
                raise TransientError(f"{host} sends something other than the zip; check any proxy.")

        self._retrying(fetch_zip)
        file.seek(0)

    def _retrying(self, attempt: Callable[[], T]) -> T:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=tenacity.wait_exponential(multiplier=0.2, max=4),
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(attempt)

    def _fetch(self, url: str, file: IO[bytes], limit: int) -> None:
        if self._http is None:
            self._http = network.http_client(headers=_HEADERS, timeout=_TIMEOUT)
        try:
            with self._http.stream("GET", url) as reply:
                _check_status(reply)
                for chunk in reply.iter_raw():
                    self._sleep(0)  # raises if the work is to stop
                    if file.tell() + len(chunk) > limit:
                        raise TooLargeError(limit)
                    file.write(chunk)
        except network.NO_CONNECTION as error:
            diagnosis = network.diagnose(error, setting="any `artifact_bucket_url`")
            raise TransientError(f"{error.request.url.host} keeps failing {diagnosis}") from None
        except httpx.RequestError as error:
            # The error's message could contain the signed URL.
            cause = f"{error.request.url.host} keeps failing ({type(error).__name__})"
            raise TransientError(f"{cause}; check the network.") from None


def _check_status(reply: httpx.Response) -> None:
    host = reply.url.host
    status = reply.status_code
    if reply.is_server_error or status in _TRANSIENT_STATUSES:
        raise TransientError(f"{host} keeps failing with status {status}; try again later.")
    if status != httpx.codes.OK:
        raise RefusedError(
            f"{host} gives no permission, or has no such file (status {status}); "
            "if it is the bucket, check `artifact_bucket_url`."
        )


def _read_page(xml: bytes, bucket_url: str) -> _BucketPage:
    try:
        root = fromstring(xml)
        if root.tag.rpartition("}")[2] != "ListBucketResult":
            raise ValueError("another kind of XML")
        files = []
        for entry in root.iterfind("{*}Contents"):
            key = entry.findtext("{*}Key", "")
            file = BucketFile(
                name=storable(key.rpartition("/")[2]),
                url=f"{bucket_url}/{quote(key)}",
                size=int(entry.findtext("{*}Size", "")),
                created_at=from_iso(entry.findtext("{*}LastModified", "")),
            )
            files.append(file)
    except (ParseError, ValueError, LookupError):  # defusedxml's refusals are ValueErrors
        raise TransientError(
            "The bucket does not answer as S3 does; check `artifact_bucket_url` and any proxy."
        ) from None
    return _BucketPage(files, continuation=root.findtext("{*}NextContinuationToken") or None)
