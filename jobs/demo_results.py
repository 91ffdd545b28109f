"""Stores made-up results for the demo's tests and jobs."""

from datetime import datetime

from sqlalchemy import Connection

from tracker.conventions.identity import JobIdentity
from tracker.filters import Filter
from tracker.history.state import WITH_VERDICT, Status
from tracker.reports.reader import Reader
from tracker.reports.rows import standings
from tracker.settings import Settings
from tracker.sources.sample.results import LATEST_RUN, SampleTest, generate_runs
from tracker.store import results
from tracker.store.tables import Repository


def has_sample_results(connection: Connection, repo: Repository) -> bool:
    """Whether the demo has results. A database filled by another version may have none."""
    return bool(results.report_keys(connection, repo, LATEST_RUN))


def store_sample_results(
    connection: Connection, settings: Settings, repo: Repository, end: datetime, gone: set[str]
) -> None:
    """Store results for every test and job that can have a verdict, except the tests in `gone`."""
    tests = []
    jobs = []
    states = standings(Reader(connection, settings), Filter(statuses=WITH_VERDICT))
    for history, state in sorted(states, key=lambda pair: pair[0].identity.key):
        identity = history.identity
        if isinstance(identity, JobIdentity):
            if state.status is Status.UNSTABLE:  # a disabled job does not run
                jobs.append(identity)
        elif identity.key not in gone:
            error = history.issues[state.issues[-1]].error_signature
            tests.append(SampleTest(identity=identity, platforms=state.platforms, error=error))

    for night in generate_runs(tests, jobs, end):
        run_id = results.ensure_run(connection, repo, night.run)
        for job, of_job in night.tests.items():
            results.add_results(connection, run_id, job, of_job)
        results.add_reports(connection, run_id, [job.name for job in night.tests], night.run.at)
        results.replace_shards(connection, run_id, night.shards)
