"""The episodes that a number counts, as rows to show."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Subquery, select

from tracker.records import INTERNAL
from tracker.reports.change.weeks import Event
from tracker.reports.query.periods import Condition
from tracker.reports.query.reader import Reader


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeRow:
    """The start of a test's episode, or how it was settled."""

    group: str  # `new`, `again` or an outcome
    at: datetime
    repo: str
    name: str
    suite: str
    episode: int
    issue: int
    url: str
    target_id: int = field(metadata=INTERNAL)


def episode_rows(
    reader: Reader, table: Subquery, event: Event, is_counted: Condition
) -> list[EpisodeRow]:
    """That event of each counted episode of an `episode_table`, oldest first."""
    query = select(
        *table.c["target_id", "number", "issue"], event.at.label("at"), event.group.label("how")
    )
    episodes = reader.rows(query.where(is_counted))

    target_ids = sorted({episode.target_id for episode in episodes})
    histories = {history.id: history for history in reader.histories(target_ids)}
    rows = []
    for episode in episodes:
        history = histories[episode.target_id]
        mention = history.mentions[episode.issue]
        row = EpisodeRow(
            group=episode.how,
            at=episode.at,
            repo=history.repo,
            name=mention.name,
            suite=history.suite,
            episode=episode.number,
            issue=episode.issue,
            url=mention.url,
            target_id=episode.target_id,
        )
        rows.append(row)
    return sorted(rows, key=lambda row: (row.at, row.suite, row.name))
