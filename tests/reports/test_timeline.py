"""Every number is the length of its rows, and every report agrees with the others."""

import json
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.reports.worlds import END, add_skips, begin, filters, instants, skip_lives, worlds
from tests.support import compare, examples
from tracker.digest.compose import Composer
from tracker.errors import UsageError
from tracker.filters import Filter
from tracker.history.state import NOT_RUNNING, WITH_VERDICT, Change
from tracker.parsing import Kind
from tracker.reports.owners import owner_totals, suite_grid
from tracker.reports.query import By, Query, What, count, count_by
from tracker.reports.reader import Cache, reading
from tracker.reports.rows import Order, list_targets, rows
from tracker.reports.stats import all_stats, repeat_offenders
from tracker.reports.trend import daily_counts, headlines, weekly_counts
from tracker.times import HOUR, midnight

pytestmark = pytest.mark.usefixtures("both_databases")

periods = st.lists(instants, min_size=2, max_size=2).map(sorted)
ci_rules = st.sampled_from(["pytorch", "none"])


def fill(tracker, github, world, skips, rules):
    tracker.configure(repo={REPO: {"ci_rules": rules}})
    begin(tracker, github, world)
    tracker.sync(END)
    add_skips(tracker, skips)


def listed(reader, filters, *statuses):
    return {row.id: row for row in list_targets(reader, replace(filters, statuses=statuses))}


def expected_status(history, platforms, at):
    """Worked out from the spans and skips alone, with no periods."""
    words = Filter(platforms=platforms).view.words(history.kind, history.convention)
    spans = [s for s in history.spans if s.effective and (not words or s.platform in words)]
    bridged = [s for s in spans if history.kind is Kind.JOB or s.action == "disabled"]
    last_end = max((s.end for s in bridged if s.has_ended(at)), default=None)
    next_start = min((s.start for s in bridged if s.start > at), default=None)
    is_between = last_end and next_start and not any(s.holds(at) for s in bridged)
    if is_between and next_start - last_end < HOUR:
        at = last_end - timedelta(seconds=1)

    actions = {span.action for span in spans if span.holds(at)}
    if "disabled" in actions:
        return "disabled"
    if at >= min(span.start for span in history.spans):
        for skip in history.skips:
            if skip.holds(at) and (not words or words & history.platforms_of(skip)):
                return "skipped_in_source"
    return "unstable" if actions else None


@examples(60)
@given(worlds, skip_lives, ci_rules, st.lists(st.tuples(filters, instants), min_size=5, max_size=5))
def test_the_list_is_what_the_issues_and_skips_say(tracker, github, world, skips, rules, questions):
    fill(tracker, github, world, skips, rules)
    with reading(tracker.db) as reader:
        histories = reader.histories(listed(reader, Filter(), "all"))
        for chosen, at in questions:
            found = listed(reader, Filter(platforms=chosen.platforms, until=at), *WITH_VERDICT)
            statuses = {
                id_: row.status.replace("partly_reenabled", "disabled")
                for id_, row in found.items()
            }
            expected = {each.id: expected_status(each, chosen.platforms, at) for each in histories}
            assert statuses == {id_: status for id_, status in expected.items() if status}


@examples(40)
@given(worlds, skip_lives, ci_rules, filters, periods, st.integers(0, 1))
def test_every_count_is_the_length_of_its_rows(
    tracker, github, world, skips, rules, chosen, period, days
):
    fill(tracker, github, world, skips, rules)
    with reading(tracker.db) as reader:
        for what in What:
            query = Query(chosen.between(*period), what, days=days)
            assert Query.read(query.parameters()) == query
            assert count(reader, query) == len(rows(reader, query))
            for by in get_args(By):
                for name, number in count_by(reader, query, by).items():
                    linked = Query.read(query.in_group(by, name).parameters())
                    assert len(rows(reader, linked)) == number
            if not what.is_instant and what is not What.DIFFERENCES:
                weeks = weekly_counts(reader, query)
                in_weeks = [len(rows(reader, query.in_week(monday))) for monday in weeks.mondays]
                assert weeks.counts.get("", []) == in_weeks
                assert sum(in_weeks) == count(reader, query)


@examples(100)
@given(worlds, skip_lives, ci_rules, filters, periods)
def test_list_trend_compare_stats_and_the_digest_agree(
    tracker, github, world, skips, rules, chosen, period
):
    fill(tracker, github, world, skips, rules)
    since, until = period
    chosen = chosen.between(since, until)
    with reading(tracker.db) as reader:
        check_totals(reader, chosen.tests)
        check_comparison(reader, chosen)
        check_stats(reader, chosen.tests)
        check_digest(reader, tracker.runtime.settings, chosen)


