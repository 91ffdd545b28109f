"""`forget` takes a repository out of the digests too, and leaves the others' alone."""

import pytest

from tests.digest.test_digests import made, news, tick
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.released import database

pytestmark = pytest.mark.usefixtures("both_databases")

OTHER = "made-up/other"
EVERYTHING = {"name": "all", "folder": "out"}
ONLY_KEPT = {"name": "kept", "repos": [REPO], "folder": "out"}


@pytest.fixture
def two_repos(both_databases, tracker, github):
    """Two weeks of digests. The other repository joins for the second."""
    github.disable("test_kept", at=day(100))
    github.disable("test_secret", repo=OTHER, at=day(107), labels=[])
    tracker.configure(digests=[EVERYTHING, ONLY_KEPT])
    tick(tracker, day(98, hours=1))
    tick(tracker, day(105))
    tracker.configure(repos=[REPO, OTHER], digests=[EVERYTHING, ONLY_KEPT])
    tick(tracker, day(112))


@pytest.mark.usefixtures("two_repos")
def test_only_the_digests_that_covered_it_go(tracker, cli):
    kept_id = tracker.rows()["test_kept"].id

    result = cli("forget", OTHER, "--yes")

    assert result.err == f"Deleted the history of {OTHER}, and 1 digest that covered it.\n"
    remaining = [(digest.name, digest.end) for digest in made(tracker)]
    assert remaining == [("all", day(105)), ("kept", day(105)), ("kept", day(112))]
    tables = database.read_tables()
    assert len(tables["deliveries"]) == 3
    assert "test_secret" not in str(tables)
    assert OTHER not in str(tables)
    for subscription in tables["subscriptions"]:
        ledger = subscription["ledger"]
        assert list(ledger["off"]) == [str(kept_id)]
        assert {target for target, _step, _at in ledger["told"]} <= {kept_id}


@pytest.mark.usefixtures("two_repos")
def test_the_record_of_the_others_carries_on(tracker, github, cli):
    # Only a record that carries on can tell this: it is from before the last digest's end.
    github.disable("test_learnt_late", at=day(112, minutes=-5))
    cli("forget", OTHER, "--yes")
    tracker.configure(digests=[EVERYTHING])

    tick(tracker, day(119))

    digest = made(tracker)[-1]
    assert news(digest) == [("new", "test_learnt_late")]
    assert digest.facts["totals"] == {"start": 1, "end": 2}


@pytest.mark.usefixtures("two_repos")
def test_a_forgotten_repository_that_is_polled_again_brings_no_old_news(tracker, cli):
    cli("forget", OTHER, "--yes")

    tick(tracker, day(119))

    assert made(tracker)[-2].subject.endswith("; no changes")


@pytest.mark.parametrize(
    ("repo", "remaining"), [("made-up/orchard", ["rocm"] * 3), ("pytorch/pytorch", [])]
)
def test_in_a_database_that_the_release_wrote(cli, repo, remaining):
    database.install()

    assert cli("forget", repo, "--yes").code == 0

    tables = database.read_tables()
    assert [digest["name"] for digest in tables["digests"]] == remaining
    assert tables["deliveries"] == []
    assert repo not in str(tables["subscriptions"])
