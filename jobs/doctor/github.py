"""The checks of the repositories, the token and the budget."""

from collections.abc import Iterator
from dataclasses import dataclass

from jobs.doctor.check import Check
from tracker.errors import SourceError
from tracker.sources.github.client import Budget, Client
from tracker.sources.github.graphql import GraphQL
from tracker.sources.github.rest import Rest

_LOW_BUDGET = 0.1  # as a share of the hourly limit


@dataclass(frozen=True, slots=True)
class AskedRepository:
    """What came of asking for a repository."""

    check: Check
    name: str | None  # what it is called now; None if it cannot be read


def repository(client: Client, repo: str) -> AskedRepository:
    """Ask for a repository through the API that a poll would use."""
    check = f"github {repo}"
    api = GraphQL(client, repo) if client.has_token else Rest(client, repo)
    try:
        name = api.current_name()
    except SourceError as error:
        return AskedRepository(Check(check, "failed", str(error)), name=None)
    message = "can be read"
    if name.lower() != repo:
        message += f", and is now called {name}"
    return AskedRepository(Check(check, "ok", message), name=name)


def token_and_budget(client: Client, *, has_answered: bool) -> Iterator[Check]:
    if not client.has_token:
        yield Check("token", "warning", "None, so history is approximate. Set GITHUB_TOKEN.")
    elif has_answered:
        yield Check("token", "ok", "GitHub accepts it")
    if has_answered:
        yield _budget(client.budget)


def _budget(budget: Budget | None) -> Check:
    if budget is None:
        return Check("budget", "ok", "the server reports no rate limit")
    left = f"{budget.remaining:,} of {budget.limit:,} left this hour"
    if budget.remaining < _LOW_BUDGET * budget.limit:
        return Check("budget", "warning", f"{left}. Polls will wait; give them their own token.")
    return Check("budget", "ok", left)
