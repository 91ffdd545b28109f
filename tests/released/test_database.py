"""A database that commit 3b05564 wrote opens whole, and its readers get no false news."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.fakes.git import Upstream
from tests.fakes.slack import FakeSlack
from tests.released import database, made_up
from tests.released.database import values_of
from tests.released.made_up import LAST_DIGEST
from tests.released.shapes import news_in

# What cannot be worked out again, and how many rows of it the release wrote.
KEPT_TABLES = {
    "repositories": 3,
    "issues": 36,
    "revisions": 40,
    "events": 18,
    "skips": 3,
    "subscriptions": 2,
    "digests": 6,
    "deliveries": 3,
}

# These follow the parser, so reading the issues again may rewrite them. A ledger names targets by
# id; the tests of the first digest hold what it means.
DERIVED_COLUMNS = {
    "digests": {"facts"},  # they gain fields, which `check_stored_digests` holds to the old ones
    "repositories": {"parser_version", "version"},
    "issues": {"error_signature"},
    "subscriptions": {"ledger"},
}

# The status and the issues of each target whose reading no correction has touched.
STATUSES = {
    "test_open": ("disabled", [1]),
    "test_fixed": ("reenabled", [2]),
    "test_rerun": ("reenabled", [3]),
    "test_reopened": ("disabled", [4]),
    "test_edited": ("disabled", [5]),
    "test_old_name": ("reenabled", [6]),
    "test_new_name": ("disabled", [6]),
    "test_deleted": ("reenabled", [7]),
    "test_skipped": ("skipped_in_source", [8]),
    "test_unskipped": ("reenabled", [9]),
    "test_unowned": ("disabled", [10]),
    "test_error": ("disabled", [15]),
    "test_no_suite": ("ineffective", [16]),
    "test_toad": ("disabled", [21]),
    "test_carp_cuda": ("skipped_in_source", [22]),
    "test_eel": ("reenabled", [22]),
    "test_reed": ("disabled", [23]),
    "test_sedge": ("disabled", [23]),
    "nightly / linux-oak-py3 / test": ("disabled", [32]),
    "trunk / linux-rocm-py3 / build": ("unstable", [33]),
    "trunk / win-elm-py3 / build": ("reenabled", [34]),
    "test_plain": ("disabled", [41]),
    "test_picked": ("reenabled", [42]),
}

# A poll after a day asks only what changed. One after more than a week scans everything.
after_any_gap = pytest.mark.parametrize(
    "gap", [timedelta(days=1), timedelta(days=8)], ids=["poll", "full-scan"]
)


@pytest.fixture
def released(both_databases):
    """The tables as the release left them."""
    database.install()
    return database.read_tables()


@pytest.fixture
def issues(github):
    return made_up.add_issues(github)


@pytest.fixture
def slack(monkeypatch):
    with FakeSlack() as server:
        monkeypatch.setenv("MADE_UP_WEBHOOK", server.webhook)
        yield server


@pytest.fixture
def first_digests(released, github, issues, slack, cli):
    """Runs the worker once, that long after the last digest, and gives each new digest's facts.

    The digests are due because this machine's clock is past 2025. Their content follows the fake
    GitHub's clock alone.
    """

    def run(gap):
        github.now = LAST_DIGEST + gap
        result = cli("worker", "--once")
        assert result.code == 0, result.err
        made = database.read_tables()["digests"][len(released["digests"]) :]
        assert sorted(digest["name"] for digest in made) == ["everything", "rocm"]
        return {digest["name"]: digest["facts"] for digest in made}

    return run


def test_every_row_survives(released, cli):
    assert cli("list").code == 0

    upgraded = database.read_tables()
    for table, count in KEPT_TABLES.items():
        columns = released[table][0].keys() - DERIVED_COLUMNS.get(table, set())
        assert len(released[table]) == count
        assert values_of(upgraded, table, columns) == values_of(released, table, columns), table
    database.check_stored_digests(released, upgraded)


@pytest.mark.usefixtures("released")
def test_targets_keep_their_statuses(cli):
    rows = cli("list", "--status", "all", "--format", "json").json

    statuses = {}
    for row in rows:
        if row["name"] in STATUSES:
            statuses[row["name"]] = (row["status"], row["issues"])
    assert statuses == STATUSES


def test_a_file_is_backed_up_if_and_only_if_it_is_migrated(cli):
    database.install()
    released = database.read_tables()

    assert cli("list").code == 0

    migrated = database.read_tables()["alembic_version"] != released["alembic_version"]
    assert Path("tracker.db.0002.bak").exists() == migrated
    untouched_file = "tracker.db.0002.bak" if migrated else "tracker.db"
    untouched = database.read_tables(f"sqlite:///{untouched_file}")
    assert untouched["alembic_version"] == [{"version_num": "0002"}]
    assert untouched["issues"] == released["issues"]
    assert untouched["digests"] == released["digests"]


@after_any_gap
def test_the_first_digest_is_quiet_if_nothing_happened(first_digests, gap):
    digests = first_digests(gap)

    for name, facts in digests.items():
        assert facts["start"] == "2025-09-22T10:00:00Z"
        assert news_in(facts) == [], name


@after_any_gap
def test_the_first_digest_tells_exactly_what_happened(first_digests, github, issues, gap):
    soon_after = LAST_DIGEST + timedelta(hours=3)
    issues[4].close(soon_after, pull=904)
    github.disable("test_sprout", "rocm", "TestGarden", number=70, at=soon_after)

    digests = first_digests(gap)

    for name, facts in digests.items():
        assert news_in(facts) == [("new", "test_sprout"), ("reenabled", "test_reopened")], name


def test_the_first_digest_tells_of_issues_that_are_now_read_differently(first_digests, issues):
    """The upgrade hides its own corrections, but not a real close of a corrected issue."""
    issues[11].close(LAST_DIGEST + timedelta(hours=3))
    issues[43].close(LAST_DIGEST + timedelta(hours=4))

    digests = first_digests(timedelta(days=1))

    facts = digests["everything"]
    assert [row["issue"] for row in facts["reenabled"]] == [11, 43]
    assert len(news_in(facts)) == 2
    assert news_in(digests["rocm"]) == []


def test_only_the_pending_delivery_is_sent_again(released, first_digests, slack):
    states = [delivery["state"] for delivery in released["deliveries"]]
    assert states == ["sent", "failed", "pending"]

    first_digests(timedelta(days=1))

    deliveries = database.read_tables()["deliveries"]
    assert [delivery["state"] for delivery in deliveries] == ["sent", "failed", "sent", "sent"]
    assert len(slack.messages) == 2
    assert slack.messages[0]["text"] == "everything: DATA NOT CURRENT, 1 disabled"


@pytest.mark.usefixtures("released")
def test_the_first_collect_keeps_the_released_skips(cli, monkeypatch):
    def skipped(*arguments):
        rows = cli("list", "--status", "skipped_in_source", *arguments, "--format", "json").json
        return {(row["name"], *row["issues"]) for row in rows}

    now, earlier = skipped(), skipped("--at", "2025-09-01")
    upstream = Upstream("upstream")
    source = '@skip("#8")\ndef test_one(): ...\n@skip("#22")\ndef test_carp(): ...\n'
    upstream.commit(datetime(2025, 8, 1, tzinfo=UTC), {"test/test_garden.py": source})
    monkeypatch.setenv("TRACKER_REPOS", "pytorch/pytorch")
    monkeypatch.setenv("TRACKER_SOURCE_URL", upstream.url)
    assert cli("collect").code == 0
    assert skipped() == now != set()
    assert skipped("--at", "2025-09-01") == earlier != now


def test_the_first_scan_corrects_the_released_skips_in_place(released, first_digests, cli):
    Path("src").mkdir()
    Path("src/test_garden.py").write_text(
        'class TestGarden:\n  @skip("#8")\n  def test_skipped(self): ...\n'
        'class TestPond:\n  @skipIfRocm(msg="#22")\n  def test_carp(self): ...\n'
    )

    assert cli("scan-source", "src", "--repo", "pytorch/pytorch").code == 0

    upgraded = database.read_tables()
    assert [skip["conditional"] for skip in upgraded["skips"]] == [False, True, True]
    columns = {"id", "issue", "start", "end"}
    assert values_of(upgraded, "skips", columns) == values_of(released, "skips", columns)
    for name, facts in first_digests(timedelta(days=1)).items():
        assert news_in(facts) == [], name


@pytest.mark.parametrize("suite_of_eel", ["TestPond", "TestGarden", ""])
def test_a_skip_that_named_no_function_stays_on_its_whole_list(cli, suite_of_eel):
    database.install()
    with closing(sqlite3.connect("tracker.db")) as connection, connection:
        connection.execute("UPDATE skips SET function = '' WHERE issue = 22")
        connection.execute(
            "UPDATE tests SET suite_id = (SELECT id FROM suites WHERE repo_id = 2 AND name = ?) "
            "WHERE target_id = (SELECT id FROM targets WHERE name = 'test_eel')",
            [suite_of_eel],
        )

    rows = cli("list", "--status", "skipped_in_source", "--format", "json").json

    assert {row["name"] for row in rows} == {"test_skipped", "test_carp_cuda", "test_eel"}
