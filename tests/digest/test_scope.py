"""A new parser, or new rules, change how the past reads. That is not news."""

from contextlib import closing

import pytest

from jobs import digest as job
from tests.digest.test_digests import made, news, subscribe, tick
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tracker.store import repos
from tracker.store.opening import open_database
from tracker.store.tables import targets

DIGESTS = [{"name": "all"}]


def restart(tracker):
    """Opening the database is what reads the issues again."""
    with closing(open_database(tracker.runtime.settings)):
        pass


@pytest.mark.usefixtures("both_databases")
def test_a_new_parser_brings_no_false_news_and_hides_no_real_news(tracker, github):
    github.disable("test_stays", at=day(90))
    github.disable("test_fixed", at=day(90)).close(day(107))
    github.disable("test_told", at=day(100))
    github.disable("test_untold", at=day(108))
    with tracker.db.write() as connection:
        repo = repos.ensure(connection, REPO, tracker.runtime.settings.rules(REPO))
    subscribe(tracker)
    tracker.sync(day(105))
    # The last digest is made from what an older parser left: targets under other keys.
    with tracker.db.write() as connection:
        repos.update(connection, repo, parser_version=0)
        connection.execute(targets.update().values(key="old " + targets.c.key))
    job.make_due(tracker.runtime)
    old_id = tracker.rows()["test_stays"].id

    restart(tracker)
    tick(tracker, day(112))

    assert tracker.rows()["test_stays"].id != old_id
    before, after = made(tracker)
    assert news(before) == [("new", "test_told")]
    assert news(after) == [("new", "test_untold"), ("reenabled", "test_fixed")]
    assert after.start == before.end
    assert after.facts["totals"] == {"start": 3, "end": 3}


def test_other_rules_bring_no_false_news_and_hide_no_real_news(tracker, github):
    github.add("DISABLED test_ignored_by_pytorch(__main__.TestA)", at=day(90))
    github.disable("test_untold", at=day(100))
    subscribe(tracker)

    tracker.configure(digests=DIGESTS, repo={REPO: {"ci_rules": "none"}})
    restart(tracker)
    tick(tracker, day(105))

    (digest,) = made(tracker)
    assert news(digest) == [("new", "test_untold")]
    assert digest.facts["totals"] == {"start": 1, "end": 2}


@pytest.mark.parametrize("scan_has_begun", [False, True])
def test_the_old_issues_of_a_new_prefix_are_not_news(tracker, github, scan_has_begun):
    github.add("SKIP test_old (__main__.TestA)", at=day(90))
    github.add("SKIP test_untold (__main__.TestA)", at=day(107))
    subscribe(tracker)
    tracker.sync(day(105))

    tracker.configure(digests=DIGESTS, repo={REPO: {"disabled_prefix": "SKIP"}})
    restart(tracker)
    if scan_has_begun:
        repo = tracker.repo()
        with tracker.db.write() as connection:
            repos.update(connection, repo, access="token", scan_started_at=day(105))
    job.make_due(tracker.runtime)
    tick(tracker, day(112))

    before_the_scan, after_the_scan = made(tracker)
    assert news(before_the_scan) == []
    assert news(after_the_scan) == [("new", "test_untold")]
    assert after_the_scan.facts["totals"] == {"start": 1, "end": 2}
