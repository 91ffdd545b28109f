"""Lists and fetches one repository's issues through GraphQL."""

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
    AccessError,
    QueryTimeoutError,
    RateLimitError,
    TransientError,
    unknown_repository,
)
from tracker.sources.github.incomplete import NullEntries
from tracker.sources.github.nodes import EditShape, Node, edit_shape, to_issue, to_stub
from tracker.times import iso

T = TypeVar("T")

_REFUSALS = ("FORBIDDEN", "INSUFFICIENT_SCOPES")
_TOO_LARGE = "RESOURCE_LIMITS_EXCEEDED"
_RATE_LIMITED = ("RATE_LIMITED", "RATE_LIMIT")
# The paths of an error that concerns the whole query, and not one issue in it.
_WHOLE_QUERY: tuple[list[str], ...] = (
    [],
    ["repository"],
    ["repository", "issues"],
    ["search"],
    ["nodes"],
)


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryError:
    """One of the errors in a GraphQL response."""

    type: str
    path: list[Any]  # of the field that is null as a result; empty if there is none
    message: str  # safe to log and store

    @property
    def is_refusal(self) -> bool:
        """Whether the token lacks permission for something that exists."""
        return self.type in _REFUSALS

    @property
    def is_not_found(self) -> bool:
        return self.type == "NOT_FOUND"

    @property
    def is_about_hidden_closer(self) -> bool:
        """Whether the token cannot see the commit or pull request that closed the issue."""
        return (self.is_refusal or self.is_not_found) and "closer" in self.path

    @property
    def is_about_one_entry(self) -> bool:
        """Whether it affects only one entry of a connection. Such an error can be permanent."""
        # An issue's position in a batch follows "nodes" too, but at the start of the path.
        is_in_a_connection = "nodes" in self.path[1:-1]
        return is_in_a_connection and self.type != _TOO_LARGE


@dataclass(frozen=True, slots=True)
class GraphQLResponse:
    """The response to a query, which can hold data, errors and null entries all at once."""

    data: Node
    errors: list[QueryError]

    def errors_of_node(self, position: int) -> list[QueryError]:
        """The errors for one issue in a batch."""
        return [error for error in self.errors if error.path[:2] == ["nodes", position]]


@dataclass(frozen=True, slots=True, kw_only=True)
class IssuePage:
    """One page of a list of issues."""

    stubs: list[Stub]
    cursor: str | None  # where the next page starts
    has_next: bool
    total: int  # on all pages, or 0 if GitHub does not say
    null_count: int = 0  # null entries, not counting issues that were just deleted
    causes: list[str] = field(default_factory=list)  # GitHub's messages about the null entries


