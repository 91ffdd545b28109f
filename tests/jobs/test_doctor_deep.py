import json
import re
from pathlib import Path

import pytest

from tests.fakes.actions import SIGNATURE, FakeStorage, report, zipped
from tests.fakes.git import GitServer, Upstream
from tests.fakes.github import REPO, SECONDARY_LIMIT, TOKEN, TOKEN_POLICY
from tests.fakes.issues import day
from tests.fakes.mail import mail_server
from tests.fakes.slack import FakeSlack
from tests.jobs.test_github_answers import as_diffs, edited_twice
from tests.jobs.test_sync import many
from tracker.sources.github import queries


@pytest.fixture
def storage(github, monkeypatch):
    """All that a repository can have: an edited issue, a run, a report in each store, a source."""
    edited_twice(github)
    run = github.actions.run("trunk", day(99), event="schedule")
    job = run.job("linux / test")
    run.upload(job.report_name, report(test_a=(1, 0)))
    run.upload(job.report_name, report(test_a=(1, 0)), store="bucket")
    upstream = Upstream("upstream")
    upstream.commit(day(1), {"test_a.py": ""})
    with FakeStorage(github.actions, REPO) as server, GitServer(upstream) as git:
        monkeypatch.setenv("TRACKER_ARTIFACT_BUCKET_URL", server.url)
        monkeypatch.setenv("TRACKER_SOURCE_URL", f"{git.url}/repo.git")
        yield server


def deep(cli):
    """The rows by their names, without the repository's."""
    rows = json.loads(cli("doctor", "--deep", "--format", "json").out)
    return {row["check"].removesuffix(f" {REPO}"): row for row in rows}


def named(rows, result):
    return {name for name, row in rows.items() if row["result"] == result}


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.usefixtures("both_databases")
def test_it_sends_every_query_and_reads_each_store_in_a_few_requests(cli, github, storage):
    assert cli("sync").code == 0
    github.requests.clear()
    rows = deep(cli)
    assert named(rows, "ok") == set(rows)
    assert {"database", "edits", "actions", "artifacts", "bucket", "git"} < set(rows)
    sent = {body["query"] for *_, body in github.requests if body}
    named_queries = [value for value in vars(queries).values() if isinstance(value, str)]
    whole_queries = {query for query in named_queries if query.startswith("\nquery ")}
    assert sent == whole_queries | set(queries.MORE.values())
    assert len(github.requests) <= 15
    assert len(storage.downloads) == 2


@pytest.mark.parametrize("is_synced", [False, True])
def test_it_writes_nothing(cli, storage, monkeypatch, is_synced):
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///new/tracker.db")
    Path("tracker.toml").write_text('[[digests]]\nname = "a"\nfolder = "out"')
    if is_synced:
        cli("sync")
    before = files()
    rows = deep(cli)
    assert files() == before
    assert rows["database"]["result"] == ("ok" if is_synced else "skipped")
    assert rows["digest a, folder"]["result"] == "skipped"


def test_it_finds_a_report_among_the_runs_of_a_busy_schedule(cli, github, storage):
    github.actions.busy("update-viablestrict", 600, day(100), "update", event="schedule")
    assert {"artifacts", "bucket"} < named(deep(cli), "ok")
    assert len(github.requests) <= 25


def test_a_zip_with_no_report_is_not_the_only_one_tried(cli, github, storage):
    for number in range(5):
        github.actions.runs[0].upload(f"test-reports-empty-{number}", zipped(""))
    assert deep(cli)["artifacts"]["result"] == "ok"


