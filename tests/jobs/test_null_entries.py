"""Null entries from GitHub erase no stored data, and readers of the data get a warning."""

import json
from dataclasses import replace

import pytest

from tests.fakes.github import TOKEN_POLICY
from tests.fakes.issues import day
from tests.jobs.test_github_answers import NULLS, as_diffs, edited_twice, fix, spoil, stored
from tests.jobs.test_sync import many
from tracker.errors import SourceError
from tracker.records import Gap
from tracker.reports.service.health import UNLISTED_NOTICE
from tracker.sources.github.queries import CONNECTIONS


def spoil_all(github, connections, null=None):
    github.spoil_entry = lambda name, position, entry: null if name in connections else entry


def with_a_long_life(github):
    issue = github.disable("test_old", labels=("module: nn", "triaged"), assignees=("ann", "bo"))
    issue.comment(day(1), "A remark").edit(day(2), "Platforms: mac")
    issue.rename(day(3), "DISABLED test_a (__main__.TestA)").edit(day(4), "Platforms: win")
    return issue.close(day(5), pull=6).reopen(day(50))


def requests_of_a_poll(tracker, github, at):
    github.requests.clear()
    tracker.sync(at)
    return len(github.requests)


@pytest.mark.usefixtures("both_databases")
@pytest.mark.parametrize("null", ["bare", "forbidden"])
def test_null_entries_erase_nothing_and_a_later_fetch_fills_them(
    tracker, github, cli, caplog, null
):
    with_a_long_life(github).close(day(100, hours=1), pull=7)
    tracker.sync()
    before = stored(tracker)

    spoil_all(github, CONNECTIONS, NULLS[null])
    tracker.sync(day(100, hours=2))
    kept = stored(tracker)
    assert kept.events[:-1] == before.events
    assert kept.closed_at == day(100, hours=1)
    assert kept.revisions == before.revisions
    assert kept.labels == before.labels
    assert kept.assignees == before.assignees
    assert tracker.rows()["test_a"].episodes == 2
    assert "#1 have null entries" in caplog.text
    assert (TOKEN_POLICY in caplog.text) == (null == "forbidden")
    assert "The history of 1 issue is approximate" in cli("list").err
    assert requests_of_a_poll(tracker, github, day(100, hours=3)) == 1

    fix(github)
    tracker.sync(day(102))
    assert stored(tracker).events[:-1] == before.events
    assert stored(tracker).events[-1].url.endswith("/pull/7")
    assert "approximate" not in cli("list").err


@pytest.mark.parametrize(
    ("connection", "position"),
    [
        ("labels", 0),
        ("assignees", 1),
        *[("userContentEdits", position) for position in range(3)],
        *[("timelineItems", position) for position in range(5)],
    ],
)
def test_no_single_null_entry_changes_a_stored_issue(tracker, github, connection, position):
    with_a_long_life(github).close(day(60))
    tracker.sync()
    before = stored(tracker)
    spoil(github, connection, position)
    for at in (day(102), day(104)):
        tracker.sync(at, full=True)
        assert stored(tracker) == replace(before, fetched_at=at, gap=Gap.NULL_ENTRIES)


def test_changes_behind_null_entries_are_added_to_the_stored_past(tracker, github):
    issue = with_a_long_life(github).close(day(101)).reopen(day(103))
    issue.rename(day(105), "DISABLED test_b (__main__.TestA)").edit(day(105), "Platforms: rocm")
    tracker.sync()
    before = stored(tracker)
    spoil_all(github, CONNECTIONS)
    for days in (102, 104, 106):
        tracker.sync(day(days))
    after = stored(tracker)
    assert [event.at for event in after.events] == [day(n) for n in (1, 5, 50, 101, 103)]
    assert after.revisions[:-1] == before.revisions
    assert after.revisions[-1] == (day(105), "DISABLED test_b (__main__.TestA)", "Platforms: rocm")


def test_an_inferred_reopen_is_replaced_by_the_real_one(tracker, github):
    github.disable("test_a").close(day(5)).reopen(day(50)).comment(day(51), "A remark")
    spoil(github, "timelineItems", 1)
    tracker.sync()
    spoil(github, "timelineItems", 2)
    tracker.sync(day(102))
    assert [event.at for event in stored(tracker).events] == [day(5), day(50), day(51)]


def test_a_null_entry_in_one_list_does_not_affect_other_lists(tracker, github):
    with_a_long_life(github).then("labeled", day(101), labels=["triaged"])
    tracker.sync()
    spoil(github, "timelineItems", 0)
    tracker.sync(day(102))
    assert stored(tracker).labels == ("triaged",)


def test_a_token_improves_the_history_despite_a_null_entry(tracker, github, monkeypatch):
    with_a_long_life(github)
    with monkeypatch.context() as patch:
        patch.delenv("GITHUB_TOKEN")
        tracker.configure()
        tracker.sync()
    tracker.configure()
    spoil(github, "timelineItems", 0)
    tracker.sync(day(101))
    assert list(tracker.rows(until=day(1), statuses=("disabled",))) == ["test_old"]


