"""`collect` against real git repositories."""

import base64
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from jobs import collect
from jobs.lease import Lease
from tests.fakes.git import GitServer, Upstream
from tests.fakes.github import REPO, TOKEN
from tests.fakes.issues import day
from tests.support import compare, eventually, process
from tracker.reports.reader import reading
from tracker.reports.service.health import health
from tracker.reports.trend import daily_counts
from tracker.settings import Settings
from tracker.sources.git.clone import cache_folder
from tracker.store.collections import lease_name


def source(**skips):
    """A file with a test for each keyword, skipped if its value is an issue's number."""
    lines = ["class TestA(TestCase):"]
    for name, issue in skips.items():
        if issue:
            lines.append(f'    @skip("https://github.com/{REPO}/issues/{issue}")')
        lines.append(f"    def {name}(self): ...")
    return "\n".join(lines) + "\n"


@pytest.fixture
def upstream(monkeypatch):
    repository = Upstream("upstream")
    monkeypatch.setenv("TRACKER_SOURCE_URL", repository.url)
    return repository


@pytest.fixture
def skipped(upstream, tracker, github):
    """#1 was closed on day 10, and its test has been skipped in source since day 9."""
    github.disable("test_a").close(day(10))
    tracker.sync()
    upstream.commit(day(-5), {"t.py": source(test_a=None)})
    upstream.commit(day(9), {"t.py": source(test_a=1)})


def cached_blobs():
    listing = ["cat-file", "--batch-all-objects", "--batch-check"]
    lines = subprocess.check_output(["git", "-C", cache_folder(REPO), *listing], text=True)
    return {line.split()[0] for line in lines.splitlines() if " blob " in line}


def status(tracker):
    with reading(tracker.db) as reader:
        return health(reader, tracker.runtime.settings, tracker.clock.now())[0].collect[0]


@pytest.mark.usefixtures("both_databases")
@pytest.mark.parametrize("after_each_commit", [False, True])
def test_skips_that_come_go_and_come_late(upstream, tracker, github, cli, after_each_commit):
    github.disable("test_moved").close(day(10))
    github.disable("test_late").close(day(5))
    github.add("DISABLED test_ignored(__main__.TestA)")
    tracker.sync()
    history = [
        (day(-5), {}, ""),
        (day(9), {"test_moved": 1}, ""),  # its issue is still open
        (day(20), {"test_moved": 1, "test_ignored": 3}, "test_moved test_ignored"),
        (day(30), {"test_ignored": 3}, "test_ignored"),
        (day(70), {"test_late": 2}, "test_late"),
        (day(80), {"test_late": 2, "test_moved": 1}, "test_late test_moved"),
        (day(90), {}, ""),
    ]
    commits = []
    for at, skips, _ in history:
        commits.append(upstream.commit(at, {"t.py": source(test_other=None, **skips)}))
        if after_each_commit:
            assert cli("collect").code == 0
    assert cli("collect").code == 0

    previous_at, previous = day(11), {"test_moved"}
    for at, _, names in history[2:]:
        expected = set(names.split())
        rows = cli("list", "--status", "not_running", "--at", at, "--format", "json").json
        assert {row["name"] for row in rows} == expected
        assert tracker.report(daily_counts, until=at).in_source[""][-1] == len(expected)
        changes = {
            row.name: row.change for row in tracker.report(compare, since=previous_at, until=at)
        }
        assert changes == {
            **dict.fromkeys(expected - previous, "skipped_in_source"),
            **dict.fromkeys(previous - expected, "reenabled"),
        }
        previous_at, previous = at, expected

    assert tracker.rows(until=day(9))["test_moved"].status == "disabled"
    assert tracker.rows(until=day(25))["test_moved"].since == day(10)
    assert tracker.rows(until=day(69))["test_late"].status == "reenabled"
    assert tracker.rows(until=day(75))["test_late"].skip_url.endswith(f"/commit/{commits[4]}")
    assert tracker.rows()["test_late"].since == day(90)
    assert f"{REPO}/commit/{commits[6]}" in cli("show", "test_late").out


