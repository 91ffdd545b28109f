"""Writes to one repository's issues, and reads them as they are at this moment."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import httpx

from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.github.client import Client
from tracker.sources.github.errors import LaggingError, NotFoundError, unknown_repository
from tracker.sources.github.rest import to_snapshot
from tracker.times import from_iso

_PER_PAGE = 100
_LONGEST_LAG = timedelta(minutes=5)
_MISSES_AT_THE_END = 3  # a discussion takes a number too, and answers 404
_MOST_UNLISTED = 200


class Comment(NamedTuple):
    """A comment by anyone."""

    at: datetime
    author: str
    association: str
    body: str


@dataclass(frozen=True, slots=True)
class LiveIssue:
    """An issue as it is at this moment."""

    snapshot: Snapshot
    is_locked: bool
    comments: list[Comment]
    last_close_or_reopen: datetime | None


class IssueWriter:
    """Each write is sent once, because GitHub cannot tell a retry from a second write.

    `name` must be the repository's current name, so that a redirect can only mean a transfer.
    """

    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self._name = name
        self._newest: dict[int, Snapshot] = {}
        self._highest_number = 0

    def open(self, title: str, body: str) -> None:
        self._remember([self._client.write("POST", self._url(), {"title": title, "body": body})])

    def comment(self, number: int, body: str) -> None:
        self._client.write("POST", self._url(f"/{number}/comments"), {"body": body})

    def change(self, number: int, fields: dict[str, str]) -> None:
        self._client.write("PATCH", self._url(f"/{number}"), fields)

    def read(self, number: int) -> LiveIssue:
        """Raises NotFoundError if it is gone, and LaggingError if its comments still lag."""
        events = list(self._timeline(number))
        # The issue is read last, so that a person has the least time to edit it before our write.
        item = self._item(number)
        comments = [_comment(event) for event in events if event["event"] == "commented"]
        snapshot = to_snapshot(item)
        # Lists lag behind writes, but the issue's own count does not. It also counts hidden spam.
        is_recent = self._client.now - snapshot.updated_at < _LONGEST_LAG
        if len(comments) < item["comments"] and is_recent:
            raise LaggingError("GitHub does not list its latest comment yet; try again later.")
        changes = [event for event in events if event["event"] in ("closed", "reopened")]
        last_change = max((from_iso(event["created_at"]) for event in changes), default=None)
        return LiveIssue(snapshot, item["locked"], comments, last_change)

    def newest_issues(self) -> list[Snapshot]:
        """The latest issues, including any that are too new to be in a list."""
        query = f"?state=all&sort=created&direction=desc&per_page={_PER_PAGE}"
        self._remember(self._client.call(self._url(query), read=self._read_list))

        # Numbers are given out in order, and a request by number does not lag.
        first = self._highest_number + 1
        for number in range(first, first + _MOST_UNLISTED):
            if number > self._highest_number + _MISSES_AT_THE_END:
                return list(self._newest.values())
            status, item = self._ask_for(number)
            if status != 404:
                self._highest_number = number
                self._remember([item] if item else [])
        raise LaggingError("GitHub's list of issues lags far behind; try again later.")

    def _remember(self, items: list[dict[str, Any]]) -> None:
        for item in items:
            self._highest_number = max(self._highest_number, item["number"])
            if "pull_request" not in item:
                self._newest[item["number"]] = to_snapshot(item)

    def _item(self, number: int) -> dict[str, Any]:
        status, item = self._ask_for(number)
        if item is None:
            raise _gone(status)
        is_here = item["repository_url"].lower().endswith(f"/{self._name.lower()}")
        if not is_here or item["number"] != number:
            raise _gone(301)
        return item

    def _ask_for(self, number: int) -> tuple[int, dict[str, Any] | None]:
        def read(reply: httpx.Response) -> tuple[int, dict[str, Any] | None]:
            if not reply.is_success:
                return reply.status_code, None
            item = reply.json()
            to_snapshot(item)  # raises, and so is retried, if this is not an issue
            return reply.status_code, item

        return self._client.call(self._url(f"/{number}"), read=read, follow_redirects=False)

    def _timeline(self, number: int) -> Iterator[dict[str, Any]]:
        def read(reply: httpx.Response) -> tuple[list[dict[str, Any]], str | None]:
            if not reply.is_success:
                raise _gone(reply.status_code)
            return self._read_list(reply), reply.links.get("next", {}).get("url")

        url = self._url(f"/{number}/timeline").copy_add_param("per_page", _PER_PAGE)
        while True:
            events, next_url = self._client.call(url, read=read, follow_redirects=False)
            yield from events
            if next_url is None:
                return
            url = url.join(next_url)

    def _read_list(self, reply: httpx.Response) -> list[dict[str, Any]]:
        if not reply.is_success:
            raise unknown_repository(self._name)
        items = reply.json()
        if not isinstance(items, list):
            raise TypeError("not a list")
        return [item for item in items if item]

    def _url(self, path: str = "") -> httpx.URL:
        return self._client.root.join(f"repos/{self._name}/issues{path}")


def _comment(event: dict[str, Any]) -> Comment:
    author = (event.get("user") or {}).get("login", "")  # none for a deleted account
    association = event.get("author_association") or ""
    return Comment(from_iso(event["created_at"]), author, association, event.get("body") or "")


def _gone(status: int) -> SourceError:
    fate = "transferred to another repository" if status < 400 else "deleted"
    return NotFoundError(f"The issue was {fate}, so it no longer disables anything here.")
