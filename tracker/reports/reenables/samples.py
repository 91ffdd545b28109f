"""The episodes behind the headline numbers of `stats`."""

from enum import StrEnum

from tracker.history.reasons import Outcome
from tracker.reports.change.episode_rows import EpisodeRow, episode_rows
from tracker.reports.change.weeks import episode_end, episode_start
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.reenables.stats import RELAPSE_DAYS, had_the_chance, is_undone, relapsed_within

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
