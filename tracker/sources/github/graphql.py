"""One repository's issues through GraphQL."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

import httpx

from tracker.errors import SourceError
from tracker.records import Issue
from tracker.sources.github import answers, queries
from tracker.sources.github.answers import Answer, Page, QueryError
from tracker.sources.github.client import Client
from tracker.sources.github.errors import (
    AccessError,
    QueryTimeoutError,
    RateLimitError,
    TransientError,
    unknown_repository,
)
from tracker.sources.github.holes import Holes
from tracker.sources.github.nodes import to_issue
from tracker.sources.github.past import EditShape, Node, edit_shape
from tracker.times import iso

T = TypeVar("T")
_RATE_LIMITED = ("RATE_LIMITED", "RATE_LIMIT")
# The paths of an error that concerns the whole query, and not one issue in it.
_WHOLE_QUERY: tuple[list[str], ...] = (
    [],
    ["repository"],
    ["repository", "issues"],
    ["search"],
    ["nodes"],
)


@dataclass(slots=True)
class Batch:
    """The answer for several issues. Those that it does not name must be asked for again."""

    issues: list[Issue] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)  # deleted or transferred
    refused: dict[int, str] = field(default_factory=dict)  # GitHub's reason, by number
    edit_shapes: dict[int, EditShape] = field(default_factory=dict)  # of each of `issues`
    holes: dict[int, Holes] = field(default_factory=dict)  # of those of `issues` that have any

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
        """What the repository is called now. Raises if it cannot be read."""
        return self._ask(queries.REPOSITORY, self._repo_variables, answers.read_name)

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
        batch = Batch()
        with_holes = self._fetch_into(batch, node_ids, is_second_try=False)
        if with_holes:
            # A null entry may be a passing fault, so it is passed over only if it comes twice.
            with suppress(TransientError):
                self._fetch_into(batch, with_holes, is_second_try=True)
        return batch

    def further_page(self, connection: str, node_id: str, after: str | None) -> Answer:
        """Ask for a page of an issue's labels, edits or other list."""
        variables = {"id": node_id, "after": after}
        return self._ask(queries.MORE[connection], variables, answers.read_further_page)

    def _fetch_into(
        self, batch: Batch, node_ids: dict[int, str], *, is_second_try: bool
    ) -> dict[int, str]:
        """Add to the batch what arrives, and return the issues held back for their null entries."""
        variables = {**self._repo_variables, "ids": list(node_ids.values()), "again": is_second_try}
        can_shrink = len(node_ids) > 1
        answer = self._ask(queries.ISSUES, variables, answers.read_batch, can_shrink=can_shrink)
        fetched_at = self.now
        repository_id = answer.data["repository"]["id"]
        # An error that points at nothing, as of a query that was cut off, may explain any null.
        accepts_holes = is_second_try and all(error.path for error in answer.errors)

        with_holes = {}
        nodes = answer.data["nodes"]
        for position, (number, node) in enumerate(zip(node_ids, nodes, strict=False)):
            errors = answer.errors_of_node(position)
            if _is_deleted(errors):
                batch.gone.append(number)
                continue
            try:
                _check_arrival(node, errors)
                if node["repository"]["id"] != repository_id or node["number"] != number:
                    batch.gone.append(number)  # transferred
                    continue
                errors += self._add_further_pages(node)
                holes = _holes_of(node, errors)
                if holes and not accepts_holes:
                    with_holes[number] = node_ids[number]
                    continue
                batch.issues.append(to_issue(node, fetched_at))
                batch.edit_shapes[number] = edit_shape(node)
                if holes:
                    batch.holes[number] = holes
            except AccessError as error:
                batch.refused[number] = error.said
            except (TransientError, LookupError, TypeError, ValueError):
                continue  # an issue that is malformed or incomplete is left out of the batch
        return with_holes

    def _add_further_pages(self, node: Node) -> list[QueryError]:
        """Complete the lists of an issue that has more than a page. Return the entries' errors."""
        errors = []
        for name in queries.CONNECTIONS:
            page_info = node[name]["pageInfo"]
            while page_info["hasNextPage"]:
                answer = self.further_page(name, node["id"], after=page_info["endCursor"])
                errors += answer.errors
                next_page = answer.data["node"][name]
                node[name]["nodes"] += next_page["nodes"]
                page_info = next_page["pageInfo"]
        return errors

    def _pages(
        self, query: str, variables: dict[str, str], after: str | None = None
    ) -> Iterator[Page]:
        while True:
            read = partial(answers.read_page, after=after)
            page = self._ask(query, variables | {"after": after}, read)
            if page.holes:  # they may be a passing fault
                page = self._ask(query, variables | {"after": after}, read)
            # Passing over a whole page would make a fault look like an empty repository.
            if page.holes > 1 and not page.stubs:
                raise TransientError(
                    "GitHub sent a page of issues that are all null; try again later."
                    + answers.it_says(page.causes)
                )
            yield page
            if not page.has_next:
                return
            after = page.cursor

    def _ask(
        self,
        query: str,
        variables: dict[str, Any],
        read: Callable[[Answer], T],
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

    def _unwrap(self, reply: httpx.Response) -> Answer:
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
            said = self._client.quote(errors[0].message)
            raise QueryTimeoutError(f"GitHub could not run a query ({said}); try again later.")
        return Answer(data=body["data"], errors=errors)

    def _read_error(self, error: Node) -> QueryError:
        error_type = error.get("type") or ""
        return QueryError(
            type=error_type,
            path=error.get("path") or [],
            message=self._client.quote_whole(error.get("message") or error_type),
        )


def _is_deleted(errors: list[QueryError]) -> bool:
    """Whether all that GitHub says of a node is that the node itself is not found."""
    if not errors:
        return False
    # A longer path than ["nodes", position] leads to one of the issue's fields.
    return all(error.is_not_found and not error.path[2:] for error in errors)


def _check_arrival(node: Node | None, errors: list[QueryError]) -> None:
    """Raise unless the issue is whole, but for single entries of its lists."""
    faults = [error for error in errors if not error.is_of_one_entry]
    for fault in faults:
        if fault.is_refusal:
            raise AccessError(fault.message)
    if faults or not node:
        raise TransientError("GitHub sent only part of an issue; try again later.")


def _holes_of(node: Node, errors: list[QueryError]) -> Holes | None:
    """What the issue's lists lack, or None if they are whole."""
    connections = [name for name in queries.CONNECTIONS if answers.has_holes(node, name, errors)]
    if not connections:
        return None
    return Holes(node=node, connections=connections, causes=answers.causes_of_holes(errors))