def test_a_skip_on_a_branch_counts_from_its_merge(upstream, tracker, github, cli):
    github.disable("test_a").close(day(1))
    tracker.sync()
    upstream.commit(day(0), {"t.py": source(test_a=None)})
    upstream.git("switch", "--create", "side")
    upstream.commit(day(5), {"t.py": source(test_a=1)})
    upstream.git("switch", "trunk")
    upstream.commit(day(6), {"other.py": ""})
    upstream.git("merge", "side", "--message=Merge", at=day(20))
    cli("collect")
    assert tracker.rows()["test_a"].since == day(20)


@pytest.mark.usefixtures("skipped")
def test_a_skip_lasts_through_a_rename_and_a_broken_version(upstream, tracker, cli):
    upstream.commit(day(20), {"t.py": None, "new/é t.py": source(test_a=1)})
    upstream.commit(day(30), {"new/é t.py": "def broken(:"})
    result = cli("collect")
    assert result.code == 0
    assert "Ignored new/é t.py" in result.err
    assert tracker.rows()["test_a"].skip == "new/é t.py:2"
    assert "skip removed" not in cli("show", "test_a").out


def test_only_the_needed_python_blobs_are_fetched_and_nothing_runs(upstream, tracker, github, cli):
    github.disable("test_a").close(day(10))
    tracker.sync()
    upstream.commit(day(-9), {"t.py": "# long before any issue"})
    others = {
        "big.bin": b"\0" * 99,
        "third_party/x.py": source(test_a=1),
        "t.py": "open('ran', 'w')",
    }
    upstream.commit(day(-5), others)
    (upstream.folder / "link.py").symlink_to("big.bin")
    upstream.commit(day(9), {"t.py": source(test_a=1)})
    upstream.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module.py")
    upstream.git("commit", "--message=Submodule", at=day(11))
    assert cli("collect").code == 0
    assert cached_blobs() == {upstream.git("rev-parse", f"HEAD~{n}:t.py") for n in (1, 2)}
    assert not list(Path().rglob("ran"))


