"""The read-only routes for programs: those under /api, and /metrics."""

import asyncio
import gzip
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Self

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tracker.conventions.lists import LIST_NAMES
from tracker.dashboard import metrics
from tracker.dashboard.context import Site
from tracker.errors import TrackerError, UsageError
from tracker.filters import KEYS, Filter
from tracker.formats import to_json
from tracker.reports.choices import check
from tracker.reports.export import list_files
from tracker.reports.quarantine import quarantine_file
from tracker.reports.query import By
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, list_targets
from tracker.reports.service.health import health
from tracker.reports.stats import all_stats
from tracker.reports.today import advice
from tracker.reports.trend import Point, daily_counts, points
from tracker.times import iso, wall_clock

Handler = Callable[[Site, Reader, Request], Response]

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_TREND_GROUPS: tuple[By, ...] = ("platform", "suite", "owner")


@dataclass(frozen=True)
class Document:
    """The JSON body of a data route, with the headers that say how far it can be trusted."""

    body: bytes
    headers: dict[str, str]

    @classmethod
    def of(cls, reader: Reader, filters: Filter, text: str) -> Self:
        repos = reader.repos(filters)
        body = text.encode()
        headers = {
            **_HEADERS,
            "Cache-Control": "no-cache",  # a client may keep it, but must revalidate it each time
            # A hash of the body, unlike the data's version, survives a poll that changes no row.
            "ETag": f'"{hashlib.sha256(body).hexdigest()[:32]}"',
            "X-Data-As-Of": iso(reader.now(filters)),
            "X-Data-Complete": "true" if all(repo.scanned_at for repo in repos) else "false",
            "X-Source-Read": "true" if reader.knows_skips(filters) else "false",
        }
        if any(repo.sample for repo in repos):
            headers["X-Data-Made-Up"] = "true"
        return cls(body, headers)

    def reply_to(self, request: Request) -> Response:
        """The document, or status 304 if the client already has it."""
        listed = request.headers.get("If-None-Match", "").split(",")
        # A proxy that compresses a reply marks its ETag as weak, but the data is the same.
        tags = {tag.strip().removeprefix("W/") for tag in listed}
        if self.headers["ETag"] in tags or "*" in tags:
            return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=self.headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            headers = {**self.headers, "Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
            return Response(self._compressed, headers=headers, media_type="application/json")
        return Response(self.body, headers=self.headers, media_type="application/json")

    @cached_property
    def _compressed(self) -> bytes:
        """Streamlit would otherwise compress a cached document again for every request."""
        return gzip.compress(self.body, compresslevel=6)


def routes(site: Site) -> list[Route]:
    """Every route of the API."""
    handlers: dict[str, Handler] = {
        "/api/status": _status,
        "/api/targets": _targets,
        "/api/triage": _triage,
        "/api/trend": _trend,
        "/api/stats": _stats,
        "/api/lists/{name}.json": _ci_list,
        "/api/quarantine.json": _quarantine,
        "/metrics": _metrics,
    }

    def no_such_route(request: Request) -> Response:
        message = f"There is no such route. Choose from: {', '.join(handlers)}."
        return _error(message, HTTPStatus.NOT_FOUND)

    known = [Route(path, _endpoint(site, handler)) for path, handler in handlers.items()]
    # Streamlit answers any other path with its page and status 200, which would fool a monitor.
    unknown = [Route(path, no_such_route) for path in ("/api", "/api/{rest:path}")]
    return known + unknown


def _endpoint(site: Site, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    """Run a handler in a read transaction, and turn its errors into replies.

    Opening the reader fetches the data's version, so a cached answer is never out of date.
    """
    # Python runs one thread at a time, so a thread for each client would serve them no sooner,
    # and would starve the threads that draw pages. Each route has its own queue, so that a slow
    # report never delays the plugin's list.
    turn = asyncio.Lock()

    async def endpoint(request: Request) -> Response:
        async with turn:
            return await run_in_threadpool(answer, request)

    def answer(request: Request) -> Response:
        try:
            with site.reading() as reader:
                return handler(site, reader, request)
        except UsageError as error:
            return _error(str(error), HTTPStatus.BAD_REQUEST)
        except TrackerError as error:
            return _error(str(error), HTTPStatus.SERVICE_UNAVAILABLE)

    return endpoint


def _status(site: Site, reader: Reader, request: Request) -> Response:
    """Each repository's health, with a status code that a monitor can watch."""
    states = health(reader, site.settings, wall_clock())
    ok = bool(states) and not any(state.stale for state in states)
    status = HTTPStatus.OK if ok else HTTPStatus.SERVICE_UNAVAILABLE
    return _json({"ok": ok, "repos": states}, status)


def _targets(site: Site, reader: Reader, request: Request) -> Response:
    """The rows of the `list` command."""
    filters = _read_filter(request)
    check(reader, filters)
    text = to_json(list_targets(reader, filters), list[TargetRow])
    return Document.of(reader, filters, text).reply_to(request)


def _triage(site: Site, reader: Reader, request: Request) -> Response:
    """The lists of the `triage` command."""
    filters = _read_filter(request)
    check(reader, filters)
    text = to_json(advice(reader, filters))
    return Document.of(reader, filters, text).reply_to(request)


def _trend(site: Site, reader: Reader, request: Request) -> Response:
    """The points of the `trend` command."""
    filters = _read_filter(request, allowed=[*KEYS, "by"])
    filters.check_period()
    check(reader, filters)
    trend = daily_counts(reader, filters, _read_grouping(request))
    text = to_json(points(trend), list[Point])
    return Document.of(reader, filters, text).reply_to(request)


def _stats(site: Site, reader: Reader, request: Request) -> Response:
    """The figures of the `stats` command."""
    filters = _read_filter(request)
    filters.check_period()
    check(reader, filters)
    text = to_json(all_stats(reader, filters))
    return Document.of(reader, filters, text).reply_to(request)


def _ci_list(site: Site, reader: Reader, request: Request) -> Response:
    """One of the files of the `export` command. Every CI job fetches these, so they are cached."""
    name = request.path_params["name"]
    filters = _read_filter(request).unfiltered
    if name not in LIST_NAMES:
        message = f"There is no such list. Choose from: {', '.join(LIST_NAMES)}."
        return _error(message, HTTPStatus.NOT_FOUND)

    def build() -> dict[str, Document]:
        files = list_files(reader, filters)
        return {file: Document.of(reader, filters, text) for file, text in files.items()}

    return reader.remember(("api lists", filters), build)[f"{name}.json"].reply_to(request)


def _quarantine(site: Site, reader: Reader, request: Request) -> Response:
    """The list that the pytest plugin reads, also cached. No filter can shorten it."""
    filters = _read_filter(request, allowed=["repo", "at"])

    def build() -> Document:
        return Document.of(reader, filters, quarantine_file(reader, filters))

    return reader.remember(("api quarantine", filters), build).reply_to(request)


def _metrics(site: Site, reader: Reader, request: Request) -> Response:
    """The gauges that Prometheus scrapes."""
    body = metrics.exposition(reader, site.settings, wall_clock())
    return Response(body, headers=_HEADERS, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _read_filter(request: Request, allowed: Sequence[str] = KEYS) -> Filter:
    """The filter in the query string. A misspelled parameter is an error, and is not ignored."""
    parameters = request.query_params
    if unknown := set(parameters) - set(allowed):
        raise UsageError(f"{min(unknown)!r} is not a parameter. Choose from: {', '.join(allowed)}.")
    return Filter.read({key: parameters.getlist(key) for key in parameters})


def _read_grouping(request: Request) -> By | None:
    text = request.query_params.get("by")
    if not text:
        return None
    if text not in _TREND_GROUPS:
        raise UsageError(f"by must be one of: {', '.join(_TREND_GROUPS)}.")
    return text


def _error(message: str, status: HTTPStatus) -> Response:
    return _json({"error": message}, status)


def _json(value: object, status: HTTPStatus) -> Response:
    return Response(to_json(value), status, headers=_HEADERS, media_type="application/json")
