"""Writes CI's results."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, exists, func, select

from tracker.conventions.identity import Identity, JobIdentity, identity_of
from tracker.conventions.platforms import ALL
from tracker.conventions.rules import Action
from tracker.history.verdicts import TestResult
from tracker.parsing import Kind
from tracker.records import JobRun, Run, ShardResult
from tracker.store import bulk, repos
from tracker.store.result_tables import job_results, reports, results, runs
from tracker.store.tables import Repository, spans, targets


def named_by_issues(connection: Connection, repo: Repository, kind: Kind) -> list[Identity]:
    """Every test, or every job, that an issue has ever named."""
    query = select(targets.c.key).where(targets.c.repo_id == repo.id, targets.c.kind == kind)
    return [identity_of(key) for key in connection.scalars(query)]


def unstable_jobs(connection: Connection, repo: Repository) -> list[JobIdentity]:
    """The jobs that an open issue marks as unstable."""
    is_open = (spans.c.action == Action.UNSTABLE) & spans.c.end.is_(None)
    query = select(targets.c.key).join(spans).where(targets.c.repo_id == repo.id, is_open)
    identities = map(identity_of, connection.scalars(query.distinct()))
    return [identity for identity in identities if isinstance(identity, JobIdentity)]


def platforms_of_issues(connection: Connection, repo: Repository) -> list[str]:
    """Every platform word that an issue has ever used."""
    query = select(spans.c.platform).join(targets).where(targets.c.repo_id == repo.id)
    return list(connection.scalars(query.where(spans.c.platform != ALL).distinct()))


def ensure_run(connection: Connection, repo: Repository, run: Run) -> int:
    """Add the run if it is new, and return its id. This locks the repository for other writers."""
    repos.touch(connection, repo)
    row = {"repo_id": repo.id, "key": run.key, "name": run.name, "at": run.at, "url": run.url}
    bulk.insert_missing(connection, runs, [row])
    return bulk.ids_by(connection, runs.c.key, repo.id, [run.key])[run.key]


def cursors(connection: Connection, repo: Repository) -> dict[str, dict[str, Any]]:
    """How much `collect` has read of each run, by the run's key."""
    query = select(runs.c.key, runs.c.cursor).where(runs.c.repo_id == repo.id)
    return {key: cursor for key, cursor in connection.execute(query) if cursor}


def set_cursor(connection: Connection, run_id: int, cursor: dict[str, Any]) -> None:
    connection.execute(runs.update().where(runs.c.id == run_id), {"cursor": cursor})


def report_keys(connection: Connection, repo: Repository, run_key: str) -> set[str]:
    """The reports of this run that have been processed."""
    query = select(reports.c.key).join(runs).where(runs.c.repo_id == repo.id, runs.c.key == run_key)
    return set(connection.scalars(query))


def add_reports(
    connection: Connection, run_id: int, keys: Iterable[str], at: datetime, problem: str = ""
) -> None:
    """Note that these reports were read, or else why they never will be."""
    rows = [{"run_id": run_id, "key": key, "at": at, "problem": problem} for key in keys]
    bulk.insert_missing(connection, reports, rows)


def report_problems(connection: Connection, repo: Repository, since: datetime) -> list[str]:
    """The error of each report since then that could not be read, newest first."""
    query = (
        select(reports.c.problem)
        .join(runs)
        .where(runs.c.repo_id == repo.id, reports.c.at >= since, reports.c.problem != "")
        .order_by(reports.c.at.desc(), reports.c.key)
    )
    return list(connection.scalars(query))


def failed_in(connection: Connection, run_id: int) -> list[Identity]:
    """The tests that have a failure stored for this run."""
    query = select(results.c.test_key).where(results.c.run_id == run_id, results.c.failed > 0)
    return [identity_of(key) for key in connection.scalars(query.distinct())]


def add_results(
    connection: Connection, run_id: int, job: JobRun, new: Iterable[TestResult]
) -> None:
    """Add these attempts to the job's counts."""
    this_job = (results.c.run_id == run_id) & (results.c.job == job.name)
    stored = connection.execute(select(results).where(this_job)).mappings()
    rows = {row["test_key"]: dict(row) for row in stored}
    for result in new:
        key = result.identity.key
        row = rows.setdefault(key, _blank_result(run_id, job, key))
        row["at"] = max(row["at"], job.at)
        row["passed"] += result.passed
        row["failed"] += result.failed
        # Take the first in sort order, so that the order of the reports does not matter.
        row["error"] = min(filter(None, (row["error"], result.error)), default="")
    connection.execute(results.delete().where(this_job))
    bulk.insert(connection, results, list(rows.values()))


def shards_of(connection: Connection, repo: Repository, run_key: str) -> list[ShardResult]:
    """The stored jobs of one run."""
    query = select(job_results).join(runs).where(runs.c.repo_id == repo.id, runs.c.key == run_key)
    return [
        ShardResult(
            name=row.name,
            job_key=row.job_key,
            attempt=row.attempt,
            conclusion=row.conclusion,
            url=row.url,
        )
        for row in connection.execute(query)
    ]


def replace_shards(connection: Connection, run_id: int, shards: Iterable[ShardResult]) -> None:
    """Replace the run's stored jobs with these shards."""
    connection.execute(job_results.delete().where(job_results.c.run_id == run_id))
    rows = [
        {
            "run_id": run_id,
            "name": shard.name,
            "attempt": shard.attempt,
            "job_key": shard.job_key,
            "conclusion": shard.conclusion,
            "url": shard.url,
        }
        for shard in shards
    ]
    bulk.insert_missing(connection, job_results, rows)


def prune(connection: Connection, repo: Repository, kept_for: timedelta) -> None:
    """Delete the runs that are `kept_for` older than both `repo.as_of` and the newest run."""
    own = runs.c.repo_id == repo.id
    newest = connection.scalar(select(func.max(runs.c.at)).where(own))
    if newest is None or repo.as_of is None:
        return
    oldest_kept = min(newest, repo.as_of) - kept_for
    has_newer_report = exists().where(reports.c.run_id == runs.c.id, reports.c.at >= oldest_kept)
    is_too_old = own & (runs.c.at < oldest_kept) & ~has_newer_report
    if connection.execute(runs.delete().where(is_too_old)).rowcount:
        repos.touch(connection, repo)


def _blank_result(run_id: int, job: JobRun, key: str) -> dict[str, Any]:
    return {
        "run_id": run_id,
        "job": job.name,
        "test_key": key,
        "platforms": job.platforms,
        "at": job.at,
        "url": job.url,
        "passed": 0,
        "failed": 0,
        "error": "",
    }
