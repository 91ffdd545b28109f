"""The tests of open issues to look for in the source, and those that were not there."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, select

from tracker.conventions.identity import TestIdentity, identity_of
from tracker.records import MissingTest
from tracker.store import bulk, repos
from tracker.store.source_tables import missing_tests
from tracker.store.tables import Repository, spans, targets, tests


def open_tests(connection: Connection, repo: Repository) -> dict[str, list[TestIdentity]]:
    """The tests that an open issue disables, by the file that it gives for them."""
    query = (
        select(tests.c.file, targets.c.key)
        .join_from(spans, targets)
        .join(tests, tests.c.target_id == targets.c.id)
        .where(targets.c.repo_id == repo.id, spans.c.end.is_(None), spans.c.effective)
        .where(tests.c.file != "")
        .distinct()
        .order_by(tests.c.file, targets.c.key)
    )
    by_file: dict[str, list[TestIdentity]] = {}
    for file, key in connection.execute(query):
        identity = identity_of(key)
        assert isinstance(identity, TestIdentity)
        by_file.setdefault(file, []).append(identity)
    return by_file


def record(
    connection: Connection, repo: Repository, missing: Iterable[MissingTest], at: datetime
) -> None:
    """Replace the stored missing tests. A test that was already missing keeps its date."""
    own = missing_tests.c.repo_id == repo.id
    query = select(missing_tests.c.key, missing_tests.c.since).where(own)
    earlier = dict(connection.execute(query).all())
    connection.execute(missing_tests.delete().where(own))
    rows = [
        {
            "repo_id": repo.id,
            "key": test.key,
            "file": test.file,
            "path": test.path,
            "candidates": test.candidates,
            "since": earlier.get(test.key, at),
        }
        for test in missing
    ]
    bulk.insert(connection, missing_tests, rows)
    repos.touch(connection, repo)


def known(connection: Connection, repo: Repository, at: datetime) -> dict[str, MissingTest]:
    """The tests that were known to be missing at that instant, by key."""
    query = select(missing_tests).where(missing_tests.c.repo_id == repo.id)
    return {
        row.key: MissingTest(key=row.key, file=row.file, path=row.path, candidates=row.candidates)
        for row in connection.execute(query.where(missing_tests.c.since <= at))
    }
