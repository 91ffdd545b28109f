"""Whose issues may switch off a test, where no bot turns strangers away."""

from collections.abc import Collection

_INSIDERS = frozenset({"OWNER", "MEMBER", "COLLABORATOR"})
# All that GitHub can say of how an author is tied to a repository.
ASSOCIATIONS = _INSIDERS | {
    "CONTRIBUTOR",
    "FIRST_TIME_CONTRIBUTOR",
    "FIRST_TIMER",
    "MANNEQUIN",
    "NONE",
}


def is_trusted(author: str, association: str, trusted_authors: Collection[str]) -> bool:
    """`trusted_authors` is in lower case. A bot's login ends in `[bot]`, and no person's can."""
    return association in _INSIDERS or author.lower() in trusted_authors
