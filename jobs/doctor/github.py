"""Checks what polling needs from GitHub: the repositories, the token and each kind of request."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from jobs.doctor.check import Check, CheckSkippedError, CheckWarningError, attempt, skipped
from jobs.poll.base import title_searches
from tracker.conventions.bots import is_bot
from tracker.errors import SourceError
from tracker.parsing import Rules
from tracker.reports.trust import why_its_issues_would_not_count
from tracker.settings import Settings
from tracker.sources.github import queries
from tracker.sources.github.batch_size import MAX_BATCH_SIZE
from tracker.sources.github.client import Budget, Client
from tracker.sources.github.errors import AccessError, QueryTimeoutError
from tracker.sources.github.graphql import (
    GraphQL,
    IssueBatch,
    IssuePage,
    causes_of_nulls,
    has_null_entries,
    quote_first_cause,
)
from tracker.sources.github.nodes import EditShape
from tracker.sources.github.rest import Rest
from tracker.store.opening import rules_in_force
from tracker.text import plural
from tracker.times import WEEK

_LOW_BUDGET = 0.1  # as a share of the hourly limit

_SMALL_BATCH = 5
_NO_ISSUE = "No list gave an issue to ask for."


@dataclass(frozen=True, slots=True)
class RepositoryCheck:
    """The result of looking up a repository."""

    check: Check
    name: str | None  # its current name; None if it cannot be read


def repository(client: Client, repo: str) -> RepositoryCheck:
    """Ask for a repository through the API that a poll would use."""
    check = f"github {repo}"
    api = GraphQL(client, repo) if client.has_token else Rest(client, repo)
    try:
        name = api.current_name()
    except SourceError as error:
        return RepositoryCheck(Check(check, "failed", str(error)), name=None)
    message = "can be read"
    if name.lower() != repo:
        message += f", and is now called {name}"
    return RepositoryCheck(Check(check, "ok", message), name=name)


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


def acting(client: Client, settings: Settings, repo: str) -> Check:
    """What can be known, without writing, about whether `act` will work."""

    def probe() -> str:
        if not client.has_token:
            raise SourceError("Writing needs a token that may write issues. Set GITHUB_TOKEN.")
        login = GraphQL(client, repo).viewer()
        details = Rest(client, repo).details()
        if details.get("archived") or not details.get("has_issues", True):
            raise SourceError("It is archived or has issues turned off, so nothing can be written.")
        rules = rules_in_force(settings, repo)
        if problem := why_its_issues_would_not_count(
            login, rules, settings.trusted_authors_of(repo)
        ):
            raise SourceError(problem)
        # An App's token shows no permissions here, and a person's shows those of the account.
        if not is_bot(login) and details.get("permissions", {}).get("push") is False:
            raise SourceError(f"{login} has no write access. Use the token of a collaborator.")
        return (
            f"will {', '.join(settings.actions_of(repo))} as {login}. "
            "Only a write can show that the token has the permission issues: write."
        )

    return attempt(f"act {repo}", probe)


def try_polling(client: Client, rules: Rules, repo: str, name: str | None) -> Iterator[Check]:
    """Send each kind of request once. `name` is the repository's current name, if readable."""
    search = title_searches(name or repo, rules)[0]
    if client.has_token:
        probes = _GraphQLProbes(client, repo, search).by_name()
    else:
        probes = _RestProbes(client, repo, name or repo, search).by_name()
    for probe_name, probe in probes.items():
        if name is None:
            yield skipped(f"{probe_name} {repo}", "The repository cannot be read.")
        else:
            yield attempt(f"{probe_name} {repo}", probe)


