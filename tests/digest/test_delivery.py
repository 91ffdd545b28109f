import logging
from pathlib import Path

import pytest
import trustme

from jobs import digest as job
from tests.digest.test_digests import subscribe
from tests.fakes.issues import day
from tests.fakes.mail import LOGIN, PASSWORD, mail_server
from tests.fakes.slack import SECRET, FakeSlack
from tracker.reports.reader import reading
from tracker.reports.service.archive import delivery_states, undelivered
from tracker.store import outbox

on_both = pytest.mark.usefixtures("both_databases")

SUBJECT = "all: 1 test disabled; 1 new"


@pytest.fixture
def slack(monkeypatch):
    with FakeSlack() as server:
        monkeypatch.setenv("HOOK", server.webhook)
        yield server


@pytest.fixture
def mailbox(monkeypatch):
    with mail_server() as box:
        use_smtp(monkeypatch, f"smtp://127.0.0.1:{box.port}")
        yield box


def use_smtp(monkeypatch, url):
    monkeypatch.setenv("TRACKER_SMTP_URL", url)
    monkeypatch.setenv("TRACKER_SMTP_FROM", "Tracker <tracker@example.org>")


def make_one(tracker, **channels):
    tracker.clock.github.disable("test_a", at=day(100))
    subscribe(tracker, **channels)
    tracker.sync(day(105))
    job.make_due(tracker.runtime)


def deliver(tracker, **later):
    tracker.travel(day(105, **later))
    job.deliver_due(tracker.runtime)
    with reading(tracker.db) as reader:
        return {row.destination: row for row in delivery_states(reader) if row.channel != "folder"}


@pytest.fixture
def authority(monkeypatch):
    issuer = trustme.CA()
    issuer.cert_pem.write_to_path("ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("ca.pem").absolute()))
    return issuer


@on_both
def test_the_mail_has_text_html_and_an_inline_chart(tracker, mailbox):
    make_one(tracker, email="ci@example.org")
    assert deliver(tracker)["ci@example.org"].state == "sent"
    ((recipient, mail),) = mailbox.received
    assert (recipient, mail["Subject"]) == ("ci@example.org", SUBJECT)
    parts = {part.get_content_type(): part for part in mail.walk()}
    assert "test_a (TestA)" in parts["text/plain"].get_content()
    assert f"cid:{parts['image/png']['Content-ID'].strip('<>')}" in parts["text/html"].get_content()
    assert parts["image/png"].get_content().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("ignore:.*login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp+starttls", "smtps"])
@pytest.mark.parametrize(
    ("host", "login", "error"),
    [
        ("127.0.0.1", LOGIN, ""),
        ("other.example.org", LOGIN, "certificate is not valid"),
        ("127.0.0.1", "bot:wrong-word", "refused the login"),
    ],
)
def test_tls_and_login(tracker, monkeypatch, authority, scheme, host, login, error):
    with mail_server(scheme, authority.issue_cert(host)) as box:
        use_smtp(monkeypatch, f"{scheme}://{login}@127.0.0.1:{box.port}")
        make_one(tracker, email="ci@example.org")
        row = deliver(tracker)["ci@example.org"]
    assert (row.state, len(box.received)) == (("held", 0) if error else ("sent", 1))
    assert error in row.error
    assert PASSWORD not in row.error
    assert "wrong-word" not in row.error


def test_starttls_never_falls_back_to_plain_text(tracker, mailbox, monkeypatch):
    use_smtp(monkeypatch, f"smtp+starttls://127.0.0.1:{mailbox.port}")
    make_one(tracker, email="ci@example.org")
    assert (deliver(tracker)["ci@example.org"].state, mailbox.received) == ("held", [])


@on_both
def test_one_failing_destination_neither_blocks_nor_repeats_the_others(tracker, mailbox, slack):
    mailbox.refusals = {"gone@example.org": "550 No such user", "busy@example.org": "451 Later"}
    slack.script.extend([(500, b"oops", {}), (429, b"rate_limited", {"Retry-After": 900})])
    make_one(tracker, email=[*mailbox.refusals, "ok@example.org"], slack_webhook_env="HOOK")
    states = deliver(tracker)
    assert {to.partition("@")[0]: row.state for to, row in states.items()} == {
        "gone": "failed",
        "busy": "pending",
        "ok": "sent",
        "HOOK": "pending",
    }
    assert "550 No such user" in states["gone@example.org"].error
    assert deliver(tracker, seconds=59)["HOOK"].attempts == 1
    states = deliver(tracker, minutes=1)
    assert states["busy@example.org"].due_at == day(105, minutes=3)
    assert states["HOOK"].due_at == day(105, minutes=16)
    mailbox.refusals = {}
    deliver(tracker, minutes=16)
    assert [to for to, _ in mailbox.received] == ["ok@example.org", "busy@example.org"]
    assert [message["text"] for message in slack.messages] == [SUBJECT]
    with reading(tracker.db) as reader:
        (left,) = undelivered(reader, tracker.clock.now())
    assert left.destination == "gone@example.org"


