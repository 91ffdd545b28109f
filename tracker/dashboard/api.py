"""The read-only routes under /api."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tracker.conventions.lists import LIST_NAMES
from tracker.dashboard.context import Site
from tracker.errors import NoDataError, TrackerError, UsageError
from tracker.formats import to_json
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
    handlers = {"status": _status, "targets": _targets, "lists/{name}.json": _list}
    return [Route(f"/api/{path}", _endpoint(site, handler)) for path, handler in handlers.items()]


def _endpoint(site: Site, handler: Handler) -> Callable[[Request], Response]:
    def endpoint(request: Request) -> Response:
        try:
            with reading(site.db) as reader:
                return handler(site, reader, request)
        except TrackerError as error:
            return _reply(
                to_json({"error": str(error)}), 400 if isinstance(error, UsageError) else 503
            )

    return endpoint


def _status(site: Site, reader: Reader, _: Request) -> Response:
    states = health(reader, site.settings, wall_clock())
    ok = bool(states) and not any(state.stale for state in states)
    return _reply(to_json({"ok": ok, "repos": states}), 200 if ok else 503)


def _targets(_: Site, reader: Reader, request: Request) -> Response:
    where = _filter(request)
    check(reader, where)
    return _about(reader, where, to_json(list_targets(reader, where), list[TargetRow]))


def _list(_: Site, reader: Reader, request: Request) -> Response:
    name, where = request.path_params["name"], _filter(request)
    if name not in LIST_NAMES:
        return _reply(to_json({"error": f"The lists are: {', '.join(LIST_NAMES)}."}), 404)
    if not reader.repo(where).scanned_at:
        raise NoDataError("The first backfill has not finished, so the list could be short.")
    return _about(reader, where, list_files(reader, where)[f"{name}.json"])


def _filter(request: Request) -> Filter:
    params = request.query_params
    if unknown := set(params) - set(KEYS):
        raise UsageError(f"{min(unknown)!r} is no parameter. Choose from: {', '.join(KEYS)}.")
    return from_query({key: params.getlist(key) for key in params})


def _about(reader: Reader, where: Filter, body: str) -> Response:
    reply, repos = _reply(body), reader.repos(where)
    reply.headers["X-Data-As-Of"] = iso(reader.now(where))
    reply.headers["X-Data-Complete"] = str(all(repo.scanned_at for repo in repos)).lower()
    if any(repo.sample for repo in repos):
        reply.headers["X-Data-Made-Up"] = "true"
    return reply


def _reply(body: str, status: int = 200) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(body, status, headers, media_type="application/json")