@dataclass(slots=True)
class IssueBatch:
    """The result of fetching several issues. Any issue that is not in it must be fetched again."""

    issues: list[Issue] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)  # deleted or transferred
    refused: dict[int, str] = field(default_factory=dict)  # GitHub's reason, by number
    edit_shapes: dict[int, EditShape] = field(default_factory=dict)  # for every fetched issue
    null_entries: dict[int, NullEntries] = field(default_factory=dict)  # for issues that have any

    @property
    def numbers(self) -> list[int]:
        """The issues that need not be fetched again."""
        return [issue.number for issue in self.issues] + self.gone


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
        """The repository's current name. Raises if it cannot be read."""
        return self._ask(queries.REPOSITORY, self._repo_variables, _read_name)

    def viewer(self) -> str:
        """The login of the account that the token belongs to."""
        return self._ask(queries.VIEWER, {}, lambda reply: str(reply.data["viewer"]["login"]))

    def search(self, text: str) -> Iterator[IssuePage]:
        """The issues that match a search. GitHub may silently leave some out."""
        return self._pages(queries.SEARCH, {"text": text})

    def scan(self, after: str | None) -> Iterator[IssuePage]:
        """Every issue, oldest first, starting after the cursor."""
        return self._pages(queries.SCAN, self._repo_variables, after=after)

    def changes(self, since: datetime) -> Iterator[IssuePage]:
        """The issues that have changed since then, the latest first."""
        return self._pages(queries.CHANGES, self._repo_variables | {"since": iso(since)})

    def fetch(self, node_ids: dict[int, str]) -> IssueBatch:
        """Fetch issues with their history. After a QueryTimeoutError, try a smaller batch."""
        batch = IssueBatch()
        with_nulls = self._fetch_into(batch, node_ids, is_second_try=False)
        if with_nulls:
            # A null entry may be a transient error, so it is accepted only on the second try.
            with suppress(TransientError):
                self._fetch_into(batch, with_nulls, is_second_try=True)
        return batch

    def further_page(self, connection: str, node_id: str, after: str | None) -> GraphQLResponse:
        """Ask for a page of an issue's labels, edits or other list."""
        variables = {"id": node_id, "after": after}
        return self._ask(queries.MORE[connection], variables, _read_further_page)

    def _fetch_into(
        self, batch: IssueBatch, node_ids: dict[int, str], *, is_second_try: bool
    ) -> dict[int, str]:
        """Add the fetched issues to the batch. Return those to retry because of null entries."""
        variables = {**self._repo_variables, "ids": list(node_ids.values()), "again": is_second_try}
        can_shrink = len(node_ids) > 1
        response = self._ask(queries.ISSUES, variables, _read_batch, can_shrink=can_shrink)
        fetched_at = self.now
        repository_id = response.data["repository"]["id"]
        # An error with no path means that the query was cut off, and any null may be due to that.
        accepts_nulls = is_second_try and all(error.path for error in response.errors)

        with_nulls = {}
        nodes = response.data["nodes"]
        for position, (number, node) in enumerate(zip(node_ids, nodes, strict=False)):
            errors = response.errors_of_node(position)
            if _is_deleted(errors):
                batch.gone.append(number)
                continue
            try:
                _check_complete(node, errors)
                if node["repository"]["id"] != repository_id or node["number"] != number:
                    batch.gone.append(number)  # transferred
                    continue
                errors += self._add_further_pages(node)
                nulls = _null_entries_of(node, errors)
                if nulls and not accepts_nulls:
                    with_nulls[number] = node_ids[number]
                    continue
                batch.issues.append(to_issue(node, fetched_at))
                batch.edit_shapes[number] = edit_shape(node)
                if nulls:
                    batch.null_entries[number] = nulls
            except AccessError as error:
                batch.refused[number] = error.reason
            except (TransientError, LookupError, TypeError, ValueError):
                continue  # an issue that is malformed or incomplete is left out of the batch
        return with_nulls

    def _add_further_pages(self, node: Node) -> list[QueryError]:
        """Fetch the remaining pages of an issue's lists, and return their errors."""
        errors = []
        for name in queries.CONNECTIONS:
            page_info = node[name]["pageInfo"]
            while page_info["hasNextPage"]:
                response = self.further_page(name, node["id"], after=page_info["endCursor"])
                errors += response.errors
                next_page = response.data["node"][name]
                node[name]["nodes"] += next_page["nodes"]
                page_info = next_page["pageInfo"]
        return errors

    def _pages(
        self, query: str, variables: dict[str, str], after: str | None = None
    ) -> Iterator[IssuePage]:
        while True:
            page = self._ask(query, variables | {"after": after}, _read_page)
            if page.null_count:  # null entries may be a transient error
                page = self._ask(query, variables | {"after": after}, _read_page)
            yield page
            if not page.has_next:
                return
            after = page.cursor

    def _ask(
        self,
        query: str,
        variables: dict[str, Any],
        read: Callable[[GraphQLResponse], T],
        *,
        can_shrink: bool = False,
    ) -> T:
        """Run a query. `read` runs inside the retries, so that it can reject a response."""
        return self._client.call(
            self._client.graphql_url,
            read=lambda reply: read(self._unwrap(reply)),
            json={"query": query, "variables": variables},
            can_shrink=can_shrink,
        )

    def _unwrap(self, reply: httpx.Response) -> GraphQLResponse:
        """Raise for a query that failed as a whole, which GraphQL reports with status 200."""
        if reply.is_client_error:
            raise SourceError(f"There is no GraphQL API at {reply.url}; check GITHUB_API_URL.")
        body = reply.json()
        errors = [self._read_error(error) for error in body.get("errors") or []]
        has_data = bool(body.get("data"))
        if any(error.type in _RATE_LIMITED for error in errors):
            raise RateLimitError
        for error in errors:
            if error.is_refusal and (error.path in _WHOLE_QUERY or not has_data):
                raise AccessError(error.message)
        for error in errors:
            if error.is_not_found and error.path in _WHOLE_QUERY:
                raise unknown_repository(self._repo)
        if errors and not has_data:
            cause = self._client.quote(errors[0].message)
            raise QueryTimeoutError(f"GitHub could not run a query ({cause}); try again later.")
        return GraphQLResponse(data=body["data"], errors=errors)

    def _read_error(self, error: Node) -> QueryError:
        error_type = error.get("type") or ""
        return QueryError(
            type=error_type,
            path=error.get("path") or [],
            message=self._client.quote_in_full(error.get("message") or error_type),
        )


