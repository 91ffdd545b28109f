"""Loads the stored results of tests and jobs, and gives their verdicts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from tracker.conventions.base import CoverIndex
from tracker.conventions.identity import Identity, TestIdentity, identity_of
from tracker.filters import Filter
from tracker.history.periods import State
from tracker.history.state import WITH_VERDICT, TargetState
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Evidence, Result, Shard, TestJudge, Verdict, judge_job, worst
from tracker.parsing import Kind
from tracker.reports.reader import Reader
from tracker.store import bulk
from tracker.store.result_tables import job_results, reports, results, runs
from tracker.store.tables import Repository


@dataclass(frozen=True, slots=True)
class Extent:
    """Which kinds of results a repository has, and the instant at which verdicts are given."""

    now: datetime
    kinds: frozenset[Kind]


@dataclass(slots=True)
class TargetResults:
    """The results of all tests or jobs that one target covers."""

    tests: list[list[Result]] = field(default_factory=list)  # a list for each test
    shards: list[Shard] = field(default_factory=list)

    @property
    def pooled(self) -> list[Result]:
        return [result for of_one_test in self.tests for result in of_one_test]


@dataclass(frozen=True, slots=True)
class Judgement:
    """A target's verdict, with its evidence."""

    verdict: Verdict
    evidence: list[Evidence]  # by platform
    error: str  # the error of its latest failure


def extent(reader: Reader, repo: Repository, until: datetime | None) -> Extent:
    """The repository's extent.

    Results newer than the last poll count, unless `until` is earlier.
    """
    return reader.remember(("extent", repo.id, until), lambda: _extent(reader, repo, until))


def kinds_with_results(reader: Reader, filters: Filter) -> set[Kind]:
    """The kinds (tests, jobs) that the filter's repositories have results for."""
    kinds: set[Kind] = set()
    for repo in reader.repos(filters):
        kinds |= extent(reader, repo, filters.until).kinds
    return kinds


def has_results(reader: Reader, filters: Filter) -> bool:
    """Whether any of the filter's repositories has results of either kind."""
    return bool(kinds_with_results(reader, filters))


def judgements(
    reader: Reader, filters: Filter, histories: Iterable[TargetHistory]
) -> dict[int, Judgement]:
    """The judgements of the targets that have a verdict, by id. Platform filters are ignored."""
    now = reader.now(filters)
    states: dict[int, TargetState] = {}
    judged = []
    for history in histories:
        if history.kind not in extent(reader, reader.repo_named(history.repo), filters.until).kinds:
            continue
        state = reader.view().state_at(history, now)
        if state and state.status in WITH_VERDICT:
            states[history.id] = state
            judged.append(history)

    covered = results_of(reader, filters, judged)
    return {
        history.id: _judge(reader, filters, history, states[history.id], covered[history.id])
        for history in judged
    }


def verdicts_by_id(reader: Reader, filters: Filter) -> dict[int, Verdict]:
    """The verdicts of all tests and jobs, which are the same under any filter."""
    everything = filters.unfiltered

    def judge() -> dict[int, Verdict]:
        if not has_results(reader, everything):
            return {}
        timeline = reader.timeline
        has_verdict = timeline.holding(reader.now(everything)) & (
            reader.view().state >= State.UNSTABLE
        )
        histories = reader.histories(timeline.target[has_verdict].tolist())
        judged = judgements(reader, everything, histories)
        return {target: judgement.verdict for target, judgement in judged.items()}

    return reader.remember(("verdicts", everything), judge)


def results_of(
    reader: Reader, filters: Filter, histories: list[TargetHistory]
) -> dict[int, TargetResults]:
    """Each target's results, by id. The number of queries does not grow with each target."""
    covered = {history.id: TargetResults() for history in histories}
    for name in {history.repo for history in histories}:
        repo = reader.repo_named(name)
        own = {
            history.identity: covered[history.id] for history in histories if history.repo == name
        }
        now = extent(reader, repo, filters.until).now
        _add_tests(reader, repo, own, now)
        _add_shards(reader, repo, own, now)
    return covered


