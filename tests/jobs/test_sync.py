import gc
from datetime import timedelta

import httpx
import pytest
from graphql import GraphQLError

from tests.fakes.github import REPO, TOKEN
from tests.fakes.issues import day
from tracker.errors import NoDataError, SourceError, StoppedError
from tracker.reports.lookup import look_up
from tracker.store import issues

OTHER = "meta/monarch"


def many(github, count, **details):
    return [github.disable(f"test_{n}", at=day(0, minutes=n), **details) for n in range(count)]


def before(query, act):
    return lambda body: act() if f"query {query}" in body["query"] else None


def queries(github, name):
    return [body for *_, body in github.requests if body and f"query {name}" in body["query"]]


def test_an_idle_poll_is_one_request(tracker, github):
    many(github, 3)
    tracker.sync()
    github.requests.clear()
    tracker.sync(day(100, minutes=15))
    assert len(github.requests) == 1
    assert tracker.repo().as_of == day(100, minutes=15)


def test_open_issues_show_before_the_backfill_ends_and_no_list_is_exported(tracker, github):
    for issue in many(github, 250)[:-5]:
        issue.close(day(3))
    github.on_request = before("Scan", tracker.clock.stop)
    with pytest.raises(StoppedError):
        tracker.sync()
    assert list(tracker.statuses().values()).count("disabled") == 5
    with pytest.raises(NoDataError, match="could be incomplete"):
        tracker.lists()


def test_a_backfill_resumes_where_it_broke_off(tracker, github):
    for issue in many(github, 350):
        issue.close(day(3))
    github.on_request = lambda body: (
        "unavailable" if body["variables"].get("after") == "200" else None
    )
    with pytest.raises(SourceError):
        tracker.sync()
    github.on_request = lambda body: None
    github.requests.clear()
    tracker.sync()
    assert [body["variables"]["after"] for body in queries(github, "Scan")] == ["200", "300"]
    assert len(tracker.rows()) == 350


def test_a_failure_loses_none_of_the_issues_that_had_arrived(tracker, github):
    many(github, 120)
    github.on_request = lambda body: "unavailable" if len(queries(github, "Issues")) > 2 else None
    with pytest.raises(SourceError):
        tracker.sync()
    assert len(tracker.rows()) == 100


def test_an_empty_search_costs_only_the_head_start(tracker, github):
    many(github, 3)
    github.spoil_search = lambda matches: []
    tracker.sync()
    assert len(tracker.rows()) == 3


def test_every_nested_page_is_followed(tracker, github):
    issue = github.disable("test_a", labels=[f"module: m{n}" for n in range(130)])
    for n in range(70):
        issue.close(day(n, hours=1)).reopen(day(n, hours=5)).edit(
            day(n, hours=6), f"Platforms: mac\n{n}"
        )
    tracker.sync()
    row = tracker.rows()["test_a"]
    assert row.episodes == 71
    assert len(row.owners) == 130
    assert tracker.rows(until=day(0, minutes=5))["test_a"].platforms == ("linux",)


def test_every_comment_by_a_bot_is_kept_and_none_by_a_person(tracker, github):
    issue = github.disable("test_a")
    issue.comment(day(1), "Hello there! This test is now disabled.")
    issue.comment(day(2), "It is not flaky anymore.", actor="pytorch-bot")
    issue.comment(day(3), "This issue looks stale.", actor="stale[bot]")
    issue.comment(day(4), "From a deleted account.", actor=None)
    tracker.sync()
    with tracker.db.read() as connection:
        [stored] = issues.load_numbers(connection, tracker.repo(), [issue.number])
    assert [(event.actor, event.text) for event in stored.events] == [
        ("pytorch-bot[bot]", "Hello there! This test is now disabled."),
        ("stale[bot]", "This issue looks stale."),
    ]