@pytest.mark.usefixtures("skipped")
def test_the_users_own_hooks_do_not_run(cli, monkeypatch):
    hook = Path("hooks/reference-transaction").absolute()
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch {hook.parent}/ran\n")
    hook.chmod(0o755)
    Path("gitconfig").write_text(f"[core]\nhooksPath = {hook.parent}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(Path("gitconfig").absolute()))
    assert cli("collect").code == 0
    assert not Path("hooks/ran").exists()


@pytest.mark.usefixtures("skipped")
def test_with_no_new_commit_no_file_is_read(tracker, cli):
    cli("collect")
    shutil.rmtree(cache_folder(REPO))
    assert "no commit after" in cli("collect").err
    assert not cache_folder(REPO).exists()
    assert tracker.statuses() == {"test_a": "skipped_in_source"}


@pytest.mark.usefixtures("skipped")
def test_a_skip_is_found_once_its_issue_is_tracked(upstream, tracker, github, cli):
    upstream.commit(day(99), {"u.py": source(test_b=2)})
    cli("collect")
    github.disable("test_b", at=day(98)).close(day(101))
    tracker.sync(day(102))
    cli("collect")
    assert tracker.statuses()["test_b"] == "skipped_in_source"


@pytest.mark.usefixtures("skipped")
def test_a_rewritten_branch_is_read_again(upstream, tracker, cli):
    cli("collect")
    upstream.git("reset", "--hard", "HEAD~1")
    upstream.commit(day(40), {"t.py": source(test_a=1, test_b=None)})
    assert cli("collect").code == 0
    assert tracker.rows()["test_a"].since == day(40)


@pytest.fixture
def other_project(skipped, cli):
    """A repository that has none of the files of the stored skips."""
    assert cli("collect").code == 0
    other = Upstream("other")
    other.commit(day(0), {"setup.py": ""})
    return other


@pytest.mark.parametrize(
    ("command", "variable"),
    [
        ("scan-source other", None),
        ("sync", "TRACKER_CHECKOUT"),
        ("collect", "TRACKER_CHECKOUT"),
        ("collect", "TRACKER_SOURCE_URL"),
    ],
)
def test_the_source_of_another_project_is_refused_until_forced(
    other_project, tracker, cli, monkeypatch, command, variable
):
    if variable:
        monkeypatch.setenv(variable, str(other_project.folder))

    refused = cli(*command.split())

    assert refused.code == 1
    assert "none of the files that have skips, such as t.py" in refused.err
    assert "--force" in refused.err
    assert tracker.statuses() == {"test_a": "skipped_in_source"}

    assert cli("scan-source", "other", "--force").code == 0
    assert cli(*command.split()).code == 0
    assert tracker.statuses() == {"test_a": "reenabled"}


@pytest.mark.usefixtures("other_project")
@pytest.mark.parametrize(
    ("content", "expected"), [("", "reenabled"), ("def broken(: #1", "skipped_in_source")]
)
def test_a_folder_with_a_file_of_the_skips_is_scanned(tracker, cli, content, expected):
    Path("other/t.py").write_text(content)

    assert cli("scan-source", "other").code == 0

    assert tracker.statuses() == {"test_a": expected}


def garble_the_packs(folder):
    for pack in folder.glob("objects/pack/*.pack"):
        pack.chmod(0o644)
        pack.write_bytes(pack.read_bytes()[:20])


@pytest.mark.slow
@pytest.mark.usefixtures("skipped")
@pytest.mark.parametrize(
    "damage",
    [
        garble_the_packs,
        lambda folder: (folder / "HEAD").unlink(),
        lambda folder: (folder / "config").write_text("[[["),
        lambda folder: (folder / "refs/heads/tracked.lock").touch(),
        lambda folder: shutil.rmtree(folder / "objects"),
        lambda folder: shutil.rmtree(folder) or folder.write_text("a file"),
        shutil.rmtree,
    ],
)
def test_a_damaged_cache_is_cloned_afresh(upstream, tracker, cli, damage):
    cli("collect")
    damage(cache_folder(REPO))
    upstream.commit(day(50), {"t.py": source(test_a=None)})
    result = cli("collect")
    assert result.code == 0, result.err
    assert tracker.statuses(until=day(49)) == {"test_a": "skipped_in_source"}
    assert tracker.statuses() == {"test_a": "reenabled"}


@pytest.mark.usefixtures("skipped")
def test_git_starts_no_fetch_of_its_own_for_a_damaged_blob(upstream, cli, tmp_path, monkeypatch):
    cli("collect")
    garble_the_packs(cache_folder(REPO))
    upstream.commit(day(50), {"t.py": source(test_a=None)})
    trace, settings = tmp_path / "trace", tmp_path / "gitconfig"
    settings.write_text(f"[trace2]\nnormalTarget = {trace}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))

    assert cli("collect").code == 0

    commands = set(re.findall(r"cmd_name fetch \((.*)\)", trace.read_text()))
    assert commands == {"fetch"}  # one that cat-file starts is "cat-file/fetch"


@pytest.mark.usefixtures("skipped")
@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("PATH", "", "Cannot run git"),
        ("TRACKER_SOURCE_URL", "http://127.0.0.1:9/repo.git", "Check the network"),
        ("TRACKER_SOURCE_URL", "file:///no/such/repository", "Check the network"),
    ],
)
def test_a_failure_is_named_and_the_skips_stand(tracker, cli, monkeypatch, variable, value, words):
    cli("collect")
    monkeypatch.setenv(variable, value)
    result = cli("collect")
    assert result.code == 1
    assert words in result.err
    assert words in status(tracker).message
    assert cache_folder(REPO).exists()
    assert tracker.statuses() == {"test_a": "skipped_in_source"}