def test_with_no_token_it_tries_rest(cli, storage, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    rows = deep(cli)
    assert {"rest search", "rest changes", "rest issue", "bucket"} < named(rows, "ok")
    assert named(rows, "skipped") == {"database", "edits", "artifacts"}


def test_what_there_is_nothing_to_try_on_is_never_ok(cli, github):
    github.disable("test_a")
    rows = deep(cli)
    assert named(rows, "skipped") == {"database", "edits", "actions", "artifacts", "bucket", "git"}
    assert cli("doctor", "--deep").code == 0


def test_a_refused_token_shows_its_cure_and_git_is_still_tried(cli, github, storage):
    github.forbidden["repository"] = TOKEN_POLICY
    rows = deep(cli)
    assert rows["github"]["message"].endswith(TOKEN_POLICY)
    assert {"query scan", "edits", "actions", "bucket"} < named(rows, "skipped")
    assert rows["git"]["result"] == "ok"
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("where", "row"), [("search", "query search"), (1, "query issues"), ("rest", "actions")]
)
def test_a_refusal_fails_its_own_row_with_the_cure(cli, github, storage, where, row):
    github.forbidden[where] = TOKEN_POLICY
    rows = deep(cli)
    assert rows[row]["result"] == "failed"
    assert rows[row]["message"].endswith(TOKEN_POLICY)
    assert rows["query scan"]["result"] == "ok"


@pytest.mark.parametrize(
    ("spoil", "result"), [(as_diffs, "failed"), (lambda edits: edits[::-1], "warning")]
)
def test_edits_of_another_shape(cli, github, storage, spoil, result):
    github.spoil_edits = spoil
    assert deep(cli)["edits"]["result"] == result


def test_a_batch_that_times_out_is_a_warning(cli, github):
    many(github, 60)
    github.most_in_time = 30
    assert deep(cli)["query issues"]["result"] == "warning"


def test_a_closed_bucket_and_a_missing_source_fail(cli, storage, monkeypatch):
    storage.on_request = lambda path: None if "signed" in path else (403, b"", {})
    monkeypatch.setenv("TRACKER_SOURCE_URL", Path("nowhere").absolute().as_uri())
    assert named(deep(cli), "failed") == {"bucket", "git"}
    assert cli("doctor", "--deep").code == 1


def test_nothing_is_sent_after_a_rate_limit(cli, github, storage):
    github.script.extend([None, (200, {"errors": [{"message": SECONDARY_LIMIT}]}, {})])
    rows = deep(cli)
    assert {"query search", "query scan", "actions"} < named(rows, "skipped")
    assert len(github.requests) == 2


@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_planted_secrets_do_not_show(cli, github, storage, monkeypatch, tmp_path, form):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TRACKER_DATABASE_URL", "postgresql://dbuser:db-PLANTED@127.0.0.1:9/x")
    monkeypatch.setenv("TRACKER_SOURCE_URL", (tmp_path / "nowhere").as_uri())
    monkeypatch.setenv("TRACKER_SMTP_FROM", "PLANTED-sender@example.org")
    monkeypatch.setenv("OTHER", "json://127.0.0.1:9/apprise-PLANTED")
    Path("tracker.toml").write_text(
        '[[digests]]\nname = "a"\nslack_webhook_env = "HOOK"\napprise_env = "OTHER"\n'
        'email = "PLANTED-reader@example.org"\nfolder = "~/out"'
    )
    with FakeSlack() as slack, mail_server() as box:
        monkeypatch.setenv("HOOK", slack.webhook)
        monkeypatch.setenv("TRACKER_SMTP_URL", f"smtp://127.0.0.1:{box.port}")
        echoed = [
            TOKEN,
            slack.webhook,
            "db-PLANTED",
            "apprise-PLANTED",
            f"{storage.url}/signed/1?{SIGNATURE}",
            "http://PLANTED:PLANTED@proxy.example/",
        ]
        github.forbidden["search"] = " ".join(echoed)
        result = cli("-v", "doctor", "--deep", "--format", form)
    output = result.out + result.err
    assert "the server answers" in output
    assert "~/nowhere" in output
    assert "proxy.example" in output
    for secret in ("PLANTED", TOKEN, slack.webhook, SIGNATURE, str(tmp_path), "dbuser"):
        assert secret not in output


@pytest.mark.parametrize(
    "line", ['email = "PLANTED at example.org"', 'at = "https://example.org/PLANTED"']
)
def test_a_wrong_setting_is_named_and_not_quoted(cli, line):
    Path("tracker.toml").write_text(f'[[digests]]\nname = "a"\n{line}')
    result = cli("doctor", "--deep")
    assert result.code == 2
    assert re.search(r"digests\[1\]\.(email|at)", result.out)
    assert "PLANTED" not in result.out + result.err
