"""One repository's issues through GraphQL."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import httpx

from tracker.errors import SourceError
from tracker.records import Issue, Stub
from tracker.sources.github import queries
from tracker.sources.github.client import (
    Client,
    QueryTimeoutError,
    RateLimitError,
    TransientError,
    unknown_repository,
)
from tracker.sources.github.nodes import Node, to_issue, to_stub
from tracker.times import iso

T = TypeVar("T")
_NO_ACCESS = ("NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES")
_WHOLE_REPOSITORY = (["repository"], ["repository", "issues"], None)


class Page(NamedTuple):
    stubs: list[Stub]
    cursor: str | None
    more: bool
    total: int


@dataclass(slots=True)
class Batch:
    """Numbers in neither list did not arrive whole, and must be asked for again."""

    issues: list[Issue] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)

    @property
    def numbers(self) -> list[int]:
        return [issue.number for issue in self.issues] + self.gone


class GraphQL:
    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo
        self._where = dict(zip(("owner", "name"), repo.split("/"), strict=True))

    @property
    def now(self) -> datetime:
        """GitHub's time at its last reply."""
        return self._client.now

    def current_name(self) -> str:
        """What the repository is called now. Raises if it cannot be read."""
        return self._ask(
            queries.REPOSITORY,
            self._where,
            lambda data, _: str(data["repository"]["nameWithOwner"]),
        )

    def search(self, text: str) -> Iterator[Page]:
        return self._pages(queries.SEARCH, {"text": text}, None)

    def scan(self, after: str | None) -> Iterator[Page]:
        return self._pages(queries.SCAN, self._where, after)

    def changes(self, since: datetime) -> Iterator[Page]:
        return self._pages(queries.CHANGES, self._where | {"since": iso(since)}, None)

    def fetch(self, node_ids: dict[int, str]) -> Batch:
        """Raises QueryTimeoutError where a smaller batch may get through."""
        variables = self._where | {"ids": list(node_ids.values())}
        home, nodes, faults = self._ask(
            queries.ISSUES, variables, _read_nodes, can_shrink=len(node_ids) > 1
        )
        batch, at = Batch(), self.now
        for index, (number, node) in enumerate(zip(node_ids, nodes, strict=False)):
            if faults.get(index) == "NOT_FOUND":
                batch.gone.append(number)
            elif node and index not in faults:
                with suppress(TransientError, LookupError, TypeError, ValueError):
                    if (node["repository"]["id"], node["number"]) != (home, number):
                        batch.gone.append(number)  # transferred
                    else:
                        batch.issues.append(to_issue(self._with_all_pages(node), at))
        return batch

    def _with_all_pages(self, node: Node) -> Node:
        for name in queries.CONNECTIONS:
            info = node[name]["pageInfo"]
            while info["hasNextPage"]:
                variables = {"id": node["id"], "after": info["endCursor"]}
                more = self._ask(queries.MORE[name], variables, _read_more)[name]
                node[name]["nodes"] += more["nodes"]
                info = more["pageInfo"]
        return node

    def _pages(self, query: str, variables: dict[str, str], after: str | None) -> Iterator[Page]:
        while True:
            page = self._ask(query, variables | {"after": after}, _read_page)
            yield page
            if not page.more:
                return
            after = page.cursor

    def _ask(
        self,
        query: str,
        variables: dict[str, Any],
        read: Callable[[Node, list[Node]], T],
        *,
        can_shrink: bool = False,
    ) -> T:
        return self._client.call(
            self._client.graphql_url,
            lambda reply: read(*self._unwrap(reply)),
            {"query": query, "variables": variables},
            can_shrink=can_shrink,
        )

    def _unwrap(self, reply: httpx.Response) -> tuple[Node, list[Node]]:
        """GraphQL reports its failures with status 200."""
        if reply.is_client_error:
            raise SourceError(f"There is no GraphQL API at {reply.url}; check GITHUB_API_URL.")
        body = reply.json()
        errors = body.get("errors") or []
        for error in errors:
            if error.get("type") in ("RATE_LIMITED", "RATE_LIMIT"):
                raise RateLimitError
            if error.get("type") in _NO_ACCESS and error.get("path") in _WHOLE_REPOSITORY:
                raise unknown_repository(self._repo)
        if errors and not body.get("data"):
            said = self._client.quote(errors[0].get("message"))
            raise QueryTimeoutError(f"GitHub could not run a query ({said}); try again later.")
        return body["data"], errors


def _read_page(data: Node, errors: list[Node]) -> Page:
    found = data["search"] if "search" in data else data["repository"]["issues"]
    vanished = sum(error.get("type") == "NOT_FOUND" for error in errors)
    if len(errors) > vanished or found["nodes"].count(None) > vanished:
        raise TransientError("GitHub keeps leaving issues out of a list; try again later.")
    info = found["pageInfo"]
    stubs = [to_stub(node) for node in found["nodes"] if node]
    return Page(stubs, info["endCursor"], info["hasNextPage"], found.get("totalCount", 0))


def _read_nodes(data: Node, errors: list[Node]) -> tuple[str, list[Node | None], dict[int, str]]:
    """The repository's id, the nodes, and the fault of each node that has one."""
    faults = {
        path[1]: error.get("type", "") if len(path) == 2 else "PARTIAL"
        for error in errors
        if len(path := error.get("path") or []) > 1 and path[0] == "nodes" and not _harmless(error)
    }
    return data["repository"]["id"], list(data["nodes"]), faults


def _read_more(data: Node, errors: list[Node]) -> Node:
    if not all(map(_harmless, errors)):
        raise TransientError("GitHub sent only part of an issue's history; try again later.")
    return dict(data["node"])


def _harmless(error: Node) -> bool:
    """A closer that this token may not see will never arrive, and the close stands without it."""
    return error.get("type") in _NO_ACCESS and "closer" in (error.get("path") or [])
