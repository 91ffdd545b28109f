"""Against PyTorch's real history, where a replay of it lies beside the checkout."""

import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support import ROOT, process

REPLAY = ROOT.parent / "shared/replay"
pytestmark = pytest.mark.skipif(not REPLAY.exists(), reason=f"There is no replay at {REPLAY}.")


@pytest.fixture
def replay(monkeypatch):
    """Returns the request counts since the last call, and takes `at` to move the clock."""
    command = [sys.executable, str(REPLAY / "serve.py")]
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