@pytest.mark.usefixtures("skipped")
def test_a_kill_in_the_middle_loses_nothing(upstream, tracker, cli, monkeypatch):
    go_on = threading.Event()
    with GitServer(upstream) as server:
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{server.url}/repo.git")
        cli("collect")
        upstream.commit(day(50), {"t.py": source(test_a=None)})
        server.requests.clear()
        server.on_request = lambda: len(server.requests) == 5 and go_on.wait(30)
        with process("collect", stderr=subprocess.DEVNULL):
            eventually(lambda: len(server.requests) == 5)
        go_on.set()
        assert status(tracker).state == "waiting"
        assert tracker.statuses() == {"test_a": "skipped_in_source"}
        assert cli("collect").code == 0
    assert tracker.statuses() == {"test_a": "reenabled"}


@pytest.mark.usefixtures("skipped")
def test_blobs_come_many_to_a_request(upstream, cli, monkeypatch):
    for number in range(30):
        upstream.commit(day(20 + number), {f"t{number}.py": f"x = {number}"})
    with GitServer(upstream) as server:
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{server.url}/repo.git")
        assert cli("collect").code == 0
    assert len(cached_blobs()) == 32
    assert len(server.requests) < 12


@pytest.mark.usefixtures("skipped")
def test_no_ref_but_the_default_branch_is_downloaded(upstream, cli, monkeypatch):
    for ref in ("refs/pull/1/head", "refs/heads/side", "refs/tags/v1"):
        upstream.git("update-ref", ref, "HEAD")
    with GitServer(upstream) as server:
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{server.url}/repo.git")
        assert cli("collect").code == 0
        assert "no commit after" in cli("collect").err
    assert set(re.findall(rb"refs/[\w/]+", b"".join(server.replies))) == {b"refs/heads/trunk"}


@pytest.mark.usefixtures("skipped")
@pytest.mark.parametrize(("part", "failures"), [("blobs", 1), ("blobs", 2), ("commits", 2)])
def test_a_failed_fetch_keeps_the_clone(upstream, tracker, cli, monkeypatch, part, failures):
    with GitServer(upstream) as server:
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{server.url}/repo.git")
        cli("collect")
        blobs = cached_blobs()
        upstream.commit(day(50), {"t.py": source(test_a=None, test_b=None)})
        new_blob = upstream.git("rev-parse", "HEAD:t.py")
        request = {"blobs": f"want {new_blob}", "commits": "have "}[part].encode()
        refusals = iter([True] * failures)
        server.refuses = lambda body: request in body and next(refusals, False)

        result = cli("collect")

        assert result.code == (0 if failures == 1 else 1)
        assert "a fetch failed" in result.err
        assert cached_blobs() >= blobs
        assert cli("collect").code == 0
    assert tracker.statuses() == {"test_a": "reenabled"}


@pytest.mark.usefixtures("skipped")
def test_a_server_that_would_send_every_blob_is_refused(upstream, cli, monkeypatch):
    with GitServer(upstream) as server:
        upstream.git("config", "uploadpack.allowFilter", "false")
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{server.url}/repo.git")
        assert "cannot send a partial clone" in cli("collect").err


@pytest.mark.usefixtures("skipped")
def test_the_token_goes_only_to_the_repositorys_own_host(upstream, cli, monkeypatch):
    login = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    with GitServer(upstream) as own, GitServer(upstream) as other:
        monkeypatch.setenv("GITHUB_API_URL", f"{own.url}/api/v3")
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{own.url}/repo.git")
        results = [cli("-v", "collect")]
        assert {headers["Authorization"] for headers in own.requests} == {f"Basic {login}"}

        own.redirect_to = other.url
        results.append(cli("-v", "collect"))
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{other.url}/repo.git")
        results.append(cli("-v", "collect"))
    assert [result.code for result in results] == [0, 1, 0]
    assert not any("Authorization" in headers for headers in other.requests)
    files = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    for secret in (TOKEN, login):
        assert secret not in str(results)
        assert secret.encode() not in files


