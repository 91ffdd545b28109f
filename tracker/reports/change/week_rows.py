"""The episodes behind the weekly numbers: those of one tile, or of one week's bars."""

from datetime import datetime

from tracker.reports.change.episode_rows import EpisodeRow, episode_rows
from tracker.reports.change.weeks import episode_end, episode_start, week_number
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import Condition
from tracker.reports.query.reader import Reader


def flow_rows(reader: Reader, where: Filter, monday: datetime | None) -> list[EpisodeRow]:
    """What `weekly_flow` counts in that week, or else `headlines` in the last 7 days.

    The starts come first and then the ends, each oldest first.
    """
    now = reader.now(where)
    table = episode_table(reader, where.tests)

    rows = []
    for event in (episode_start(table), episode_end(table, now)):
        in_week: Condition
        if monday:
            in_week = in_period(reader, where, event.at) & (event.week == week_number(monday))
        else:
            in_week = event.in_7_days_to(now)
        rows += episode_rows(reader, table, event, in_week)
    return rows
