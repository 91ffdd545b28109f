"""Loads the stored results of tests and jobs, and gives their verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import func, select

from tracker.conventions.identity import Identity, TestIdentity, identity_of
from tracker.filters import Filter
from tracker.history.grids import Grid
from tracker.history.judging import TestJudge
from tracker.history.periods import State, platforms_named
from tracker.history.spans import Span
from tracker.history.state import WITH_VERDICT, TargetState
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Evidence, Shard, Verdict, judge_job, worst
from tracker.parsing import Kind
from tracker.reports.evidence.stored import stored_results
from tracker.reports.reader import Reader
from tracker.reports.trust import untrusted_issues
from tracker.store import bulk
from tracker.store.result_tables import job_results, reports, runs
from tracker.store.tables import Repository


@dataclass(frozen=True, slots=True)
class Extent:
    """Which kinds of results a repository has, and the instant at which verdicts are given."""

    now: datetime
    kinds: frozenset[Kind]


@dataclass(slots=True)
class TargetResults:
    """The results of all tests or jobs that one target covers."""

    now: datetime  # the end of the results
    tests: dict[TestIdentity, Grid] = field(default_factory=dict)
    shards: list[Shard] = field(default_factory=list)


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
    known: dict[int, Judgement] = reader.remember(("judgements", filters.unfiltered), dict)
    histories = list(histories)
    states: dict[int, TargetState] = {}
    for history in histories:
        kinds = extent(reader, reader.repo_named(history.repo), filters.until).kinds
        if history.id not in known and history.kind in kinds:
            state = reader.view().state_at(history, now)
            if state and state.status in WITH_VERDICT:
                states[history.id] = state

    new = [history for history in histories if history.id in states]
    covered = results_of(reader, filters, new)
    for history in new:
        known[history.id] = _judge(reader, history, states[history.id], covered[history.id], now)
    return {history.id: known[history.id] for history in histories if history.id in known}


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
    covered = {}
    for name in {history.repo for history in histories}:
        repo = reader.repo_named(name)
        stored = extent(reader, repo, filters.until)
        own = {each.identity: TargetResults(stored.now) for each in histories if each.repo == name}
        if Kind.TEST in stored.kinds:
            tests = [identity for identity in own if identity.kind is Kind.TEST]
            for identity, grids in (
                stored_results(reader, repo, stored.now).covered_by(tests).items()
            ):
                own[identity].tests = grids
        _add_shards(reader, repo, own, stored.now)
        covered.update({each.id: own[each.identity] for each in histories if each.repo == name})
    return covered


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


def _stored_jobs(reader: Reader, repo: Repository) -> list[Identity]:
    """Every job that has a result."""

    def load() -> list[Identity]:
        query = select(job_results.c.job_key).join(runs).where(runs.c.repo_id == repo.id).distinct()
        return [identity_of(text) for text in reader.connection.scalars(query)]

    return reader.remember(("stored jobs", repo.id), load)


def _add_shards(
    reader: Reader, repo: Repository, targets: dict[Identity, TargetResults], now: datetime
) -> None:
    convention = repo.convention
    covering = {}
    for job in _stored_jobs(reader, repo):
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
    reader: Reader, history: TargetHistory, state: TargetState, own: TargetResults, now: datetime
) -> Judgement:
    if history.kind is Kind.JOB:
        job = judge_job(own.shards, reader.thresholds, own.now)
        return Judgement(job.verdict, [job], error="")

    in_force = [span for span in history.spans if span.is_in_force(now)]
    named = state.platforms
    # An untrusted user's issue must not restart the streak, or add a platform that never passes.
    untrusted = untrusted_issues(reader, reader.repo_named(history.repo))
    trusted = [span for span in in_force if span.issue not in untrusted]
    if trusted and trusted != in_force:
        in_force, named = trusted, platforms_named(span.platform for span in trusted)

    def disabled_at(platform: str) -> datetime:
        """When an issue was last opened, reopened or widened to that platform."""
        words = history.convention.covering_platforms(platform)
        covering = [span for span in history.spans if span.effective and span.platform in words]
        starts = [_unbroken_since(span, covering) for span in in_force if span.platform in words]
        return max([state.stopped_running_at, *starts])

    judge = TestJudge(
        convention=history.convention,
        thresholds=reader.thresholds,
        named=named,
        disabled_at=disabled_at,
        has_relapsed=state.episodes > 1,
        now=own.now,
    )
    evidence = judge.judge(own.tests.values())
    errors = [grid.latest_error for grid in own.tests.values()]
    _, latest_error = max(errors, default=(0, ""))
    return Judgement(worst(each.verdict for each in evidence), evidence, latest_error)


def _unbroken_since(span: Span, covering: list[Span]) -> datetime:
    """When its issue began to cover the platform. Narrowing from `all` starts a span, too."""
    start = span.start
    for earlier in sorted(covering, key=lambda each: each.start, reverse=True):
        if earlier.issue == span.issue and earlier.end == start:
            start = earlier.start
    return start
