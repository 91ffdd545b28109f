"""Whatever happens to the issues, each digest leads from one `list` to the next."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.fakes.issues import day
from tests.reports.worlds import TOGGLE, begin, filters, worlds
from tests.support import examples
from tracker.digest.compose import Composer
from tracker.digest.ledger import Ledger
from tracker.filters import Filter
from tracker.history.state import DISABLED_OR_UNSTABLE
from tracker.parsing import Kind
from tracker.reports.reader import reading
from tracker.reports.rows import list_targets

pytestmark = pytest.mark.usefixtures("both_databases")

TEST_A = "DISABLED test_a (__main__.TestA)"


def listed_as_off(reader, filters):
    """The ids that `list` gives, for tests and for jobs."""
    off = {Kind.TEST: set(), Kind.JOB: set()}
    for row in list_targets(reader, replace(filters, statuses=DISABLED_OR_UNSTABLE)):
        off[row.kind].add(row.id)
    return off


def check(summary, before, after):
    """Hold the totals to two lists, and each target's rows to the difference between them."""
    assert summary.totals.start == len(before)
    assert summary.totals.end == len(after)

    starts = Counter(row.target for row in summary.new + summary.again)
    ends = Counter(row.target for row in summary.reenabled + summary.skipped_in_source)
    assert starts - ends == Counter(after - before)
    assert ends - starts == Counter(before - after)


def check_end_states(digest, off):
    """Each test and job that changed is shown once, in a list that fits its state at the end."""
    shown = [
        (name, row.target)
        for name, rows in digest.at_end.items()
        for row in rows
        if name != "platform_changes"
    ]
    changed = digest.changes + digest.jobs.changes + digest.stability_changes
    assert sorted(target for _, target in shown) == sorted({row.target for row in changed})
    for name, target in shown:
        if name != "jobs":
            assert (target in off) is (name in ("new", "again"))


@examples(25)
@given(
    world=worlds,
    minutes=st.lists(st.integers(0, 2400), max_size=5).map(sorted),
    filters=filters,
    lag=st.sampled_from([0, 25]),
)
# A close that is told and then undone, and a test that leaves the filter while it is off.
@example(
    world=[(TEST_A, "", 0, [(200, TOGGLE), (20, TOGGLE)])],
    minutes=[100, 210],
    filters=Filter(),
    lag=0,
)
@example(
    world=[(TEST_A, "", 0, [(200, ("labeled", {"labels": []}))])],
    minutes=[100],
    filters=Filter(owners=("nn",)),
    lag=0,
)
def test_each_digest_leads_from_the_last_list_to_the_next(
    tracker, github, world, minutes, filters, lag
):
    begin(tracker, github, world)
    github.lag = timedelta(minutes=lag)
    instants = [day(0, minutes=minute) for minute in minutes] + [day(6)]

    tracker.sync(day(-1))
    with reading(tracker.db) as reader:
        ledger = Composer(reader, tracker.runtime.settings, filters, day(-1)).ledger_at(day(-1))
        before = listed_as_off(reader, filters)

    for at in instants:
        tracker.sync(at)
        told = Ledger.model_validate(ledger.model_dump(mode="json"))  # as it is stored
        with reading(tracker.db) as reader:
            composer = Composer(reader, tracker.runtime.settings, filters, at)
            digest, ledger = composer.after("all", told)
            # Listed now, as its readers would: a listing that lags changes this instant later.
            after = listed_as_off(reader, filters)

        assert digest.start == told.cutoff
        check(digest, before[Kind.TEST], after[Kind.TEST])
        check(digest.jobs, before[Kind.JOB], after[Kind.JOB])
        assert len(digest.counted.by_issue) == digest.totals.end
        assert len(digest.counted.jobs) == digest.jobs.totals.end
        check_end_states(digest, after[Kind.TEST])
        before = after


def test_changes_that_cancel_out_each_have_their_row(tracker, github):
    """The totals cannot show these, nor a true row that a correction has replaced."""
    github.disable("test_a", at=day(95)).close(day(96)).reopen(day(97))
    tracker.sync(day(100))

    with reading(tracker.db) as reader:
        composer = Composer(reader, tracker.runtime.settings, Filter(), day(100))
        digest = composer.between("all", day(90))

    rows = [(row.change, row.at, row.note) for row in digest.changes]
    assert rows == [("new", day(95), ""), ("again", day(97), ""), ("reenabled", day(96), "")]
