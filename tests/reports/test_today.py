"""Today's ranked list of actions."""

import re
import shlex
from collections import Counter
from dataclasses import replace

import pytest

from tests.fakes.issues import day
from tests.fakes.junit import attempts
from tracker.filters import Filter
from tracker.formats import to_json
from tracker.reports.reader import reading
from tracker.reports.today import Todo, today

KILN = "made-up/kiln"
HIGH = ("high priority", "module: nn")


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
    assert public["cause"] == replace(private["cause"], reason="They all fail with 'OSError'.")
    assert {number for todo in public.values() for number in todo.issues} == {1, 2}
    assert "planted" not in to_json(list(public.values()), list[Todo])


@pytest.mark.usefixtures("filled_demo")
@pytest.mark.parametrize(
    "options",
    [
        pytest.param([], marks=pytest.mark.slow),
        ["--owner", "module: inductor", "--platform", "rocm"],
    ],
)
def test_an_entrys_command_plans_exactly_what_the_entry_counts(cli, options):
    listed = cli("--demo", "triage", "--format", "json", *options).json["today"]
    with_command = [todo for todo in listed if todo["command"]]

    assert with_command
    for todo in with_command:
        arguments = [word for word in shlex.split(todo["command"])[1:] if word != "--apply"]
        plan = cli(*arguments, "--format", "json").json
        assert re.search(r"\d+", todo["title"])[0] == str(len(plan))
        assert set(todo["issues"]) == {action["issue"] for action in plan} - {None}


@pytest.mark.usefixtures("kiln")
def test_open_and_reopen_each_count_a_pass_of_their_own(tracker, github, ran, todos):
    github.add("DISABLED test_back", repo=KILN).close(day(10))
    tracker.sync()
    names = ["test_back", *(f"test_{number}" for number in range(11))]
    ran(*(attempts(name, 1, 1) for name in names), days=(98, 99))

    assert [todo.title for todo in todos().values()] == [
        "Reopen 1 issue for a flaky test",
        "Open 10 issues for flaky tests",
        "Look into 1 more flaky test",
    ]


@pytest.mark.usefixtures("kiln")
def test_a_test_that_has_stopped_flaking_does_not_lead(tracker, github, ran, todos):
    github.add("DISABLED test_ready", repo=KILN, labels=())
    tracker.sync()
    ran(attempts("test_fixed", 1, 1), attempts("test_ready", 1), days=range(80, 84))
    ran(attempts("test_fixed", 1), attempts("test_ready", 1), days=range(84, 98))
    assert list(todos()) == ["close", "open"]

    ran(attempts("test_new", 1, 1), attempts("test_fixed", 1), days=(98, 99))
    assert list(todos()) == ["open", "close"]
    assert todos()["open"].reason.startswith("test_new flaked")


def test_old_advice_has_no_command_and_the_audit_agrees_on_what_is_ready(
    tracker, github, cli, ran, todos
):
    github.disable("test_a")
    tracker.sync()
    ran(attempts("test_a", passed=50), days=(95, 96, 97))

    assert todos()["close"].command == "flaky-tracker act --apply --do close"
    assert todos(until=day(98))["close"].command == ""
    (overdue,) = cli("audit", "--format", "json").json
    assert "Re-enable it" in overdue["fix"]


def test_a_platform_filter_does_not_hide_the_label_that_keeps_an_issue_open(
    tracker, github, ran, todos
):
    github.disable("test_a", "mac", number=1)
    github.disable("test_a", "windows", number=2, labels=("keep-disabled",))
    tracker.sync()
    ran(attempts("test_a", passed=50), on="mac,windows")

    assert todos(platforms=("mac",))["close"].issues == (1,)


@pytest.mark.usefixtures("filled_demo")
def test_triage_is_short_and_in_full_repeats_no_sentence_often(cli):
    report = cli("--demo", "triage", "--format", "json").json
    brief, in_full = cli("--demo", "triage").out, cli("--demo", "triage", "--all").out

    assert len(report["today"]) == 10
    assert len(brief.split()) < 500
    assert all(todo["title"] in brief and todo["command"] in brief for todo in report["today"])
    for name in ("ready", "narrow", "not_run", "candidates", "broken"):
        assert f"({name}): {len(report[name])}\n" in brief
        assert all(row["name"] in in_full for row in report[name])
    sentences = re.findall(r"[A-Z][a-z]* (?:\S+ ){3,}?\S+(?:\.|$)", in_full, re.MULTILINE)
    assert max(Counter(sentences).values()) < 12
