"""Absent settings never replace stored ones, and a list is complete or it is refused."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.rest import as_json
from tests.jobs.test_sync import queries
from tests.released import database, made_up_0006
from tests.released.made_up import ORCHARD
from tests.support import CASES
from tracker.dashboard.api import routes
from tracker.dashboard.context import Site
from tracker.errors import SourceError
from tracker.settings import Settings

SETTINGS = Path("tracker.toml")
TABLE = """
ci_rules = "none"
disabled_prefix = "OFF"
owner_labels = ["team: "]
platforms = ["linux"]
trusted_authors = ["ann"]
"""


def write_table(keys):
    SETTINGS.write_text(f'[repo."{REPO}"]\n{keys}\n')


def published(cli, repo=REPO):
    """The issues in the quarantine list."""
    result = cli("publish", "site", "--repo", repo)
    assert result.code == 0, result.err
    listed = json.loads(Path("site/quarantine.json").read_text())["tests"]
    return sorted(entry["issue"] for entry in listed)


def refusal(cli, repo=REPO):
    """Why `publish` writes nothing."""
    result = cli("publish", "refused", "--repo", repo)
    assert result.code == 1
    assert not Path("refused").exists()
    return result.err


def api(tracker):
    return TestClient(Starlette(routes=routes(Site(Settings(), tracker.db))))


@pytest.fixture
def saved_issues(github):
    """A member, a trusted author and a visitor have each opened an issue, saved in issues.json."""
    opened = [
        github.add("OFF tests/test_a.py::test_a"),
        github.add("OFF tests/test_a.py::test_b", author="ann", association="NONE"),
        github.add("OFF tests/test_a.py::test_c", author="eve", association="NONE"),
    ]
    Path("issues.json").write_text(json.dumps([as_json(github, issue) for issue in opened]))


@pytest.fixture
def synced(saved_issues, cli):
    write_table(TABLE)
    assert cli("sync").code == 0


@pytest.mark.usefixtures("synced")
@pytest.mark.parametrize("command", ["sync", "worker --once", "collect", "import issues.json"])
def test_a_command_with_no_settings_file_keeps_what_is_stored(tracker, cli, command):
    rules = tracker.repo().rules
    SETTINGS.unlink()

    assert cli(*command.split()).code == 0

    assert tracker.repo().rules == rules
    assert published(cli) == [1, 2]


@pytest.mark.usefixtures("synced")
def test_a_sync_that_fails_keeps_what_is_stored(tracker, github, cli):
    SETTINGS.unlink()
    github.repos.clear()

    assert cli("sync").code == 1

    listed = api(tracker).get("/api/quarantine.json").json()["tests"]
    assert [entry["issue"] for entry in listed] == [1, 2]


@pytest.mark.usefixtures("saved_issues")
def test_an_import_stores_the_settings_of_a_new_repository(cli):
    write_table(TABLE)
    assert cli("import", "issues.json").code == 0

    SETTINGS.unlink()

    assert published(cli) == [1, 2]


@pytest.mark.usefixtures("both_databases", "synced")
def test_only_the_keys_that_are_given_replace_stored_ones(tracker, cli):
    write_table('owner_labels = "default"\nplatforms = "default"')

    assert "leave out ci_rules, disabled_prefix, trusted_authors," in cli("list").err
    assert tracker.repo().rules.owner_labels is None
    assert tracker.repo().rules.platforms is None
    assert published(cli) == [1, 2]

    write_table("trusted_authors = []")

    assert published(cli) == [1]


@pytest.mark.usefixtures("both_databases")
def test_after_an_upgrade_the_list_waits_for_the_trusted_authors(github, cli, monkeypatch):
    database.install("0006")
    made_up_0006.add_issues(github)
    monkeypatch.setenv("TRACKER_REPOS", ORCHARD)
    shutil.move(SETTINGS, "elsewhere.toml")

    assert "have not been stored since the upgrade" in refusal(cli, ORCHARD)
    assert cli("sync").code == 0
    assert "have not been stored since the upgrade" in refusal(cli, ORCHARD)

    assert cli("--config", "elsewhere.toml", "list").code == 0
    assert published(cli, ORCHARD) == [41, 42, 43]


def test_after_an_upgrade_a_repository_that_never_had_settings_needs_only_a_sync(
    github, cli, monkeypatch
):
    database.install("0006")
    made_up_0006.add_issues(github)
    monkeypatch.setenv("TRACKER_REPOS", ORCHARD)
    SETTINGS.unlink()
    with closing(sqlite3.connect("tracker.db")) as connection, connection:
        connection.execute("UPDATE repositories SET owner_labels = NULL, platforms = NULL")

    assert cli("sync").code == 0

    assert published(cli, ORCHARD) == [41]


@pytest.mark.usefixtures("synced")
def test_new_prefixes_refuse_every_list_until_their_issues_have_arrived(tracker, github, cli):
    github.add("SKIP tests/test_a.py::test_d")
    write_table(TABLE.replace("OFF", "SKIP"))

    assert "prefixes of pytorch/pytorch have changed" in refusal(cli)
    assert cli("export", "lists").code == 1
    for route in ("/api/quarantine.json", "/api/lists/disabled-jobs.json"):
        assert api(tracker).get(route).status_code == 503

    github.always_null = {4}
    with pytest.raises(SourceError, match="would not send"):
        tracker.sync()
    assert "have changed" in refusal(cli)

    github.always_null = set()
    tracker.sync(day(101))
    assert published(cli) == [4]


@pytest.mark.usefixtures("synced")
def test_parse_and_the_doctor_use_the_stored_rules(cli, github):
    SETTINGS.unlink()
    parsed = cli("parse", "OFF tests/test_a.py::test_a", "--repo", REPO, "--format", "json").json
    assert [target["name"] for target in parsed["targets"]] == ["test_a"]

    github.requests.clear()
    cli("doctor", "--deep")
    assert 'in:title "OFF"' in queries(github, "Search")[0]["variables"]["text"]


def test_parse_creates_no_database(cli, monkeypatch):
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///new/tracker.db")
    assert cli("parse", "DISABLED test_a (__main__.TestA)", "--repo", REPO).code == 0
    assert not Path("new").exists()


@pytest.mark.usefixtures("saved_issues")
def test_new_prefixes_need_another_import_if_nothing_is_polled(cli):
    write_table(TABLE)
    assert cli("import", "issues.json").code == 0
    write_table(f'{TABLE}unstable_prefix = "SHAKY"')

    assert "have changed" in refusal(cli)

    assert cli("import", "issues.json").code == 0
    assert published(cli) == [1, 2]


def test_a_multiple_issue_with_no_body_refuses_the_lists_while_it_is_open(cli):
    assert cli("import", CASES / "names/multiple-no-body.json").code == 0

    assert "#131 names its tests in a body that was not imported" in refusal(cli)
    assert cli("export", "lists", "--at", "2026-03-01").code == 0
