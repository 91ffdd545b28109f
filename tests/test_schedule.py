from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tracker.subscription import Subscription
from tracker.times import iso, parse_instant

DAILY_IN_LA = {"every": "day", "timezone": "America/Los_Angeles"}


def slots(start, count, **options):
    """The next slots, each checked to be the latest one from its own instant on."""
    subscription = Subscription(name="x", **options)
    at = parse_instant(start)
    instants = []
    for _ in range(count):
        at = subscription.next_slot(at)
        assert subscription.latest_slot(at) == at
        assert subscription.latest_slot(at - timedelta(seconds=1)) < at
        instants.append(iso(at)[:16])
    return instants


@pytest.mark.parametrize(
    ("start", "options", "expected"),
    [
        ("2026-03-06", {"every": "weekday"}, ["2026-03-06T09:00", "2026-03-09T09:00"]),
        ("2026-03-01", {"day": "Tuesday"}, ["2026-03-03T09:00", "2026-03-10T09:00"]),
        ("2026-02-01", {"every": "month", "day": 31}, ["2026-02-28T09:00", "2026-03-31T09:00"]),
        ("2028-02-01", {"every": "month", "day": 30}, ["2028-02-29T09:00", "2028-03-30T09:00"]),
        ("2026-01-01T09:00", {"every": "month"}, ["2026-02-01T09:00", "2026-03-01T09:00"]),
        # 02:30 does not exist on 8 March, and 01:30 comes twice on 1 November.
        ("2026-03-08", {"at": "02:30", **DAILY_IN_LA}, ["2026-03-08T10:30", "2026-03-09T09:30"]),
        ("2026-11-01", {"at": "01:30", **DAILY_IN_LA}, ["2026-11-01T08:30", "2026-11-02T09:30"]),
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
    dates = [
        datetime.fromisoformat(slot).date()
        for slot in slots("2026-01-01", 365, at=at, **DAILY_IN_LA)
    ]
    gaps = {(later - earlier).days for earlier, later in pairwise(dates)}
    assert gaps == {1}
