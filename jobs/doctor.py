"""Checks everything that the tracker depends on, and says how to fix what fails."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal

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
_LOW_BUDGET = 0.1


@dataclass(frozen=True, slots=True)
class Check:
    check: str
    result: Result
    message: str


class _Impatient(Clock):
    def wait_for_rate_limit(self, seconds: float) -> None:
        wait = duration(timedelta(seconds=seconds))
        raise SourceError(f"The rate limit is used up for {wait}. Wait, or use another token.")


def examine(config: Path | None) -> list[Check]:
    try:
        settings = load_settings(config)
    except TrackerError as error:
        return [Check("settings", "failed", " ".join(str(error).split()))]
    summary = f"{', '.join(settings.repos)}; {plural(len(settings.digests), 'digest')}"
    return [
        Check("settings", "ok", summary),
        *_database(settings),
        *_github(settings),
        *_checkouts(settings),
        *_channels(settings),
    ]


def _attempt(name: str, check: Callable[[], str | None]) -> Check:
    try:
        return Check(name, "ok", check() or "")
    except TrackerError as error:
        return Check(name, "failed", str(error))


def _database(settings: Settings) -> Iterator[Check]:
    try:
        with closing(open_database(settings)) as db:
            check_health(db)
            with reading(db) as reader:
                found = notices(health(reader, settings, Clock().now()))
    except TrackerError as error:
        yield Check("database", "failed", str(error))
        return
    yield Check("database", "ok", f"{db.name} is sound and can be written")
    for notice in found:
        if notice.level != "info":
            yield Check("data", "warning", f"{notice.text} Run `flaky-tracker sync`.")


def _github(settings: Settings) -> Iterator[Check]:
    token = settings.token
    with closing(Client(settings.github_api_url, token, _Impatient())) as client:
        apis = {repo: (GraphQL if token else Rest)(client, repo) for repo in settings.repos}
        checks = [_attempt(f"github {r}", partial(_readable, api, r)) for r, api in apis.items()]
    yield from checks
    if not token:
        yield Check("token", "warning", "None, so history is approximate. Set GITHUB_TOKEN.")
    if any(check.result == "ok" for check in checks):
        yield from [Check("token", "ok", "GitHub accepts it")] if token else []
        yield _budget(client.budget)


def _readable(api: GraphQL | Rest, repo: str) -> str:
    name = api.current_name()
    return "can be read" if name.lower() == repo else f"can be read, and is now called {name}"


def _budget(budget: Budget | None) -> Check:
    if budget is None:
        return Check("budget", "ok", "the server reports no rate limit")
    left = f"{budget.remaining:,} of {budget.limit:,} left this hour"
    if budget.remaining < _LOW_BUDGET * budget.limit:
        return Check("budget", "warning", f"{left}. Polls will wait; give them their own token.")
    return Check("budget", "ok", left)


def _checkouts(settings: Settings) -> Iterator[Check]:
    for repo in settings.repos:
        if (path := settings.checkout_of(repo)) and path.is_dir():
            yield Check(f"checkout {repo}", "ok", str(path))
        elif path:
            yield Check(f"checkout {repo}", "failed", f"{path} is no folder. Correct `checkout`.")


def _channels(settings: Settings) -> Iterator[Check]:
    def probe(channel: str, destination: str) -> str:
        return f"{destination}: {CHANNELS[channel](settings, destination).probe()}"

    for subscription in settings.digests:
        name = f"digest {subscription.name}"
        yield from (
            _attempt(f"{name}, {channel}", partial(probe, channel, destination))
            for channel, destination in destinations(subscription)
        )
        if not destinations(subscription):
            yield Check(name, "ok", "has no channel; it is kept for the dashboard")
