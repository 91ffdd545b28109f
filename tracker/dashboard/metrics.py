"""The gauges of /metrics, for Prometheus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from tracker.parsing import Kind
from tracker.reports.reader import Reader
from tracker.reports.service.health import is_stale, watched_repos
from tracker.reports.service.metrics import count_failed_deliveries, count_statuses, count_verdicts
from tracker.settings import Settings
from tracker.store.tables import Repository


@dataclass(frozen=True)
class _Collector:
    """Some gauges, in the form that Prometheus's library can print."""

    gauges: list[GaugeMetricFamily]

    def collect(self) -> Iterable[GaugeMetricFamily]:
        return self.gauges


def exposition(reader: Reader, settings: Settings, now: datetime) -> bytes:
    """Every gauge, in Prometheus's text format. `now` is this machine's time."""
    counts = reader.remember("metrics", lambda: generate_latest(_Collector(_counts(reader))))

    # These are never cached, because they can change while the data's version stays the same.
    repos = watched_repos(reader, settings)
    live = [*_freshness(repos, settings, now), *_budgets(repos), _failed_deliveries(reader)]
    return counts + generate_latest(_Collector(live))


def _counts(reader: Reader) -> list[GaugeMetricFamily]:
    targets = _gauge("targets", "Tests and jobs by status.", ["repo", "kind", "status"])
    verdicts = _gauge("verdicts", "Tests and jobs by verdict.", ["repo", "kind", "verdict"])
    for repo in reader.all_repos:
        # An incomplete count would stay on a chart as a false dip, so leave a gap instead.
        if not repo.as_of or repo.in_first_sync:
            continue
        for kind in (Kind.TEST, Kind.JOB):
            for status, count in count_statuses(reader, repo, kind).items():
                targets.add_metric([repo.name, kind, status], count)
            for verdict, count in count_verdicts(reader, repo, kind).items():
                verdicts.add_metric([repo.name, kind, verdict], count)
    return [targets, verdicts]


def _freshness(
    repos: list[Repository], settings: Settings, now: datetime
) -> list[GaugeMetricFamily]:
    age = _gauge("data_age_seconds", "Time since the instant up to which the data is complete.")
    stale = _gauge("data_stale", "1 if no poll has finished for three intervals.")
    made_up = _gauge("data_made_up", "1 for the made-up sample data.")
    if not repos:  # no poll has even begun
        for name in settings.repos:
            stale.add_metric([name], True)
    for repo in repos:
        stale.add_metric([repo.name], is_stale(repo, settings, now))
        made_up.add_metric([repo.name], repo.sample)
        if repo.as_of:
            age.add_metric([repo.name], max((now - repo.as_of).total_seconds(), 0))
    return [age, stale, made_up]


def _budgets(repos: list[Repository]) -> list[GaugeMetricFamily]:
    remaining = _gauge("api_budget_remaining", "What the last poll left of GitHub's rate limit.")
    limit = _gauge("api_budget_limit", "GitHub's hourly rate limit.")
    for repo in repos:
        if repo.budget_remaining is not None and repo.budget_limit is not None:
            remaining.add_metric([repo.name], repo.budget_remaining)
            limit.add_metric([repo.name], repo.budget_limit)
    return [remaining, limit]


def _failed_deliveries(reader: Reader) -> GaugeMetricFamily:
    failed = _gauge("failed_deliveries", "Deliveries whose last attempt failed.", ["state"])
    for state, count in count_failed_deliveries(reader).items():
        failed.add_metric([state], count)
    return failed


def _gauge(name: str, description: str, labels: Sequence[str] = ("repo",)) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"flaky_tracker_{name}", description, labels=labels)