@pytest.mark.parametrize("null", ["bare", "forbidden"])
@pytest.mark.parametrize("connection", CONNECTIONS)
def test_the_doctor_warns_of_null_entries(cli, github, connection, null):
    with_a_long_life(github)
    spoil_all(github, [connection], NULLS[null])
    rows = json.loads(cli("doctor", "--deep", "--format", "json").out)
    by_name = {row["check"]: row for row in rows}
    for query in ("issues", connection):
        row = by_name[f"query {query} pytorch/pytorch"]
        assert row["result"] == "warning"
        assert ("forbids access" in row["message"]) == (null == "forbidden")


def hide(github, issue, null=None):
    """Make GraphQL permanently send null for this issue, in every list and when asked by id."""
    github.always_null.add(issue.number)
    if null is NULLS["forbidden"]:
        github.forbidden[issue.number] = TOKEN_POLICY
    github.spoil_entry = lambda _, __, entry: null if entry.get("id") == issue.id else entry


def listed(tracker):
    return sorted(key.split()[0] for key in tracker.lists()["disabled-tests-condensed"])


def rest_listings(github):
    return sum(path.endswith("/issues") for path, _, _ in github.requests)


def test_lists_that_are_all_null_are_read_through_rest(tracker, github):
    many(github, 3)
    spoil_all(github, ["scan", "search", "changes"])
    tracker.sync()
    assert len(listed(tracker)) == 3


@pytest.mark.parametrize("behind_it", ["untracked", "vanished"])
def test_a_null_entry_that_hides_nothing_tracked_blocks_no_list(tracker, github, behind_it):
    github.disable("test_a")
    hide(github, github.add("A question" if behind_it == "untracked" else "DISABLED spam"))
    if behind_it == "vanished":
        github.hidden_from_rest.add(2)
    tracker.sync()
    assert listed(tracker) == ["test_a"]
    assert not tracker.lists()["disabled-jobs"]
    assert requests_of_a_poll(tracker, github, day(100, hours=1)) == 1


@pytest.mark.usefixtures("both_databases")
@pytest.mark.parametrize("null", ["bare", "forbidden"])
def test_an_issue_that_is_always_null_is_followed_through_rest(tracker, github, null):
    github.disable("test_a")
    issue = github.disable("test_b").close(day(103)).reopen(day(105))
    hide(github, issue, NULLS[null])
    tracker.sync()
    assert listed(tracker) == ["test_a", "test_b"]
    assert stored(tracker, 2).fetched_at is None
    assert requests_of_a_poll(tracker, github, day(100, hours=1)) == 1

    tracker.sync(day(102))  # the daily check
    tracker.sync(day(104))
    assert listed(tracker) == ["test_a"]

    fix(github)
    github.always_null.clear()
    github.forbidden.clear()
    tracker.sync(day(106))
    assert listed(tracker) == ["test_a", "test_b"]
    assert [event.inferred for event in stored(tracker, 2).events] == [False, False]


@pytest.mark.parametrize("null", ["bare", "forbidden"])
def test_a_stored_issue_that_vanishes_counts_as_deleted_unless_refused(tracker, github, null):
    github.disable("test_a")
    issue = github.disable("test_b")
    tracker.sync()
    hide(github, issue, NULLS[null])
    github.hidden_from_rest.add(issue.number)
    if null == "bare":
        tracker.sync(day(101), full=True)
        assert listed(tracker) == ["test_a"]
    else:
        with pytest.raises(SourceError, match="would not send"):
            tracker.sync(day(101), full=True)
        assert listed(tracker) == ["test_a", "test_b"]


def test_a_scan_reads_rest_once_and_a_later_scan_only_since_then(tracker, github):
    many(github, 250)
    github.spoil_entry = lambda name, place, entry: (
        None if name == "scan" and place in (5, 205) else entry
    )
    tracker.sync()
    assert len(listed(tracker)) == 250
    assert rest_listings(github) == 3

    github.requests.clear()
    tracker.sync(day(107), full=True)
    assert rest_listings(github) == 1


def test_lists_are_refused_until_rest_has_been_read_and_the_reading_resumes(tracker, github, cli):
    tracker.sync()
    for number in range(250):
        github.disable(f"test_{number}", at=day(101))
    spoil(github, "scan", 5)
    refusal = (403, {"message": TOKEN_POLICY}, {})
    github.on_request = lambda body: refusal if rest_listings(github) == 3 else None
    with pytest.raises(SourceError, match="refused access"):
        tracker.sync(day(102), full=True)
    exported = cli("export", "lists")
    assert exported.code == 1
    assert UNLISTED_NOTICE in exported.err

    github.requests.clear()
    tracker.sync(day(103))
    assert rest_listings(github) == 1
    assert len(listed(tracker)) == 250
    assert UNLISTED_NOTICE not in cli("list").err


def test_edits_that_are_not_bodies_count_as_approximate_at_no_cost(tracker, github, cli):
    edited_twice(github).close(day(5))
    github.disable("test_b").close(day(5))
    github.spoil_edits = as_diffs
    tracker.sync()
    notice = cli("list").err
    assert "The history of 1 issue is approximate" in notice
    assert "not whole bodies" in notice
    assert "GITHUB_TOKEN" not in notice
    assert requests_of_a_poll(tracker, github, day(100, hours=1)) == 1
    assert requests_of_a_poll(tracker, github, day(102)) == 1

    github.spoil_edits = lambda edits: edits
    tracker.sync(day(103), full=True)
    assert "approximate" not in cli("list").err
