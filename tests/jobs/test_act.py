"""`act`, from CI's results to the writes that the fake GitHub receives."""

import json
import re
import shlex
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import update

from jobs import scheduler
from jobs.act import act_after_collect, act_now, problems_of
from jobs.collect import collect
from jobs.doctor import examine
from jobs.import_results import Overrides, import_results
from tests.dashboard.support import Dashboard
from tests.digest.test_digests import message as digest_since
from tests.digest.test_digests import readable_forms
from tests.fakes.actions import FakeStorage, report
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.support import Tracker
from tracker.conventions.markers import ACTIONS_BOT, Operation
from tracker.errors import NoDataError, SourceError, StoppedError
from tracker.filters import Filter
from tracker.reports.detail import details_of
from tracker.reports.evidence.acted import taken_actions
from tracker.reports.evidence.actions import act_command, plan
from tracker.reports.evidence.triage import triage
from tracker.reports.quarantine import quarantine_file
from tracker.reports.reader import reading
from tracker.store import repos
from tracker.store.database import Database
from tracker.store.schema import migrate
from tracker.store.tables import repositories
from tracker.times import wall_clock

REPO = "made-up/kiln"
FLAKY, CLEAN = "p" * 11 + "fppfp", "p" * 16
CASES = {"p": {"passed": 1}, "f": {"failed": 1}}


class Project:
    """A repository with no CI rules, whose results are imported."""

    def __init__(self, tracker, github):
        self.tracker, self.github = tracker, github
        self.imports = []

    def disable(self, name, platforms="linux", **details):
        details = {"author": "maintainer", "repo": REPO} | details
        return self.github.disable(name, platforms, **details)

    def lists(self, *lines):
        body = "disable the following tests:\n```\n" + "\n".join(lines) + "\n```\nThanks."
        return self.github.add("DISABLED MULTIPLE some tests", body, repo=REPO, author="maintainer")

    def ran(self, tests, on="linux", end=100, **details):
        """One run a day for each letter, up to the day before `end`."""
        for position, letters in enumerate(zip(*tests.values(), strict=True)):
            number = end - len(next(iter(tests.values()))) + position
            cases = [
                attempts(name, **CASES[letter], **details)
                for name, letter in zip(tests, letters, strict=True)
            ]
            overrides = Overrides(platforms=(on,), run=f"run {number}", job=on)
            self.imports.append(([saved(*cases, at=day(number))], overrides))
        self.load()

    def load(self):
        self.tracker.sync()
        repo = self.tracker.repo(REPO)
        for paths, overrides in self.imports:
            import_results(self.tracker.runtime, repo, paths, overrides)

    def lose_the_database(self):
        with self.tracker.db.write() as connection:
            repos.remove(connection, REPO)
        self.load()

    def passing(self, *operations):
        return act_now(self.tracker.runtime, REPO, Filter(), operations or tuple(Operation))

    def act(self, *operations):
        return list(self.passing(*operations))

    def plan(self):
        self.tracker.sync()
        return [(each.action, each.issue) for each in self.tracker.report(plan)]

    def state(self):
        """Each issue's title, body and comments, and whether it is closed."""
        found = []
        for issue in self.github.issues.values():
            state = self.github.state(issue)
            comments = [item["body"] for item in state.timeline if "body" in item]
            found.append((state.title, state.body, bool(state.closed), comments))
        return sorted(found)

    def quarantined(self):
        tests = json.loads(self.tracker.report(quarantine_file))["tests"]
        return {test["name"]: test["platforms"] for test in tests}


