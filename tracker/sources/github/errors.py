"""Errors of requests to GitHub, grouped by what the caller can do about them."""

from tracker.errors import SourceError


class TransientError(SourceError):
    """A failure that may not happen again on a retry."""


class QueryTimeoutError(TransientError):
    """A query may have run into GitHub's time limit, so a smaller one may succeed."""


class UnreachableError(TransientError):
    """No connection could be made."""


class LaggingError(TransientError):
    """A list does not show a recent write yet."""


class UnknownOutcomeError(SourceError):
    """A write got no proper reply. It may have worked, so it must not simply be sent again."""


class RateLimitError(SourceError):
    """GitHub refuses requests until some time has passed."""


class LowBudgetError(SourceError):
    """Background work has stopped, to leave the rest of the rate limit for polling."""


class AccessError(SourceError):
    """The token may not do this. GitHub's own message names the rule, and often the fix."""

    def __init__(
        self, reason: str, remedy: str = "use a token that may read the repository's issues"
    ) -> None:
        # GitHub's message comes last, so that nothing sticks to a URL at its end.
        super().__init__(f"GitHub refused access; {remedy}. It says: {reason}")
        self.reason = reason


class NotFoundError(SourceError):
    """The resource was deleted, or the token may not see it. GitHub does not say which."""


def unknown_repository(name: str) -> SourceError:
    """The error for a repository that is missing or private. GitHub does not say which."""
    return SourceError(
        f"GitHub has no repository {name} that you may read; check TRACKER_REPOS and the token."
    )
