"""One repository's issues through REST, which needs no token."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx

from tracker.errors import SourceError
from tracker.records import Snapshot, Stub
from tracker.sources.github.client import Client
from tracker.sources.github.errors import TransientError, unknown_repository
from tracker.text import storable
from tracker.times import from_iso, iso

_PER_PAGE = 100
_MAX_SEARCH_PAGES = 10  # GitHub serves 1,000 results of a query
_SUSPECT_TOTALS = (0, 99)  # totals that GitHub's search is known to report by mistake
# How often search must give the same total before a short page is accepted.
_ANSWERS_TO_AGREE = 2
_ANSWERS_TO_AGREE_IF_SUSPECT = 8
_MAX_TRIES = 20


@dataclass(frozen=True, slots=True)
class SearchPage:
    """One page of a search."""

    snapshots: list[Snapshot]
    total: int  # the matches on all pages
    left: int  # the matches after this page


@dataclass(frozen=True, slots=True)
class ListPage:
    """One page of the repository's list of issues."""

    snapshots: list[Snapshot]
    next_url: str | None

    @property
    def next_path(self) -> str | None:
        """The next page's address without its host, to store and resume from."""
        return self.next_url and httpx.URL(self.next_url).raw_path.decode()

    @property
    def stubs(self) -> list[Stub]:
        return [
            Stub(
                number=issue.number,
                node_id=issue.node_id or "",
                title=issue.title,
                updated_at=issue.updated_at,
            )
            for issue in self.snapshots
        ]


class Rest:
    """Lists, searches and fetches the issues of one repository, without their history."""

    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo

    def current_name(self) -> str:
        """The repository's current name. Raises if it cannot be read."""
        url = self._url(f"repos/{self._repo}")
        return self._client.call(url, read=lambda reply: str(self._json(reply)["full_name"]))

    def details(self) -> dict[str, Any]:
        """What GitHub says of the repository itself."""
        url = self._url(f"repos/{self._repo}")
        return self._client.call(url, read=lambda reply: dict(self._json(reply)))

    def changes(self, since: datetime | None, resume_at: str = "") -> Iterator[ListPage]:
        """The issues that have changed since then, or all issues, the latest change first."""
        url = self._url(
            f"repos/{self._repo}/issues",
            state="all",
            sort="updated",
            direction="desc",
            per_page=_PER_PAGE,
        )
        if resume_at:
            url = url.join(resume_at)
        elif since:
            url = url.copy_add_param("since", iso(since))
        while True:
            page = self._client.call(url, read=self._read_list)
            yield page
            if page.next_url is None:
                return
            url = url.join(page.next_url)

    def issue(self, number: int, current_name: str) -> Snapshot | None:
        """One issue, or None if it was deleted or transferred."""

        def read(reply: httpx.Response) -> Snapshot | None:
            if reply.is_client_error:
                return None
            item = reply.json()
            # A transferred issue redirects to its new place.
            in_this_repo = item["repository_url"].lower().endswith(f"/{current_name.lower()}")
            if not in_this_repo or item["number"] != number:
                return None
            return to_snapshot(item)

        return self._client.call(self._url(f"repos/{self._repo}/issues/{number}"), read=read)

    def search(self, text: str, since: datetime | None = None) -> Iterator[SearchPage]:
        """Every match, oldest first, in windows of creation time that stay under 1,000 results."""
        promised = None  # how many matches the last page said were still to come
        while True:
            query = f"{text} created:>={iso(since)}" if since else text
            creation_times: list[datetime] = []
            for page_number in range(1, _MAX_SEARCH_PAGES + 1):
                page = self._trusted_page(query, page_number, promised)
                yield page
                if page.left <= 0 or not page.snapshots:
                    return
                promised = page.left
                creation_times.extend(snapshot.created_at for snapshot in page.snapshots)
            reached = creation_times[-1]
            if reached == since:
                raise SourceError(
                    "Over 1,000 issues share one second; set GITHUB_TOKEN to see them."
                )
            # The next window starts in that same second, so its issues come again.
            since = reached
            promised = page.left + creation_times.count(reached)

    def _trusted_page(self, query: str, page_number: int, promised: int | None) -> SearchPage:
        """Get a page of a search. A short page may be wrong, so it is fetched again."""
        expected_length = min(promised or _PER_PAGE, _PER_PAGE)
        times_seen: Counter[int] = Counter()  # by the total
        for _ in range(_MAX_TRIES):
            page = self.search_page(query, page_number)
            if len(page.snapshots) >= expected_length:
                return page
            times_seen[page.total] += 1
            if page.total < max(times_seen):
                continue  # search loses matches, but never invents them
            if page.total not in _SUSPECT_TOTALS:
                if times_seen[page.total] >= _ANSWERS_TO_AGREE:
                    return page
            elif not promised and times_seen[page.total] >= _ANSWERS_TO_AGREE_IF_SUSPECT:
                return page
        raise TransientError(
            "GitHub's search keeps changing its answer; set GITHUB_TOKEN, or retry."
        )

    def search_page(self, query: str, page_number: int) -> SearchPage:
        """One page of a search as GitHub gives it, possibly with results missing."""

        def read(reply: httpx.Response) -> SearchPage:
            body = self._json(reply)
            if body["incomplete_results"]:
                raise TransientError(
                    "GitHub's search keeps timing out; set GITHUB_TOKEN, or retry."
                )
            snapshots = _issues(body["items"])
            total = body["total_count"]
            so_far = (page_number - 1) * _PER_PAGE + len(snapshots)
            return SearchPage(snapshots=snapshots, total=total, left=total - so_far)

        url = self._url(
            "search/issues",
            q=query,
            sort="created",
            order="asc",
            per_page=_PER_PAGE,
            page=page_number,
        )
        return self._client.call(url, read=read)

    def _read_list(self, reply: httpx.Response) -> ListPage:
        items = self._json(reply)
        if not isinstance(items, list):
            raise TypeError("not a list")
        next_link = reply.links.get("next", {})
        return ListPage(snapshots=_issues(items), next_url=next_link.get("url"))

    def _json(self, reply: httpx.Response) -> Any:
        if reply.is_client_error:
            raise unknown_repository(self._repo)
        return reply.json()

    def _url(self, path: str, **params: Any) -> httpx.URL:
        return self._client.root.join(path).copy_merge_params(params)


def _issues(items: list[dict[str, Any]]) -> list[Snapshot]:
    """The items that are issues. REST lists pull requests among them."""
    return [to_snapshot(item) for item in items if "pull_request" not in item]


def to_snapshot(item: dict[str, Any]) -> Snapshot:
    author = item["user"] or {}  # empty for a deleted account
    assignees = item.get("assignees") or []
    closed_at = None
    if item["state"] == "closed":
        closed_at = from_iso(item["closed_at"] or item["updated_at"])
    return Snapshot(
        number=item["number"],
        node_id=item["node_id"],
        url=item["html_url"],
        title=storable(item["title"]),
        body=storable(item["body"] or ""),
        author=author.get("login", ""),
        # If it stayed unknown, every poll would ask again.
        association=item.get("author_association") or "NONE",
        created_at=from_iso(item["created_at"]),
        updated_at=from_iso(item["updated_at"]),
        closed_at=closed_at,
        state_reason=item.get("state_reason"),
        labels=tuple(storable(label["name"]) for label in item["labels"] if label),
        assignees=tuple(user["login"] for user in assignees if user),
        is_live=True,
    )
