"""One repository's issues through REST, which needs no token."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import httpx

from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.github.client import Client, TransientError, unknown_repository
from tracker.text import storable
from tracker.times import iso

_PER_PAGE = 100
_PAGES_A_SEARCH = 10  # GitHub serves 1,000 results of a query
_SIZES_OF_KNOWN_FAULTS = (0, 99)  # what PyTorch's own list has fallen to
_ANSWERS_TO_AGREE, _ANSWERS_TO_AGREE_IN_DOUBT = 2, 8
_MOST_ASKS = 20


class Found(NamedTuple):
    snapshots: list[Snapshot]
    left: int  # after these


class Rest:
    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo

    def current_name(self) -> str:
        """What the repository is called now. Raises if it cannot be read."""
        url = self._url(f"repos/{self._repo}")
        return self._client.call(url, lambda reply: str(self._json(reply)["full_name"]))

    def changes(self, since: datetime) -> Iterator[list[Snapshot]]:
        order = {"sort": "updated", "direction": "desc", "per_page": _PER_PAGE}
        url = self._url(f"repos/{self._repo}/issues", state="all", since=iso(since), **order)
        while True:
            snapshots, link = self._client.call(url, self._read_list)
            yield snapshots
            if link is None:
                return
            url = url.join(link)

    def issue(self, number: int, current_name: str) -> Snapshot | None:
        """None if it was deleted or transferred."""

        def read(reply: httpx.Response) -> Snapshot | None:
            if reply.is_client_error:
                return None
            item = reply.json()
            here = item["repository_url"].lower().endswith(f"/{current_name.lower()}")
            return _snapshot(item) if here and item["number"] == number else None

        return self._client.call(self._url(f"repos/{self._repo}/issues/{number}"), read)

    def search(self, text: str, since: datetime | None = None) -> Iterator[Found]:
        """Every match, oldest first, in windows of creation time that stay under the cap."""
        promised = None
        while True:
            window = f"{text} created:>={iso(since)}" if since else text
            seen: list[datetime] = []
            for page in range(1, _PAGES_A_SEARCH + 1):
                found = self._trusted_page(window, page, promised)
                yield found
                if found.left <= 0 or not found.snapshots:
                    return
                promised = found.left
                seen += [snapshot.created_at for snapshot in found.snapshots]
            if seen[-1] == since:
                raise SourceError(
                    "Over 1,000 issues share one second; set GITHUB_TOKEN to see them."
                )
            since, promised = seen[-1], found.left + seen.count(seen[-1])

    def _trusted_page(self, text: str, page: int, promised: int | None) -> Found:
        """Search can be silently short. A short page must be expected, or be said again."""
        order = {"sort": "created", "order": "asc", "per_page": _PER_PAGE, "page": page}
        url = self._url("search/issues", q=text, **order)
        answers: Counter[int] = Counter()
        for _ in range(_MOST_ASKS):
            snapshots, total = self._client.call(url, self._read_search)
            found = Found(snapshots, total - (page - 1) * _PER_PAGE - len(snapshots))
            if len(snapshots) >= min(promised or _PER_PAGE, _PER_PAGE):
                return found
            answers[total] += 1
            in_doubt = total in _SIZES_OF_KNOWN_FAULTS
            needed = _ANSWERS_TO_AGREE_IN_DOUBT if in_doubt else _ANSWERS_TO_AGREE
            if total == max(answers) and answers[total] >= needed and not (promised and in_doubt):
                return found
        raise TransientError(
            "GitHub's search keeps changing its answer; set GITHUB_TOKEN, or retry."
        )

    def _read_list(self, reply: httpx.Response) -> tuple[list[Snapshot], str | None]:
        items = self._json(reply)
        if not isinstance(items, list):
            raise TypeError("not a list")
        return _issues(items), reply.links.get("next", {}).get("url")

    def _read_search(self, reply: httpx.Response) -> tuple[list[Snapshot], int]:
        body = self._json(reply)
        if body["incomplete_results"]:
            raise TransientError("GitHub's search keeps timing out; set GITHUB_TOKEN, or retry.")
        return _issues(body["items"]), body["total_count"]

    def _json(self, reply: httpx.Response) -> Any:
        if reply.is_client_error:
            raise unknown_repository(self._repo)
        return reply.json()

    def _url(self, path: str, **params: Any) -> httpx.URL:
        return self._client.root.join(path).copy_merge_params(params)


def _issues(items: list[dict[str, Any]]) -> list[Snapshot]:
    return [_snapshot(item) for item in items if "pull_request" not in item]


def _snapshot(item: dict[str, Any]) -> Snapshot:
    time = datetime.fromisoformat
    return Snapshot(
        number=item["number"],
        node_id=item["node_id"],
        url=item["html_url"],
        title=storable(item["title"]),
        body=storable(item["body"] or ""),
        author=(item["user"] or {}).get("login", ""),
        created_at=time(item["created_at"]),
        updated_at=time(item["updated_at"]),
        closed_at=time(item["closed_at"] or item["updated_at"])
        if item["state"] == "closed"
        else None,
        state_reason=item.get("state_reason"),
        labels=tuple(storable(label["name"]) for label in item["labels"]),
        assignees=tuple(user["login"] for user in item.get("assignees") or () if user),
    )
