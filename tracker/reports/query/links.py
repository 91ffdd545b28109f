"""A filter as the query string of a URL, and back."""

from collections.abc import Mapping
from datetime import datetime
from urllib.parse import urlencode

from tracker.conventions.platforms import normalise
from tracker.errors import UsageError
from tracker.parsing import Kind
from tracker.reports.query.filter import Filter, statuses_named
from tracker.times import parse_instant

Query = Mapping[str, list[str]]

KEYS = (
    *("repo", "kind", "platform", "named_only", "suite", "owner", "label", "triaged", "status"),
    *("search", "from", "to", "at"),
)
_YES_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def to_query(where: Filter) -> dict[str, list[str]]:
    """All but the dates and the kind."""
    query = {
        "repo": list(where.repos),
        "platform": list(where.platforms),
        "named_only": ["true"] if where.named_only else [],
        "suite": list(where.suites),
        "owner": list(where.owners),
        "label": list(where.labels),
        "triaged": [] if where.triaged is None else ["yes" if where.triaged else "no"],
        "status": [str(status) for status in where.statuses],
        "search": [where.search] if where.search else [],
    }
    return {key: values for key, values in query.items() if values}


def link(root: str, page: str, where: Filter, **extra: str) -> str:
    query = urlencode(to_query(where) | {key: [value] for key, value in extra.items()}, doseq=True)
    return f"{root}/{page}?{query}" if query else f"{root}/{page}"


def from_query(query: Query) -> Filter:
    """Raises UsageError for a value that has the wrong form."""

    def many(key: str) -> tuple[str, ...]:
        return tuple(filter(None, query.get(key, ())))

    def one(key: str) -> str:
        return "".join(many(key)[-1:])

    if one("kind") not in ("", Kind.TEST, Kind.JOB):
        raise UsageError("kind must be test or job.")
    return Filter(
        repos=tuple(name.lower() for name in many("repo")),
        kind=Kind(one("kind")) if one("kind") else None,
        platforms=normalise(many("platform")),
        named_only=bool(_yes_or_no("named_only", one("named_only"))),
        suites=many("suite"),
        owners=many("owner"),
        labels=many("label"),
        triaged=_yes_or_no("triaged", one("triaged")),
        statuses=statuses_named(many("status")),
        search=one("search"),
        since=_instant(one("from")),
        until=_instant(one("at") or one("to")),
    )


def _yes_or_no(key: str, text: str) -> bool | None:
    if text and text.lower() not in _YES_NO:
        raise UsageError(f"{key} must be yes or no.")
    return _YES_NO.get(text.lower())


def _instant(text: str) -> datetime | None:
    return parse_instant(text) if text else None
