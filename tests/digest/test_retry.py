"""Faults that an operator can fix, `digest retry`, and subscriptions that match nothing."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from jobs import digest as job
from jobs.scheduler import DigestJob, run_once
from tests.digest.test_delivery import deliver, make_one, use_smtp
from tests.digest.test_digests import subscribe, tick
from tests.fakes.issues import day
from tests.fakes.mail import LOGIN, mail_server
from tests.fakes.slack import FakeSlack
from tracker.errors import TrackerError
from tracker.reports.choices import unmatched
from tracker.store import outbox
from tracker.store.digest_tables import DeliveryState, deliveries

pytestmark = pytest.mark.filterwarnings("ignore:.*login_data", "ignore:Requiring AUTH")
on_both = pytest.mark.usefixtures("both_databases")

ANN, BOB = "ann@example.org", "bob@example.org"


@pytest.fixture
def box(monkeypatch):
    """A server that needs TLS and a login, and settings that are right for it."""
    issuer = trustme.CA()
    issuer.cert_pem.write_to_path("ca.pem")
    trustme.CA().cert_pem.write_to_path("other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    with mail_server("smtp+starttls", issuer.issue_cert("127.0.0.1")) as mailbox:
        use_smtp(monkeypatch, f"smtp+starttls://{LOGIN}@127.0.0.1:{mailbox.port}")
        yield mailbox


def recipients(box):
    return [recipient for recipient, _mail in box.received]


def restart(tracker, **subscription):
    """Read the settings again, as a new worker does."""
    tracker.configure(digests=[{"name": "all", "folder": "out"} | subscription])


def retry(tracker):
    return [outcome.text for outcome in job.retry_failed(tracker.runtime)]


@pytest.mark.parametrize(
    ("variable", "wrong", "cure"),
    [
        ("TRACKER_SMTP_URL", "smtp+starttls://bot:wrong@127.0.0.1:{port}", "535.*the password"),
        ("TRACKER_SMTP_URL", "smtp+starttls://127.0.0.1:{port}", "530.*Check the login"),
        ("TRACKER_SMTP_URL", "smtp://127.0.0.1:{port}", "530.*TRACKER_SMTP_URL"),
        ("TRACKER_SMTP_URL", "smtps://127.0.0.1:{port}", "Check TRACKER_SMTP_URL"),
        ("TRACKER_SMTP_FROM", "stranger@example.org", "553.*TRACKER_SMTP_FROM"),
        ("SSL_CERT_FILE", "other.pem", "certificate.*SSL_CERT_FILE"),
    ],
)
def test_a_mail_goes_out_once_the_setting_is_fixed(
    tracker, box, monkeypatch, variable, wrong, cure
):
    box.refused_senders = {"stranger@example.org"}
    with monkeypatch.context() as mistake:
        mistake.setenv(variable, wrong.format(port=box.port))
        make_one(tracker, email=ANN)
        with pytest.raises(TrackerError, match=cure):
            run_once(tracker.runtime)
        assert deliver(tracker)[ANN].state == "held"

    restart(tracker, email=ANN)
    run_once(tracker.runtime)
    run_once(tracker.runtime)
    assert recipients(box) == [ANN]


def test_a_held_mail_is_never_given_up(tracker, box):
    box.refusals = {ANN: "554 5.7.1 Relaying denied"}
    make_one(tracker, email=ANN)
    deliver(tracker)
    with tracker.db.write() as connection:
        connection.execute(deliveries.update().values(attempts=5000))
    assert deliver(tracker, hours=1)[ANN].due_at == day(105, hours=7)

    box.refusals = {ANN: "451 Later"}
    assert deliver(tracker, hours=7)[ANN].state == "held"
    box.refusals = {}
    assert deliver(tracker, hours=13)[ANN].state == "sent"


@pytest.mark.parametrize("key", ["slack_webhook_env", "apprise_env"])
def test_a_post_goes_out_once_its_url_is_fixed(tracker, monkeypatch, key):
    with FakeSlack() as slack:
        right = slack.webhook
        if key == "apprise_env":
            right = slack.url.replace("http", "json") + "/apprise"
        monkeypatch.setenv("HOOK", f"{right}-revoked")
        make_one(tracker, **{key: "HOOK"})
        row = deliver(tracker)["HOOK"]
        assert row.state == "held"
        assert "HOOK" in row.error

        monkeypatch.setenv("HOOK", right)
        run_once(tracker.runtime)
        assert len(slack.messages) == 1


def write_settings(**subscription):
    lines = [f"{key} = {json.dumps(value)}" for key, value in subscription.items()]
    Path("tracker.toml").write_text("\n".join(["[[digests]]", 'name = "all"', *lines]))


def test_a_digest_goes_to_another_folder_only_when_asked(tracker, cli):
    Path("file").touch()
    make_one(tracker, folder="file/out")
    with pytest.raises(TrackerError, match="Check `folder`"):
        run_once(tracker.runtime)
    restart(tracker, folder="fixed")
    run_once(tracker.runtime)
    assert not Path("fixed").exists()

    write_settings(folder="fixed")
    assert cli("digest", "retry", "all", "--to", "fixed").code == 0
    assert len(list(Path("fixed").glob("*.md"))) == 1


@pytest.mark.parametrize("refusal", ["550 No such user", "451 Later"])
def test_neither_a_worker_nor_retry_guesses_a_recipient(tracker, box, refusal):
    box.refusals = {"bbo@example.org": refusal}
    make_one(tracker, email=[ANN, "bbo@example.org"])
    deliver(tracker)

    restart(tracker, email=[ANN, "vendor@example.com", BOB])
    deliver(tracker, hours=1)
    retry(tracker)

    assert recipients(box) == [ANN]


@on_both
def test_retry_to_sends_to_that_address_alone_and_once(tracker, box, cli):
    box.refusals = {"bbo@example.org": "550 No such user", "cy@example.org": "550 Full"}
    make_one(tracker, email=[ANN, "bbo@example.org", "cy@example.org"])
    deliver(tracker)
    box.refusals = {}
    write_settings(email=[ANN, "vendor@example.com", BOB, "cy@example.org"])

    first = cli("digest", "retry", "all", "--to", BOB)
    for address in (BOB, ANN):
        assert "no failed delivery" in cli("digest", "retry", "all", "--to", address).out

    assert first.code == 0
    assert f"to email {BOB}." in first.out
    assert recipients(box) == [ANN, BOB]


def test_retry_to_needs_a_digest_that_has_the_address(tracker, box, cli):
    box.refusals = {"bbo@example.org": "550 No such user"}
    make_one(tracker, email="bbo@example.org")
    deliver(tracker)
    write_settings(email=BOB)

    unnamed = cli("digest", "retry", "--to", BOB)
    mistyped = cli("digest", "retry", "all", "--to", "bob@example.com")

    assert (unnamed.code, mistyped.code) == (2, 2)
    assert "needs the digest's name" in unnamed.err
    assert "does not go to bob@example.com" in mistyped.err
    assert recipients(box) == []


def test_a_restored_database_repeats_a_mail_under_its_message_id(tracker, box):
    subscribe(tracker, email=ANN)
    tracker.sync(day(105))
    with closing(sqlite3.connect("tracker.db")) as live, closing(sqlite3.connect("")) as backup:
        live.backup(backup)
        run_once(tracker.runtime)
        backup.backup(live)
    for now in (day(105, hours=3), day(112)):
        tracker.travel(now)
        run_once(tracker.runtime)

    first, repeat, next_week = [mail["Message-ID"] for _, mail in box.received]
    assert first == repeat != next_week


def test_two_subscriptions_of_one_slot_have_different_message_ids(tracker, box):
    tracker.configure(digests=[{"name": name, "email": ANN} for name in ("équipe a", "équipe b")])
    tick(tracker, day(98, hours=1))
    tick(tracker, day(105))
    deliver(tracker)

    assert len({mail["Message-ID"] for _, mail in box.received}) == 2


def test_a_removed_recipient_gets_nothing_until_put_back(tracker, box):
    box.refusals = {BOB: "550 No such user"}
    make_one(tracker, email=[ANN, BOB])
    deliver(tracker)
    box.refusals = {}

    restart(tracker, email=ANN)
    (outcome,) = retry(tracker)
    assert outcome.startswith(f"email {BOB}: Not sent, because the settings no longer have it.")
    restart(tracker, email=[ANN, "newcomer@example.org"])
    assert retry(tracker) == []
    assert recipients(box) == [ANN]

    restart(tracker, email=[ANN, BOB])
    retry(tracker)
    assert recipients(box) == [ANN, BOB]


@on_both
def test_retry_leaves_alone_what_a_worker_is_sending(tracker, box):
    box.refusals = {ANN: "451 Later"}
    make_one(tracker, email=ANN)
    deliver(tracker)
    box.refusals = {}

    said = []
    box.on_mail = lambda: said.extend(retry(tracker))
    deliver(tracker, minutes=1)
    assert said == [f"email {ANN}: Another worker is sending it."]
    assert recipients(box) == [ANN]


@on_both
def test_retry_does_not_repeat_what_a_worker_sent_after_it_began(tracker, box):
    box.refusals = {ANN: "451 Later", BOB: "451 Later"}
    make_one(tracker, email=[ANN, BOB])
    deliver(tracker)
    box.refusals = {}

    retrying = job.retry_failed(tracker.runtime)
    next(retrying)
    deliver(tracker, minutes=1)
    assert "Another worker" in next(retrying).text
    assert recipients(box) == [ANN, BOB]


def test_a_slow_workers_failure_does_not_undo_anothers_success(tracker, box):
    make_one(tracker, email=ANN, folder=None)
    with tracker.db.write() as connection:
        (slow,) = outbox.due(connection, day(105))
        outbox.claim(connection, slow, day(105))
    deliver(tracker, minutes=10)
    with tracker.db.write() as connection:
        outbox.record_failure(connection, slow, "Timed out.", DeliveryState.PENDING, day(105))
    assert retry(tracker) == []
    assert recipients(box) == [ANN]


def test_the_command_sends_what_was_given_up(cli, tracker, box, monkeypatch):
    Path("tracker.toml").write_text(
        f'[[digests]]\nname = "a"\nemail = "{ANN}"\n[[digests]]\nname = "b"\nemail = "{BOB}"'
    )
    cli("sync")
    with monkeypatch.context() as mistake:
        mistake.setenv("TRACKER_SMTP_URL", f"smtp+starttls://bot:wrong@127.0.0.1:{box.port}")
        cli("digest", "send", "a")
        cli("digest", "send", "b")
        assert cli("worker", "--once").code == 1
        refused = cli("digest", "retry")
    assert refused.code == 1
    assert refused.err.count("refused the login (535)") == 2

    with tracker.db.write() as connection:  # as an older version left a refused login
        connection.execute(deliveries.update().values(state="failed", due_at=None))
    fixed = cli("digest", "retry", "b")
    assert fixed.code == 0
    assert f"to email {BOB}." in fixed.out
    assert recipients(box) == [BOB]

    assert cli("digest", "retry").code == 0
    assert "no failed delivery" in cli("digest", "retry").out
    assert recipients(box) == [BOB, ANN]


def test_the_command_refuses_an_unknown_name(cli):
    result = cli("digest", "retry", "wekly")
    assert result.code == 2
    assert "The settings have: weekly." in result.err


def test_doctor_suggests_the_nearest_name_after_the_first_sync(cli, github):
    github.disable("test_a", labels=["module: inductor"])
    Path("tracker.toml").write_text(
        '[[digests]]\nname = "typo"\nowners = "module: inductr"\nsuites = "TestAA"\n'
        'assignees = "stranger"\n'
        '[[digests]]\nname = "sound"\nowners = "inductor"\nplatforms = "rocm"\nonly = true'
    )
    assert "No issue has" not in cli("doctor").out

    cli("sync")
    checks = cli("doctor", "--format", "json").json
    warnings = [row["message"] for row in checks if row["check"].endswith(", filter")]
    assert warnings == [
        "No issue has the suite 'TestAA'. Did you mean TestA?",
        "No issue has the owner 'module: inductr'. Did you mean module: inductor?",
        "No issue has the assignee 'stranger'.",
    ]


def test_a_worker_warns_once_and_not_before_the_first_sync(tracker, github, caplog):
    github.disable("test_a", labels=["module: inductor"])
    restart(tracker, owners="module: inductr")
    worker = DigestJob()
    worker.tick(tracker.runtime)
    assert "inductr" not in caplog.text

    tracker.sync()
    worker.tick(tracker.runtime)
    worker.tick(tracker.runtime)
    assert caplog.text.count("Did you mean module: inductor?") == 1


def test_a_platform_that_no_issue_names_gets_a_suggestion(tracker, github):
    github.disable("test_a")
    tracker.sync()
    warnings = tracker.report(unmatched, ["pytorch/pytorch"], platforms=("rocn", "mac"))
    assert warnings == ["No issue has the platform 'rocn'. Did you mean rocm?"]