def check_totals(reader, chosen):
    before, after = (
        listed(reader, chosen.at(at), "not_running") for at in (chosen.since, chosen.until)
    )
    in_source = sum(row.status == "skipped_in_source" for row in after.values())
    tiles = headlines(reader, chosen)
    assert (tiles.not_running.value, tiles.in_source.value) == (len(after), in_source)
    assert tiles.by_issue.value == len(after) - in_source
    assert sum(suite_grid(reader, chosen, most=9).totals) == len(after)
    owners = Counter(owner for row in after.values() for owner in row.owners or ["(no owner)"])
    assert {each.owner: each.tests for each in owner_totals(reader, chosen)} == owners

    trend = daily_counts(reader, chosen)
    for at, total in zip(trend.times, trend.not_running.get("", []), strict=True):
        assert total == len(listed(reader, chosen.at(at), "not_running"))
    assert trend.times or not (before or after)

    flow = Counter(row.target for row in rows(reader, Query(chosen, What.CAME_IN)))
    flow.subtract(row.target for row in rows(reader, Query(chosen, What.WENT_OUT)))
    assert +flow == Counter(after.keys() - before.keys())
    assert -flow == Counter(before.keys() - after.keys())


def check_comparison(reader, chosen):
    """Applying the differences to the first list gives the second."""

    def standing(at):
        found = listed(reader, chosen.at(at), *WITH_VERDICT).items()
        return {id_: row.status.replace("partly_reenabled", "disabled") for id_, row in found}

    state, after = standing(chosen.since), standing(chosen.until)
    for row in compare(reader, chosen):
        assert chosen.since < row.at <= chosen.until
        if row.change in ("disabled", "unstable", "skipped_in_source"):
            assert state.get(row.target) != row.change
            state[row.target] = row.change
        elif row.change == "entered_filter":
            state[row.target] = after[row.target]
        elif row.change in ("widened", "narrowed"):
            assert state[row.target] == "disabled"
            assert row.before != row.after
        elif row.change == "came_and_went":
            assert row.target not in state
        else:
            del state[row.target]
    assert state == after


def check_stats(reader, chosen):
    stats = all_stats(reader, chosen)
    changes = count_by(reader, Query(chosen, What.CHANGES), "change")
    assert stats.ends.reenabled == changes.get(Change.REENABLED, 0)
    assert stats.ends.reenabled == sum(stats.ends.reasons.values())
    assert stats.ends.reenabled - stats.ends.disabled_again == count(
        reader, Query(chosen, What.HELD)
    )
    assert stats.time_to_reenable.episodes == changes.get("new", 0) + changes.get("again", 0)
    assert stats.open_age.count == len(listed(reader, chosen, "disabled", "partly_reenabled"))


def check_digest(reader, settings, chosen):
    digest = Composer(reader, settings, chosen, END).between("all", chosen.since)
    for at, total in [
        (chosen.since, digest.not_running.start),
        (chosen.until, digest.not_running.end),
    ]:
        assert total == len(listed(reader, chosen.tests.at(at), *NOT_RUNNING))
    for summary in (digest, digest.jobs):
        came = len(summary.new + summary.again)
        went = len(summary.reenabled + summary.skipped_in_source)
        assert summary.totals.start + came - went == summary.totals.end

    stats = all_stats(reader, chosen.tests)
    disabled = [row for row in digest.new + digest.again if not row.note]
    assert len(disabled) == stats.time_to_reenable.episodes
    came_back = [
        row for row in digest.reenabled + digest.skips_removed if row.outcome == "reenabled"
    ]
    assert len([row for row in came_back if not row.note]) == stats.ends.reenabled


def test_a_move_into_source_is_neither_in_nor_out(tracker, github):
    github.disable("test_a").close(day(8))
    second_monday = midnight(day(7))
    github.disable("test_b", at=second_monday).close(second_monday + timedelta(hours=5))
    tracker.sync(day(20))
    add_skips(tracker, [(1, [day(5), day(15)], False)])

    period = Filter(since=midnight(day(0)))
    with reading(tracker.db) as reader:
        assert weekly_counts(reader, Query(period, What.CAME_IN)).counts == {"": [2, 0, 0]}
        assert weekly_counts(reader, Query(period, What.WENT_OUT)).counts == {"": [0, 1, 1]}
        (row,) = list_targets(reader, Filter(statuses=("all",), search="test_a"))
    assert (row.since, row.disabled_days) == (day(15), 15)


def test_a_repeat_offender_that_is_skipped_in_source_is_not_running(tracker, github):
    github.disable("test_a").close(day(1)).reopen(day(2)).close(day(3))
    tracker.sync(END)
    add_skips(tracker, [(1, [day(4)], False)])

    (skipped,) = tracker.report(repeat_offenders)
    (before_the_skip,) = tracker.report(repeat_offenders, until=day(3, hours=5))

    assert skipped.off_now
    assert not before_the_skip.off_now


