"""The ways in which a request to GitHub fails, by what the caller can do about each."""

from tracker.errors import SourceError


class TransientError(SourceError):
    """A failure that may be gone at the next try."""


class QueryTimeoutError(TransientError):
    """A query may have run into GitHub's time limit, so a smaller one may get through."""


class UnreachableError(TransientError):
    """No connection could be made."""


class RateLimitError(SourceError):
    """GitHub refuses requests until some time has passed."""


class LowBudgetError(SourceError):
    """Work that can wait has stopped, to leave the rest of the rate limit to the polls."""


class AccessError(SourceError):
    """The token may not read this. GitHub's own message names the rule, and often the cure."""

    def __init__(
        self, said: str, cure: str = "use a token that may read the repository's issues"
    ) -> None:
        # GitHub's words come last, so that nothing sticks to a URL at their end.
        super().__init__(f"GitHub refused access; {cure}. It says: {said}")
        self.said = said


class NotFoundError(SourceError):
    """It is gone, or the token may not see it. GitHub does not say which."""


def unknown_repository(name: str) -> SourceError:
    """The error for a repository that is missing or private. GitHub does not say which."""
    return SourceError(
        f"GitHub has no repository {name} that you may read; check TRACKER_REPOS and the token."
    )
