"""Whose issues may switch off a test, where no bot turns strangers away."""

from collections.abc import Collection

_INSIDERS = frozenset({"OWNER", "MEMBER", "COLLABORATOR"})
# Every value of GitHub's `authorAssociation`.
ASSOCIATIONS = _INSIDERS | {
    "CONTRIBUTOR",
    "FIRST_TIME_CONTRIBUTOR",
    "FIRST_TIMER",
    "MANNEQUIN",
    "NONE",
}


def is_trusted(author: str, association: str, trusted_authors: Collection[str]) -> bool:
    """Whether this author's issues may disable a test, in a repository with no bot to check.

    `trusted_authors` must be in lower case. Only a bot's login can end in `[bot]`.
    """
    return association in _INSIDERS or author.lower() in trusted_authors
