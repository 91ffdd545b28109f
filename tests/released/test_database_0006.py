"""A database that commit 2d285f5 wrote opens whole, and its readers get no false news."""

import json
import os
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine

from tests.fakes.git import Upstream
from tests.fakes.github import REPO
from tests.fakes.slack import FakeSlack
from tests.released import database, made_up_0006
from tests.released.database import values_of
from tests.released.made_up import ORCHARD
from tests.released.made_up_0006 import LAST_DIGEST
from tests.released.shapes import news_in

# What cannot be worked out again, and how many rows of it the release wrote.
KEPT_TABLES = {
    "repositories": 2,
    "issues": 14,
    "revisions": 15,
    "events": 6,
    "skips": 5,
    "missing_tests": 1,
    "collections": 4,
    "runs": 9,
    "reports": 5,
    "job_results": 4,
    "subscriptions": 2,
    "digests": 4,
    "deliveries": 3,
}

# Reading the issues or the source again may rewrite these. The tests of the next digest hold what
# a ledger means.
DERIVED_COLUMNS = {
    "digests": {"facts"},  # they gain fields, which `check_stored_digests` holds to the old ones
    "repositories": {"parser_version", "version"},
    "issues": {"error_signature", "error_key", "only_key"},
    "collections": {"cursor"},
    "subscriptions": {"ledger"},
}

STATUSES = {
    "test_healed": "disabled",
    "test_flaky": "disabled",
    "test_fixed": "reenabled",
    "test_always": "skipped_in_source",
    "test_on_rocm": "skipped_in_source",
    "test_unskipped": "reenabled",
    "test_on_windows": "skipped_in_source",
    "test_renamed": "disabled",
    "trunk / linux-oak / test": "unstable",
    "test_ripens": "disabled",
    "test_falls": "disabled",
    "test_keeps": "disabled",
    "test_rots": "disabled",
    "test_bruises": "skipped_in_source",
}

VERDICTS = {
    "test_healed": "ready",
    "test_flaky": "flaky",
    "test_ripens": "flaky",
    "trunk / linux-oak / test": "flaky",
}


@pytest.fixture
def released(both_databases):
    """The tables as the release left them."""
    database.install("0006")
    return database.read_tables()


@pytest.fixture
def issues(github):
    return made_up_0006.add_issues(github)


@pytest.fixture
def upstream(monkeypatch):
    """The source of pytorch/pytorch, which git finds under the URL that the release read."""
    repository = Upstream("upstream")
    for at, files in made_up_0006.commits():
        repository.commit(at, files)
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{repository.url}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", made_up_0006.SOURCE_URL)
    return repository


@pytest.fixture
def next_digests(released, github, issues, upstream, cli, monkeypatch):
    """Runs these commands and then the worker, and gives the news of each new digest.

    The digests are due because this machine's clock is past 2025.
    """

    def run(gap, *commands):
        github.now = LAST_DIGEST + gap
        with FakeSlack() as slack:
            monkeypatch.setenv("MADE_UP_WEBHOOK", slack.webhook)
            for command in (*commands, "worker --once"):
                result = cli(*command.split())
                assert result.code == 0, result.err
        assert len(slack.messages) == 1  # no earlier digest is sent again
        made = database.read_tables()["digests"][len(released["digests"]) :]
        assert [digest["facts"]["start"] for digest in made] == ["2025-09-22T10:00:00Z"] * 2
        return {digest["name"]: news_in(digest["facts"]) for digest in made}

    return run


def test_every_row_survives_and_means_what_it_meant(released, cli):
    rows = cli("list", "--status", "all", "--format", "json").json

    assert {row["name"]: row["status"] for row in rows} == STATUSES
    assert {row["name"]: row["verdict"] for row in rows if row["name"] in VERDICTS} == VERDICTS
    upgraded = database.read_tables()
    for table, count in KEPT_TABLES.items():
        columns = released[table][0].keys() - DERIVED_COLUMNS.get(table, set())
        assert len(released[table]) == count
        assert values_of(upgraded, table, columns) == values_of(released, table, columns), table
    database.check_stored_digests(released, upgraded)


