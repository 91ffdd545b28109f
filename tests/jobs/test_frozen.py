"""Real processes that freeze with SIGSTOP, are taken over, and wake.

The frozen one runs with the real terms. The test takes over, with a clock that is past the term
of any lease and a watchdog that waits for less silence.
"""

import signal
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import text
from sqlmodel import SQLModel

from jobs import collect, digest
from jobs.lease import Lease, LeaseLostError
from tests.digest.test_digests import made, subscribe
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.slack import FakeSlack
from tests.freezing import is_frozen
from tests.support import COMMAND, ROOT, eventually, process
from tracker.store import leases, repos, watchdog
from tracker.store.collections import lease_name
from tracker.store.database import Database
from tracker.times import HOUR, wall_clock

on_both = pytest.mark.usefixtures("both_databases")


def on_postgres(test):
    only_postgres = [pytest.param("postgres", marks=pytest.mark.postgres)]
    return pytest.mark.parametrize("both_databases", only_postgres, indirect=True)(on_both(test))


LOG = Path("child.log")
TAKEN_OVER = str(LeaseLostError(REPO))
SHORT_SILENCE = timedelta(seconds=0.3)


@pytest.fixture(autouse=True)
def _child_settings(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("TRACKER_POLL_MINUTES", "0.01")


@contextmanager
def started(*arguments, command=COMMAND):
    with LOG.open("w") as log, process(*arguments, command=command, stderr=log) as child:
        yield child


@contextmanager
def frozen(moment, statement, *arguments):
    """A command that has frozen at this statement."""
    freezing = [sys.executable, "-m", "tests.freezing", moment, statement]
    with started(*arguments, command=freezing) as child:
        eventually(lambda: is_frozen(child))
        yield child


@contextmanager
def taking_over(tracker):
    """Let the test be the other worker, some time later."""
    tracker.clock.time = wall_clock() + HOUR
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watchdog, "LONGEST_SILENCE", SHORT_SILENCE)
        with closing(Database(tracker.db.url.render_as_string(hide_password=False))) as db:
            usual = tracker.runtime
            tracker.runtime = replace(usual, db=db)
            yield
            tracker.runtime = usual


def contents(tracker):
    """Every row, apart from the leases."""
    rows = {}
    with tracker.db.read() as connection:
        for name, table in SQLModel.metadata.tables.items():
            rows[name] = sorted(repr(row) for row in connection.execute(table.select()))
    del rows["leases"]
    return rows


def sessions(tracker, child):
    """The state of each of the child's sessions, and what it waits for."""
    query = text("SELECT state, wait_event FROM pg_stat_activity WHERE application_name LIKE :name")
    with tracker.db.read() as connection:
        return connection.execute(query, {"name": f"% {child.pid}@%"}).all()


def logged():
    return LOG.read_text().splitlines()


@on_postgres
@pytest.mark.parametrize(
    ("moment", "statement", "state"),
    [
        ("after", "DELETE FROM queue", "idle in transaction"),
        ("amid", "INSERT INTO revisions", "active"),
    ],
)
def test_a_worker_that_freezes_in_a_write_is_taken_over_and_carries_on(
    tracker, github, moment, statement, state
):
    issue = github.disable("test_a")
    github.disable("test_b")
    with frozen(moment, statement, "worker") as child:
        eventually(lambda: (state, "ClientRead") in sessions(tracker, child))
        issue.close(day(100, minutes=1))
        github.now = day(100, minutes=2)
        with taking_over(tracker):
            tracker.sync()
        assert list(tracker.rows(statuses=("disabled",))) == ["test_b"]
        before = contents(tracker)

        # With the leases held, any change could only come from the work that had frozen.
        with Lease(tracker.runtime, REPO).wait(), Lease(tracker.runtime, lease_name(REPO)).wait():
            child.send_signal(signal.SIGCONT)
            eventually(lambda: TAKEN_OVER in logged())
            assert contents(tracker) == before

        github.disable("test_later", at=github.now)
        eventually(lambda: "test_later" in tracker.rows())
    assert logged().count(TAKEN_OVER) == 1
    assert "Traceback" not in LOG.read_text()
    assert "psycopg" not in LOG.read_text()


@on_postgres
def test_a_sync_that_freezes_with_the_row_of_its_lease_locked(tracker, github):
    github.disable("test_a")
    with frozen("after", "UPDATE leases", "sync") as child:
        with taking_over(tracker):
            tracker.sync()
        assert tracker.statuses() == {"test_a": "disabled"}
        child.send_signal(signal.SIGCONT)
        assert child.wait(60) == 1
    (line,) = logged()
    assert "because this process had stalled" in line


@on_both
def test_what_was_fetched_before_a_freeze_is_not_saved_after_it(tracker, github):
    issue = github.disable("test_a")

    def freeze_as_the_issue_is_sent(body):
        if body and "ids" in body["variables"]:
            github.on_request = lambda body: None
            child.send_signal(signal.SIGSTOP)

    github.on_request = freeze_as_the_issue_is_sent
    with started("sync") as child:
        eventually(lambda: is_frozen(child))
        with github.lock:  # the reply has been made by now
            issue.close(day(100, minutes=1))
            github.now = day(100, minutes=2)
        with taking_over(tracker):
            tracker.sync()
        before = contents(tracker)
        child.send_signal(signal.SIGCONT)
        assert child.wait(60) == 1
    assert contents(tracker) == before
    assert logged() == [TAKEN_OVER]


