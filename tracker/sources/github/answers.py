"""Reads GraphQL's answers, which can hold data, errors and null entries all at once."""

from dataclasses import dataclass, field
from typing import Any

from tracker.records import Stub
from tracker.sources.github.errors import AccessError, TransientError
from tracker.sources.github.nodes import to_stub
from tracker.sources.github.past import Node

_REFUSALS = ("FORBIDDEN", "INSUFFICIENT_SCOPES")
_TOO_LARGE = "RESOURCE_LIMITS_EXCEEDED"


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryError:
    """One of an answer's errors."""

    type: str
    path: list[Any]  # of the field that it made null; empty if it names none
    message: str  # safe to log and store

    @property
    def is_refusal(self) -> bool:
        """Whether the token may not see something that is there."""
        return self.type in _REFUSALS

    @property
    def is_not_found(self) -> bool:
        return self.type == "NOT_FOUND"

    @property
    def is_of_a_hidden_closer(self) -> bool:
        """Whether it is only of a closer that the token may not see. The close still stands."""
        return (self.is_refusal or self.is_not_found) and "closer" in self.path

    @property
    def is_of_one_entry(self) -> bool:
        """Whether it spoils only one entry of a connection, and may do so for good."""
        # An issue's position in a batch follows "nodes" too, but at the start of the path.
        is_in_a_connection = "nodes" in self.path[1:-1]
        return is_in_a_connection and self.type != _TOO_LARGE


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply to a query."""

    data: Node
    errors: list[QueryError]

    def errors_of_node(self, position: int) -> list[QueryError]:
        """The errors of one issue of a batch."""
        return [error for error in self.errors if error.path[:2] == ["nodes", position]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """One page of a listing."""

    stubs: list[Stub]
    after: str | None  # where this page starts
    cursor: str | None  # where the next page starts
    has_next: bool
    total: int  # of the whole listing, or 0 if it does not say
    holes: int = 0  # null entries, but for issues that were deleted meanwhile
    causes: list[str] = field(default_factory=list)  # what GitHub says of the holes


def read_name(answer: Answer) -> str:
    return str(answer.data["repository"]["nameWithOwner"])


def read_page(answer: Answer, after: str | None) -> Page:
    """Read a page of a listing, and count the null entries that are passed over."""
    for error in answer.errors:
        if error.is_of_one_entry:
            continue
        if error.is_refusal:
            raise AccessError(error.message)
        raise TransientError("GitHub keeps leaving issues out of a list; try again later.")

    if "search" in answer.data:
        listing = answer.data["search"]
    else:
        listing = answer.data["repository"]["issues"]
    nodes = listing["nodes"]
    refusals = [error for error in answer.errors if error.is_refusal]
    # Passing over every entry would make a refused token look like an empty repository.
    if refusals and len(nodes) > 1 and not any(nodes):
        raise AccessError(refusals[0].message)

    deleted = sum(error.is_not_found for error in answer.errors)
    return Page(
        stubs=[to_stub(node) for node in nodes if node],
        after=after,
        cursor=listing["pageInfo"]["endCursor"],
        has_next=listing["pageInfo"]["hasNextPage"],
        total=listing.get("totalCount", 0),
        holes=max(nodes.count(None) - deleted, 0),
        causes=[error.message for error in answer.errors if not error.is_not_found],
    )


def read_batch(answer: Answer) -> Answer:
    """Turn down an answer to `queries.ISSUES` that has the wrong shape."""
    if not answer.data["repository"]["id"] or not isinstance(answer.data["nodes"], list):
        raise TypeError("not a batch of issues")
    return answer


def read_further_page(answer: Answer) -> Answer:
    """Turn down an answer to one of `queries.MORE` that lacks more than single entries."""
    for error in answer.errors:
        if error.is_of_one_entry:
            continue
        if error.is_refusal:
            raise AccessError(error.message)
        raise TransientError("GitHub sent only part of an issue's history; try again later.")
    if not isinstance(answer.data["node"], dict):
        raise TypeError("not an issue")
    return answer


def has_holes(node: Node, connection: str, errors: list[QueryError]) -> bool:
    """Whether one of an issue's lists lacks an entry, or a part of one."""
    if None in node[connection]["nodes"]:
        return True
    return any(connection in error.path and not error.is_of_a_hidden_closer for error in errors)


def causes_of_holes(errors: list[QueryError]) -> list[str]:
    return [error.message for error in errors if not error.is_of_a_hidden_closer]


def it_says(causes: list[str]) -> str:
    """GitHub's first message, to end a warning with, or nothing if it gave none."""
    return f" It says: {causes[0]}" if causes else ""