def test_a_backfill_frees_its_replies_without_the_garbage_collector(tracker, github):
    def replies_in_memory():
        return sum(type(thing) is httpx.Response for thing in gc.get_objects())

    many(github, 250)
    gc.collect()
    at_the_start = replies_in_memory()
    gc.disable()
    try:
        tracker.sync()
        assert replies_in_memory() == at_the_start
    finally:
        gc.enable()


def test_the_watermark_is_githubs_time_not_ours(tracker, github):
    issue = github.disable("test_a")
    tracker.clock.time = day(400)
    tracker.sync()
    issue.close(day(100, hours=1))
    github.now = day(100, hours=2)
    tracker.sync()
    assert tracker.statuses() == {"test_a": "reenabled"}


def test_a_list_that_lags_loses_nothing(tracker, github):
    github.disable("test_a").close(day(100, minutes=10))
    tracker.sync()
    github.lag = timedelta(minutes=12)
    tracker.sync(day(100, minutes=15))
    assert tracker.statuses() == {"test_a": "disabled"}
    tracker.sync(day(100, minutes=30))
    assert tracker.statuses() == {"test_a": "reenabled"}


def test_a_second_change_in_the_same_second_is_seen(tracker, github):
    issue = github.disable("test_a").edit(day(100), "Platforms: mac")
    tracker.sync()
    issue.close(day(100))
    tracker.sync(day(100, minutes=15))
    assert tracker.statuses() == {"test_a": "reenabled"}


@pytest.mark.parametrize("how", ["deleted", "transferred"])
@pytest.mark.parametrize("check", ["daily", "full"])
def test_a_vanished_issue_ends_only_when_github_says_it_is_gone(tracker, github, how, check):
    github.disable("test_a").then(how, day(100, hours=1))
    tracker.sync()
    tracker.sync(day(100, hours=2))
    assert tracker.statuses() == {"test_a": "disabled"}
    noticed = day(101, hours=1) if check == "daily" else day(100, hours=3)
    tracker.sync(noticed, full=check == "full")
    row = tracker.rows()["test_a"]
    assert row.status == "reenabled"
    assert row.reason == "deleted"
    assert row.since == noticed


def test_losing_access_deletes_nothing(tracker, github):
    many(github, 2)
    tracker.sync()
    github.on_request = before("Issues", github.repos.clear)
    with pytest.raises(SourceError, match="no repository"):
        tracker.sync(day(102))
    assert set(tracker.statuses().values()) == {"disabled"}


def test_the_weekly_scan_repairs_drift(tracker, github):
    github.disable("test_a").close(day(2))
    tracker.sync()
    with tracker.db.write() as connection:
        connection.exec_driver_sql('UPDATE spans SET "end" = NULL, reason = NULL')
        connection.exec_driver_sql("DELETE FROM periods WHERE effects = '[]'")
    github.disable("test_missed", at=day(5))
    tracker.sync(day(106), weekly_scan=True)
    assert tracker.statuses() == {"test_a": "disabled"}
    tracker.sync(day(108), weekly_scan=True)
    tracker.sync(day(108, hours=1), weekly_scan=True)
    assert tracker.statuses() == {"test_a": "reenabled", "test_missed": "disabled"}


def test_an_issue_renamed_away_keeps_its_past_and_can_come_back(tracker, github):
    issue = github.disable("test_a").rename(day(101), "Flaky thing")
    tracker.sync()
    tracker.sync(day(102))
    assert tracker.rows()["test_a"].reason == "edited"
    issue.rename(day(103), issue.title)
    tracker.sync(day(104))
    assert tracker.rows()["test_a"].episodes == 2


def test_a_renamed_repository_is_followed(tracker, github):
    github.disable("test_a").close(day(101))
    github.disable("test_b")
    tracker.sync()
    github.renamed[REPO] = "pytorch/torch"
    tracker.sync(day(102), full=True)
    assert tracker.statuses() == {"test_a": "reenabled", "test_b": "disabled"}


