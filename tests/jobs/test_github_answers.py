"""Answers that GitHub documents or is reported to give: refusals, limits, nulls and timeouts."""

import difflib
import random

import pytest

from tests.fakes.github import SECONDARY_LIMIT, TOKEN, TOKEN_POLICY
from tests.fakes.graph import failure
from tests.fakes.issues import day
from tests.jobs.test_sync import many, queries
from tracker.errors import SourceError
from tracker.sources.github.batch_size import BatchSize
from tracker.store import issues

NULLS = {
    "bare": None,
    "forbidden": failure("FORBIDDEN", TOKEN_POLICY),
    "internal": failure("INTERNAL", "Something went wrong"),
}


def spoil(github, connection, position, null=None):
    """Make one entry of a connection permanently null."""

    def spoil_entry(name, place, entry):
        return null if (name, place) == (connection, position) else entry

    github.spoil_entry = spoil_entry


def fix(github):
    github.spoil_entry = lambda connection, position, entry: entry


def stored(tracker, number=1):
    with tracker.db.read() as connection:
        return issues.load_numbers(connection, tracker.repo(), [number])[0]


def bodies(tracker):
    return [(revision.at, revision.body) for revision in stored(tracker).revisions]


def batch_sizes(github):
    return [len(body["variables"]["ids"]) for body in queries(github, "Issues")]


def edited_twice(github):
    return github.disable("test_a").edit(day(2), "Platforms: mac").edit(day(4), "Platforms: win")


def as_diffs(edits):
    diffs = []
    for edit, older in zip(edits, [*edits[1:], {"diff": ""}], strict=True):
        lines = difflib.unified_diff(older["diff"].splitlines(), edit["diff"].splitlines())
        diffs.append(edit | {"diff": "\n".join(lines)})
    return diffs


@pytest.mark.parametrize("where", ["repository", 1, "rest"])
def test_a_refusal_keeps_all_of_githubs_message_and_hides_the_token(
    tracker, github, monkeypatch, where
):
    if where == "rest":
        monkeypatch.delenv("GITHUB_TOKEN")
        tracker.configure()
    github.disable("test_a")
    github.forbidden[where] = TOKEN_POLICY if where == "rest" else f"{TOKEN}: {TOKEN_POLICY}"
    with pytest.raises(SourceError):
        tracker.sync()
    assert tracker.repo().error.endswith(TOKEN_POLICY)
    assert TOKEN not in tracker.repo().error


def test_a_refusal_of_actions_keeps_githubs_message_too(cli, github):
    github.add("UNSTABLE trunk / linux / test")
    assert cli("sync").code == 0
    github.actions.refuse = lambda path: (403, {"message": f"{TOKEN}: {TOKEN_POLICY}"}, {})
    result = cli("collect")
    assert result.code == 1
    assert f"***: {TOKEN_POLICY}\n" in result.err


def test_a_saml_refusal_gives_the_page_from_its_header(tracker, github):
    page = "https://github.example/orgs/made-up/sso?authorization_request=A1"
    headers = {"X-GitHub-SSO": f"required; url={page}"}
    github.script.append((403, {"message": "Protected by SAML enforcement."}, headers))
    with pytest.raises(SourceError):
        tracker.sync()
    assert tracker.repo().error.endswith(f"SAML enforcement. Authorize it at {page}")


def test_a_refused_search_is_reported_and_the_scan_continues(tracker, github, caplog):
    github.disable("test_a")
    github.forbidden["search"] = TOKEN_POLICY
    tracker.sync()
    assert TOKEN_POLICY in caplog.text
    assert tracker.statuses() == {"test_a": "disabled"}


@pytest.mark.parametrize("also_not_found", [False, True])
def test_a_forbidden_issue_is_not_a_deleted_one(tracker, github, also_not_found):
    many(github, 3)
    tracker.sync()
    github.forbidden[1] = TOKEN_POLICY
    if also_not_found:
        not_found = [{"type": "NOT_FOUND", "path": ["nodes", 0], "message": "No such node"}]
        github.add_errors = lambda body: not_found if "ids" in body["variables"] else []
    github.requests.clear()
    with pytest.raises(SourceError, match=r"1 issue \(#1\)"):
        tracker.sync(day(102))
    assert stored(tracker).deleted_at is None
    assert batch_sizes(github) == [3]


