"""The episodes behind the numbers of `stats`."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from tracker.history.reasons import Outcome
from tracker.reports.change.episode_rows import EpisodeRow, episode_rows
from tracker.reports.change.weeks import episode_end, episode_reason, episode_start, week_number
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import By, episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.reenables.stats import (
    RELAPSE_DAYS,
    Split,
    had_the_chance,
    is_undone,
    relapsed_within,
    split_table,
)

HEADLINE_DAYS = max(RELAPSE_DAYS)


class Sample(StrEnum):
    """A set of the period's episodes that some number counts."""

    TESTS = "tests"  # each test's latest re-enable
    REENABLED = "reenabled"
    UNDONE = "undone"
    HELD = "held"
    NOT_BACK = "not_back"
    BEGUN = "begun"
    COULD_RELAPSE = "could_relapse"
    RELAPSED = "relapsed"


@dataclass(frozen=True, slots=True, kw_only=True)
class RateCell:
    """Which relapse rate is meant: that of one group, within so many days."""

    by: Split
    group: str
    days: int


def sample_rows(reader: Reader, where: Filter, sample: Sample) -> list[EpisodeRow]:
    """Its episodes, oldest first."""
    now = reader.now(where)
    table = episode_table(reader, where)
    start = episode_start(table)
    end = episode_end(table, now)
    if sample is Sample.BEGUN:
        return episode_rows(reader, table, start, in_period(reader, where, start.at))

    came_back = end.group == Outcome.REENABLED
    conditions = {
        Sample.TESTS: came_back,
        Sample.REENABLED: came_back,
        Sample.UNDONE: came_back & is_undone(table, now),
        Sample.HELD: came_back & ~is_undone(table, now),
        Sample.NOT_BACK: ~came_back,
        Sample.COULD_RELAPSE: had_the_chance(table, now, HEADLINE_DAYS),
        Sample.RELAPSED: relapsed_within(table, now, HEADLINE_DAYS),
    }
    rows = episode_rows(reader, table, end, in_period(reader, where, end.at) & conditions[sample])
    if sample is Sample.TESTS:
        latest_by_test = {row.target_id: row for row in rows}
        return sorted(latest_by_test.values(), key=lambda row: row.at)
    return rows


def curve_rows(reader: Reader, where: Filter, by: By, group: str) -> list[EpisodeRow]:
    """The episodes that one group's survival curve is made of."""
    table = episode_table(reader, where, by)
    start = episode_start(table)
    in_group = table.c.group == group
    return episode_rows(reader, table, start, in_period(reader, where, start.at) & in_group)


def reason_rows(reader: Reader, where: Filter, monday: datetime, why: str) -> list[EpisodeRow]:
    """What `weekly_reasons` counts in that week, for that reason or outcome."""
    table = episode_table(reader, where)
    end = episode_reason(table, reader.now(where))
    in_bar = (end.week == week_number(monday)) & (end.group == why)
    return episode_rows(reader, table, end, in_period(reader, where, end.at) & in_bar)


def rate_rows(reader: Reader, where: Filter, cell: RateCell, sample: Sample) -> list[EpisodeRow]:
    """A rate's episodes: those that relapsed for `RELAPSED`, and else all that could have."""
    now = reader.now(where)
    table, group = split_table(reader, where, cell.by)
    counts = relapsed_within if sample is Sample.RELAPSED else had_the_chance
    in_cell = (group == cell.group) & counts(table, now, cell.days)
    end = episode_end(table, now)
    return episode_rows(reader, table, end, in_period(reader, where, end.at) & in_cell)
