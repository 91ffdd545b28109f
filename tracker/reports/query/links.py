"""A filter as the query string of a URL, and back."""

from collections.abc import Mapping
from datetime import datetime
from urllib.parse import urlencode

from tracker.conventions.platforms import normalise
from tracker.errors import UsageError
from tracker.parsing import Kind
from tracker.reports.query.filter import Filter, statuses_named, verdicts_named
from tracker.times import parse_instant

Query = Mapping[str, list[str]]

KEYS = (
    "repo",
    "kind",
    "platform",
    "named_only",
    "only",
    "suite",
    "owner",
    "assignee",
    "label",
    "triaged",
    "status",
    "verdict",
    "search",
    "from",
    "to",
    "at",
)
_YES_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def to_query(where: Filter) -> dict[str, list[str]]:
    """The parameters for all that is set, apart from the dates and the kind."""
    query = {
        "repo": list(where.repos),
        "platform": list(where.platforms),
        "named_only": ["true"] if where.named_only else [],
        "only": ["true"] if where.only else [],
        "suite": list(where.suites),
        "owner": list(where.owners),
        "assignee": list(where.assignees),
        "label": list(where.labels),
        "triaged": {None: [], True: ["yes"], False: ["no"]}[where.triaged],
        "status": [str(status) for status in where.statuses],
        "verdict": [str(verdict) for verdict in where.verdicts],
        "search": [where.search] if where.search else [],
    }
    return {key: values for key, values in query.items() if values}


def link(root: str, page: str, where: Filter, **extra: str) -> str:
    """The address of a page of the dashboard, under this filter."""
    query = urlencode({**to_query(where), **extra}, doseq=True)
    return f"{root}/{page}?{query}" if query else f"{root}/{page}"


def from_query(query: Query) -> Filter:
    """Raises UsageError for a value that has the wrong form."""
    return Filter(
        repos=tuple(name.lower() for name in _every(query, "repo")),
        kind=_kind(_last(query, "kind")),
        platforms=normalise(_every(query, "platform")),
        named_only=bool(_yes_or_no(query, "named_only")),
        only=bool(_yes_or_no(query, "only")),
        suites=_every(query, "suite"),
        owners=_every(query, "owner"),
        assignees=_every(query, "assignee"),
        labels=_every(query, "label"),
        triaged=_yes_or_no(query, "triaged"),
        statuses=statuses_named(_every(query, "status")),
        verdicts=verdicts_named(_every(query, "verdict")),
        search=_last(query, "search"),
        since=_instant(query, "from"),
        until=_instant(query, "at") or _instant(query, "to"),
    )


def _every(query: Query, key: str) -> tuple[str, ...]:
    return tuple(filter(None, query.get(key, ())))


def _last(query: Query, key: str) -> str:
    values = _every(query, key)
    return values[-1] if values else ""


def _kind(text: str) -> Kind | None:
    if not text:
        return None
    if text.lower() not in (Kind.TEST, Kind.JOB):
        raise UsageError("kind must be test or job.")
    return Kind(text.lower())


def _yes_or_no(query: Query, key: str) -> bool | None:
    text = _last(query, key).lower()
    if text and text not in _YES_NO:
        raise UsageError(f"{key} must be yes or no.")
    return _YES_NO.get(text)


def _instant(query: Query, key: str) -> datetime | None:
    text = _last(query, key)
    return parse_instant(text) if text else None