@pytest.mark.parametrize(("conditional", "on_mac"), [(False, True), (True, False)])
def test_a_skip_counts_everywhere_unless_it_has_a_condition(
    cli, tracker, github, conditional, on_mac
):
    github.disable("test_a", "rocm").close(day(2))
    tracker.sync(END)
    add_skips(tracker, [(1, [day(1)], conditional)])

    assert tracker.statuses(platforms=("rocm",)) == {"test_a": "skipped_in_source"}
    assert bool(tracker.statuses(platforms=("mac",))) == on_mac
    assert bool(tracker.statuses(everywhere=True)) == on_mac
    (answer,) = cli("show", "test_a", "--platform", "mac", "--format", "json").json["skipped"]
    assert bool(answer["skip"]) == on_mac


def test_an_unstable_test_runs_so_no_total_counts_it(cli, tracker, github, tmp_path):
    (tmp_path / "tracker.toml").write_text(f'[repo."{REPO}"]\nci_rules = "none"\n')
    github.add("UNSTABLE tests/test_a.py::test_one", at=day(95), association="OWNER")
    github.add("DISABLED pull / linux / test", at=day(95), association="OWNER")
    cli("sync")
    cli("publish", "site")
    digest = cli("digest", "preview", "--from", f"{day(90):%F}", "--format", "json").json

    assert cli("list", "--status", "not_running", "--format", "json").json == []
    assert cli("trend", "--format", "json").json == []
    assert json.loads((tmp_path / "site/badge.json").read_text())["message"].startswith("0")
    assert (digest["totals"]["end"], digest["new"]) == (0, [])
    assert [row["change"] for row in digest["stability_changes"]] == ["unstable"]
    assert (
        len(cli("list", "--status", "not_running", "--kind", "job", "--format", "json").json) == 1
    )


def test_a_filter_goes_by_the_issues_that_were_open_at_each_instant(tracker, github):
    github.disable("test_a", "rocm", labels=["high priority"]).close(day(10))
    github.disable("test_a", "mac", at=day(5), labels=[])
    tracker.sync()

    assert list(tracker.rows(labels=("high priority",), until=day(7))) == ["test_a"]
    assert tracker.rows(labels=("high priority",), until=day(11)) == {}
    changes = tracker.report(
        lambda reader, chosen: rows(reader, Query(chosen, What.CHANGES)),
        platforms=("rocm",),
        only=True,
    )
    assert [(row.change, row.at) for row in changes] == [("left_filter", day(5)), ("new", day(0))]


def test_a_platform_change_has_its_own_time(tracker, github):
    issue = github.disable("test_a", "rocm")
    issue.then("edited", day(95), body="Platforms: rocm, mac")
    tracker.sync()

    with reading(tracker.db) as reader:
        digest = Composer(reader, tracker.runtime.settings, Filter(), END).between("all", day(90))
    (row,) = digest.platform_changes
    assert (row.change, row.at, row.where) == ("widened", day(95), "rocm → mac, rocm")


def test_a_part_of_the_rows_is_sorted_among_all_of_them(tracker, github):
    github.disable("test_often").close(day(1)).reopen(day(2)).close(day(3))
    github.disable("test_once", at=day(50))
    tracker.sync()

    query = Query(Filter(statuses=("all",)))
    with reading(tracker.db) as reader:
        assert [row.name for row in rows(reader, query, part=slice(1))] == ["test_once"]
        (first,) = rows(reader, query, Order("relapses", descending=True), slice(1))
        assert first.name == "test_often"
        with pytest.raises(UsageError, match="no column"):
            rows(reader, query, Order("__class__"))


@pytest.mark.parametrize(
    "parameters",
    [{"what": ["x"]}, {"days": ["-1"]}, {"days": ["9" * 30]}, {"group": ["x"]}, {"end": ["x"]}],
)
def test_a_wrong_link_is_refused(parameters):
    with pytest.raises(UsageError):
        Query.read(parameters)


def test_a_cached_timeline_outlives_an_idle_poll_and_no_change(tracker, github):
    issue = github.disable("test_a")
    cache = Cache()

    def after_a_poll(at):
        tracker.sync(at)
        with reading(tracker.db, cache=cache) as reader:
            return reader.timeline, count(reader, Query(Filter(), What.NOT_RUNNING))

    tracker.sync(day(100))
    first, _ = after_a_poll(day(100, hours=1))
    assert after_a_poll(day(100, hours=2)) == (first, 1)
    issue.close(day(102))
    assert after_a_poll(day(103))[1] == 0
