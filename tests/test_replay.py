"""Against PyTorch's real history, where a replay of it lies beside the checkout."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support import ROOT, eventually, process

REPLAY = ROOT.parent / "shared/replay"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not REPLAY.exists(), reason=f"There is no replay at {REPLAY}."),
]


@pytest.fixture
def replay(monkeypatch, request):
    with serving(monkeypatch, *getattr(request, "param", [])) as counts:
        yield counts


@contextmanager
def serving(monkeypatch, *options):
    """Returns the request counts since the last call, and takes `at` to move the clock."""
    command = [sys.executable, str(REPLAY / "serve.py"), *options]
    with process("--port", "0", command=command, stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().strip()
        monkeypatch.setenv("GITHUB_API_URL", url)
        yield lambda **query: httpx.get(f"{url}/_replay", params=query, timeout=60).json()


def files(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_polls_through_2026_give_what_ci_published(cli, replay, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "any")
    replay(at="2026-03-01")
    assert cli("sync").code == 0
    assert replay()["requests"] <= 800
    cli("sync")
    assert replay()["requests"] == 1
    for day in ("2026-04-10", "2026-05-26T14:00", "2026-07-01", "2026-08-22"):
        replay(at=day)
        assert cli("sync").code == 0
    for published in (REPLAY / "data/published").iterdir():
        cli("export", published.name, "--at", published.name)
        assert files(published.name) == files(published)
    assert "164 disabled tests, 1 disabled job, 18 unstable jobs" in cli("list").err
    codes = [row["code"] for row in cli("audit", "--format", "json").json]
    assert codes.count("title_ignored") + codes.count("unreadable") == 12
    waves = {
        (w["start"][:10], w["kind"], w["count"]) for w in cli("waves", "--format", "json").json
    }
    assert {("2024-12-10", "disabled", 420), ("2026-05-26", "closed", 359)} <= waves


def test_with_no_token_the_days_lists_are_exact(cli, replay):
    replay(at="2026-08-01")
    assert cli("sync").code == 0
    assert replay()["rest_core"] <= 60
    cli("export", "today")
    assert files("today") == files(REPLAY / "data/published/2026-08-01")


def test_a_real_search_reply_is_imported(cli):
    result = cli("import", REPLAY / "data/search-reply-2022.json.gz")
    assert (result.code, "read 534 issues" in result.err) == (0, True)


def collected(database):
    """The results of tests and of jobs, each with its run's key in place of its id."""
    queries = {
        "tests": "SELECT key, job, test_key, passed, failed FROM attempts"
        " JOIN batches ON batches.id = batch_id JOIN runs ON runs.id = run_id",
        "jobs": "SELECT key, job_results.name, attempt, conclusion FROM job_results"
        " JOIN runs ON runs.id = run_id",
    }
    with closing(sqlite3.connect(database)) as connection:
        return {name: sorted(connection.execute(query)) for name, query in queries.items()}


def kill(command, replay, after_requests):
    counts = []

    def has_come_far_enough():
        counts.append(replay().get("requests", 0))
        return sum(counts) >= after_requests

    with process(command, stderr=subprocess.DEVNULL):
        eventually(has_come_far_enough)


@pytest.mark.parametrize("replay", [["--faults", "0.1"]], indirect=True, ids=["faulty"])
def test_after_faults_and_five_kills_the_lists_are_those_published(cli, replay, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "any")
    for after_requests in (5, 40, 100, 60, 100):
        kill("sync", replay, after_requests)
        assert "has not finished" in cli("export", "short").err

    assert cli("sync").code == 0
    for published in (REPLAY / "data/published").iterdir():
        assert cli("export", published.name, "--at", published.name).code == 0
        assert files(published.name) == files(published)


@pytest.mark.parametrize("replay", [["--ordinary", "0"]], indirect=True, ids=["quick sync"])
def test_collect_is_cheap_and_ends_the_same_after_faults_and_kills(cli, replay, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "any")
    assert cli("sync").code == 0
    shutil.copy("tracker.db", "faulty.db")
    monkeypatch.setenv("TRACKER_ARTIFACT_BUCKET_URL", replay()["bucket_url"])

    assert cli("collect").code == 0
    first = replay()
    assert first["requests"] <= 500
    assert first["token_leaked"] == 0
    assert cli("collect").code == 0
    second = replay(faults=0.1)
    assert second["requests"] <= 40
    assert "storage_requests" not in second

    monkeypatch.setenv("TRACKER_DATABASE_URL", f"sqlite:///{Path('faulty.db').absolute()}")
    for after_requests in (60, 100, 60):
        kill("collect", replay, after_requests)
    assert cli("collect").code == 0
    expected = collected("tracker.db")
    assert all(expected.values())
    assert collected("faulty.db") == expected


def made_up_project():
    """The replay's options for a project in which one of every action is due."""
    issue = {"created_at": "2026-07-01T00:00:00Z", "association": "MEMBER"}
    closed = [{"at": "2026-07-02T00:00:00Z", "type": "closed"}]
    listing = "disable the following tests:\n```\ntest_line\ntest_stays\n```"
    issues = [
        issue | {"number": 1, "title": "DISABLED test_fixed", "body": ""},
        issue | {"number": 2, "title": "DISABLED test_back", "body": "", "events": closed},
        issue | {"number": 3, "title": "DISABLED test_spreads", "body": "Platforms: mac"},
        issue | {"number": 4, "title": "DISABLED MULTIPLE tests", "body": listing},
    ]
    runs = []
    for day in range(1, 22):
        fails = day in (15, 18)
        tests = [["TestA", f"test_{name}", 1, 0] for name in ("fixed", "line")]
        for name in ("back", "spreads", "stays", "new", "newer"):
            tests.append(["TestA", f"test_{name}", int(not fails), int(fails)])
        report = {"store": "github", "tests": tests}
        job = {"id": 100 + day, "name": "linux", "conclusion": "success", "report": report}
        runs.append(
            {"id": day, "workflow": "t", "at": f"2026-08-{day:02}T09:00:00Z", "jobs": [job]}
        )
    for name, lines in {"history": issues, "runs": runs}.items():
        Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    options = "--repo made-up/kiln --ordinary 0 --history history --runs runs --at 2026-08-12"
    return [*options.split(), "--write-as", "github-actions[bot]"]


def test_act_writes_the_same_after_lost_replies_faults_and_kills(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "any")
    monkeypatch.setenv("TRACKER_REPOS", "made-up/kiln")

    def writes(database, *options, kills=0):
        monkeypatch.setenv("TRACKER_DATABASE_URL", f"sqlite:///{database}")
        with serving(monkeypatch, *made_up_project(), *options) as replay:
            for at in ("2026-08-12", "2026-08-22"):
                replay(at=at)
                assert (cli("sync").code, cli("collect").code) == (0, 0)
            written = []

            def has_written():
                new = replay()["written"]
                written.extend(new)
                return new or child.poll() is not None

            for _ in range(kills):
                with process("act", "--apply", stderr=subprocess.DEVNULL) as child:
                    eventually(has_written)
            eventually(lambda: cli("act", "--apply").code == 0, seconds=300)
            assert cli("act", "--format", "json").json == []
            return sorted(map(json.dumps, written + replay()["written"]))

    clean = writes("clean.db")
    assert len(clean) == 10
    assert writes("faulty.db", "--lose-replies", "0.3", "--faults", "0.1", kills=5) == clean
