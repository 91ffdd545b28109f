"""The gauges of /metrics, for Prometheus."""

from collections.abc import Sequence
from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from tracker.parsing import Kind
from tracker.reports.reader import Reader
from tracker.reports.service.health import Health, health
from tracker.reports.service.metrics import count_failed_deliveries, count_targets
from tracker.settings import Settings


def exposition(reader: Reader, settings: Settings, now: datetime) -> bytes:
    """Every gauge, in Prometheus's text format. `now` is this machine's time."""
    registry = CollectorRegistry()
    states = health(reader, settings, now)
    _add_counts(registry, reader, states)
    _add_freshness(registry, states, settings, now)
    _add_budgets(registry, states)

    failed = _gauge(registry, "failed_deliveries", "Deliveries whose last try failed.", ["state"])
    for state, count in count_failed_deliveries(reader).items():
        failed.labels(state).set(count)
    return generate_latest(registry)


def _add_counts(registry: CollectorRegistry, reader: Reader, states: list[Health]) -> None:
    targets = _gauge(registry, "targets", "Tests and jobs by status.", ["repo", "kind", "status"])
    verdicts = _gauge(
        registry, "verdicts", "Tests and jobs by verdict.", ["repo", "kind", "verdict"]
    )
    for state in states:
        # A short count would stay on a chart as a dip, where a gap tells the truth.
        if not state.as_of or state.in_first_sync:
            continue
        for kind in (Kind.TEST, Kind.JOB):
            counts = count_targets(reader, reader.repo_named(state.repo), kind)
            for status, count in counts.by_status.items():
                targets.labels(state.repo, kind, status).set(count)
            for verdict, count in counts.by_verdict.items():
                verdicts.labels(state.repo, kind, verdict).set(count)


def _add_freshness(
    registry: CollectorRegistry, states: list[Health], settings: Settings, now: datetime
) -> None:
    age = _gauge(registry, "data_age_seconds", "Time since the instant that the data is whole to.")
    stale = _gauge(registry, "data_stale", "1 if no poll has finished for three intervals.")
    made_up = _gauge(registry, "data_made_up", "1 for the made-up sample data.")
    if not states:  # no poll has even begun
        for name in settings.repos:
            stale.labels(name).set(True)
    for state in states:
        stale.labels(state.repo).set(state.stale)
        made_up.labels(state.repo).set(state.sample)
        if state.as_of:
            age.labels(state.repo).set(max((now - state.as_of).total_seconds(), 0))


def _add_budgets(registry: CollectorRegistry, states: list[Health]) -> None:
    remaining = _gauge(registry, "api_budget_remaining", "GitHub's rate limit left at last poll.")
    limit = _gauge(registry, "api_budget_limit", "GitHub's rate limit for an hour.")
    for state in states:
        if state.budget_remaining is not None and state.budget_limit is not None:
            remaining.labels(state.repo).set(state.budget_remaining)
            limit.labels(state.repo).set(state.budget_limit)


def _gauge(
    registry: CollectorRegistry, name: str, meaning: str, labels: Sequence[str] = ("repo",)
) -> Gauge:
    return Gauge(name, meaning, labels, namespace="flaky_tracker", registry=registry)
