"""One repository's workflow runs, jobs and artifacts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar

import httpx

from tracker.sources.github.client import Client
from tracker.sources.github.errors import AccessError, LowBudgetError, NotFoundError, TransientError
from tracker.text import storable
from tracker.times import from_iso, iso

T = TypeVar("T")

RESERVED_SHARE = 0.5  # of the hourly rate limit, which is left to the polls

_PER_PAGE = 100
_MOST_RUNS_A_QUERY = 1000
# Runs of other events, such as `issue_comment` and `workflow_run`, name the default branch even
# when they test a pull request's code.
_EVENTS_OF_THE_BRANCH = frozenset({"push", "schedule", "workflow_dispatch"})
_CURE = 'use a token with "Actions: read", and check that the repository has Actions turned on'


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkflowRun:
    """A run, as of its latest attempt."""

    id: int
    workflow: str
    attempt: int
    created_at: datetime
    attempt_started_at: datetime
    url: str
    # A stored run may lack these.
    event: str = ""
    commit: str = ""
    duration: timedelta = timedelta()


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkflowJob:
    """One attempt of one job."""

    id: int
    name: str  # without the workflow
    attempt: int
    conclusion: str
    started_at: datetime
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Artifact:
    """A zip that a run uploaded to GitHub."""

    id: int
    name: str
    size: int
    created_at: datetime | None
    expired: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Home:
    """The repository, as GitHub knows it now."""

    name: str
    default_branch: str
    asked_at: datetime  # by GitHub's clock


@dataclass(frozen=True, slots=True)
class _ListedRun:
    """A run in a listing, which may be one to pass over."""

    run: WorkflowRun
    counts: bool


class Actions:
    """Reads the Actions API, and raises LowBudgetError rather than use the polls' share of it."""

    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo

    @cached_property
    def home(self) -> Home:
        def read(reply: httpx.Response) -> Home:
            body = _json(reply)
            return Home(
                name=body["full_name"],
                default_branch=body["default_branch"],
                asked_at=self._client.now,
            )

        return self._call(self._client.root.join(f"repos/{self._repo}"), read)

    @cached_property
    def workflows(self) -> dict[int, str]:
        """Each workflow's name, by its id."""
        listed = self._list("workflows", _read_workflow, key="workflows")
        return dict(listed)

    def runs(
        self, since: datetime, *, workflow_id: int | None = None, event: str | None = None
    ) -> Iterator[WorkflowRun]:
        """The finished runs of the repository's own default branch, newest first."""
        path = "runs" if workflow_id is None else f"workflows/{workflow_id}/runs"
        filters = {"branch": self.home.default_branch, "status": "completed"}
        if event:
            filters["event"] = event
        _ = self.workflows  # `_read_run` needs them, and must send no request of its own

        until = self.home.asked_at
        seen = set()
        while True:
            created = f"{iso(since)}..{iso(until)}"
            creation_times = []
            for listed in self._list(
                path, self._read_run, key="workflow_runs", created=created, **filters
            ):
                creation_times.append(listed.run.created_at)
                if listed.counts and listed.run.id not in seen:
                    seen.add(listed.run.id)
                    yield listed.run
            if len(creation_times) < _MOST_RUNS_A_QUERY or min(creation_times) >= until:
                return
            # The next window ends in that same second, so its runs come again.
            until = min(creation_times)

    def jobs(self, run: WorkflowRun) -> list[WorkflowJob]:
        """The jobs of all its attempts, but for one that has begun since the run was listed."""
        listed = self._list(f"runs/{run.id}/jobs", _read_job, key="jobs", filter="all")
        return [job for job in listed if job.attempt <= run.attempt]

    def artifacts(self, run: WorkflowRun) -> list[Artifact]:
        return list(self._list(f"runs/{run.id}/artifacts", _read_artifact, key="artifacts"))

    def attempt_starts(self, run: WorkflowRun) -> list[datetime]:
        """When each attempt after the first began. An artifact does not say whose it is."""
        if run.attempt == 1:
            return []
        starts = []
        for attempt in range(2, run.attempt):
            url = self._url(f"runs/{run.id}/attempts/{attempt}")
            starts.append(self._call(url, lambda reply: from_iso(_json(reply)["run_started_at"])))
        return [*starts, run.attempt_started_at]

    def signed_url(self, artifact: Artifact) -> str | None:
        """Where to download it from, with no token. It is a secret. None if it has expired."""

        def read(reply: httpx.Response) -> str | None:
            if reply.status_code == httpx.codes.GONE:
                return None
            if reply.is_client_error:
                raise NotFoundError(f"GitHub would not find an artifact that it lists; {_CURE}.")
            if not reply.has_redirect_location:
                raise TransientError("GitHub gives no address for an artifact; check any proxy.")
            return str(reply.url.join(reply.headers["location"]))

        return self._call(self._url(f"artifacts/{artifact.id}/zip"), read, follow_redirects=False)

    def _read_run(self, item: dict[str, Any]) -> _ListedRun:
        # A run's own name can be anything that its workflow's `run-name` says.
        workflow = self.workflows.get(item["workflow_id"]) or storable(item["name"] or "")
        started_at = from_iso(item.get("run_started_at") or item["created_at"])
        run = WorkflowRun(
            id=int(item["id"]),
            workflow=workflow,
            attempt=int(item.get("run_attempt", 1)),
            created_at=from_iso(item["created_at"]),
            attempt_started_at=started_at,
            url=item["html_url"],
            event=item["event"],
            commit=item.get("head_sha") or "",
            duration=from_iso(item["updated_at"]) - started_at,
        )
        # The filter on the branch also matches a fork's branch of the same name.
        head_repository = item["head_repository"] or {}  # empty for a deleted fork
        counts = (
            item["status"] == "completed"
            and item["head_branch"] == self.home.default_branch
            and head_repository.get("id") == item["repository"]["id"]
            and run.event in _EVENTS_OF_THE_BRANCH
        )
        return _ListedRun(run, counts)

    def _list(
        self,
        path: str,
        read_item: Callable[[dict[str, Any]], T],
        *,
        key: str,
        **filters: str,
    ) -> Iterator[T]:
        """The items under `key` on every page. A page is asked for only when it is needed."""

        def read(reply: httpx.Response) -> tuple[list[T], str | None]:
            items = [read_item(item) for item in _json(reply)[key]]
            return items, reply.links.get("next", {}).get("url")

        url = self._url(path).copy_merge_params({**filters, "per_page": _PER_PAGE})
        while True:
            items, next_url = self._call(url, read)
            yield from items
            if next_url is None:
                return
            url = url.join(next_url)

    def _call(
        self, url: httpx.URL, read: Callable[[httpx.Response], T], *, follow_redirects: bool = True
    ) -> T:
        budget = self._client.budget
        if budget and budget.remaining < budget.limit * RESERVED_SHARE:
            raise LowBudgetError(
                f"Paused with {budget.remaining:,} of the hour's {budget.limit:,} requests left, "
                "which are kept for the polls."
            )
        try:
            return self._client.call(url, read, follow_redirects=follow_redirects)
        except AccessError as error:
            raise AccessError(error.reason, remedy=f"there is no permission, so {_CURE}") from None

    def _url(self, path: str) -> httpx.URL:
        return self._client.root.join(f"repos/{self.home.name}/actions/{path}")


def _json(reply: httpx.Response) -> Any:
    if reply.is_client_error:
        raise NotFoundError(f"GitHub shows no workflow runs, or gives no permission; {_CURE}.")
    return reply.json()


def _read_job(item: dict[str, Any]) -> WorkflowJob:
    return WorkflowJob(
        id=int(item["id"]),
        name=storable(item["name"]),
        attempt=int(item.get("run_attempt", 1)),
        conclusion=item["conclusion"] or "unfinished",
        started_at=from_iso(item["started_at"] or item["created_at"]),
        url=item["html_url"] or "",
    )


def _read_artifact(item: dict[str, Any]) -> Artifact:
    created_at = item["created_at"] or item.get("updated_at")
    return Artifact(
        id=int(item["id"]),
        name=storable(item["name"]),
        size=int(item["size_in_bytes"]),
        created_at=from_iso(created_at) if created_at else None,
        expired=bool(item["expired"]),
    )


def _read_workflow(item: dict[str, Any]) -> tuple[int, str]:
    return int(item["id"]), storable(item["name"])