@pytest.fixture
def project(tracker, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", REPO)
    github.repos.add(REPO)
    tracker.configure()
    return Project(tracker, github)


@pytest.fixture
def busy(project):
    """One of every action is due."""
    project.disable("test_fixed")
    project.disable("test_half", "linux, mac")
    project.disable("test_back", "mac").close(day(50))
    project.lists("test_line (__main__.TestA): linux", "test_stays (__main__.TestA): linux")
    project.disable("test_spreads", "mac")
    on_linux = {"test_fixed": CLEAN, "test_half": CLEAN, "test_line": CLEAN}
    on_linux |= dict.fromkeys(["test_new", "test_back", "test_stays", "test_spreads"], FLAKY)
    project.ran(on_linux)
    project.ran({"test_half": FLAKY, "test_spreads": "p" * 14 + "fp"}, on="mac")
    return project


AFTERWARDS = {
    "test_back": ["linux", "mac"],
    "test_half": ["mac"],
    "test_new": ["linux"],
    "test_spreads": ["linux", "mac"],
    "test_stays": ["linux"],
}


@pytest.mark.usefixtures("both_databases")
def test_every_action_has_its_effect_and_is_taken_once(busy, tracker, github):
    results = busy.act()

    assert [(each.action, each.issue, each.done) for each in results] == [
        ("reopen", 3, True),
        ("open", 6, True),
        ("update", 2, True),
        ("update", 5, True),
        ("close", 1, True),
        ("close", 4, True),
    ]
    assert busy.quarantined() == AFTERWARDS
    assert tracker.clock.slept == [1] * len(github.written) == [1] * 11
    assert busy.act() == []
    for _, path, sent in github.written:
        if path.endswith(("/issues", "/comments")):
            assert re.search(r"\n<!-- flaky-tracker: [\w ]+ -->$", sent["body"])
    assert "`test_line`" in github.written[-2][2]["body"]
    assert github.written[-1][2]["body"].endswith(
        "```\ntest_stays (__main__.TestA): linux\n```\nThanks."
    )


def test_a_digest_says_what_it_did_and_does_not_advise_it(busy, tracker, github):
    github.lag = timedelta(seconds=5)
    assert digest_since(tracker, day(93)).facts["candidates"]
    busy.act()

    digest = digest_since(tracker, day(93))

    line = "1 opened (#6), 1 reopened (#3), 2 updated (#2, #5), 2 closed (#1, #4)."
    assert f"The tracker's own changes to issues: {line}" in digest.text
    assert digest.facts["candidates"] == digest.facts["relapses"] == []
    assert not {"open", "reopen", "close"} & {todo["key"] for todo in digest.facts["today"]}
    for form in readable_forms(digest):
        assert form.count("1 opened") == form.count("test_new") == 1


@pytest.mark.parametrize("login", [ACTIONS_BOT, "maintainer"])
def test_the_history_says_what_it_did(busy, tracker, github, login):
    github.login = login
    busy.act()

    rows = tracker.rows()
    assert (rows["test_fixed"].reason, rows["test_line"].reason) == ("passed_reruns",) * 2
    assert [(each.action, each.name) for each in tracker.report(taken_actions)] == [
        ("reopen", "test_back"),
        ("open", "test_new"),
        ("update", "test_half"),
        ("update", "test_spreads"),
        ("close", "test_fixed"),
        ("close", "test_line"),
    ]
    with reading(tracker.db) as reader:
        for name in AFTERWARDS.keys() | {"test_fixed", "test_line"}:
            (detail,) = details_of(reader, Filter(), reader.histories([rows[name].id]))
            says_so = any("flaky-tracker" in event.detail for event in detail.events)
            assert says_so == (name != "test_stays")


def test_the_command_writes_only_with_apply_and_takes_the_filters(busy, cli, tracker, github):
    planned = cli("act", "--format", "json").json
    assert planned[0].keys() == {"action", "repo", "issue", "title", "reason", "done"}
    assert [(each["action"], each["done"]) for each in planned[-2:]] == [("close", False)] * 2
    assert [each["reason"] for each in cli("triage", "--format", "json").json["actions"]] == [
        each["reason"] for each in planned
    ]
    assert "add --apply" in cli("act").err
    assert cli("act", "--do", "delete").code == 2
    assert "stale" in cli("act", "--apply").err
    assert github.written == []

    with tracker.db.write() as connection:
        connection.execute(update(repositories).values(polled_at=wall_clock()))
    command = act_command(Filter(owners=("module: nn",), search="fixed"), Operation.CLOSE)
    (done,) = cli(*shlex.split(command)[1:], "--format", "json").json
    assert (done["issue"], done["done"]) == (1, True)
    assert len(github.written) == 2


# Nothing is written twice


@pytest.fixture
def clean_state(busy, github):
    """The issues after one clean pass, which is then undone."""
    lives = {key: list(issue.life) for key, issue in github.issues.items()}
    busy.act()
    state = busy.state()
    github.issues = {key: github.issues[key] for key in lives}
    for key, life in lives.items():
        github.issues[key].life = life
    github.written.clear()
    busy.lose_the_database()
    return state


@pytest.mark.parametrize("fault", ["bad_gateway", "hang_up", "cut_short", "html"])
def test_lost_replies(busy, github, clean_state, fault):
    github.after_write = lambda *_: fault

    assert all(each.done for each in busy.act())
    assert (busy.state(), len(github.written)) == (clean_state, 11)


def test_a_write_that_failed_is_left_to_the_next_pass(busy, github, clean_state):
    github.on_request = lambda body: "bad_gateway" if body and "query" not in body else None
    (message,) = problems_of(busy.act())
    assert "not known whether" in message
    assert sum(bool(body) and "query" not in body for *_, body in github.requests) == 11 + 6

    github.on_request = lambda body: None
    busy.act()
    assert busy.state() == clean_state


def test_a_write_is_sent_again_after_a_rate_limit(busy, github, clean_state):
    writes = count()
    github.on_request = lambda body: (
        "too_many" if body and "query" not in body and next(writes) % 2 else None
    )

    assert all(each.done for each in busy.act())
    assert busy.state() == clean_state


def test_a_kill_after_every_write_with_lagging_lists_and_a_lost_database(
    busy, tracker, github, clean_state, monkeypatch
):
    def sleep(seconds, real=tracker.clock.sleep):
        if len(github.written) > written:
            raise StoppedError
        real(seconds)

    monkeypatch.setattr(tracker.clock, "sleep", sleep)
    github.lag = timedelta(seconds=5)
    for written in range(12):
        with suppress(StoppedError):
            busy.act()
        assert len(github.written) == min(written + 1, 11)
        if written in (2, 7):
            written += 1
            busy.lose_the_database()

    assert busy.state() == clean_state
    assert tracker.rows()["test_fixed"].reason == "passed_reruns"


def test_a_worker_with_another_database_and_an_old_plan_repeats_nothing(busy, tracker, clean_state):
    first = busy.passing()
    next(first)
    with closing(Database("sqlite:///other.db")) as db:
        migrate(db)
        other = Project(Tracker(replace(tracker.runtime, db=db)), busy.github)
        other.imports = busy.imports
        other.load()
        assert len(other.act()) == 5

    assert all(each.done for each in first)
    assert busy.state() == clean_state


# What people do meanwhile


def test_an_edit_since_the_plan_is_kept_and_a_change_of_mind_is_respected(busy, github):
    issues = list(github.issues.values())
    results = busy.passing()
    next(results)
    issues[0].then("labeled", github.now, labels=["keep-disabled"])
    issues[1].edit(github.now, "Platforms: linux, mac\n\nI am looking into it.")
    issues[4].edit(github.now, "Platforms: windows")

    assert {each.issue for each in results if not each.done} == {1, 5}
    assert github.state(issues[1]).body == "Platforms: mac\n\nI am looking into it."
    assert not any(path.endswith(("/1/comments", "/5/comments")) for _, path, _ in github.written)


def test_an_issue_that_a_person_has_just_opened_is_not_repeated(project, github):
    project.ran({"test_new": FLAKY})
    github.lag = timedelta(minutes=1)
    project.disable("test_new", at=github.now)

    (result,) = project.act()
    assert (result.problem, github.written) == ("#1 has just been opened for this test.", [])
    assert project.plan() == []


def test_a_locked_transferred_or_deleted_issue_does_not_stop_the_others(project, github):
    names = ["test_a", "test_b", "test_c", "test_d"]
    locked, transferred, deleted, _ = (project.disable(name) for name in names)
    project.ran(dict.fromkeys(names, CLEAN))
    locked.is_locked = True
    transferred.then("transferred", day(99))
    deleted.then("deleted", day(99))

    results = project.act()

    for message, word in zip(
        problems_of(results), ["locked", "transferred", "deleted"], strict=True
    ):
        assert word in message
    assert {path.split("/")[5] for _, path, _ in github.written} == {"4"}
    assert project.plan() == [("close", 1)]


def test_a_missing_permission_gets_one_message(busy, github):
    github.may_write = False

    (message,) = problems_of(busy.act())
    assert "give the token the permission issues=write" in message


def test_narrowing_does_not_restart_the_streak_on_the_other_platforms(project, tracker):
    project.disable("test_a", "")
    project.ran({"test_a": CLEAN})
    project.ran({"test_a": CLEAN[:8]}, on="mac")
    project.act()
    assert project.quarantined() == {"test_a": ["mac"]}

    tracker.travel(day(108))
    project.ran({"test_a": CLEAN[:7]}, on="mac", end=108)
    assert project.plan() == [("close", 1)]


def test_the_last_line_of_a_list_closes_it(project, github):
    issue = project.lists("test_a (__main__.TestA)", "test_b (__main__.TestA)")
    project.ran({"test_a": CLEAN, "test_b": CLEAN})

    assert all(each.done for each in project.act())
    assert github.state(issue).closed
    assert [row.reason for row in project.tracker.rows().values()] == ["passed_reruns"] * 2


# What it leaves alone


def test_kept_declined_broken_and_private_tests(project, tracker):
    project.disable("test_kept", labels=("keep-disabled",))
    project.disable("test_declined").close(day(50), reason="not_planned")
    tests = {"test_kept": CLEAN, "test_declined": FLAKY, "test_broken": "p" * 8 + "fpfppfff"}
    project.ran(tests | {"test_get[https://u:pw@host]": FLAKY})

    assert project.plan() == []
    found = tracker.report(triage)
    assert found.ready[0].action == "#1 has the label keep-disabled, so `act` leaves it open."
    assert "closed as not planned" in found.candidates[0].action


def test_a_failure_that_only_pytorchs_bot_saw_keeps_the_issue_for_a_while(project):
    warning = "Another case of trunk flakiness. The disable bot might be broken."
    project.disable("test_a").comment(day(95), warning)
    project.disable("test_b").comment(day(80), warning)
    project.ran({"test_a": CLEAN, "test_b": CLEAN})

    assert project.plan() == [("close", 2)]


def test_untrusted_issues_and_markers_change_nothing(project, tracker, github):
    project.disable("test_fixed")
    project.ran({"test_new": FLAKY, "test_fixed": CLEAN})
    opening, closing = (str(each.edit.marker) for each in tracker.report(plan))
    outsider = {"author": "outsider", "association": "NONE", "repo": REPO, "at": day(99)}
    github.add("DISABLED test_new (__main__.TestA)", opening, **outsider)
    github.disable("test_fixed", "solaris", **outsider)
    github.disable("test_other", **outsider | {"author": ACTIONS_BOT})
    github.issues[f"{REPO}!1"].comment(day(100), closing, actor="outsider")

    assert project.plan() == [("open", None), ("close", 1)]
    assert tracker.report(taken_actions) == []
    project.act()
    assert len(github.written) == 3
    assert project.quarantined() == {"test_new": ["linux"]}


def test_an_app_whose_issues_would_not_count_opens_none(project, github):
    github.login = "kiln-app[bot]"
    project.ran({"test_new": FLAKY})

    assert "trusted_authors" in project.act()[0].problem
    assert github.written == []


def test_a_reports_text_stays_text(project, github):
    name = "test_new[@all\nPlatforms: mac]"
    project.ran(
        {"test_new[@all]": FLAKY, name: FLAKY}, error="OSError: key=hunter2 @all\nPlatforms: mac"
    )
    project.act()

    for _, _, sent in github.written:
        assert sent["body"].count("Platforms:") == 1
        assert "`OSError`" in sent["body"]
        assert not re.search("hunter2|@all", sent["body"])
    assert set(map(tuple, project.quarantined().values())) == {("linux",)}


def test_ten_a_pass_the_costliest_first_and_no_more_than_the_limit(project, monkeypatch):
    monkeypatch.setattr("tracker.history.policy.MOST_OPEN", 12)
    project.ran({f"test_{n}": "pfpfpp" for n in range(14)} | {"test_worst": "pfpffp"})

    first = project.act()
    assert (len(first), first[0].title.endswith("test_worst")) == (10, True)
    assert [len(project.act()), len(project.act())] == [2, 0]


def test_triage_names_the_issue_to_change_and_any_other_that_skips_the_test(project, tracker):
    project.disable("test_barrier", "linux")
    project.disable("test_barrier", "mac")
    project.disable("test_grid", suite="TestB")
    project.github.add("DISABLED test_grid", repo=REPO, labels=("keep-disabled",))
    project.ran({"test_barrier": CLEAN})
    project.ran({"test_barrier": FLAKY}, on="mac")
    project.ran({"test_grid": CLEAN}, on="windows", classname="TestB")
    project.github.issues[f"{REPO}!3"].body = ""
    tracker.sync(full=True)

    found = tracker.report(triage)
    assert [row.action for row in found.narrow] == ["Close #1."]
    assert any(row.action.startswith("Close #3. #4 also skips it.") for row in found.ready)


# With results from Actions


@pytest.fixture
def collected(project, github):
    """A test that is ready by the runs that `collect` has read."""
    with FakeStorage(github.actions, REPO):
        project.disable("test_fixed")
        for number in range(84, 100):
            run = github.actions.run("tests", day(number))
            run.upload("test-reports-linux", report(test_fixed=(1, 0)))
            if number in (90, 99):
                project.tracker.sync(day(number, hours=1))
                collect(project.tracker.runtime, [REPO])
        assert project.plan() == [("close", 1)]
        yield project


def test_a_failure_since_the_last_collect_is_seen(collected, github):
    github.actions.run("tests", github.now).upload("test-reports-linux", report(test_fixed=(0, 1)))

    assert (collected.act(), github.written) == ([], [])


def test_it_does_not_act_on_results_or_issues_that_it_could_not_read(collected, github, tracker):
    github.actions.refuse = lambda path: (403, {"message": "No"}, {})
    with pytest.raises(SourceError):
        collected.act()
    tracker.configure(repo={REPO: {"act": ["close"]}})
    assert "have not all been read" in act_after_collect(tracker.runtime, [REPO])[0]

    tracker.travel(day(101))
    with pytest.raises(NoDataError, match="stale"):
        collected.act()
    assert github.written == []


@pytest.mark.parametrize(("setting", "writes"), [([], 0), (["open"], 0), (["close"], 2)])
def test_a_worker_takes_only_the_actions_in_its_settings(
    collected, github, tracker, setting, writes
):
    tracker.configure(repo={REPO: {"act": setting}}, digests=[])
    tracker.travel(day(100))
    scheduler.run_once(tracker.runtime)

    assert len(github.written) == writes


def test_a_workers_failure_shows_until_a_pass_succeeds(collected, github, tracker):
    tracker.configure(repo={REPO: {"act": "close"}})

    def page_after_a_pass():
        act_after_collect(tracker.runtime, [REPO])
        with Dashboard(tracker.runtime.settings) as dashboard:
            return dashboard.open("jobs").text

    github.may_write = False
    assert "issues=write" in page_after_a_pass()
    github.may_write = True
    assert "issues=write" not in page_after_a_pass()


def test_doctor_checks_the_account_without_writing(project, github):
    Path("tracker.toml").write_text(f'[repo."{REPO}"]\nact = ["open", "close"]')

    def check():
        return next(each for each in examine(None) if each.check == f"act {REPO}")

    assert (check().result, ACTIONS_BOT in check().message) == ("ok", True)
    github.login = "kiln-app[bot]"
    assert check().result == "failed"
    github.login, github.repository_fields = "reader", {"permissions": {"push": False}}
    assert check().result == "failed"
    github.login, github.repository_fields = ACTIONS_BOT, {"has_issues": False}
    assert check().result == "failed"
    assert github.written == []
