"""Today's ranked list of actions."""

from dataclasses import replace

import pytest

from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tracker.filters import Filter
from tracker.formats import to_json
from tracker.reports.reader import reading
from tracker.reports.today import Todo, today

KILN = "made-up/kiln"
HIGH = ("high priority", "module: nn")


@pytest.fixture
def ran(cli):
    """Imports a run on each of the days."""

    def run(*cases, on="linux", days=(97, 98, 99)):
        paths = [saved(*cases, at=day(number)) for number in days]
        assert cli("import-results", *paths, "--platform", on).code == 0

    return run


@pytest.fixture
def todos(tracker):
    def by_key(*, public=False, **filters):
        with reading(tracker.db) as reader:
            return {todo.key: todo for todo in today(reader, Filter(**filters), public=public)}

    return by_key


@pytest.fixture
def kiln(tracker, monkeypatch):
    """A project with no bot."""
    monkeypatch.setenv("TRACKER_REPOS", KILN)
    tracker.configure()


def test_what_hurts_most_is_first_and_like_actions_are_one_entry(tracker, github, cli, ran):
    github.disable("test_ready", number=1)
    github.disable("test_ready_too", number=2, labels=("module: optim",))
    github.disable("test_important", number=3, labels=HIGH)
    github.add("DISABLED TestA.test_typo", number=4, labels=("module: nn",))
    github.disable("test_back", number=5).close(day(90)).reopen(day(98))
    tracker.sync()
    ran(attempts("test_ready", passed=50), attempts("test_ready_too", passed=50))

    listed = cli("triage", "--format", "json").json["today"]

    assert [(todo["title"], todo["issues"]) for todo in listed] == [
        ("Bring back 1 disabled high-priority test", [3]),
        ("Correct 1 issue that disables nothing", [4]),
        ("Look into 1 test disabled again in the last 7 days", [5]),
        ("Close 2 ready issues", [1, 2]),
        # The ready issues are as old, but they already have advice.
        ("Resolve 1 overdue test issue", [3]),
    ]
    assert listed[0]["reason"] == "test_important has been disabled for 100 days."
    assert listed[0]["owners"] == ["module: nn"]
    assert listed[0]["url"].endswith("/issues/3")
    assert listed[3]["url"] == ""


def test_high_priority_narrows_a_label_filter_and_the_page_keeps_it(tracker, github, todos):
    github.disable("test_both", number=1, labels=(*HIGH, "oven"))
    github.disable("test_important", number=2, labels=HIGH)
    github.disable("test_oven", number=3, labels=("oven",))
    tracker.sync()

    todo = todos(labels=("oven",), since=day(50), until=day(60))["high_priority"]

    assert todo.issues == (1,)
    assert todo.page == "triage?label=oven&todo=high_priority"


@pytest.mark.usefixtures("kiln")
def test_the_public_list_has_no_error_no_url_and_nothing_from_an_untrusted_user(
    tracker, github, ran, todos
):
    secret = "test_a[https://ci:planted@db.example]"
    for number, name in enumerate((secret, "test_b"), start=1):
        github.add(f"DISABLED {name}", repo=KILN, number=number, labels=HIGH)
    for number, name in enumerate(("test_planted", "planted spam"), start=8):
        github.add(f"DISABLED {name}", repo=KILN, number=number, labels=HIGH, association="NONE")
    tracker.sync()
    ran(*(attempts(name, 1, 1, error="OSError: planted") for name in (secret, "test_b")))

    private, public = todos(), todos(public=True)

    assert "planted" in private["cause"].reason
    assert {8, 9} <= {number for todo in private.values() for number in todo.issues}
    assert public["cause"] == replace(private["cause"], reason="They all fail with OSError")
    assert {number for todo in public.values() for number in todo.issues} == {1, 2}
    assert "planted" not in to_json(list(public.values()), list[Todo])
