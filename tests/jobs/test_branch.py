"""`publish --push` keeps the site on a branch of its own, and changes no other."""

import json
import shutil
from pathlib import Path

import pytest

from tests.fakes.git import GitServer, Upstream
from tests.fakes.github import TOKEN
from tests.fakes.issues import day

BRANCH = "flaky-tracker-site"


@pytest.fixture
def upstream(tracker, github):
    github.disable("test_a")
    tracker.sync()
    upstream = Upstream("upstream")
    upstream.commit(day(0), {"README.md": "Made up"})
    upstream.git("config", "http.receivepack", "true")
    return upstream


@pytest.fixture
def push(upstream, cli):
    def run(*options, url=upstream.url):
        return cli("publish", "site", "--push", url, *options)

    return run


def listed(upstream):
    tests = json.loads(upstream.git("show", f"{BRANCH}:quarantine.json"))["tests"]
    return [test["name"] for test in tests]


def test_the_branch_has_one_commit_with_only_the_site(upstream, push, tracker, github):
    assert push().code == 0
    Path("site/notes.txt").write_text("Not a part of the site")
    github.disable("test_b", at=day(101))
    tracker.sync(day(102))

    assert push().code == 0

    assert listed(upstream) == ["test_a", "test_b"]
    assert upstream.git("rev-list", "--count", BRANCH) == "1"
    files = upstream.git("ls-tree", "-r", "--name-only", BRANCH).split()
    assert {"index.html", "digests/index.html"} <= set(files)
    assert not {"notes.txt", "README.md"} & set(files)


@pytest.mark.parametrize("branch", ["trunk", "gh-pages", "on-top-of-ours"])
def test_a_branch_with_someone_elses_commit_is_not_changed(upstream, push, branch):
    push()
    upstream.git("branch", "gh-pages")
    message = upstream.git("log", "--format=%B", BRANCH)
    on_top = upstream.git("commit-tree", "-p", BRANCH, "-m", message, "trunk^{tree}")
    upstream.git("branch", "on-top-of-ours", on_top)
    before = upstream.git("show-ref")

    result = push("--branch", branch)

    assert result.code == 1
    assert f"The branch {branch} has a commit that flaky-tracker did not make" in result.err
    assert upstream.git("show-ref") == before


def test_an_older_site_does_not_replace_a_newer_one(upstream, push, tracker, github, monkeypatch):
    with tracker.db.read() as connection:
        connection.connection.execute("VACUUM INTO 'older.db'")
    github.disable("test_b", at=day(101))
    tracker.sync(day(102))
    push()
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///older.db")

    result = push()

    assert result.code == 0
    assert "already has a newer site" in result.err
    assert listed(upstream) == ["test_a", "test_b"]


@pytest.mark.slow
def test_a_branch_that_appears_during_the_push_is_not_changed(upstream, push):
    def create_the_branch_after_the_check():
        if len(server.requests) == 3:  # listing the branches takes two requests
            upstream.git("branch", BRANCH)

    with GitServer(upstream) as server:
        server.on_request = create_the_branch_after_the_check
        result = push(url=f"{server.url}/repo.git")

    assert "did not make" in result.err
    assert upstream.git("rev-parse", BRANCH) == upstream.git("rev-parse", "trunk")


@pytest.mark.parametrize("is_own_host", [True, False])
def test_the_token_goes_only_to_the_repositorys_own_host(upstream, push, monkeypatch, is_own_host):
    with GitServer(upstream) as server:
        if is_own_host:
            monkeypatch.setenv("GITHUB_API_URL", f"{server.url}/api/v3")
        result = push(url=f"{server.url}/repo.git")

    assert listed(upstream) == ["test_a"]
    assert {"Authorization" in request for request in server.requests} == {is_own_host}
    assert TOKEN not in result.err


def test_a_failed_push_names_the_remedy(upstream, push):
    shutil.rmtree(upstream.folder)

    result = push()

    assert result.code == 1
    assert "Cannot push the branch" in result.err
    assert "contents: write" in result.err


@pytest.mark.usefixtures("upstream")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--branch", "site"], "--branch needs --push"),
        (["--push", "https://me:hush@127.0.0.1/repo.git"], "with no login"),
        (["--push", ""], "with no login"),
        (["--push", "/repo.git", "--branch", "a:b"], "cannot be a branch's name"),
    ],
)
def test_bad_options_are_refused(cli, options, message):
    result = cli("publish", "site", *options)

    assert result.code == 2
    assert message in result.err
    assert "hush" not in result.err
