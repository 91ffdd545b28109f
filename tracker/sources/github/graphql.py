"""One repository's issues through GraphQL."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import httpx

from tracker.errors import SourceError
from tracker.records import Issue, Stub
from tracker.sources.github import queries
from tracker.sources.github.client import Client
from tracker.sources.github.errors import (
    QueryTimeoutError,
    RateLimitError,
    TransientError,
    unknown_repository,
)
from tracker.sources.github.nodes import Node, to_issue, to_stub
from tracker.times import iso

T = TypeVar("T")
_NO_ACCESS = ("NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES")
_RATE_LIMITED = ("RATE_LIMITED", "RATE_LIMIT")
# The paths of an error that concerns the repository, and not one issue in it.
_WHOLE_REPOSITORY = (["repository"], ["repository", "issues"], None)


@dataclass(frozen=True, slots=True)
class Page:
    """One page of a listing."""

    stubs: list[Stub]
    cursor: str | None  # where the next page starts
    has_next: bool
    total: int  # of the whole listing, or 0 if it does not say


@dataclass(slots=True)
class Batch:
    """The answer for several issues. Those in neither list must be asked for again."""

    issues: list[Issue] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)  # deleted or transferred

    @property
    def numbers(self) -> list[int]:
        return [issue.number for issue in self.issues] + self.gone


@dataclass(frozen=True, slots=True)
class _Answer:
    """A reply to a query. It can hold both data and errors."""

    data: Node
    errors: list[Node]


@dataclass(frozen=True, slots=True)
class _Nodes:
    """The reply to a query for issues by their ids."""

    repository_id: str
    nodes: list[Node | None]  # in the order asked for
    faults: dict[int, str]  # the type of error, by the node's position


class GraphQL:
    """Lists and fetches the issues of one repository. It needs a token."""

    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo
        owner, name = repo.split("/")
        self._repo_variables = {"owner": owner, "name": name}

    @property
    def now(self) -> datetime:
        """GitHub's time at its last reply."""
        return self._client.now

    def current_name(self) -> str:
        """What the repository is called now. Raises if it cannot be read."""
        return self._ask(queries.REPOSITORY, self._repo_variables, _read_name)

    def search(self, text: str) -> Iterator[Page]:
        """The issues that match a search, which can be silently short."""
        return self._pages(queries.SEARCH, {"text": text})

    def scan(self, after: str | None) -> Iterator[Page]:
        """Every issue, oldest first, from a cursor on."""
        return self._pages(queries.SCAN, self._repo_variables, after=after)

    def changes(self, since: datetime) -> Iterator[Page]:
        """The issues that have changed since then, the latest first."""
        return self._pages(queries.CHANGES, self._repo_variables | {"since": iso(since)})

    def fetch(self, node_ids: dict[int, str]) -> Batch:
        """Fetch whole issues. Raises QueryTimeoutError where a smaller batch may get through."""
        variables = self._repo_variables | {"ids": list(node_ids.values())}
        reply = self._ask(queries.ISSUES, variables, _read_nodes, can_shrink=len(node_ids) > 1)
        fetched_at = self.now
        batch = Batch()
        for position, (number, node) in enumerate(zip(node_ids, reply.nodes, strict=False)):
            fault = reply.faults.get(position)
            if fault == "NOT_FOUND":
                batch.gone.append(number)
                continue
            if not node or fault is not None:
                continue
            # An issue that is malformed, or whose further pages fail, is left out of the batch.
            with suppress(TransientError, LookupError, TypeError, ValueError):
                in_this_repo = node["repository"]["id"] == reply.repository_id
                if in_this_repo and node["number"] == number:
                    self._add_further_pages(node)
                    batch.issues.append(to_issue(node, fetched_at))
                else:
                    batch.gone.append(number)  # transferred
        return batch

    def _add_further_pages(self, node: Node) -> None:
        """Complete the labels, edits and other lists of an issue that has more than a page."""
        for name in queries.CONNECTIONS:
            page_info = node[name]["pageInfo"]
            while page_info["hasNextPage"]:
                variables = {"id": node["id"], "after": page_info["endCursor"]}
                next_page = self._ask(queries.MORE[name], variables, _read_node)[name]
                node[name]["nodes"] += next_page["nodes"]
                page_info = next_page["pageInfo"]

    def _pages(
        self, query: str, variables: dict[str, str], after: str | None = None
    ) -> Iterator[Page]:
        while True:
            page = self._ask(query, variables | {"after": after}, _read_page)
            yield page
            if not page.has_next:
                return
            after = page.cursor

    def _ask(
        self,
        query: str,
        variables: dict[str, Any],
        read: Callable[[_Answer], T],
        *,
        can_shrink: bool = False,
    ) -> T:
        """Run a query. `read` runs inside the retries, so that it can turn an answer down."""
        return self._client.call(
            self._client.graphql_url,
            read=lambda reply: read(self._unwrap(reply)),
            json={"query": query, "variables": variables},
            can_shrink=can_shrink,
        )

    def _unwrap(self, reply: httpx.Response) -> _Answer:
        """Raise for a query that failed as a whole, which GraphQL reports with status 200."""
        if reply.is_client_error:
            raise SourceError(f"There is no GraphQL API at {reply.url}; check GITHUB_API_URL.")
        body = reply.json()
        errors = body.get("errors") or []
        for error in errors:
            if error.get("type") in _RATE_LIMITED:
                raise RateLimitError
            if error.get("type") in _NO_ACCESS and error.get("path") in _WHOLE_REPOSITORY:
                raise unknown_repository(self._repo)
        if errors and not body.get("data"):
            said = self._client.quote(errors[0].get("message"))
            raise QueryTimeoutError(f"GitHub could not run a query ({said}); try again later.")
        return _Answer(data=body["data"], errors=errors)


def _read_name(answer: _Answer) -> str:
    return str(answer.data["repository"]["nameWithOwner"])


def _read_page(answer: _Answer) -> Page:
    """Read a page of a listing. The only holes that it may have are issues deleted meanwhile."""
    if "search" in answer.data:
        listing = answer.data["search"]
    else:
        listing = answer.data["repository"]["issues"]
    error_types = [error.get("type") for error in answer.errors]
    deleted = error_types.count("NOT_FOUND")
    if len(error_types) > deleted or listing["nodes"].count(None) > deleted:
        raise TransientError("GitHub keeps leaving issues out of a list; try again later.")
    return Page(
        stubs=[to_stub(node) for node in listing["nodes"] if node],
        cursor=listing["pageInfo"]["endCursor"],
        has_next=listing["pageInfo"]["hasNextPage"],
        total=listing.get("totalCount", 0),
    )


def _read_nodes(answer: _Answer) -> _Nodes:
    faults = {}
    for error in answer.errors:
        if _is_harmless(error):
            continue
        match error.get("path"):
            case ["nodes", position]:
                faults[position] = error.get("type") or ""
            case ["nodes", position, *_]:  # the error is in one of the issue's fields
                faults[position] = "PARTIAL"
    return _Nodes(
        repository_id=answer.data["repository"]["id"],
        nodes=list(answer.data["nodes"]),
        faults=faults,
    )


def _read_node(answer: _Answer) -> Node:
    for error in answer.errors:
        if not _is_harmless(error):
            raise TransientError("GitHub sent only part of an issue's history; try again later.")
    return dict(answer.data["node"])


def _is_harmless(error: Node) -> bool:
    """Whether an error is only of a closer that the token may not see. The close still stands."""
    path = error.get("path") or []
    return error.get("type") in _NO_ACCESS and "closer" in path
