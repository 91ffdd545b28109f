import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Integer, TypeDecorator, literal, select
from sqlmodel import SQLModel

from jobs import poll
from jobs.lease import Lease
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.support import COMMAND, eventually, process
from tracker.errors import StoppedError, TrackerError
from tracker.store import database, digest_tables, leases

on_both = pytest.mark.usefixtures("both_databases")
FILE = Path("tracker.db")


@on_both
def test_the_migrations_build_exactly_the_tables(tracker):
    assert digest_tables.digests.metadata is SQLModel.metadata
    with tracker.db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_sqlite_runs_with_wal_and_foreign_keys(tracker):
    with tracker.db.read() as connection:
        values = [
            connection.exec_driver_sql(f"PRAGMA {x}").scalar()
            for x in ("journal_mode", "foreign_keys")
        ]
    assert values == ["wal", 1]


@on_both
def test_a_new_parser_derives_everything_again_offline(tracker, github, cli):
    github.disable("test_a").close(day(1))
    tracker.sync()
    before = cli("list", "--status", "all", "--format", "json").json
    with tracker.db.write() as connection:
        connection.exec_driver_sql("DELETE FROM targets")
        connection.exec_driver_sql("UPDATE repositories SET parser_version = 0")
    github.requests.clear()
    assert cli("list", "--status", "all", "--format", "json").json == before
    assert not github.requests


def test_a_poll_derives_only_what_changed(tracker, github):
    github.disable("test_a").close(day(100, hours=1))
    github.disable("test_b")
    tracker.sync()
    with tracker.db.write() as connection:
        connection.exec_driver_sql("UPDATE periods SET suite = 'stale'")
    tracker.sync(day(100, hours=2))
    with tracker.db.read() as connection:
        marks = connection.exec_driver_sql("SELECT DISTINCT suite FROM periods ORDER BY 1")
        assert marks.scalars().all() == ["TestA", "stale"]


def sql(statement):
    with closing(sqlite3.connect(FILE, isolation_level=None)) as connection:
        connection.execute(statement)


def garble():
    data = FILE.read_bytes()
    FILE.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda: FILE.write_bytes(b"not a database" * 99), "damaged or is not a database"),
        (garble, "damaged"),
        (lambda: sql("UPDATE alembic_version SET version_num = '9999'"), "Upgrade flaky-tracker"),
        (lambda: sql("DROP TABLE alembic_version"), "belongs to another program"),
    ],
)
def test_a_database_that_is_not_ours_to_use_is_left_unharmed(cli, github, damage, words):
    cli("sync")
    damage()
    before = FILE.read_bytes()
    result = cli("sync")
    assert (result.code, words in result.err, FILE.read_bytes() == before) == (1, True, True)


def test_a_locked_database_can_be_read_and_says_why_it_cannot_be_written(cli, github, monkeypatch):
    cli("sync")
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(FILE, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert cli("list").code == 0
        assert "locked by another program" in cli("sync").err


def test_a_read_only_database(cli, github, monkeypatch):
    cli("sync")
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///file:tracker.db?mode=ro&uri=true")
    assert cli("list").code == 0
    assert "is read-only" in cli("sync").err


@pytest.mark.slow
def test_a_full_disk_loses_nothing(cli, github):
    resource = pytest.importorskip("resource")
    github.disable("test_first")
    cli("sync")
    for n in range(100):
        github.add(f"DISABLED test_{n} (m.T)", "x" * 20_000, at=day(100, minutes=1))
    github.now = day(100, hours=1)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    full = subprocess.run([*COMMAND, "sync"], preexec_fn=small_disk, capture_output=True, text=True)
    assert (full.returncode, "full" in full.stderr, "Traceback" in full.stderr) == (1, True, False)
    assert len(cli("list", "--format", "json").json) == 1
    assert cli("sync").code == 0
    assert len(cli("list", "--format", "json").json) == 101


def test_a_database_password_is_never_shown(cli, monkeypatch):
    monkeypatch.setenv("TRACKER_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:9/x")
    result = cli("list")
    assert (result.code, "127.0.0.1:9/x" in result.err, "hunter2" in result.err) == (1, True, False)


@on_both
def test_a_lease_has_one_holder_until_it_runs_out(tracker):
    def take(holder, at):
        with tracker.db.write() as connection:
            return leases.take(connection, REPO, f"{holder} 1 x", at)

    almost = day(0) + leases.TERM - timedelta(seconds=1)
    assert [take("a", day(0)), take("b", almost), take("b", day(1)), take("a", day(1))] == [
        *(True, False, True, False)
    ]


@on_both
def test_a_worker_that_stalled_and_lost_its_lease_stops(tracker, monkeypatch):
    monkeypatch.setattr(leases, "TERM", timedelta(seconds=0.2))

    def lost():
        try:
            return first.check()
        except TrackerError:
            return True

    with Lease(tracker.runtime, REPO).wait() as first:
        with tracker.db.write() as connection:
            assert leases.take(connection, REPO, "other 1 x", day(101))
        assert eventually(lost)


@on_both
def test_workers_poll_once_an_interval_between_them(tracker, github):
    poll.poll_due(tracker.runtime)
    github.requests.clear()
    tracker.travel(day(100, minutes=14))
    poll.poll_due(tracker.runtime)
    tracker.travel(day(100, minutes=15))
    with Lease(tracker.runtime, REPO).wait():
        poll.poll_due(tracker.runtime)
    assert not github.requests
    poll.poll_due(tracker.runtime)
    assert len(github.requests) == 1


@pytest.mark.slow
@on_both
def test_another_worker_takes_over_from_one_that_dies(tracker, github, monkeypatch):
    github.disable("test_a")
    github.script.append((429, {}, {"Retry-After": 3}))
    monkeypatch.setenv("TRACKER_POLL_MINUTES", "0.01")
    with process("worker", stderr=subprocess.PIPE) as first:
        eventually(lambda: (repo := tracker.repo()) and repo.waiting_until)
        with process("worker", stderr=subprocess.PIPE):
            first.kill()
            first.wait()
            eventually(lambda: tracker.repo().polled_at)
    assert tracker.statuses() == {"test_a": "disabled"}


def test_a_stop_inside_a_statement_is_a_stop_and_no_bug(tracker):
    class Interrupted(TypeDecorator):
        impl = Integer
        cache_ok = True

        def process_bind_param(self, value, dialect):
            raise StoppedError

    with pytest.raises(StoppedError), tracker.db.write() as connection:
        connection.execute(select(literal(1, Interrupted)))
