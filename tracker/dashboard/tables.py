"""Sortable tables in which a click on a row leads somewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pyarrow as pa
import streamlit as st
from streamlit.column_config import LinkColumn, MultiselectColumn, NumberColumn, TextColumn

from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import open_target
from tracker.history.state import COVERED, Status
from tracker.history.verdicts import Verdict
from tracker.presentation.colours import colour
from tracker.reports.state.targets import TargetRow
from tracker.text import shorten, spaced, web_link

Row = TypeVar("Row")

# In pixels.
_HEADER_HEIGHT = 38
_ROW_HEIGHT = 30
_CHIP_PADDING = 30
_LETTER_WIDTH = 7


@dataclass(frozen=True)
class Column(Generic[Row]):
    """A column of a table: its title, how to get its value from a row, and how it looks."""

    title: str
    value: Callable[[Row], Any]
    config: Any = None  # one of Streamlit's column configurations
    hide_if_empty: bool = False
    is_link: bool = False  # a click on it follows the link, and does not pick the row


def issue_column(url_of: Callable[[Row], str]) -> Column[Row]:
    """A column of links that read as the number at the end of an issue's URL."""
    return Column(
        "Issue",
        lambda row: web_link(url_of(row)) or None,
        LinkColumn(display_text=r"/(\d+)$", width=70),
        is_link=True,
    )


def chip_column(
    title: str, name_of: Callable[[Row], str | None], *, names: Sequence[str], width: int
) -> Column[Row]:
    """A column of one coloured word a row, such as a status. `names` are all that it can hold."""
    # Only a column of lists can be coloured, so each word is a list of one.
    config = MultiselectColumn(
        options=[spaced(name) for name in names],
        color=[colour(name) for name in names],
        width=width,
    )

    def chips(row: Row) -> list[str]:
        name = name_of(row)
        return [spaced(name)] if name else []

    return Column(title, chips, config)


def pickable(
    rows: Sequence[Row],
    columns: Sequence[Column[Row]],
    *,
    key: str,
    on_pick: Callable[[Row], None],
    most_rows: int = 14,
) -> None:
    """Show a table that calls `on_pick` with a clicked row. It scrolls past `most_rows`."""
    values_by_title = {}
    for column in columns:
        values = [column.value(row) for row in rows]
        if any(values) or not column.hide_if_empty:
            values_by_title[column.title] = values
    link_titles = {column.title for column in columns if column.is_link}

    def pick_selected_row() -> None:
        cells = st.session_state[key].selection.cells
        if not cells:
            return
        position, title = cells[0]
        if title not in link_titles:
            on_pick(rows[position])

    st.dataframe(
        pa.table(values_by_title),
        key=key,
        hide_index=True,
        column_config={column.title: column.config for column in columns if column.config},
        on_select=pick_selected_row,
        selection_mode="single-cell",  # to select a row, one would have to hit its checkbox
        row_height=_ROW_HEIGHT,
        height=_HEADER_HEIGHT + _ROW_HEIGHT * min(len(rows), most_rows),
        placeholder="",
    )


def target_table(
    context: PageContext, rows: Sequence[TargetRow], *, key: str, most_rows: int = 14
) -> None:
    """Show at least one test or job. A click opens its own page."""
    any_suite = any(row.suite for row in rows)
    name_width = 335 if any_suite else 470
    status_width = _CHIP_PADDING + _LETTER_WIDTH * max(len(row.status) for row in rows)

    columns: list[Column[TargetRow]] = [
        Column("Name", _short_name, TextColumn(width=name_width)),
        Column(
            "Suite", lambda row: shorten(row.suite, 22), TextColumn(width=150), hide_if_empty=True
        ),
        chip_column("Status", lambda row: row.status, names=list(Status), width=status_width),
        *_verdict_columns(rows),
        Column("Platforms", lambda row: row.where, TextColumn(width=100)),
        Column(
            "Days",
            lambda row: int(row.age_days),
            NumberColumn(width=55, help="Days in this status"),
        ),
        Column(
            "Relapses",
            lambda row: row.relapses,
            NumberColumn(width=70, help="Times it was disabled again"),
        ),
        issue_column(lambda row: row.urls[0]),
        Column("Other issues", _other_issues, hide_if_empty=True),
        Column("Reason", _reason, hide_if_empty=True),
        Column("Owner", lambda row: ", ".join(row.owners)),
        Column("Assignee", lambda row: ", ".join(row.assignees)),
        Column("Priority", lambda row: "high" if row.high_priority else ""),
        Column("File", lambda row: row.file),
    ]
    if len(context.health) > 1:
        columns.append(Column("Repository", lambda row: row.repo))
    pickable(rows, columns, key=key, on_pick=open_target, most_rows=most_rows)


def _verdict_columns(rows: Sequence[TargetRow]) -> list[Column[TargetRow]]:
    """None unless results have given some row a verdict."""
    if not any(row.verdict for row in rows):
        return []
    columns: list[Column[TargetRow]] = [
        chip_column("Verdict", lambda row: row.verdict, names=list(Verdict), width=80)
    ]
    if any(row.relapse_risk is not None for row in rows):
        meaning = "Relapse risk: the chance that, re-enabled now, it is disabled within 30 days"
        config = NumberColumn(width=55, format="%.0f%%", help=meaning)
        columns.append(Column("Risk", _risk_percent, config))
    return columns


def _risk_percent(row: TargetRow) -> float | None:
    if row.relapse_risk is None:
        return None
    return 100 * row.relapse_risk


def _short_name(row: TargetRow) -> str:
    """The name, cut in its middle to fit. The table itself would cut off the telling end."""
    return shorten(row.name, 46 if row.suite else 72)


def _other_issues(row: TargetRow) -> str:
    return " ".join(f"#{number}" for number in row.issues[1:])


def _reason(row: TargetRow) -> str:
    """Where the source skips it, or else why its issue ended. Nothing while an issue is open."""
    if row.status in COVERED:
        return ""
    return row.skip or spaced(row.reason or "")