def test_a_list_that_is_all_refused_is_not_an_empty_repository(tracker, github):
    many(github, 3)
    github.spoil_entry = lambda connection, position, entry: NULLS["forbidden"]
    with pytest.raises(SourceError):
        tracker.sync()
    assert tracker.repo().error.endswith(TOKEN_POLICY)


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        ({"Retry-After": 17}, [17, 17]),
        ({"X-RateLimit-Remaining": 9, "X-RateLimit-Reset": 2_000_000_000}, [60, 120]),
        ({"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(day(100).timestamp()) + 9}, [10, 1]),
    ],
)
@pytest.mark.parametrize(
    "body", [{"errors": [{"message": SECONDARY_LIMIT}]}, {"message": SECONDARY_LIMIT}]
)
def test_a_secondary_limit_with_status_200_is_waited_out(tracker, github, body, headers, waits):
    github.script.extend([(200, body, headers)] * 2)
    tracker.sync()
    assert tracker.clock.slept == waits


def test_a_secondary_limit_beside_data_is_waited_out_and_shrinks_nothing(tracker, github):
    many(github, 50)
    limits = [[{"message": SECONDARY_LIMIT}]]
    github.add_errors = lambda body: limits.pop() if limits and "ids" in body["variables"] else []
    tracker.sync()
    assert tracker.clock.slept == [60]
    assert batch_sizes(github) == [50, 50]


def test_an_issue_about_a_secondary_limit_is_not_a_limit(tracker, github):
    github.add("DISABLED test_a (__main__.TestA)", SECONDARY_LIMIT)
    tracker.sync()
    assert tracker.clock.slept == []


@pytest.mark.parametrize("null", NULLS)
@pytest.mark.parametrize(
    ("connection", "position"),
    [
        ("labels", 0),
        ("labels", 110),
        ("assignees", 1),
        ("assignees", 22),
        ("userContentEdits", 0),
        ("userContentEdits", 35),
        ("timelineItems", 0),
        ("timelineItems", 105),
    ],
)
def test_a_null_entry_of_an_issue_is_skipped(tracker, github, connection, position, null):
    labels = [f"label {n}" for n in range(120)]
    issue = github.disable("test_a", labels=labels, assignees=[f"user{n}" for n in range(25)])
    for n in range(110):
        issue.comment(day(1, minutes=n), "A remark")
    for n in range(40):
        issue.edit(day(2, minutes=n), f"Platforms: mac\n{n}")
    issue.close(day(3))
    spoil(github, connection, position, NULLS[null])
    tracker.sync()
    issue = stored(tracker)
    entries = len(issue.labels) + len(issue.assignees) + len(issue.events) + len(issue.revisions)
    assert entries == 120 + 25 + 111 + 41 - (connection != "userContentEdits" or position > 0)
    assert issue.created_at == day(0)
    assert issue.closed_at == day(3)
    assert issue.revisions[-1].body == "Platforms: mac\n39"


def test_an_entry_that_is_null_only_once_is_not_lost(tracker, github):
    github.disable("test_a").close(day(2)).reopen(day(4))

    def on_request(body):
        if len(queries(github, "Issues")) > 1:
            fix(github)

    spoil(github, "timelineItems", 0)
    github.on_request = on_request
    tracker.sync()
    assert [event.at for event in stored(tracker).events] == [day(2), day(4)]


def test_entries_cut_off_by_a_resource_limit_are_not_skipped(tracker, github):
    github.disable("test_a").close(day(2)).reopen(day(4))
    spoil(github, "timelineItems", 0, failure("RESOURCE_LIMITS_EXCEEDED", "Too much"))
    with pytest.raises(SourceError, match="would not send"):
        tracker.sync()


@pytest.mark.parametrize("how", ["null", "deleted", "dropped"])
def test_a_missing_original_body_invents_no_change(tracker, github, how):
    edited_twice(github)
    if how == "null":
        spoil(github, "userContentEdits", 2)
    elif how == "deleted":
        github.spoil_edits = lambda edits: [*edits[:2], edits[2] | {"diff": None}]
    else:
        github.spoil_edits = lambda edits: edits[:2]
    tracker.sync()
    assert bodies(tracker) == [
        (day(0), "Platforms: mac"),
        (day(4), "Platforms: win"),
    ]


@pytest.mark.parametrize(
    ("position", "names"),
    [
        (0, ["test_a", "test_b", "test_c", "test_c"]),
        (1, [None, "test_b", "test_c", "test_c"]),
        (3, ["test_a", "test_b", "test_b", "test_c"]),
    ],
)
def test_a_missing_rename_does_not_backdate_a_title(tracker, github, position, names):
    issue = github.disable("test_a").comment(day(1), "A remark")
    issue.rename(day(2), "DISABLED test_b (__main__.TestA)").comment(day(3), "A remark")
    issue.rename(day(4), "DISABLED test_c (__main__.TestA)").comment(day(5), "A remark")
    spoil(github, "timelineItems", position)
    tracker.sync()
    for at, name in zip([day(1.5), day(3.5), day(4.5), day(6)], names, strict=True):
        disabled = tracker.rows(until=at, statuses=("disabled",))
        assert list(disabled) == ([name] if name else [])