@pytest.mark.parametrize("step", ["EHLO", "MAIL", "RCPT", "DATA"])
def test_a_server_that_defers_is_retried_and_nothing_is_blamed(tracker, mailbox, step):
    mailbox.deferred_step = step
    make_one(tracker, email="ci@example.org")

    row = deliver(tracker)["ci@example.org"]

    assert row.state == "pending"
    assert row.error == "The server asked to try again later (451 Greylisted)."
    mailbox.deferred_step = None
    assert deliver(tracker, minutes=1)["ci@example.org"].state == "sent"


def test_a_passing_failure_that_lasts_is_given_up(tracker, slack):
    slack.script.extend([(503, b"", {})] * 20)
    make_one(tracker, slack_webhook_env="HOOK")
    last = [deliver(tracker, hours=7 * n)["HOOK"] for n in range(16)][-1]
    assert (last.state, last.attempts) == ("failed", 14)


@on_both
def test_a_sender_that_died_is_covered_for(tracker, slack):
    make_one(tracker, slack_webhook_env="HOOK", folder=None)
    with tracker.db.write() as connection:
        assert outbox.claim(connection, outbox.due(connection, day(105))[0], day(105))
    assert deliver(tracker, minutes=9)["HOOK"].state == "sending"
    assert (deliver(tracker, minutes=10)["HOOK"].state, len(slack.messages)) == ("sent", 1)


def test_apprise(tracker, slack, monkeypatch):
    monkeypatch.setenv("TEAMS", slack.url.replace("http", "json") + "/apprise")
    make_one(tracker, apprise_env="TEAMS")
    assert deliver(tracker)["TEAMS"].state == "sent"
    assert "test_a" in slack.messages[0]["message"]


@pytest.mark.parametrize("trouble", ["none", "echo", "unreachable"])
def test_secrets_reach_no_log_and_no_table(cli, github, slack, monkeypatch, trouble):
    Path("tracker.toml").write_text(
        '[[digests]]\nname = "a"\nslack_webhook_env = "HOOK"\napprise_env = "B"'
    )
    monkeypatch.setenv("B", f"json://127.0.0.1:9/{SECRET}")
    if trouble == "echo":
        slack.script.append((404, f"Cannot POST {slack.webhook}".encode(), {}))
    if trouble == "unreachable":
        monkeypatch.setenv("HOOK", f"http://127.0.0.1:9/{SECRET}")
    results = [cli("-v", *command.split()) for command in ("sync", "digest send a", "doctor")]
    assert results[1].code == 1
    assert logging.getLogger("httpx").getEffectiveLevel() >= logging.WARNING
    stored = b"".join(file.read_bytes() for file in Path().glob("tracker.db*")).decode("latin-1")
    for secret in ("s3cr3tpath", "ghp_secret"):
        assert secret not in str(results) + stored


def test_doctor_passes_a_sound_setup_without_sending(cli, github, slack, mailbox):
    Path("tracker.toml").write_text(
        '[[digests]]\nname = "a"\nslack_webhook_env = "HOOK"\n'
        'email = "a@example.org"\nfolder = "out"'
    )
    github.budgets["graphql"] = (5000, 3600)
    checks = {row["check"]: row for row in cli("doctor", "--format", "json").json}
    assert {row["result"] for row in checks.values()} == {"ok"}
    assert {"database", "token", "digest a, slack", "digest a, email"} < set(checks)
    assert "4,999 of 5,000" in checks["budget"]["message"]
    assert (slack.messages, mailbox.received) == ([], [])


def test_doctor_names_every_failure_with_its_cure(cli, github, slack, monkeypatch):
    Path("tracker.toml").write_text(
        '[[digests]]\nname = "a"\nslack_webhook_env = "HOOK"\nemail = "a@b.org"'
    )
    Path("tracker.db").write_text("not a database" * 99)
    monkeypatch.setenv("GITHUB_TOKEN", "wrong")
    monkeypatch.setenv("HOOK", f"{slack.url}/revoked")
    result = cli("doctor")
    assert result.code == 1
    for cure in (
        "Restore a backup",
        "valid one in GITHUB_TOKEN",
        "TRACKER_SMTP_URL",
        "webhook in HOOK",
    ):
        assert cure in result.out
