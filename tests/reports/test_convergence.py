"""Whatever happens to the issues and whenever we look, every way of counting agrees."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from tests.fakes.issues import day
from tests.reports.worlds import END, TITLES, add_skips, begin, forget, instants, skip_lives, worlds
from tests.support import examples
from tracker.conventions.lists import DISABLED_JOBS, TESTS, UNSTABLE_JOBS
from tracker.conventions.platforms import KNOWN, normalise
from tracker.history.episodes import SHORTEST_GAP
from tracker.history.state import NOT_RUNNING, DISABLED_OR_UNSTABLE
from tracker.parsing import Kind, Rules, is_tracked
from tracker.reports.change.compare import compare
from tracker.reports.trend import headlines
from tracker.reports.trend import daily_counts
from tracker.reports.query.episodes import episode_table
from tracker.filters import Filter
from tracker.reports.reader import reading
from tracker.reports.query.states import histories_with
from tracker.reports.state.debt import suite_grid
from tracker.reports.export import ci_lists
from tracker.reports.lookup import answer_search
from tracker.reports.rows import list_targets
from tracker.store.tables import episodes, labels, spans, targets

pytestmark = pytest.mark.usefixtures("both_databases")

views = st.builds(
    Filter,
    platforms=st.sampled_from(
        [(), ("rocm",), ("inductor",), ("mac", "rocm"), ("mac", "windows", "xpu"), ("tpu",)]
    ),
    named_only=st.booleans(),
    kind=st.sampled_from([Kind.TEST, Kind.TEST, Kind.JOB]),
)


def everything(tracker):
    named = select(targets.c.key, targets.c.name, targets.c.search_text)
    derived = [
        named.add_columns(*episodes.c["view", "number", "start", "end", "reason"]).join(episodes),
        named.add_columns(labels.c.name).join(labels),
    ]
    with reading(tracker.db) as reader:
        seen = [Counter(map(tuple, reader.rows(query))) for query in derived]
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


@examples(25)
@given(worlds, skip_lives, st.lists(views, min_size=3, max_size=3))
def test_the_database_holds_the_episodes_of_the_pure_history(
    tracker, github, world, skips, filters
):
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)
    for filters in filters:
        with reading(tracker.db) as reader:
            table = episode_table(reader, filters).c
            columns = table["target_id", "number", "start", "end", "resumed_at", "next_start"]
            stored = set(map(tuple, reader.rows(select(*columns, table.reason))))
            pure = set()
            for history in histories_with(reader, filters):
                for episode in history.episodes(filters.view):
                    times = (episode.start, episode.end, episode.resumed_at, episode.next_start)
                    reason = episode.ending and episode.ending.reason
                    pure.add((history.id, episode.number, *times, reason))
        assert stored == pure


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
    just_ended = (spans.c.end > at - SHORTEST_GAP) & (spans.c.end <= at)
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
            rows = list_targets(reader, replace(filters, statuses=DISABLED_OR_UNSTABLE))
            listed = {(row.name, row.suite) for row in rows}
            assert daily_counts(reader, filters).values.get("", [0])[-1] == len(listed)
            assert listed >= exported
            assert listed == exported or may_be_in_a_short_gap(reader, at)

            for (name, suite), covering in RUNNING.items():
                asked = replace(filters, search=f"test/t.py::{suite}::{name}", statuses=DISABLED_OR_UNSTABLE)
                is_skipped = any(row.skipped for row in answer_search(reader, asked))
                searched = {(row.name, row.suite) for row in list_targets(reader, asked)}
                assert is_skipped == bool(covering & exported)
                assert searched == covering & listed

            job = answer_search(reader, Filter(search="pull / linux-rocm / test (a, 2)", until=at))
            is_disabled = "pull / linux-rocm / test (a)" in lists[DISABLED_JOBS]
            assert any(row.skipped for row in job) == is_disabled
            assert any(row.issues for row in job) == bool(is_disabled or lists[UNSTABLE_JOBS])


@examples(40)
@given(worlds, skip_lives, views, instants)
def test_both_parts_of_not_running_are_those_of_the_list(tracker, github, world, skips, filters, at):
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)
    filters = replace(filters.tests, until=at)
    with reading(tracker.db) as reader:
        rows = list_targets(reader, replace(filters, statuses=NOT_RUNNING))
        series = daily_counts(reader, filters)
        tiles = headlines(reader, filters)
        grid = suite_grid(reader, filters, most=9)
    in_source = sum(row.status == "skipped_in_source" for row in rows)
    assert series.in_source.get("", [0])[-1] == tiles.in_source.value == in_source
    assert series.values.get("", [0])[-1] == tiles.tests_off.value == len(rows) - in_source
    assert sum(grid.totals) == len(rows)


def standing(rows):
    return {(row.name if row.suite else "job", row.suite): row for row in rows}


def expected_changes(old, new):
    """What `compare` owes a target that `list` shows in these two ways."""
    was_skipped, is_skipped = (row and row.status == "skipped_in_source" for row in (old, new))
    if is_skipped:
        return set() if was_skipped else {"skipped_in_source"}
    action = new and ("unstable" if new.status == "unstable" else "disabled")
    if old is None or new is None or was_skipped:
        return {action or "ended"}
    if (old.status == "unstable") != (new.status == "unstable"):
        return {action}
    was, now = (
        {name for name in KNOWN if not words or WORDS_THAT_SKIP[name].intersection(words)}
        for words in (old.platforms, new.platforms)
    )
    return {
        change for change, gained in (("widened", now - was), ("narrowed", was - now)) if gained
    }


def platforms_off(row):
    return row.platforms if row and row.status in DISABLED_OR_UNSTABLE else None


@examples(60)
@given(worlds, skip_lives, views, st.lists(instants, min_size=2, max_size=2).map(sorted))
def test_a_comparison_is_the_difference_of_two_lists(tracker, github, world, skips, filters, period):
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)
    since, until = period
    listed = replace(filters, statuses=(*DISABLED_OR_UNSTABLE, *NOT_RUNNING))
    with reading(tracker.db) as reader:
        old = standing(list_targets(reader, listed.at(since)))
        new = standing(list_targets(reader, listed.at(until)))
        rows = compare(reader, filters.at(until), since)

    expected = set()
    for target in old.keys() | new.keys():
        before = old.get(target)
        after = new.get(target)
        for change in expected_changes(before, after):
            expected.add((target, change, platforms_off(before), platforms_off(after)))
    told = set()
    for row in rows:
        if row.change != "came_and_went":
            change = "ended" if row.change in ("reenabled", "removed", "renamed") else row.change
            told.add((*standing([row]), change, row.before, row.after))
    assert told == expected