@on_postgres
def test_a_collect_that_freezes_after_reading_the_source_does_not_save_it(
    tracker, github, monkeypatch
):
    github.disable("test_a").close(day(10))
    tracker.sync()
    source = Path("checkout/test_a.py")
    source.parent.mkdir()
    source.write_text(f'@skip("https://github.com/{REPO}/issues/1")\ndef test_a(): ...\n')
    monkeypatch.setenv("TRACKER_CHECKOUT", str(source.parent))
    tracker.configure()

    # Its first look at the targets comes between the scan and the save.
    with frozen("after", "targets", "collect") as child:
        source.write_text("def test_a(): ...\n")
        # No watchdog ends its read, so that only the lease stands in the way of its save.
        tracker.clock.time = wall_clock() + HOUR
        collect.collect_due(tracker.runtime)
        before = contents(tracker)
        child.send_signal(signal.SIGCONT)
        assert child.wait(60) == 1
    assert before["skips"] == []
    assert contents(tracker) == before
    assert logged()[-1] == str(LeaseLostError(lease_name(REPO)))


@on_postgres
def test_a_digest_whose_maker_freezes_is_made_once(tracker, github):
    Path("tracker.toml").write_text('[[digests]]\nname = "all"\nfolder = "out"\n')
    subscribe(tracker)
    with frozen("after", "INSERT INTO digests", "worker", "--once") as child:
        with taking_over(tracker):
            digest.make_due(tracker.runtime)
        before = contents(tracker)
        child.send_signal(signal.SIGCONT)
        assert child.wait(60) == 1
    assert len(made(tracker)) == 1
    assert contents(tracker) == before
    assert "Made the digest" not in LOG.read_text()


@on_postgres
def test_a_sender_that_wakes_leaves_the_record_of_its_successor_alone(tracker, github, monkeypatch):
    Path("tracker.toml").write_text('[[digests]]\nname = "all"\nslack_webhook_env = "HOOK"\n')
    with FakeSlack() as slack:
        monkeypatch.setenv("HOOK", slack.webhook)
        tracker.configure(digests=[{"name": "all", "slack_webhook_env": "HOOK"}])
        tracker.sync(day(98, hours=1))
        digest.make_due(tracker.runtime)
        github.disable("test_a", at=day(100))
        github.now = day(105)

        class FreezingInbox(list):
            def append(self, message):
                child.send_signal(signal.SIGSTOP)

        slack.messages = FreezingInbox()
        with started("worker", "--once") as child:
            eventually(lambda: is_frozen(child))
            slack.messages = []
            with taking_over(tracker):
                digest.deliver_due(tracker.runtime)
            before = contents(tracker)["deliveries"]
            child.send_signal(signal.SIGCONT)
            assert child.wait(60) == 0
    assert len(slack.messages) == 1
    assert contents(tracker)["deliveries"] == before


@on_postgres
def test_a_reader_that_freezes_does_not_hold_up_a_migration(tracker, github, caplog):
    github.disable("test_a")
    tracker.sync()
    with frozen("after", "FROM repositories", "list") as child:
        with taking_over(tracker), tracker.db.write() as connection:
            connection.exec_driver_sql("ALTER TABLE repositories ADD COLUMN note text")
        eventually(lambda: f" {child.pid}@" in caplog.text)
        child.send_signal(signal.SIGCONT)
        assert child.wait(60) == 1
    (line,) = logged()
    assert "because this process had stalled" in line


@on_postgres
def test_slow_transactions_of_a_living_process_are_left_alone(tracker, monkeypatch):
    tracker.sync()
    silence = timedelta(seconds=1.5)
    monkeypatch.setattr(watchdog, "LONGEST_SILENCE", silence)
    url = tracker.db.url.render_as_string(hide_password=False)
    with (
        closing(Database(url)) as slow,
        closing(Database(url)),  # the other worker, with its watchdog
        slow.read() as reading,
        slow.write() as writing,
    ):
        repo = repos.find(reading, REPO)
        repos.update(writing, repo, scan_done=123)
        time.sleep(silence.total_seconds() * 1.5)
        assert repos.find(reading, REPO).scan_done != 123
    assert tracker.repo().scan_done == 123


@on_postgres
def test_a_write_is_rolled_back_if_its_lease_is_taken_before_the_commit(tracker):
    tracker.sync()
    repo = tracker.repo()

    def write_and_be_overtaken(lease):
        with lease.db.write() as ours, tracker.db.write() as theirs:
            repos.update(ours, repo, scan_done=123)
            assert leases.take(theirs, REPO, "other 1 x", day(101))

    with Lease(tracker.runtime, REPO).wait() as lease, pytest.raises(LeaseLostError):
        write_and_be_overtaken(lease)
    assert tracker.repo().scan_done != 123
