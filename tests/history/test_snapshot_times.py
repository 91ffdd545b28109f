"""An exact time replaces a date alone, whichever comes first."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import permutations

import pytest

from tracker.history.snapshots import merge_snapshot
from tracker.records import EventKind, Snapshot


def at(day, hour=0, second=0):
    return datetime(2026, 1, day, hour, 0, second, tzinfo=UTC)


def state(created, closed, updated=None, **fields):
    return Snapshot(
        number=1,
        title="DISABLED test_a (__main__.TestA)",
        created_at=created,
        closed_at=closed,
        updated_at=updated or closed,
        **fields,
    )


def merged(snapshots):
    issue = None
    for snapshot in snapshots:
        issue = merge_snapshot(issue, snapshot, url="") or issue
    return issue


def history(issue):
    return [(event.kind, event.at) for event in issue.events]


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize(
    ("days_alone", "closed"),
    [
        (state(at(2), at(2, second=1)), at(2, 15)),
        (state(at(2), at(2, second=1), updated=at(9)), at(2, 15)),
        (state(at(2), at(5)), at(5, 15)),
    ],
)
def test_exact_times_win_in_either_order(days_alone, closed, is_live):
    exact = state(at(2, 9), closed, is_live=is_live)
    for order in permutations([days_alone, exact]):
        issue = merged(order)
        assert issue.created_at == at(2, 9)
        assert history(issue) == [(EventKind.CLOSED, closed)]
        assert merged([*order, *order]) == issue


@pytest.mark.parametrize("updated", [at(2, second=1), at(9)])
def test_they_also_win_when_the_issue_was_seen_open_that_day(updated):
    days_alone = state(at(2), at(2, second=1), updated)
    still_open = state(at(2, 9), None, updated=at(2, 10))
    for order in permutations([days_alone, still_open, state(at(2, 9), at(2, 15))]):
        assert history(merged(order)) == [(EventKind.CLOSED, at(2, 15))]


def test_the_exact_state_still_brings_its_title():
    exact = replace(state(at(2, 9), at(2, 15)), title="Fixed")
    assert merged([state(at(2), at(2, second=1)), exact]).title == "Fixed"


def test_a_poll_that_sees_it_open_reopens_it():
    polled = state(at(2, 9), None, updated=at(2, 10), is_live=True)
    assert merged([state(at(2), at(2, second=1)), polled]).closed_at is None


def test_two_exact_closes_on_one_day_stay_two():
    issue = merged([state(at(2, 9), at(2, 11)), state(at(2, 9), at(2, 15))])
    assert len(issue.events) == 3