@pytest.mark.parametrize("null", NULLS)
def test_a_null_in_the_scan_is_found_through_rest(tracker, github, caplog, null):
    for issue in many(github, 150):
        issue.close(day(2))
    spoil(github, "scan", 120, NULLS[null])
    tracker.sync()
    assert len(tracker.rows()) == 150
    assert stored(tracker, 121).fetched_at
    assert "null entries" in caplog.text

    github.requests.clear()
    tracker.sync(day(100, hours=7))
    assert len(github.requests) == 1


@pytest.mark.parametrize("null", NULLS)
def test_a_null_in_the_changes_is_found_through_rest(tracker, github, null):
    tracker.sync()
    github.disable("test_a", at=day(100, hours=1))
    github.disable("test_b", at=day(100, hours=2))
    spoil(github, "changes", 1, NULLS[null])
    tracker.sync(day(101))
    assert sorted(tracker.rows()) == ["test_a", "test_b"]
    assert tracker.repo().watermark == day(101)


def test_a_null_in_a_search_costs_no_wait(tracker, github):
    many(github, 3)
    spoil(github, "search", 1)
    tracker.sync()
    assert len(tracker.rows()) == 3
    assert tracker.clock.slept == []


def test_edits_in_another_order_are_reported_and_sorted(tracker, github, caplog):
    edited_twice(github)
    github.spoil_edits = lambda edits: edits[::-1]
    tracker.sync()
    assert "not newest first" in caplog.text
    assert bodies(tracker) == [
        (day(0), "Platforms: linux"),
        (day(2), "Platforms: mac"),
        (day(4), "Platforms: win"),
    ]


@pytest.mark.parametrize("newest_is_null", [False, True])
def test_real_diffs_are_reported_and_never_read_as_bodies(tracker, github, caplog, newest_is_null):
    edited_twice(github)
    github.spoil_edits = as_diffs
    if newest_is_null:
        spoil(github, "userContentEdits", 0)
    tracker.sync()
    assert caplog.text.count("something other than whole bodies") == 1
    assert bodies(tracker) == [(day(0), "Platforms: win")]


def test_real_diffs_leave_the_stored_past_alone(tracker, github, caplog):
    edited_twice(github).edit(day(101), "Platforms: rocm")
    tracker.sync()
    assert "edit histories" not in caplog.text
    before = bodies(tracker)
    github.spoil_edits = as_diffs
    tracker.sync(day(102))
    tracker.sync(day(103), full=True)
    assert bodies(tracker) == [*before, (day(101), "Platforms: rocm")]


def test_a_size_that_times_out_is_remembered_by_later_polls(tracker, github):
    many(github, 1000)
    github.most_in_time = 30
    tracker.sync()
    assert len(tracker.rows()) == 1000
    assert github.timeouts <= 3

    github.timeouts = 0
    tracker.sync(day(102))  # the daily check fetches every open issue again
    assert github.timeouts <= 1


def test_an_issue_that_always_times_out_does_not_keep_the_batches_small(tracker, github):
    bad = many(github, 200)[3]
    github.on_request = lambda b: "bad_gateway" if bad.id in b["variables"].get("ids", ()) else None
    with pytest.raises(SourceError, match="would not send 1 issue"):
        tracker.sync()
    assert batch_sizes(github)[-4:-1] == [50, 50, 50]


def cost(size, count, fails):
    """The requests and the failures that fetching so many issues takes."""
    requests = 0
    failures = 0
    while count > 0:
        requests += 1
        if fails(size.value):
            failures += 1
            if size.value > 1:
                size.note_failure(size.value)
        else:
            count -= size.value
            size.note_success(size.value)
    return requests, failures


def test_a_limit_that_comes_later_costs_as_little_and_the_size_recovers_after_it():
    size = BatchSize()
    cost(size, 1000, fails=lambda count: False)
    _, failures = cost(size, 1000, fails=lambda count: count > 30)
    assert failures <= 3
    cost(size, 3000, fails=lambda count: False)
    assert size.value == 50


@pytest.mark.parametrize("seed", range(5))
def test_random_failures_do_not_collapse_the_size(seed):
    luck = random.Random(seed)
    requests, _ = cost(BatchSize(), 50_000, fails=lambda count: luck.random() < 0.1)
    assert requests < 2000  # twice as many as with no failure
