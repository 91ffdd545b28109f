"""A table of the episodes behind a number."""

from collections.abc import Sequence

from tracker.dashboard import markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.tables import Field
from tracker.formats import to_csv
from tracker.parsing import Kind
from tracker.presentation.figures import group_name
from tracker.reports.change.episode_rows import EpisodeRow

_ROWS_PER_PAGE = 100


def show(context: PageContext, rows: Sequence[EpisodeRow]) -> None:
    """Show rows that are oldest first, with the newest on top."""
    if not rows:
        widgets.empty("No such episode matches the filters in this period.")
        return

    def name(row: EpisodeRow) -> str:
        link = widgets.target_link(context, Kind.TEST, row.name, row.suite)
        return markup.with_note(link, row.suite)

    fields: list[Field[EpisodeRow]] = [
        Field("Name", name, lambda row: (row.name, row.suite)),
        Field("What happened", lambda row: markup.dotted(row.group, group_name(row.group))),
        Field("When (UTC)", lambda row: row.at, lambda row: row.at),
        Field("Episode", lambda row: row.episode, lambda row: -row.episode),
        Field("Opened by", lambda row: markup.issue_link(row.issue, row.url)),
    ]
    newest_first = rows[::-1]
    widgets.offer_csv("episodes.csv", lambda: to_csv(newest_first, EpisodeRow))
    tables.show(newest_first, fields, key="episodes", page_size=_ROWS_PER_PAGE)
