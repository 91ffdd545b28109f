"""Fills the demo's database with made-up data, through the real parser and store."""

from datetime import datetime

from sqlalchemy import Connection

from jobs.digest import archive
from tracker import Rules, parse
from tracker.conventions.identity import JobIdentity
from tracker.digest.compose import Composer
from tracker.digest.render import render
from tracker.filters import Filter
from tracker.history.state import WITH_VERDICT, Status
from tracker.parsing.model import ParsedTest
from tracker.records import MissingTest, Revision
from tracker.reports.reader import Reader
from tracker.reports.rows import standings
from tracker.settings import DEMO_REPO, DEMO_SUITE_REPO, Settings
from tracker.sources.sample import garden, generate
from tracker.sources.sample.results import LATEST_RUN, SampleTest, generate_runs
from tracker.store import issues, missing, outbox, repos, results, skips
from tracker.store.database import Database
from tracker.store.passes import CaseNumbers
from tracker.store.tables import Repository
from tracker.subscription import Subscription
from tracker.times import midnight

_PAST_DIGESTS = 2


def fill(db: Database, settings: Settings, now: datetime) -> None:
    """Store the sample and its digests. It ends at the last midnight, so it is rebuilt daily."""
    end = midnight(now)
    with db.write() as connection:
        stored = repos.find(connection, DEMO_REPO)
        if stored is not None and stored.as_of == end and _has_sample_results(connection, stored):
            return

        repos.remove(connection, DEMO_REPO)
        repos.remove(connection, DEMO_SUITE_REPO)
        outbox.clear(connection)
        _store_sample(connection, settings, end)
        _store_garden(connection, settings, end)
        for subscription in settings.digests:
            _archive_past_digests(connection, settings, subscription, now)


def _store_sample(connection: Connection, settings: Settings, end: datetime) -> None:
    sample = generate(end)
    repo = repos.ensure(connection, DEMO_REPO, settings.rules(DEMO_REPO))
    repos.update(connection, repo, sample=True, as_of=end, scanned_at=end)
    issues.save(connection, repo, sample.issues)
    skips.record_history(connection, repo, sample.skips, end)
    gone = [_missing_test(revision, repo.rules) for revision in sample.tests_gone]
    missing.record(connection, repo, gone, end)
    _store_sample_results(connection, settings, repo, end, gone={test.key for test in gone})


def _store_garden(connection: Connection, settings: Settings, end: datetime) -> None:
    """Store the second repository, whose CI runs the whole suite."""
    repo = repos.ensure(connection, DEMO_SUITE_REPO, settings.rules(DEMO_SUITE_REPO))
    repos.update(connection, repo, sample=True, as_of=end, scanned_at=end)
    issues.save(connection, repo, garden.generate_issues(end))
    skips.record_history(connection, repo, [], end)

    numbers = CaseNumbers(repo)
    cases = {test: ((test.suite, test.file), [test.full_name]) for test in garden.all_tests()}
    for run, jobs in garden.generate_runs(end):
        run_id = results.ensure_run(connection, repo, run)
        for each in jobs:
            passed = [case for test, case in cases.items() if test not in each.failures]
            failures = {test.key: attempts for test, attempts in each.failures.items()}
            bitmap = numbers.pack(connection, passed)
            results.add_batch(connection, run_id, each.job, failures, bitmap)
        results.add_reports(connection, run_id, [each.job.name for each in jobs], run.at)


def _missing_test(revision: Revision, rules: Rules) -> MissingTest:
    """What `collect` would store if this issue's test were not in its file."""
    (test,) = parse(revision.title, revision.body, rules).targets
    assert isinstance(test, ParsedTest)
    return MissingTest(key=test.key, file=test.file, path=f"test/{test.file}", candidates=())


def _archive_past_digests(
    connection: Connection, settings: Settings, subscription: Subscription, now: datetime
) -> None:
    """Store the latest digests that the subscription would have received."""
    slot = subscription.latest_slot(midnight(now))
    for _ in range(_PAST_DIGESTS):
        previous_slot = subscription.period_before(slot)
        filters = subscription.filters.at(slot)
        composer = Composer(Reader(connection, settings), settings, filters, clock=now)
        digest = composer.between(subscription.name, since=previous_slot)
        message = render(digest, public_url=None)
        archive(connection, digest, message, now=slot, to=[], slot=slot)
        slot = previous_slot


def _has_sample_results(connection: Connection, repo: Repository) -> bool:
    """Whether the demo has results. A database filled by another version may have none."""
    return bool(results.report_keys(connection, repo, LATEST_RUN))


def _store_sample_results(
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
            results.add_batch(connection, run_id, job, of_job)
        results.add_reports(connection, run_id, [job.name for job in night.tests], night.run.at)
        results.replace_shards(connection, run_id, night.shards)
