"""The read-only routes for programs: those under /api, and /metrics."""

import hashlib
from collections.abc import Callable
from http import HTTPStatus

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tracker.conventions.lists import LIST_NAMES
from tracker.dashboard import metrics
from tracker.dashboard.context import Site
from tracker.errors import TrackerError, UsageError
from tracker.filters import KEYS, Filter, from_query
from tracker.formats import to_json
from tracker.reports.choices import check
from tracker.reports.evidence.triage import triage
from tracker.reports.export import list_files
from tracker.reports.quarantine import quarantine_file
from tracker.reports.query.episodes import GROUPINGS, By
from tracker.reports.reader import Reader, reading
from tracker.reports.rows import TargetRow, list_targets
from tracker.reports.service.health import health
from tracker.reports.stats import all_stats
from tracker.reports.trend import Point, daily_counts, points
from tracker.times import iso, wall_clock

Handler = Callable[[Site, Reader, Request], Response]

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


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
        return _error_reply(message, HTTPStatus.NOT_FOUND)

    known = [Route(path, _endpoint(site, handler)) for path, handler in handlers.items()]
    # Streamlit answers any other path with its page and status 200, which a monitor takes for good.
    unknown = [Route(path, no_such_route) for path in ("/api", "/api/{rest:path}")]
    return known + unknown


def _endpoint(site: Site, handler: Handler) -> Callable[[Request], Response]:
    """Give a handler its look at the database, and turn its errors into replies."""

    def endpoint(request: Request) -> Response:
        try:
            with reading(site.db, site.settings) as reader:
                return handler(site, reader, request)
        except UsageError as error:
            return _error_reply(str(error), HTTPStatus.BAD_REQUEST)
        except TrackerError as error:
            return _error_reply(str(error), HTTPStatus.SERVICE_UNAVAILABLE)

    return endpoint


def _status(site: Site, reader: Reader, request: Request) -> Response:
    """Each repository's health, with a status code that a monitor can watch."""
    states = health(reader, site.settings, wall_clock())
    any_stale = any(state.stale for state in states)
    ok = bool(states) and not any_stale
    body = to_json({"ok": ok, "repos": states})
    return _reply(body, HTTPStatus.OK if ok else HTTPStatus.SERVICE_UNAVAILABLE)


def _targets(site: Site, reader: Reader, request: Request) -> Response:
    """The rows of the `list` command."""
    filters = _request.filters
    check(reader, filters)
    rows = list_targets(reader, filters)
    return _data_reply(request, reader, filters, to_json(rows, list[TargetRow]))


def _triage(site: Site, reader: Reader, request: Request) -> Response:
    """The lists of the `triage` command."""
    filters = _request.filters
    check(reader, filters)
    return _data_reply(request, reader, filters, to_json(triage(reader, filters)))


def _trend(site: Site, reader: Reader, request: Request) -> Response:
    """The points of the `trend` command."""
    filters = _filter_of(request, "by")
    filters.check_period()
    check(reader, filters)
    series = daily_counts(reader, filters, _grouping_of(request))
    return _data_reply(request, reader, filters, to_json(points(series), list[Point]))


def _stats(site: Site, reader: Reader, request: Request) -> Response:
    """The figures of the `stats` command."""
    filters = _request.filters
    filters.check_period()
    check(reader, filters)
    return _data_reply(request, reader, filters, to_json(all_stats(reader, filters)))


def _ci_list(site: Site, reader: Reader, request: Request) -> Response:
    """One of the files of the `export` command, refused whenever that refuses."""
    name = request.path_params["name"]
    filters = _request.filters
    if name not in LIST_NAMES:
        return _error_reply(f"The lists are: {', '.join(LIST_NAMES)}.", HTTPStatus.NOT_FOUND)
    files = list_files(reader, filters)
    return _data_reply(request, reader, filters, files[f"{name}.json"])


def _quarantine(site: Site, reader: Reader, request: Request) -> Response:
    """The list that the pytest plugin reads. It is always whole, so it takes no other filter."""
    _refuse_other_parameters(request, allowed=["repo", "at"])
    filters = _request.filters
    return _data_reply(request, reader, filters, quarantine_file(reader, filters))


def _metrics(site: Site, reader: Reader, request: Request) -> Response:
    """The gauges that Prometheus scrapes."""
    body = metrics.exposition(reader, site.settings, wall_clock())
    return Response(body, headers=_HEADERS, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _filter_of(request: Request, *own_parameters: str) -> Filter:
    """The filter in the query string."""
    _refuse_other_parameters(request, allowed=[*KEYS, *own_parameters])
    parameters = request.query_params
    return from_query({key: parameters.getlist(key) for key in parameters})


def _refuse_other_parameters(request: Request, allowed: list[str]) -> None:
    """A misspelled parameter must not pass for no filter."""
    unknown = set(request.query_params) - set(allowed)
    if unknown:
        raise UsageError(f"{min(unknown)!r} is no parameter. Choose from: {', '.join(allowed)}.")


def _grouping_of(request: Request) -> By | None:
    text = request.query_params.get("by")
    if not text:
        return None
    if text not in GROUPINGS:
        raise UsageError(f"by must be one of: {', '.join(GROUPINGS)}.")
    return text


def _data_reply(request: Request, reader: Reader, filters: Filter, body: str) -> Response:
    """A reply whose headers say how far its data can be trusted. No body if the caller has it."""
    repos = reader.repos(filters)
    complete = all(repo.scanned_at for repo in repos)

    # A tag of the body, and not of the data's version, outlasts every poll that changes no row.
    tag = f'"{hashlib.sha256(body.encode()).hexdigest()[:32]}"'
    if _is_held_by_caller(request, tag):
        reply = Response(status_code=HTTPStatus.NOT_MODIFIED)
    else:
        reply = _reply(body, HTTPStatus.OK)
    reply.headers["ETag"] = tag
    reply.headers["Cache-Control"] = "no-cache"  # a cache may keep it, but must ask each time
    reply.headers["X-Data-As-Of"] = iso(reader.now(filters))
    reply.headers["X-Data-Complete"] = "true" if complete else "false"
    reply.headers["X-Source-Read"] = "true" if reader.knows_skips(filters) else "false"
    if any(repo.sample for repo in repos):
        reply.headers["X-Data-Made-Up"] = "true"
    return reply


def _is_held_by_caller(request: Request, tag: str) -> bool:
    """A proxy that compresses a reply marks its tag as weak, and that is still the same data."""
    listed = request.headers.get("If-None-Match", "").split(",")
    held = {entry.strip().removeprefix("W/") for entry in listed}
    return tag in held or "*" in held


def _error_reply(message: str, status: HTTPStatus) -> Response:
    return _reply(to_json({"error": message}), status)


def _reply(body: str, status: HTTPStatus) -> Response:
    return Response(body, status_code=status, headers=_HEADERS, media_type="application/json")