def select_results() -> Select[Any]:
    """A query of results, for `results_by_test`."""
    columns = results.c
    return select(
        columns.test_key,
        columns.run_id,
        columns.job,
        columns.platforms,
        columns.at,
        columns.url,
        columns.passed,
        columns.failed,
        columns.error,
    )


def results_by_test(reader: Reader, query: Select[Any]) -> dict[str, list[Result]]:
    """The rows of a `select_results` query, by each test's key."""
    by_test = defaultdict(list)
    for key, *fields in reader.rows(query):
        by_test[key].append(Result(*fields))
    return by_test


def _extent(reader: Reader, repo: Repository, until: datetime | None) -> Extent:
    own = runs.c.repo_id == repo.id
    of_tests = select(func.min(reports.c.at), func.max(reports.c.at)).join(runs)
    of_jobs = select(func.min(runs.c.at), func.max(runs.c.at)).join(job_results)
    queries = {
        Kind.TEST: of_tests.where(own, reports.c.problem == ""),
        Kind.JOB: of_jobs.where(own),
    }

    assert repo.as_of is not None
    now = repo.as_of
    kinds = set()
    for kind, query in queries.items():
        ((first, last),) = reader.rows(query)
        if first is not None:
            now = max(now, last)
            if until is None or first <= until:
                kinds.add(kind)
    return Extent(min(now, until or now), frozenset(kinds))


def _stored_identities(reader: Reader, repo: Repository, key: ColumnElement[str]) -> list[Identity]:
    """Every test, or every job, that has a result."""

    def load() -> list[Identity]:
        query = select(key).join(runs).where(runs.c.repo_id == repo.id).distinct()
        return [identity_of(text) for text in reader.connection.scalars(query)]

    return reader.remember(("stored identities", repo.id, str(key)), load)


def _add_tests(
    reader: Reader, repo: Repository, targets: dict[Identity, TargetResults], now: datetime
) -> None:
    index = CoverIndex(repo.convention, targets)
    covering = {}
    for test in _stored_identities(reader, repo, results.c.test_key):
        assert isinstance(test, TestIdentity)
        if identities := index.covering(test):
            covering[test.key] = identities

    query = select_results().join(runs).where(runs.c.repo_id == repo.id, results.c.at <= now)
    by_test = {}
    for chunk in bulk.chunks(covering):
        by_test.update(results_by_test(reader, query.where(results.c.test_key.in_(chunk))))
    for key in sorted(by_test):
        for identity in covering[key]:
            targets[identity].tests.append(by_test[key])


def _add_shards(
    reader: Reader, repo: Repository, targets: dict[Identity, TargetResults], now: datetime
) -> None:
    convention = repo.convention
    covering = {}
    for job in _stored_identities(reader, repo, job_results.c.job_key):
        if identities := convention.covering(job) & targets.keys():
            covering[job.key] = identities

    query = (
        select(job_results, runs.c.at, runs.c.url.label("run_url"))
        .join(runs)
        .where(runs.c.repo_id == repo.id, runs.c.at <= now)
    )
    for chunk in bulk.chunks(covering):
        for row in reader.rows(query.where(job_results.c.job_key.in_(chunk))):
            shard = Shard(
                run=row.run_id,
                name=row.name,
                attempt=row.attempt,
                at=row.at,
                url=row.run_url,
                conclusion=row.conclusion,
            )
            for identity in covering[row.job_key]:
                targets[identity].shards.append(shard)


def _judge(
    reader: Reader, filters: Filter, history: TargetHistory, state: TargetState, own: TargetResults
) -> Judgement:
    now = extent(reader, reader.repo_named(history.repo), filters.until).now
    if history.kind is Kind.JOB:
        job = judge_job(own.shards, reader.thresholds, now)
        return Judgement(job.verdict, [job], error="")

    judge = TestJudge(
        convention=history.convention,
        thresholds=reader.thresholds,
        named=state.platforms,
        began=state.stopped_running_at,
        now=now,
    )
    evidence = judge.judge(own.tests)
    errors = [(result.at, result.error) for result in own.pooled if result.error]
    _, latest_error = max(errors, default=(now, ""))
    return Judgement(worst(each.verdict for each in evidence), evidence, latest_error)
