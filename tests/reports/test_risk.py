"""Relapse risk learns from one repository, and only from what was known at the time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.risk import Brier, evaluate
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.reports.worlds import forget
from tests.support import examples
from tracker.filters import Filter
from tracker.history.risk import Sample, Situation, situation_of
from tracker.history.state import NOT_RUNNING
from tracker.records import Citation, DatedSkip
from tracker.reports.evidence.risk import learn, relapse_risk
from tracker.reports.reader import reading
from tracker.reports.rows import standings
from tracker.store import skips

pytestmark = pytest.mark.usefixtures("both_databases")

FIRST = Situation(episode=1, is_long=False)
LONG_FIRST = Situation(episode=1, is_long=True)


def add_test(github, name, opened, *toggles, **details):
    """An issue that is opened on one day, and closed and reopened in turn on the others."""
    issue = github.disable(name, at=day(opened), **details)
    for position, days in enumerate(toggles):
        issue.then("reopened" if position % 2 else "closed", day(days))
    return issue


def add_enough_history(github):
    """Thirty tests that come back on day 1, for good."""
    lines = "\n".join(f"test_old_{number} (m.TestA)" for number in range(30))
    body = f"disable the following tests:\n```\n{lines}\n```"
    github.add("DISABLED MULTIPLE tests", body, at=day(0)).close(day(1))


def add_skip(tracker, issue, start, end=None):
    citation = Citation(issue.number, "t.py", 1, "test_a")
    skip = DatedSkip(citation=citation, start=start, end=end, added_in="c")
    repo = tracker.repo()
    with tracker.db.write() as connection:
        skips.record_history(connection, repo, [skip], repo.as_of)


def samples(tracker, at, repo=REPO):
    with reading(tracker.db) as reader:
        return learn(reader, repo, at).samples


def risks(tracker, at):
    with reading(tracker.db) as reader:
        off = standings(reader, Filter(statuses=NOT_RUNNING, until=at))
        return {history.identity.key: relapse_risk(reader, history, at) for history, _ in off}


def situation(tracker, at):
    [(_, state)] = tracker.report(standings, statuses=NOT_RUNNING, until=at)
    return situation_of(state, at)


def test_a_relapse_is_a_new_episode_within_thirty_days(tracker, github):
    add_test(github, "test_just_within", 0, 1, 31)
    add_test(github, "test_too_late", 0, 1, 31.01)
    add_test(github, "test_never", 0, 1)
    tracker.sync(day(100))

    assert samples(tracker, day(100)) == {FIRST: Sample(reenables=3, relapses=1)}


def test_a_reenable_counts_only_after_thirty_days_even_if_it_has_relapsed(tracker, github):
    add_test(github, "test_a", 0, 1, 2)
    tracker.sync(day(100))

    assert samples(tracker, day(31, seconds=-1)) == {}
    assert samples(tracker, day(31)) == {FIRST: Sample(reenables=1, relapses=1)}


def test_reenables_are_grouped_by_episode_and_time_off(tracker, github):
    add_test(github, "test_a", 0, 30, 31, 32, 33, 34, 35, 36)
    tracker.sync(day(100))

    assert samples(tracker, day(100)) == {
        LONG_FIRST: Sample(reenables=1, relapses=1),
        Situation(episode=2, is_long=False): Sample(reenables=1, relapses=1),
        Situation(episode=3, is_long=False): Sample(reenables=2, relapses=1),
    }


def test_nothing_is_learnt_beyond_the_repositorys_last_poll(tracker, github):
    add_test(github, "test_a", 0, 1, 20)
    tracker.sync(day(10))

    assert samples(tracker, day(100)) == {}


def test_another_repository_teaches_nothing(tracker, github):
    add_enough_history(github)
    add_test(github, "test_a", 0, 1, 2, repo="made/up")
    tracker.configure(repos=f"{REPO},made/up")
    tracker.sync(day(100))

    assert samples(tracker, day(100), "made/up") == {FIRST: Sample(reenables=1, relapses=1)}
    assert list(risks(tracker, day(100)).values()) == [None]


def test_a_job_teaches_nothing_and_has_no_risk(tracker, github):
    add_enough_history(github)
    github.add("DISABLED pull / linux / test (a)", at=day(0)).close(day(1)).reopen(day(2))
    tracker.sync(day(100))

    assert samples(tracker, day(100)) == {FIRST: Sample(reenables=30, relapses=0)}
    assert list(risks(tracker, day(100)).values()) == [None]


def test_a_skip_that_takes_over_continues_the_episode(tracker, github):
    issue = add_test(github, "test_a", 0, 10)
    tracker.sync(day(100))
    add_skip(tracker, issue, start=day(9), end=day(50))

    assert situation(tracker, day(29)) == FIRST
    assert situation(tracker, day(30)) == LONG_FIRST
    assert samples(tracker, day(79)) == {}
    assert samples(tracker, day(80)) == {LONG_FIRST: Sample(reenables=1, relapses=0)}


def test_a_later_skip_counts_its_own_time_off(tracker, github):
    issue = add_test(github, "test_a", 0, 10)
    tracker.sync(day(100))
    add_skip(tracker, issue, start=day(50))

    assert situation(tracker, day(79)) == FIRST
    assert situation(tracker, day(80)) == LONG_FIRST


def test_a_skip_with_no_episode_counts_as_a_first_one(tracker, github):
    issue = github.add("DISABLED test_a(__main__.TestA)", at=day(0))
    tracker.sync(day(100))
    add_skip(tracker, issue, start=day(5))

    assert [row.episodes for row in tracker.rows().values()] == [0]
    assert situation(tracker, day(6)) == FIRST


pauses = st.sampled_from([0.02, 1, 14, 29, 30, 31, 45])
lives = st.lists(st.lists(pauses, min_size=1, max_size=8), min_size=1, max_size=6)


@examples(12)
@given(lives, st.integers(31, 120))
def test_a_later_sync_gives_the_same_risks_at_the_same_instant(tracker, github, lives, days):
    github.reset()
    forget(tracker)
    add_enough_history(github)
    add_test(github, "test_off_until_later", 2, days + 1, days + 2)
    for number, life in enumerate(lives):
        toggles = [sum(life[: position + 1]) for position in range(len(life))]
        add_test(github, f"test_{number}", *toggles)

    tracker.sync(day(days))
    known_then = risks(tracker, day(days))
    tracker.sync(day(400))
    known_later = risks(tracker, day(days))

    assert known_then
    assert None not in known_then.values()
    # A test that was closed minutes ago is off in hindsight, if it was reopened within the hour.
    assert known_then.items() <= known_later.items()


def test_the_benchmark_scores_a_forecast_against_what_followed(tracker, github):
    add_enough_history(github)
    add_test(github, "test_a", 40, 50, 55)
    tracker.sync(day(100))

    with reading(tracker.db) as reader:
        later, as_reenabled, as_listed = evaluate(reader, since=day(24))

    assert list(later.by_day) == [day(31), day(38), day(45)]
    assert list(as_reenabled.by_day) == [day(45)]
    assert list(as_listed.by_day) == [day(45)]
    assert Brier.of(as_listed.forecasts) == Brier(product=1, by_number=1, overall=1)
