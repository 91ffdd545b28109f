"""What digests say of skips in source, and of a source that has not been read."""

import json

import pytest

from tests.digest.test_digests import made, message, subscribe, tick
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tracker.records import Citation, DatedSkip
from tracker.store import repos, skips

pytestmark = pytest.mark.usefixtures("both_databases")


def skip(start, end=None, issue=1):
    return DatedSkip(
        citation=Citation(issue=issue, path="t.py", line=3),
        start=start,
        end=end,
        added_in="aaa",
        removed_in="bbb" if end else "",
    )


def collect(tracker, *history):
    """Store what `collect` would on reading these skips from git."""
    with tracker.db.write() as connection:
        repo = repos.find(connection, REPO)
        skips.record_history(connection, repo, list(history), tracker.clock.now())


def weeks(tracker, *days):
    for number in days:
        tick(tracker, day(number))


def news_in_subjects(tracker):
    return [digest.subject.rpartition("; ")[2] for digest in made(tracker)]


@pytest.mark.parametrize("title", ["test_a (__main__.TestA)", "test_a(__main__.TestA)"])
def test_a_late_skip_and_its_removal_are_each_told_once(tracker, github, title):
    """CI ignores the second title, so that test has no episode."""
    github.add(f"DISABLED {title}", at=day(1)).close(day(5))
    subscribe(tracker)
    collect(tracker, skip(day(100), day(114)))

    weeks(tracker, 105, 112, 119, 126)

    added, _, removed, _ = made(tracker)
    assert news_in_subjects(tracker) == [
        "1 newly skipped",
        "no changes",
        "1 no longer skipped",
        "no changes",
    ]
    assert added.subject.startswith("all: 1 test not running (0 by issue, 1 in source)")
    assert added.facts["not_running"] == {"start": 0, "end": 1}
    assert added.facts["totals"] == {"start": 0, "end": 0}
    assert "/commit/aaa" in added.text
    assert removed.facts["in_source"] == {"start": 1, "end": 0}
    assert "/commit/bbb" in removed.text


def test_a_skip_that_comes_and_goes_in_one_period_has_both_rows(tracker, github):
    github.disable("test_a").close(day(5))
    subscribe(tracker)
    collect(tracker, skip(day(100), day(102)))

    weeks(tracker, 105, 112)

    assert news_in_subjects(tracker) == ["1 disabled and then re-enabled", "no changes"]
    facts = made(tracker)[0].facts
    assert (len(facts["skips_added"]), len(facts["skips_removed"])) == (1, 1)


def test_a_move_is_not_also_a_new_skip(tracker, github):
    github.disable("test_a").close(day(100))
    subscribe(tracker)
    collect(tracker, skip(day(100, minutes=-1)))

    weeks(tracker, 105)

    assert news_in_subjects(tracker) == ["1 moved to source"]
    assert "1 in source), as before" in made(tracker)[0].text


def test_the_first_collect_finds_old_skips_and_loses_no_test(tracker, github):
    github.disable("test_a").close(day(5))
    subscribe(tracker)
    collect(tracker, skip(day(5)))

    weeks(tracker, 105, 112)

    assert news_in_subjects(tracker) == ["1 found in source", "no changes"]
    assert made(tracker)[0].facts["not_running"] == {"start": 1, "end": 1}


def test_a_removal_learnt_late_is_told_once(tracker, github):
    github.disable("test_a").close(day(5))
    subscribe(tracker)
    collect(tracker, skip(day(5)))
    weeks(tracker, 105)
    collect(tracker, skip(day(5), day(104)))

    weeks(tracker, 112, 119)

    assert news_in_subjects(tracker)[1:] == ["1 no longer skipped", "no changes"]
    assert "reported late" in made(tracker)[1].text


def test_a_skipped_test_that_leaves_the_filter_keeps_its_skip(tracker, github):
    issue = github.disable("test_a", labels=["module: nn"]).close(day(5))
    issue.then("labeled", day(107), labels=["module: fx"])
    subscribe(tracker, owners=["nn"])
    collect(tracker, skip(day(100)))

    weeks(tracker, 105, 112)

    first, second = made(tracker)
    assert first.facts["in_source"]["end"] == 1
    assert second.facts["in_source"]["end"] == 0
    assert second.facts["skips_removed"] == []


def test_every_form_says_once_that_the_source_was_not_checked(tracker, github):
    github.disable("test_a").close(day(95))
    tracker.sync(day(100))

    unread = message(tracker, day(93))
    collect(tracker)
    read = message(tracker, day(93))

    for form in ("text", "markdown", "html", "slack"):
        assert json.dumps(getattr(unread, form)).count("were not checked") == 1
        assert "were not checked" not in json.dumps(getattr(read, form))
