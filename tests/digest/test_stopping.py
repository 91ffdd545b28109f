"""A real process is told to stop while a server holds back its answer to a digest."""

import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT, SIGTERM

import pytest

from tests.digest.test_delivery import deliver, make_one, use_smtp
from tests.fakes.mail import mail_server
from tests.fakes.slack import FakeSlack
from tests.support import eventually, process
from tracker.reports.reader import reading
from tracker.reports.service.archive import delivery_states

RECIPIENTS = ["a@example.org", "b@example.org"]


class Hold:
    """Keeps a server from answering until it is released."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()

    def __call__(self):
        self.reached.set()
        self.released.wait(120)


@contextmanager
def signalled_in_flight(command, hold, stop_signal):
    """The process, once it has taken the signal. The server answers when the block ends."""
    log = Path("stderr.log")
    with (
        log.open("w") as errors,
        process(*command.split(), stdout=subprocess.DEVNULL, stderr=errors) as child,
    ):
        try:
            assert hold.reached.wait(120)
            child.send_signal(stop_signal)
            eventually(lambda: "Stopping once" in log.read_text() or child.poll() is not None)
            yield child
        finally:
            hold.released.set()
        child.wait(60)
    assert "Traceback" not in log.read_text()


def subscribe_with_one_queued(tracker, key, value):
    make_one(tracker, **{key: value})
    Path("tracker.toml").write_text(f'[[digests]]\nname = "all"\n{key} = {value!r}')


def states(tracker):
    with reading(tracker.db) as reader:
        return [row.state for row in delivery_states(reader) if row.channel != "folder"]


@pytest.mark.parametrize(
    ("command", "stop_signal", "code"),
    [
        ("worker", SIGTERM, 0),
        pytest.param("worker", SIGINT, 0, marks=pytest.mark.slow),
        pytest.param("serve --port 0", SIGTERM, 0, marks=pytest.mark.slow),
        ("serve --port 0", SIGINT, 0),
        pytest.param("worker --once", SIGTERM, 1, marks=pytest.mark.slow),
        pytest.param("digest send all", SIGTERM, 1, marks=pytest.mark.slow),
        ("digest send all", SIGINT, 130),
        pytest.param("digest retry", SIGTERM, 1, marks=pytest.mark.slow),
    ],
)
def test_the_mail_in_flight_is_recorded_and_no_other_is_begun(
    tracker, monkeypatch, command, stop_signal, code
):
    with mail_server() as mailbox:
        use_smtp(monkeypatch, f"smtp://127.0.0.1:{mailbox.port}")
        subscribe_with_one_queued(tracker, "email", RECIPIENTS)
        if command == "digest retry":
            mailbox.refusals = dict.fromkeys(RECIPIENTS, "550 No such user")
            deliver(tracker)
            mailbox.refusals = {}
        mailbox.on_mail = Hold()
        with signalled_in_flight(command, mailbox.on_mail, stop_signal) as child:
            child.send_signal(SIGTERM)  # a repeat must not cut it short either

    assert child.returncode == code
    assert len(mailbox.received) == 1
    assert states(tracker).count("sent") == 1
    assert "sending" not in states(tracker)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "state"), [pytest.param(200, "sent", marks=pytest.mark.slow), (404, "held")]
)
def test_slacks_answer_is_recorded(tracker, monkeypatch, status, state):
    with FakeSlack() as slack:
        monkeypatch.setenv("HOOK", slack.webhook)
        subscribe_with_one_queued(tracker, "slack_webhook_env", "HOOK")
        slack.script.append((status, b"", {}))
        slack.on_post = Hold()
        with signalled_in_flight("digest send all", slack.on_post, SIGTERM) as child:
            assert child.poll() is None

    assert state in states(tracker)
    assert "sending" not in states(tracker)


@pytest.mark.slow
def test_a_second_ctrl_c_does_not_wait(tracker, monkeypatch):
    with FakeSlack() as slack:
        monkeypatch.setenv("HOOK", slack.webhook)
        subscribe_with_one_queued(tracker, "slack_webhook_env", "HOOK")
        slack.on_post = Hold()
        with signalled_in_flight("digest send all", slack.on_post, SIGINT) as child:
            child.send_signal(SIGINT)
            assert child.wait(60) == 130

    assert "sending" in states(tracker)