class _GraphQLProbes:
    """The queries of a poll with a token. Each probe uses the results of earlier probes."""

    def __init__(self, client: Client, repo: str, search: str) -> None:
        self._api = GraphQL(client, repo)
        self._search = search
        self._listed: dict[int, str] = {}  # node ids by number, the likeliest to be edited first
        self._batch = IssueBatch()

    def by_name(self) -> dict[str, Callable[[], str]]:
        probes: dict[str, Callable[[], str]] = {
            "query search": lambda: self._list(self._api.search(f"{self._search} is:open")),
            "query changes": lambda: self._list(self._api.changes(self._api.now - WEEK)),
            "query scan": lambda: self._list(self._api.scan(after=None)),
            "query issues": self._fetch,
        }
        for connection in queries.CONNECTIONS:
            probes[f"query {connection}"] = partial(self._further_page, connection)
        probes["edits"] = self._edits
        return probes

    def _list(self, pages: Iterator[IssuePage]) -> str:
        page = next(pages)
        for stub in page.stubs:
            self._listed[stub.number] = stub.node_id
        summary = f"{plural(len(page.stubs), 'issue')} on the first page"
        if page.null_count:
            cause = quote_first_cause(page.causes)
            raise CheckWarningError(
                f"{summary}, and {page.null_count} null. Polls use REST for those.{cause}"
            )
        return summary

    def _fetch(self) -> str:
        if not self._listed:
            raise CheckSkippedError(_NO_ISSUE)
        try:
            return self._fetch_first(MAX_BATCH_SIZE)
        except QueryTimeoutError:
            summary = self._fetch_first(_SMALL_BATCH)
        raise CheckWarningError(
            f"{summary}, after a larger one timed out. Polls will use smaller ones."
        )

    def _fetch_first(self, count: int) -> str:
        asked = dict(islice(self._listed.items(), count))
        self._batch = self._api.fetch(asked)
        if self._batch.refused:
            raise AccessError(next(iter(self._batch.refused.values())))
        arrived = len(self._batch.issues)
        if not arrived:
            raise SourceError(f"None of {plural(len(asked), 'issue')} arrived whole; report it.")
        if arrived < len(asked):
            raise CheckWarningError(
                f"Only {arrived} of {len(asked)} issues arrived. Polls ask again."
            )
        if self._batch.null_entries:
            causes = []
            for nulls in self._batch.null_entries.values():
                causes += nulls.causes
            count_with_nulls = len(self._batch.null_entries)
            raise CheckWarningError(
                f"{plural(arrived, 'issue')} in one batch, {count_with_nulls} with null entries, "
                f"which polls skip.{quote_first_cause(causes)}"
            )
        return f"{plural(arrived, 'whole issue')} in one batch"

    def _further_page(self, connection: str) -> str:
        if not self._listed:
            raise CheckSkippedError(_NO_ISSUE)
        number, node_id = next(iter(self._listed.items()))
        answer = self._api.further_page(connection, node_id, after=None)
        node = answer.data["node"]
        summary = f"a page of #{number}, with {len(node[connection]['nodes'])} in it"
        if has_null_entries(node, connection, answer.errors):
            cause = quote_first_cause(causes_of_nulls(answer.errors))
            raise CheckWarningError(f"{summary}. It has null entries, which polls skip.{cause}")
        return summary

    def _edits(self) -> str:
        shapes = self._batch.edit_shapes
        if not shapes:
            raise CheckSkippedError("No issue arrived.")
        counts = Counter(shapes.values())
        for number, shape in shapes.items():
            if shape is EditShape.NOT_BODIES:
                raise SourceError(
                    f"userContentEdits holds {shape.value} for {plural(counts[shape], 'issue')}, "
                    f"such as #{number}. Past platforms will be approximate; report it."
                )
        if counts[EditShape.OTHER_ORDER]:
            raise CheckWarningError(
                f"userContentEdits holds {EditShape.OTHER_ORDER.value}; report it."
            )
        edited = counts[EditShape.WHOLE_BODIES]
        if not edited:
            raise CheckSkippedError(f"No edit is among the {plural(len(shapes), 'issue')} fetched.")
        return (
            f"userContentEdits holds {EditShape.WHOLE_BODIES.value}, "
            f"in {plural(edited, 'edited issue')}"
        )


class _RestProbes:
    """The requests of a poll with no token."""

    def __init__(self, client: Client, repo: str, name: str, search: str) -> None:
        self._client = client
        self._api = Rest(client, repo)
        self._name = name
        self._search = search
        self._numbers: list[int] = []

    def by_name(self) -> dict[str, Callable[[], str]]:
        return {
            "rest search": self._first_of_search,
            "rest changes": self._first_of_changes,
            "rest issue": self._one_issue,
            "edits": self._edits,
        }

    def _first_of_search(self) -> str:
        # A poll repeats a search to confirm a short page, which would use up the rate limit here.
        page = self._api.search_page(self._search, page_number=1)
        self._numbers += [snapshot.number for snapshot in page.snapshots]
        return f"{plural(len(page.snapshots), 'issue')} on the first page"

    def _first_of_changes(self) -> str:
        snapshots = next(self._api.changes(self._client.now - WEEK)).snapshots
        self._numbers += [snapshot.number for snapshot in snapshots]
        return f"{plural(len(snapshots), 'issue')} on the first page"

    def _one_issue(self) -> str:
        if not self._numbers:
            raise CheckSkippedError(_NO_ISSUE)
        number = self._numbers[-1]
        if self._api.issue(number, self._name) is None:
            raise SourceError(f"#{number} is listed, but counts as gone when asked for; report it.")
        return f"#{number} can be read"

    def _edits(self) -> str:
        raise CheckSkippedError("GraphQL needs a token. Set GITHUB_TOKEN.")