def test_every_result_survives_with_no_commit_and_no_job(released, cli):
    assert cli("list").code == 0

    upgraded = database.read_tables()
    batches = {batch["id"]: batch for batch in upgraded["batches"]}
    upgraded["results"] = [batches[row["batch_id"]] | row for row in upgraded["attempts"]]
    columns = released["results"][0].keys() - {"job"}
    assert len(released["results"]) == 10
    assert values_of(upgraded, "results", columns) == values_of(released, "results", columns)
    assert {(batch["commit"], batch["job"]) for batch in batches.values()} == {("", "")}


def test_a_removed_skip_keeps_its_past(cli):
    database.install("0006")
    earlier = ["--repo", REPO, "--at", "2025-09-10", "--format", "json"]

    rows = cli("list", "--status", "skipped_in_source", *earlier).json

    assert {row["name"] for row in rows} == {"test_always", "test_on_rocm", "test_unskipped"}


def test_the_quarantine_list_has_the_members_and_the_trusted_authors(cli):
    database.install("0006")

    assert cli("publish", "site", "--repo", ORCHARD).code == 0

    listed = json.loads(Path("site/quarantine.json").read_text())["tests"]
    assert sorted(entry["issue"] for entry in listed) == [41, 42, 43]


def test_the_site_renders_the_digests_that_the_release_stored(released, cli):
    assert cli("publish", "site", "--repo", REPO).code == 0

    pages = [path.read_text(encoding="utf-8") for path in Path("site/digests").glob("2*.html")]
    assert ["No longer skipped in source" in page for page in pages] == [True]


def test_the_next_digest_is_quiet_if_nothing_happened(next_digests):
    assert next_digests(timedelta(days=1)) == {"everything": [], "rocm": []}


def test_the_next_digest_is_quiet_after_everything_is_read_again(next_digests):
    Path("orchard/tests").mkdir(parents=True)
    Path("orchard/tests/test_pear.py").write_text(made_up_0006.ORCHARD_SOURCE)
    commands = ["sync --full", "collect", f"scan-source orchard --repo {ORCHARD}"]

    assert next_digests(timedelta(days=1), *commands) == {"everything": [], "rocm": []}


def test_the_next_scan_corrects_the_conditions_in_place(released, next_digests, cli):
    def conditional_issues():
        return {skip["issue"] for skip in database.read_tables()["skips"] if skip["conditional"]}

    assert cli("list").code == 0
    assert conditional_issues() == {4, 5, 6, 7, 45}

    assert next_digests(timedelta(days=1), "collect") == {"everything": [], "rocm": []}

    assert conditional_issues() == {5, 7, 45}
    columns = released["skips"][0].keys() - {"id"}
    skips = values_of(database.read_tables(), "skips", columns)
    assert skips == values_of(released, "skips", columns)


def test_the_next_digest_tells_exactly_what_happened(next_digests, github, issues, upstream):
    soon_after = LAST_DIGEST + timedelta(hours=3)
    issues[1].close(soon_after, pull=904)
    github.disable("test_sprout", "rocm", "TestGarden", number=70, at=soon_after)
    source = (upstream.folder / "test/test_garden.py").read_text()
    without_one = "".join(line for line in source.splitlines(True) if "#4" not in line)
    upstream.commit(soon_after, {"test/test_garden.py": without_one})

    news = next_digests(timedelta(days=1), "sync", "collect")

    expected = [
        ("new", "test_sprout"),
        ("reenabled", "test_healed"),
        ("skips_removed", "test_always"),
    ]
    assert news == {"everything": expected, "rocm": expected}


def test_an_issue_that_a_null_entry_hid_from_the_release_is_found(released, github, issues, cli):
    with create_engine(os.environ["TRACKER_DATABASE_URL"], poolclass=NullPool).begin() as old:
        old.exec_driver_sql(
            "UPDATE repositories SET has_unlisted_issues = TRUE, scan_cursor = '- -'"
        )
    first = min(github.issues.values(), key=lambda issue: issue.at)
    hidden = github.disable("test_hidden", number=900, at=first.at)
    github.spoil_entry = lambda _, __, entry: None if entry.get("id") == hidden.id else entry
    assert cli("export", "lists", "--repo", REPO).code == 1

    assert cli("sync").code == 0
    assert cli("export", "lists", "--repo", REPO).code == 0
    assert "test_hidden" in Path("lists/disabled-tests-condensed.json").read_text()
