"""Checks everything that the tracker depends on, and says how to fix what fails."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

from jobs.digest import unmatched_names
from jobs.runtime import Clock
from tracker.digest.channels import CHANNELS, destinations
from tracker.errors import SourceError, TrackerError
from tracker.reports.query.reader import reading
from tracker.reports.service.health import health, notices
from tracker.settings import Settings, load_settings
from tracker.sources.github.client import Budget, Client
from tracker.sources.github.graphql import GraphQL
from tracker.sources.github.rest import Rest
from tracker.store.opening import open_database
from tracker.store.schema import check_health
from tracker.text import duration, plural

Result = Literal["ok", "warning", "failed"]
_LOW_BUDGET = 0.1  # as a share of the hourly limit


@dataclass(frozen=True, slots=True)
class Check:
    """One row of the doctor's report."""

    check: str
    result: Result
    message: str


class _Impatient(Clock):
    """A pacer that reports a rate limit, where a poll would wait for its end."""

    def wait_for_rate_limit(self, seconds: float) -> None:
        wait = duration(timedelta(seconds=seconds))
        raise SourceError(f"The rate limit is used up for {wait}. Wait, or use another token.")


def examine(config: Path | None) -> list[Check]:
    """Run every check. Only faulty settings keep the others from running."""
    try:
        settings = load_settings(config)
    except TrackerError as error:
        return [Check("settings", "failed", " ".join(str(error).split()))]
    summary = f"{', '.join(settings.repos)}; {plural(len(settings.digests), 'digest')}"
    return [
        Check("settings", "ok", summary),
        *_database(settings),
        *_github(settings),
        *_sources(settings),
        *_channels(settings),
    ]


def _database(settings: Settings) -> Iterator[Check]:
    try:
        with closing(open_database(settings)) as db:
            check_health(db)
            with reading(db) as reader:
                states = health(reader, settings, Clock().now())
                warnings_by_name = unmatched_names(reader, settings)
    except TrackerError as error:
        yield Check("database", "failed", str(error))
        return
    yield Check("database", "ok", f"{db.name} is sound and can be written")
    for notice in notices(states):
        if notice.level != "info":
            yield Check("data", "warning", f"{notice.text} Run `flaky-tracker sync`.")
    for name, warnings in warnings_by_name.items():
        for warning in warnings:
            yield Check(f"digest {name}, filter", "warning", warning)


def _github(settings: Settings) -> Iterator[Check]:
    with closing(Client(settings.github_api_url, settings.token, pacer=_Impatient())) as client:
        checks = [_repository(client, repo) for repo in settings.repos]
    yield from checks
    github_answered = any(check.result == "ok" for check in checks)
    if not settings.token:
        yield Check("token", "warning", "None, so history is approximate. Set GITHUB_TOKEN.")
    elif github_answered:
        yield Check("token", "ok", "GitHub accepts it")
    if github_answered:
        yield _budget(client.budget)


def _repository(client: Client, repo: str) -> Check:
    """Ask for a repository through the API that a poll would use."""
    check = f"github {repo}"
    api = GraphQL(client, repo) if client.has_token else Rest(client, repo)
    try:
        current_name = api.current_name()
    except TrackerError as error:
        return Check(check, "failed", str(error))
    if current_name.lower() != repo:
        return Check(check, "ok", f"can be read, and is now called {current_name}")
    return Check(check, "ok", "can be read")


def _budget(budget: Budget | None) -> Check:
    if budget is None:
        return Check("budget", "ok", "the server reports no rate limit")
    left = f"{budget.remaining:,} of {budget.limit:,} left this hour"
    if budget.remaining < _LOW_BUDGET * budget.limit:
        return Check("budget", "warning", f"{left}. Polls will wait; give them their own token.")
    return Check("budget", "ok", left)


def _sources(settings: Settings) -> Iterator[Check]:
    for repo in settings.repos:
        path = settings.checkout_of(repo)
        url = settings.source_url_of(repo)
        if path and path.is_dir():
            yield Check(f"checkout {repo}", "ok", str(path))
        elif path:
            yield Check(f"checkout {repo}", "failed", f"{path} is no folder. Correct `checkout`.")
        elif url and shutil.which("git"):
            yield Check(f"source {repo}", "ok", f"git is there to read {url}")
        elif url:
            yield Check(f"source {repo}", "warning", "There is no git to read it. Install git.")


def _channels(settings: Settings) -> Iterator[Check]:
    for subscription in settings.digests:
        name = f"digest {subscription.name}"
        if not destinations(subscription):
            yield Check(name, "ok", "has no channel; it is kept for the dashboard")
        for channel, destination in destinations(subscription):
            try:
                answer = CHANNELS[channel](settings, destination).probe()
            except TrackerError as error:
                yield Check(f"{name}, {channel}", "failed", str(error))
            else:
                yield Check(f"{name}, {channel}", "ok", f"{destination}: {answer}")
