import json
import random
import signal
import subprocess
from pathlib import Path

import pytest

from jobs import poll
from tests.fakes.github import FAULTS, TOKEN, FakeGitHub
from tests.fakes.issues import day
from tests.jobs.test_sync import many, queries
from tests.support import eventually, process
from tracker.errors import NoDataError, SourceError, StoppedError


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_at_every_step_changes_nothing(tracker, github, fault):
    many(github, 120)[0].close(day(2))
    github.script.extend([fault, None] * 60)
    tracker.sync()
    assert list(tracker.statuses().values()).count("disabled") == 119


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_leaves_data_and_watermark_alone(tracker, github, fault):
    github.disable("test_a").close(day(100, hours=1))
    tracker.sync()
    github.on_request = lambda body: fault
    with pytest.raises(SourceError):
        tracker.sync(day(100, hours=2))
    repo = tracker.repo()
    assert repo.watermark == day(100)
    assert repo.as_of == day(100)
    assert repo.error
    assert tracker.statuses() == {"test_a": "disabled"}
    github.on_request = lambda body: None
    tracker.sync()
    assert tracker.statuses() == {"test_a": "reenabled"}
    assert tracker.repo().error == ""


@pytest.mark.parametrize("limit", ["most_in_time", "most_nodes"])
def test_batches_get_through_the_time_and_resource_limits(tracker, github, limit):
    many(github, 90)
    setattr(github, limit, 7)
    tracker.sync()
    assert len(tracker.rows()) == 90
    assert not tracker.clock.slept


@pytest.mark.parametrize("how", ["null", "timeout"])
def test_one_bad_issue_is_named_and_does_not_hold_up_the_rest(tracker, github, how):
    bad = many(github, 60)[3]
    if how == "null":
        github.always_null.add(bad.number)
    else:
        github.on_request = lambda b: (
            "bad_gateway" if bad.id in b["variables"].get("ids", ()) else None
        )
    with pytest.raises(SourceError, match=r"1 issue \(#4\)"):
        tracker.sync()
    assert len(tracker.rows()) == 59
    github.always_null = set()
    github.on_request = lambda body: None
    tracker.sync()
    assert len(tracker.rows()) == 60


@pytest.mark.parametrize("full", [False, True])
def test_a_poll_that_misses_an_issue_leaves_the_datas_time_alone(tracker, github, full):
    issue = github.disable("test_a").close(day(100, hours=1))
    tracker.sync()
    github.always_null.add(issue.number)
    with pytest.raises(SourceError, match="would not send"):
        tracker.sync(day(100, hours=2), full=full)
    assert tracker.repo().as_of == day(100)
    assert tracker.repo().polled_at == day(100)

    github.always_null.clear()
    github.requests.clear()
    tracker.sync(day(100, hours=3))
    assert tracker.repo().as_of == day(100, hours=3)
    assert tracker.repo().polled_at == day(100, hours=3)
    assert tracker.statuses() == {"test_a": "reenabled"}
    assert queries(github, "Scan") == []


def test_a_first_sync_that_misses_an_issue_is_not_finished(tracker, github):
    github.always_null.add(many(github, 250)[3].number)
    for hours in (0, 1):
        with pytest.raises(SourceError, match="would not send"):
            tracker.sync(day(100, hours=hours))
        assert tracker.repo().as_of == day(100)
        assert tracker.repo().polled_at is None
        with pytest.raises(NoDataError, match="could be incomplete"):
            tracker.lists()

    github.always_null.clear()
    github.requests.clear()
    tracker.sync(day(100, hours=2))
    assert len(tracker.lists()["disabled-tests-condensed"]) == 250
    assert tracker.repo().as_of == day(100, hours=2)
    assert [body["variables"]["after"] for body in queries(github, "Scan")] == ["250"]


def test_polls_that_miss_an_issue_keep_their_interval(tracker, github):
    github.always_null.add(github.disable("test_a").number)
    poll.poll_due(tracker.runtime)
    assert "would not send" in tracker.repo().error

    github.always_null.clear()
    github.requests.clear()
    tracker.travel(day(100, minutes=14))
    poll.poll_due(tracker.runtime)
    assert github.requests == []
    tracker.travel(day(100, minutes=15))
    poll.poll_due(tracker.runtime)
    assert tracker.statuses() == {"test_a": "disabled"}


