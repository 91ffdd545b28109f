"""A date means the same instant on every machine."""

import time
from datetime import datetime

import pytest

from tests.fakes.issues import day
from tracker.errors import SourceError
from tracker.sources.github.nodes import to_stub
from tracker.sources.saved.dates import DateReader
from tracker.subscription import Subscription
from tracker.times import iso, parse_instant

# POSIX rules, which need no zone files. The last calls its zone UTC, though it is not.
ZONES = ["UTC0", "PST8PDT,M3.2.0,M11.1.0", "GMT0BST,M3.5.0/1,M10.5.0", "CST-8", "UTC-3"]
TEN_IN_UTC = datetime.fromisoformat("2026-05-20T10:00:00Z")


@pytest.fixture(autouse=True, params=ZONES)
def _machine_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def read(text):
    return DateReader(order=None, now=day(100)).read(text)


@pytest.mark.parametrize(
    "text",
    [
        "2026-05-20 10:00",
        "May 20, 2026 10:00",
        "May 20, 2026 10:00 UTC",
        "20 May 2026 10:00 GMT",
        "20 May 2026 10:00Z",
        "20 May 2026 12:00 GMT+2",
        "20 May 2026 05:00 -0500 (CST)",
        "20 May 2026 03:00 -0700 (PST)",
        "1779271200",
        "46162.4166667",
    ],
)
def test_a_saved_date_is_in_utc_or_at_its_offset(text):
    assert read(text) == TEN_IN_UTC


@pytest.mark.parametrize("name", ["PST", "PDT", "BST", "CST"])
def test_a_zones_name_is_refused_even_if_it_is_the_machines(name):
    with pytest.raises(SourceError, match="is not a date"):
        read(f"2026-05-20 10:00 {name}")


def test_a_typed_time_with_no_zone_is_in_utc():
    assert parse_instant("2026-05-20T10:00") == TEN_IN_UTC


def test_a_servers_time_with_no_zone_is_in_utc():
    stub = to_stub({"id": "I", "number": 1, "title": "A", "updatedAt": "2026-05-20T10:00:00"})
    assert stub.updated_at == TEN_IN_UTC


def test_a_digests_slot_is_in_its_own_zone():
    digest = Subscription(name="x", every="day", at="19:00", timezone="Asia/Tokyo")
    assert iso(digest.next_slot(TEN_IN_UTC)) == "2026-05-21T10:00:00Z"
