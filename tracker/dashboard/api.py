"""The read-only routes under /api."""

from collections.abc import Callable
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tracker.conventions.lists import LIST_NAMES
from tracker.dashboard.context import Site
from tracker.errors import TrackerError, UsageError
from tracker.formats import to_json
from tracker.reports.evidence.triage import triage
from tracker.reports.query.choices import check
from tracker.reports.query.filter import Filter
from tracker.reports.query.links import KEYS, from_query
from tracker.reports.query.reader import Reader, reading
from tracker.reports.service.health import health
from tracker.reports.state.export import list_files
from tracker.reports.state.targets import TargetRow, list_targets
from tracker.times import iso, wall_clock

Handler = Callable[[Site, Reader, Request], Response]


def routes(site: Site) -> list[Route]:
    """Every route of the API."""
    return [
        Route("/api/status", _endpoint(site, _status)),
        Route("/api/targets", _endpoint(site, _targets)),
        Route("/api/triage", _endpoint(site, _triage)),
        Route("/api/lists/{name}.json", _endpoint(site, _ci_list)),
    ]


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
    where = _filter_of(request)
    check(reader, where)
    rows = list_targets(reader, where)
    return _data_reply(reader, where, to_json(rows, list[TargetRow]))


def _triage(site: Site, reader: Reader, request: Request) -> Response:
    """The lists of the `triage` command."""
    where = _filter_of(request)
    check(reader, where)
    return _data_reply(reader, where, to_json(triage(reader, where)))


def _ci_list(site: Site, reader: Reader, request: Request) -> Response:
    """One of the files of the `export` command, refused whenever that refuses."""
    name = request.path_params["name"]
    where = _filter_of(request)
    if name not in LIST_NAMES:
        return _error_reply(f"The lists are: {', '.join(LIST_NAMES)}.", HTTPStatus.NOT_FOUND)
    files = list_files(reader, where)
    return _data_reply(reader, where, files[f"{name}.json"])


def _filter_of(request: Request) -> Filter:
    """The filter in the query string. A misspelled parameter must not pass for no filter."""
    parameters = request.query_params
    unknown = set(parameters) - set(KEYS)
    if unknown:
        raise UsageError(f"{min(unknown)!r} is no parameter. Choose from: {', '.join(KEYS)}.")
    return from_query({key: parameters.getlist(key) for key in parameters})


def _data_reply(reader: Reader, where: Filter, body: str) -> Response:
    """A reply whose headers say how far its data can be trusted."""
    repos = reader.repos(where)
    complete = all(repo.scanned_at for repo in repos)

    reply = _reply(body, HTTPStatus.OK)
    reply.headers["X-Data-As-Of"] = iso(reader.now(where))
    reply.headers["X-Data-Complete"] = "true" if complete else "false"
    if any(repo.sample for repo in repos):
        reply.headers["X-Data-Made-Up"] = "true"
    return reply


def _error_reply(message: str, status: HTTPStatus) -> Response:
    return _reply(to_json({"error": message}), status)


def _reply(body: str, status: HTTPStatus) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(body, status_code=status, headers=headers, media_type="application/json")
