"""Which archived digests covered a repository."""

from typing import Any

from tracker.digest.scope import Scope


def covered(repo: str, facts: dict[str, Any], scope: Scope | None) -> bool:
    """Whether the digest with these facts covered the repository, even if only in its totals.

    `scope` is that of the subscription of the same name, if there is one.
    """
    if "repos" in facts:
        return repo in facts["repos"]

    # An older digest does not list its repositories. Its subscription does, as they were last.
    if scope is not None and repo in scope.repos:
        return True
    if any(notice.startswith(f"{repo}: ") for notice in facts["notices"]):
        return True
    return _has_a_row_of(repo, facts)


def _has_a_row_of(repo: str, value: Any) -> bool:
    """Whether this part of a digest's JSON is, or holds, a row about the repository."""
    if isinstance(value, dict):
        return value.get("repo") == repo or _has_a_row_of(repo, list(value.values()))
    if isinstance(value, list):
        return any(_has_a_row_of(repo, item) for item in value)
    return False
