"""Whatever happens to the issues and whenever we look, every way of counting agrees."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from tests.fakes.github import REPO
from tests.fakes.issues import day
from tracker.digest.compose import Composer
from tracker.formats import plain
from tracker.history.episodes import episodes_of
from tracker.history.state import OFF
from tracker.parsing import Kind, Rules, is_tracked
from tracker.reports.change.compare import compare
from tracker.reports.change.trend import daily_counts
from tracker.reports.query.episodes import episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import reading
from tracker.reports.state.targets import TargetRow, histories_with, list_targets
from tracker.store import repos
from tracker.store.tables import episodes, labels, targets

pytestmark = pytest.mark.usefixtures("both_databases")

TITLES = [
    "DISABLED test_a (__main__.TestA)",
    "DISABLED test_a (other.TestA)",
    "DISABLED test_b (__main__.TestA)",
    "DISABLED test_a(__main__.TestA)",
    "DISABLED MULTIPLE tests",
    "UNSTABLE pull / linux-rocm / test (a, 1, 2)",
    "DISABLED pull / linux-rocm / test (a)",
    "Something else",
]
LIST = "disable the following tests:\n```\ntest_a (m.TestA): rocm\n{}```"
BODIES = [
    "",
    "Platforms: linux",
    "Platforms: mac",
    "Platforms: rocm, win",
    LIST.format("test_b (m.TestA)\n"),
]
happenings = st.one_of(
    st.just(("toggled", {})),
    st.just(("toggled", {"pull": 5})),
    st.sampled_from([("edited", {"body": body}) for body in BODIES]),
    st.sampled_from([("renamed", {"title": title}) for title in TITLES]),
    st.sampled_from([("labeled", {"labels": x}) for x in ([], ["module: nn"], ["module: fx"])]),
)
pauses = st.sampled_from([0, 20, 59, 60, 61, 200, 900])
lives = st.tuples(
    st.sampled_from(TITLES),
    st.sampled_from(BODIES),
    pauses,
    st.lists(st.tuples(pauses, happenings), max_size=7),
)
worlds = st.lists(lives, min_size=1, max_size=4)
polls = st.lists(st.integers(0, 2400), max_size=5).map(sorted)
END = day(6)


def begin(tracker, github, world):
    github.reset()
    forget(tracker)
    for title, body, minutes, life in world:
        issue, closed = github.add(title, body, at=day(0, minutes=minutes)), False
        for pause, (kind, details) in life:
            minutes += pause
            if kind == "toggled":
                kind, closed = "reopened" if closed else "closed", not closed
            issue.then(kind, day(0, minutes=minutes), **details)


def forget(tracker):
    with tracker.db.write() as connection:
        repos.remove(connection, REPO)


def everything(tracker):
    named = select(targets.c.key, targets.c.name, targets.c.search_text)
    derived = [
        named.add_columns(*episodes.c["view", "number", "start", "end", "reason"]).join(episodes),
        named.add_columns(labels.c.name).join(labels),
    ]
    with reading(tracker.db) as reader:
        stored = [Counter(map(tuple, reader.rows(query))) for query in derived]
    instants = [day(0, hours=hours) for hours in (1, 4, 20, 140)]
    return stored, [
        (plain(tracker.rows(until=at), dict[str, TargetRow]), tracker.lists(until=at))
        for at in instants
    ]


@settings(max_examples=25)
@given(worlds, polls)
def test_any_polls_end_in_the_state_of_one_fresh_sync(tracker, github, world, minutes):
    begin(tracker, github, world)
    for issue in github.issues.values():  # one renamed away is kept by polls alone
        if not is_tracked(issue.state(END).title, Rules()):
            issue.rename(day(5), TITLES[0])
    for at in [*(day(0, minutes=m) for m in minutes), END]:
        tracker.sync(at)
    polled = everything(tracker)
    forget(tracker)
    tracker.sync(END)
    assert polled == everything(tracker)


views = st.builds(
    Filter,
    platforms=st.sampled_from(
        [(), ("rocm",), ("mac", "rocm"), ("mac", "windows", "xpu"), ("tpu",)]
    ),
    named_only=st.booleans(),
    kind=st.sampled_from([Kind.TEST, Kind.TEST, Kind.JOB]),
)


@settings(max_examples=25)
@given(worlds, st.lists(views, min_size=3, max_size=3))
def test_the_database_counts_what_the_pure_history_says(tracker, github, world, filters):
    begin(tracker, github, world)
    tracker.sync(END)
    for where in filters:
        with reading(tracker.db) as reader:
            table = episode_table(reader, where).c
            columns = table["target_id", "number", "start", "end", "reason", "back", "next_start"]
            stored = set(map(tuple, reader.rows(select(*columns))))
            series = daily_counts(reader, where)
            assert stored == {
                (h.id, e.number, e.start, e.end, e.ending and e.ending.reason, e.back, e.next_start)
                for h in histories_with(reader, where)
                for e in episodes_of(where.view.select(h.spans, h.kind))
            }
        for at, count in list(zip(series.times, series.values.get("", ()), strict=True))[:3]:
            same = {
                "platforms": where.platforms,
                "named_only": where.named_only,
                "kind": where.kind,
            }
            assert count == len(tracker.rows(statuses=OFF, until=at, **same))


@settings(max_examples=25)
@given(worlds, views, st.lists(st.integers(0, 1500), min_size=2, max_size=4).map(sorted))
def test_a_comparison_is_the_difference_of_two_lists(tracker, github, world, where, minutes):
    begin(tracker, github, world)
    tracker.sync(END)
    for since, until in pairwise(day(0, minutes=m) for m in minutes):
        with reading(tracker.db) as reader:
            rows = compare(reader, where.at(until), since)
            old, new = (
                {row.id: row.platforms for row in list_targets(reader, off)}
                for off in (replace(where, statuses=OFF, until=at) for at in (since, until))
            )
        one_sided = [(r.before, r.after) for r in rows if (r.before is None) != (r.after is None)]
        assert Counter(one_sided) == Counter((old.get(t), new.get(t)) for t in old.keys() ^ new)


@settings(max_examples=25)
@given(
    worlds,
    polls,
    st.sampled_from([Filter(), Filter(platforms=("mac", "rocm")), Filter(owners=("nn",))]),
    st.sampled_from([0, 25]),
)
def test_digests_chain_and_their_rows_account_for_the_totals(
    tracker, github, world, minutes, where, lag
):
    begin(tracker, github, world)
    github.lag = timedelta(minutes=lag)
    ledger, ends = None, (0, 0)
    for at in [day(-1), *(day(0, minutes=m) for m in minutes), END]:
        tracker.sync(at)
        with reading(tracker.db) as reader:
            composer = Composer(reader, tracker.runtime.settings, where, at)
            digest, ledger = composer.after("all", ledger or composer.ledger_at(at))
        assert (digest.totals.start, digest.jobs.totals.start) == ends
        ends = digest.totals.end, digest.jobs.totals.end
        for account in (digest, digest.jobs):
            moved = len(account.new + account.again) - len(account.reenabled)
            assert account.totals.start + moved == account.totals.end