def test_a_spent_budget_is_waited_out_with_a_word_of_when(tracker, github, caplog):
    many(github, 420)
    github.budgets["graphql"] = (10, 3600)
    tracker.sync()
    assert len(tracker.rows()) == 420
    assert github.sent_too_early == 0
    assert tracker.clock.slept == [3601, 3600]
    assert "waiting until 2026-06-10 10:00 UTC" in caplog.text
    assert tracker.repo().budget_limit == 10


def test_a_budget_that_others_have_spent_is_waited_out(tracker, github):
    github.disable("test_a")
    reset = int(day(100, minutes=20).timestamp())
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Limit": 1000, "X-RateLimit-Reset": reset}
    github.script.append((200, {"errors": [{"type": "RATE_LIMIT"}]}, headers))
    tracker.sync()
    assert tracker.clock.slept == [1201]


def test_a_limit_with_no_advice_waits_a_minute_and_backs_off(tracker, github):
    github.script.extend([(403, {"message": "You have hit a secondary rate limit"}, {})] * 3)
    tracker.sync()
    assert tracker.clock.slept == [60, 120, 240]


def test_a_wait_outlives_the_process_that_was_told_it(tracker, github, monkeypatch):
    github.script.append((429, {}, {"Retry-After": 600}))

    def interrupted(seconds):
        if seconds:
            raise StoppedError

    with monkeypatch.context() as patch:
        patch.setattr(tracker.clock, "sleep", interrupted)
        with pytest.raises(StoppedError):
            tracker.sync()
    tracker.sync()
    assert tracker.clock.slept == [601]


def test_the_token_follows_no_redirect_to_another_server(tracker, github):
    with FakeGitHub() as other:
        github.script.append((307, {}, {"Location": f"{other.url}/graphql"}))
        with pytest.raises(SourceError, match="not GITHUB_API_URL"):
            tracker.sync()
        assert not other.requests


def test_a_server_that_echoes_the_token_does_not_get_it_stored(tracker, github):
    github.script.append((403, {"message": f"{TOKEN} needs single sign-on"}, {}))
    with pytest.raises(SourceError, match=r"\*\*\* needs single sign-on"):
        tracker.sync()
    assert TOKEN not in tracker.repo().error


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("GITHUB_TOKEN", "wrong", "rejected the token"),
        ("TRACKER_REPOS", "no/such", "no repository no/such"),
        ("GITHUB_API_URL", "http://127.0.0.1:9", "Cannot reach GitHub"),
    ],
)
def test_the_usual_mistakes_get_one_sentence(cli, github, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    result = cli("sync")
    assert result.code == 1
    assert result.out == ""
    assert result.err.count("\n") == 1
    assert words in result.err


def exported(cli, folder):
    for at in ("2026-03-04", "2026-06-01"):
        assert cli("export", f"{folder}/{at}", "--at", at).code == 0
    return {f.relative_to(folder): json.loads(f.read_text()) for f in Path(folder).glob("*/*")}


@pytest.mark.slow
def test_faults_and_kills_end_in_the_same_exports(cli, github, monkeypatch):
    for issue in many(github, 700)[::2]:
        issue.edit(day(3), "Platforms: mac").close(day(5))
    assert cli("sync").code == 0
    clean = exported(cli, "clean")
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///rough.db")
    github.fault_rate = 0.1
    github.random = random.Random(3)
    luck = random.Random(1)
    for _ in range(3):
        enough = len(github.requests) + luck.randrange(3, 10)
        with process("sync", stderr=subprocess.DEVNULL):
            eventually(lambda enough=enough: len(github.requests) >= enough)
    assert cli("sync").code == 0
    assert exported(cli, "rough") == clean
    assert github.sent_too_early == 0


@pytest.mark.slow
@pytest.mark.parametrize(("command", "code"), [("sync", 1), ("worker", 0), ("serve --port 0", 0)])
def test_sigterm_stops_cleanly_even_in_a_long_wait(cli, github, command, code):
    github.disable("test_a")
    github.script.append((429, {}, {"Retry-After": 3000}))
    with process(*command.split(), stderr=subprocess.PIPE) as child:
        assert any("waiting until" in line for line in child.stderr)
        child.send_signal(signal.SIGTERM)
        assert child.wait(60) == code
        assert "Traceback" not in child.stderr.read()