def _read_name(response: GraphQLResponse) -> str:
    return str(response.data["repository"]["nameWithOwner"])


def _read_page(response: GraphQLResponse) -> IssuePage:
    """Read a page of a list of issues, and count its null entries."""
    for error in response.errors:
        if error.is_about_one_entry:
            continue
        if error.is_refusal:
            raise AccessError(error.message)
        raise TransientError("GitHub keeps leaving issues out of a list; try again later.")

    if "search" in response.data:
        listing = response.data["search"]
    else:
        listing = response.data["repository"]["issues"]
    nodes = listing["nodes"]
    refusals = [error for error in response.errors if error.is_refusal]
    # Skipping every entry would make a refused token look like an empty repository.
    if refusals and len(nodes) > 1 and not any(nodes):
        raise AccessError(refusals[0].message)

    deleted = sum(error.is_not_found for error in response.errors)
    return IssuePage(
        stubs=[to_stub(node) for node in nodes if node],
        cursor=listing["pageInfo"]["endCursor"],
        has_next=listing["pageInfo"]["hasNextPage"],
        total=listing.get("totalCount", 0),
        null_count=max(nodes.count(None) - deleted, 0),
        causes=[error.message for error in response.errors if not error.is_not_found],
    )


def _read_batch(response: GraphQLResponse) -> GraphQLResponse:
    """Reject a response to `queries.ISSUES` that has the wrong shape."""
    if not response.data["repository"]["id"] or not isinstance(response.data["nodes"], list):
        raise TypeError("not a batch of issues")
    return response


def _read_further_page(response: GraphQLResponse) -> GraphQLResponse:
    """Reject a response to one of `queries.MORE` that lacks more than single entries."""
    for error in response.errors:
        if error.is_about_one_entry:
            continue
        if error.is_refusal:
            raise AccessError(error.message)
        raise TransientError("GitHub sent only part of an issue's history; try again later.")
    if not isinstance(response.data["node"], dict):
        raise TypeError("not an issue")
    return response


def has_null_entries(node: Node, connection: str, errors: list[QueryError]) -> bool:
    """Whether one of an issue's lists lacks an entry, or a part of one."""
    if None in node[connection]["nodes"]:
        return True
    return any(connection in error.path and not error.is_about_hidden_closer for error in errors)


def causes_of_nulls(errors: list[QueryError]) -> list[str]:
    return [error.message for error in errors if not error.is_about_hidden_closer]


def quote_first_cause(causes: list[str]) -> str:
    """A sentence that quotes GitHub's first message, to append to a warning. It may be empty."""
    return f" It says: {causes[0]}" if causes else ""


def _is_deleted(errors: list[QueryError]) -> bool:
    """Whether a node's only errors say that the node itself was not found."""
    if not errors:
        return False
    # A longer path than ["nodes", position] leads to one of the issue's fields.
    return all(error.is_not_found and not error.path[2:] for error in errors)


def _check_complete(node: Node | None, errors: list[QueryError]) -> None:
    """Raise unless the issue is complete, apart from single entries of its lists."""
    serious = [error for error in errors if not error.is_about_one_entry]
    for error in serious:
        if error.is_refusal:
            raise AccessError(error.message)
    if serious or not node:
        raise TransientError("GitHub sent only part of an issue; try again later.")


def _null_entries_of(node: Node, errors: list[QueryError]) -> NullEntries | None:
    """The null entries in the issue's lists, or None if there are none."""
    connections = [name for name in queries.CONNECTIONS if has_null_entries(node, name, errors)]
    if not connections:
        return None
    return NullEntries(node=node, connections=connections, causes=causes_of_nulls(errors))