def test_the_default_source_holds_only_under_githubs_own_api(monkeypatch):
    assert Settings().source_url_of(REPO) is None
    monkeypatch.delenv("GITHUB_API_URL")
    assert Settings().source_url_of(REPO) == "https://github.com/pytorch/pytorch.git"
    assert Settings(repo={REPO: {"source_url": ""}}).source_url_of(REPO) is None
    monkeypatch.setenv("TRACKER_SOURCE_URL", "")
    assert Settings().source_url_of(REPO) is None


@pytest.mark.parametrize(
    "url", ["https://me:hunter2@127.0.0.1/a.git", "--upload-pack=x", "ext::sh"]
)
def test_an_unsafe_url_is_refused(cli, monkeypatch, url):
    monkeypatch.setenv("TRACKER_SOURCE_URL", url)
    result = cli("collect")
    assert result.code == 2
    assert "hunter2" not in result.err


def test_a_part_that_is_off_is_no_failure(tracker, cli):
    assert "Run `flaky-tracker sync` first" in cli("collect").err
    tracker.sync()
    result = cli("collect")
    assert result.code == 0
    assert "Set `source_url`" in result.err


@pytest.mark.usefixtures("skipped")
def test_a_checkout_wins_and_git_then_dates_its_skips(upstream, tracker, cli, monkeypatch):
    upstream.commit(day(20), {"t.py": source(test_a=None)})
    upstream.commit(day(30), {"t.py": source(test_a=1)})
    monkeypatch.setenv("TRACKER_CHECKOUT", "upstream")
    assert cli("collect").code == 0
    assert tracker.rows()["test_a"].since == day(10)
    monkeypatch.delenv("TRACKER_CHECKOUT")
    cli("collect")
    assert tracker.rows()["test_a"].since == day(30)


@pytest.mark.usefixtures("skipped")
def test_workers_collect_every_six_hours_under_a_lease(upstream, tracker):
    collect.collect_due(tracker.runtime)
    upstream.commit(day(50), {"t.py": source(test_a=None)})
    tracker.travel(day(100, hours=5))
    collect.collect_due(tracker.runtime)
    tracker.travel(day(100, hours=6))
    with Lease(tracker.runtime, lease_name(REPO)).wait():
        collect.collect_due(tracker.runtime)
    assert tracker.statuses() == {"test_a": "skipped_in_source"}
    collect.collect_due(tracker.runtime)
    assert tracker.statuses() == {"test_a": "reenabled"}


@pytest.mark.usefixtures("skipped")
def test_worker_once_collects_and_sync_never_does(tracker, cli):
    cli("sync")
    assert tracker.statuses() == {"test_a": "reenabled"}
    assert cli("worker", "--once").code == 0
    assert tracker.statuses() == {"test_a": "skipped_in_source"}


@pytest.mark.usefixtures("skipped")
def test_a_slow_collect_holds_up_no_poll(upstream, tracker, github, monkeypatch):
    go_on = threading.Event()
    with GitServer(upstream) as server:
        server.on_request = lambda: go_on.wait(60)
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{server.url}/repo.git")
        monkeypatch.setenv("TRACKER_POLL_MINUTES", "0.01")
        with process("worker", stderr=subprocess.DEVNULL) as worker:
            eventually(lambda: server.requests)
            github.disable("test_b", at=day(100))
            eventually(lambda: "test_b" in tracker.statuses())
            assert status(tracker).state == "running"
            worker.terminate()
            assert worker.wait(20) == 0
        go_on.set()
