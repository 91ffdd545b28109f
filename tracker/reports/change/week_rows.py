"""The episodes behind the weekly numbers: those of one tile, or of one week's bars."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import case, select

from tracker.reports.change.moves import Move
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import episode_table, resolution
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.times import WEEK


@dataclass(frozen=True, slots=True, kw_only=True)
class FlowRow:
    """The start of a test's episode, or how it was settled."""

    group: str  # `new`, `again` or an outcome, as in `weekly_flow`
    at: datetime
    repo: str
    name: str
    suite: str
    episode: int
    issue: int
    url: str


def flow_rows(reader: Reader, where: Filter, monday: datetime | None) -> list[FlowRow]:
    """What `weekly_flow` counts in that week, or else `headlines` in the last 7 days."""
    now = reader.now(where)
    table = episode_table(reader, where.tests)
    start_group = case((table.c.number == 1, Move.NEW.value), else_=Move.AGAIN.value)
    settled = resolution(table, now)

    episodes = []
    for at, group in ((table.c.start, start_group), (settled.at, settled.outcome)):
        if monday:
            in_week = in_period(reader, where, at) & (at >= monday) & (at < monday + WEEK)
        else:
            in_week = (at > now - WEEK) & (at <= now)
        query = select(*table.c["target_id", "number", "issue"], at.label("at"), group.label("how"))
        episodes += reader.rows(query.where(in_week))

    target_ids = sorted({episode.target_id for episode in episodes})
    histories = {history.id: history for history in reader.histories(target_ids)}
    rows = []
    for episode in episodes:
        history = histories[episode.target_id]
        mention = history.mentions[episode.issue]
        row = FlowRow(
            group=episode.how,
            at=episode.at,
            repo=history.repo,
            name=mention.name,
            suite=history.suite,
            episode=episode.number,
            issue=episode.issue,
            url=mention.url,
        )
        rows.append(row)
    return sorted(rows, key=lambda row: (row.at, row.suite, row.name))
