from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tracker.subscription import Subscription
from tracker.times import iso, parse_instant


def slots(start, count, **options):
    subscription, at, found = Subscription(name="x", **options), parse_instant(start), []
    for _ in range(count):
        at = subscription.next_slot(at)
        assert (
            subscription.latest_slot(at) == at > subscription.latest_slot(at - timedelta(seconds=1))
        )
        found.append(iso(at)[:16])
    return found


@pytest.mark.parametrize(
    ("start", "options", "expected"),
    [
        ("2026-03-06", {"every": "weekday"}, ["2026-03-06T09:00", "2026-03-09T09:00"]),
        ("2026-03-01", {"day": "Tuesday"}, ["2026-03-03T09:00", "2026-03-10T09:00"]),
        ("2026-02-01", {"every": "month", "day": 31}, ["2026-02-28T09:00", "2026-03-31T09:00"]),
        (
            "2026-03-01",
            {"timezone": "Asia/Tokyo", "at": "8:00"},
            ["2026-03-01T23:00", "2026-03-08T23:00"],
        ),
    ],
)
def test_slots(start, options, expected):
    assert slots(start, 2, **options) == expected


@pytest.mark.parametrize("at", ["01:30", "02:30"])
def test_a_year_of_daily_slots_has_one_a_day_through_both_clock_changes(at):
    found = slots("2026-01-01", 365, every="day", at=at, timezone="America/Los_Angeles")
    assert {(b - a).days for a, b in pairwise(datetime.fromisoformat(x).date() for x in found)} == {
        1
    }
