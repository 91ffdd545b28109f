"""Whatever happens to the issues and whenever we look, every way of counting agrees."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from tests.fakes.issues import day
from tests.reports.worlds import END, TITLES, begin, forget, instants, worlds
from tests.support import examples
from tracker.conventions.lists import DISABLED_JOBS, TESTS, UNSTABLE_JOBS
from tracker.conventions.platforms import KNOWN, normalise
from tracker.filters import Filter
from tracker.history.state import NOT_RUNNING
from tracker.parsing import Kind, Rules, is_tracked
from tracker.reports.export import ci_lists
from tracker.reports.lookup import answer_search
from tracker.reports.reader import reading
from tracker.reports.rows import list_targets
from tracker.reports.trend import daily_counts
from tracker.store.tables import periods, spans, targets
from tracker.times import HOUR

pytestmark = pytest.mark.usefixtures("both_databases")


def everything(tracker):
    named = select(targets.c.key, targets.c.name, targets.c.search_text)
    query = named.add_columns(*periods.c["start", "effects", "labels", "owners"]).join(periods)
    with reading(tracker.db) as reader:
        seen = [Counter(map(tuple, reader.rows(query)))]
    for hours in (1, 4, 20, 140):
        at = day(0, hours=hours)
        seen.append([replace(row, id=0) for row in tracker.rows(until=at).values()])
        seen.append(tracker.lists(until=at))
    return seen


@examples(25)
@given(worlds, st.lists(instants, max_size=5).map(sorted))
def test_any_polls_end_in_the_state_of_one_fresh_sync(tracker, github, world, polls):
    begin(tracker, github, world)
    for issue in github.issues.values():  # one renamed away is kept by polls alone
        if not is_tracked(issue.state(END).title, Rules()):
            issue.rename(day(5), TITLES[0])
    for at in [*polls, END]:
        tracker.sync(at)
    polled = everything(tracker)
    forget(tracker)
    tracker.sync(END)
    assert polled == everything(tracker)


# The tests that CI runs, each with the listed tests that cover it, written out by hand.
RUNNING = {
    ("test_a", "TestA"): {("test_a", "TestA")},
    ("test_b", "TestAB"): {("test_b", "TestA")},
    ("test_a_cuda_int8", "TestACUDA"): {("test_a", "TestA"), ("test_a_cuda_int8", "TestACUDA")},
    ("test_a_cuda", "TestACUDA"): set(),
}
WORDS_THAT_SKIP = {platform: {platform, "linux"} for platform in KNOWN} | {
    "mac": {"mac"},
    "windows": {"windows"},
    "inductor": {"inductor", "dynamo", "linux"},
}


def exported_on(lists, platform):
    """The names and suites that the published list switches off on this platform."""
    off = set()
    for entry, (_, _, words) in lists[TESTS].items():
        name, path = entry.rstrip(")").split(" (")
        if not words or WORDS_THAT_SKIP[platform].intersection(normalise(words)):
            off.add((name, path.rpartition(".")[2]))
    return off


def may_be_in_a_short_gap(reader, at):
    """The one difference that concepts.md states: `list` and `trend` bridge such a gap."""
    just_ended = (spans.c.end > at - HOUR) & (spans.c.end <= at)
    return bool(reader.rows(select(spans.c.id).where(just_ended)))


@examples(40)
@given(worlds, st.lists(st.tuples(instants, st.sampled_from(KNOWN)), min_size=4, max_size=4))
def test_show_list_trend_and_export_agree(tracker, github, world, questions):
    begin(tracker, github, world)
    tracker.sync(END)
    for at, platform in questions:
        filters = Filter(kind=Kind.TEST, platforms=(platform,), until=at)
        with reading(tracker.db) as reader:
            lists = ci_lists(reader, filters)
            exported = exported_on(lists, platform)
            rows = list_targets(reader, replace(filters, statuses=NOT_RUNNING))
            listed = {(row.name, row.suite) for row in rows}
            assert daily_counts(reader, filters).by_issue.get("", [0])[-1] == len(listed)
            assert listed >= exported
            assert listed == exported or may_be_in_a_short_gap(reader, at)

            for (name, suite), covering in RUNNING.items():
                asked = replace(filters, search=f"test/t.py::{suite}::{name}", statuses=NOT_RUNNING)
                is_skipped = any(row.skipped for row in answer_search(reader, asked))
                searched = {(row.name, row.suite) for row in list_targets(reader, asked)}
                assert is_skipped == bool(covering & exported)
                assert searched == covering & listed

            job = answer_search(reader, Filter(search="pull / linux-rocm / test (a, 2)", until=at))
            is_disabled = "pull / linux-rocm / test (a)" in lists[DISABLED_JOBS]
            is_unstable = any(name.startswith("pull /") for name in lists[UNSTABLE_JOBS])
            assert any(row.skipped for row in job) == is_disabled
            assert any(row.issues for row in job) == (is_disabled or is_unstable)
