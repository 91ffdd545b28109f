"""A filter as the query string of a dashboard URL."""

from urllib.parse import urlencode

from tracker.reports.filter import Filter


def to_query(where: Filter) -> dict[str, list[str]]:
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
