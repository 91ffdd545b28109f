import itertools

import pytest

from tests.fakes.github import REPO, TOKEN, FakeGitHub
from tests.fakes.issues import day
from tests.jobs.test_sync import many
from tracker.errors import SourceError


@pytest.fixture(autouse=True)
def _no_token(tracker, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    tracker.configure()


def test_the_past_comes_in_windows_inside_the_anonymous_limits(tracker, github):
    for n in range(1250):
        issue = github.disable(f"test_{n}", at=day(0, minutes=n // 7))
        if n > 20:
            issue.close(day(9))
    github.add("Hooks run when grad is disabled")
    github.budgets = {"search": (10, 60), "repos": (60, 3600)}
    tracker.sync()
    assert len(tracker.rows()) == 1250
    assert len(tracker.lists()["disabled-tests-condensed"]) == 21
    assert github.sent_too_early == 0
    assert "Authorization" not in github.requests[0][1]


def test_a_search_that_is_silently_short_is_asked_again(tracker, github):
    for issue in many(github, 230):
        issue.close(day(9))
    cuts = itertools.cycle([0, 0, 0, 0, 99, 99, 99, None])
    github.spoil_search = lambda matches: matches[: next(cuts)]
    tracker.sync()
    assert len(tracker.rows()) == 230


def test_a_search_that_breaks_off_for_good_fails_aloud(tracker, github):
    many(github, 230)
    answers = itertools.count()
    github.spoil_search = lambda matches: [] if next(answers) else matches
    with pytest.raises(SourceError, match="keeps changing its answer"):
        tracker.sync()


def test_polls_see_changes_and_pass_over_pull_requests(tracker, github):
    github.disable("test_a").close(day(100, hours=1)).reopen(day(100, hours=5))
    github.disable("test_b").edit(day(100, hours=1), "Platforms: mac")
    for n in range(120):
        github.disable(f"test_pull_{n}", at=day(100, minutes=90), is_pull=True)
    for hours in (0, 2):
        tracker.sync(day(100, hours=hours))
    assert tracker.rows()["test_a"].reason == "unknown"
    tracker.sync(day(100, hours=6))
    rows = tracker.rows()
    assert len(rows) == 2
    assert rows["test_a"].episodes == 2
    assert rows["test_b"].platforms == ("mac",)


def test_absence_from_search_closes_nothing_but_a_deletion_is_found(tracker, github):
    github.disable("test_stays")
    github.disable("test_deleted").then("deleted", day(100, hours=1))
    github.disable("test_moved").then("transferred", day(100, hours=1))
    tracker.sync()
    github.spoil_search = lambda matches: []
    github.renamed[REPO] = "pytorch/torch"
    tracker.sync(day(102))
    reasons = {name: row.reason for name, row in tracker.rows().items()}
    assert reasons == {"test_stays": None, "test_deleted": "deleted", "test_moved": "deleted"}


def test_a_token_added_later_fills_in_the_rest(tracker, github, cli, monkeypatch):
    github.disable("test_a").close(day(1)).reopen(day(3)).close(day(5), pull=9)
    tracker.sync()
    assert tracker.rows()["test_a"].episodes == 1
    assert tracker.rows()["test_a"].reason == "unknown"
    assert "GITHUB_TOKEN" in cli("list").err
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    tracker.configure()
    tracker.sync()
    assert tracker.rows()["test_a"].episodes == 2
    assert tracker.rows()["test_a"].reason == "fix"
    assert "approximate" not in cli("list").err


def test_a_link_to_another_server_is_not_followed(tracker, github):
    tracker.sync(day(-1))
    many(github, 101)
    with FakeGitHub() as other:
        github.link_root = other.url
        with pytest.raises(SourceError, match="not GITHUB_API_URL"):
            tracker.sync(day(0.2))
        assert not other.requests