def test_nulls_and_odd_characters_are_stored(tracker, github):
    github.add("DISABLED test_a (m.T)", None, author=None).close(day(1), actor=None, project=True)
    issue = github.add("DISABLED test_b (m.T)", "Platforms: mac\n\x00\ud800")
    issue.then("edited", day(1), body="a leaked secret", hidden=True).edit(day(2), "Platforms: win")
    tracker.sync()
    assert tracker.rows()["test_a"].reason == "manual"
    assert tracker.rows()["test_b"].platforms == ("windows",)
    assert tracker.rows(until=day(1.5))["test_b"].platforms == ("mac",)


def test_the_issues_state_wins_over_a_timeline_with_missing_events(tracker, github):
    github.disable("test_a").close(day(2))
    github.disable("test_b").rename(day(3), "DISABLED test_c (__main__.TestA)")
    github.spoil_timeline = lambda items: []
    tracker.sync()
    assert tracker.statuses() == {"test_a": "reenabled", "test_c": "disabled"}
    assert tracker.rows()["test_a"].reason == "unknown"


def test_a_close_with_no_reason_of_its_own_takes_the_issues(tracker, github):
    github.disable("test_a").close(day(2), reason="not_planned")
    github.spoil_timeline = lambda items: [item | {"stateReason": None} for item in items]
    tracker.sync()
    assert tracker.rows()["test_a"].reason == "not_planned"


def test_a_closer_that_the_token_may_not_see_is_no_fix(tracker, github):
    github.disable("test_a").close(day(2), pull=7)
    github.spoil_timeline = lambda items: [x | {"closer": GraphQLError("FORBIDDEN")} for x in items]
    tracker.sync()
    assert tracker.rows()["test_a"].reason == "manual"


def test_enterprise_server_has_its_own_paths(tracker, github, monkeypatch):
    github.disable("test_a")
    monkeypatch.setenv("GITHUB_API_URL", f"{github.url}/api/v3/")
    tracker.configure()
    tracker.sync()
    assert {path for path, *_ in github.requests} == {"/api/graphql"}
    headers = github.requests[0][1]
    assert headers["X-GitHub-Api-Version"] == "2022-11-28"
    assert headers["Authorization"] == f"Bearer {TOKEN}"


def test_repositories_keep_their_own_numbers_names_and_rules(tracker, github):
    github.disable("test_a", "cuda", number=1)
    github.add("SKIP test_a (__main__.TestA)", "Platforms: cuda", repo=OTHER, number=1).close(
        day(101)
    )
    github.add("SKIP test_b[x=1]", repo=OTHER, number=2)
    tracker.configure(repos=[REPO, OTHER], repo={OTHER: {"disabled_prefix": "SKIP"}})
    tracker.sync()
    assert tracker.rows(repos=(REPO,))["test_a"].platforms == ()
    assert tracker.rows(repos=(OTHER,))["test_a"].platforms == ("cuda",)
    tracker.sync(day(102))
    assert tracker.statuses(repos=(REPO,)) == {"test_a": "disabled"}
    assert tracker.statuses(repos=(OTHER,)) == {"test_a": "reenabled", "test_b[x=1]": "disabled"}
    assert [d.target.repo for d in tracker.report(look_up, "#1").targets] == [OTHER, REPO]


def test_new_prefixes_bring_a_new_scan_and_new_rules_a_new_reading(tracker, github):
    github.add("SKIP test_a (m.T)")
    github.add("DISABLED test_b[1]")
    tracker.sync()
    assert tracker.statuses() == {"test_b[1]": "ineffective"}
    tracker.configure(repo={REPO: {"ci_rules": "none", "unstable_prefix": "SKIP"}})
    tracker.sync()
    assert tracker.statuses() == {"test_a": "unstable", "test_b[1]": "disabled"}


def test_one_bad_repository_does_not_hold_up_the_next(tracker, github):
    github.disable("test_a")
    tracker.configure(repos=["no/such", REPO])
    with pytest.raises(SourceError, match="no/such"):
        tracker.sync()
    assert tracker.statuses() == {"test_a": "disabled"}
