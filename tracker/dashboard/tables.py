"""Tables whose rows lead somewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pyarrow as pa
import streamlit as st
from markupsafe import Markup
from streamlit.column_config import LinkColumn, MultiselectColumn

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.history.state import COVERED
from tracker.presentation.colours import colour
from tracker.reports.state.targets import TargetRow
from tracker.text import plural, spaced, web_link

Row = TypeVar("Row")

# In pixels.
_HEADER_HEIGHT = 38
_ROW_HEIGHT = 30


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


@dataclass(frozen=True)
class Field(Generic[Row]):
    """A column of `show`: its title, a row's cell, and what to sort by if it can be sorted."""

    title: str
    cell: Callable[[Row], object]  # text, `Markup` or a whole number
    sort_key: Callable[[Row], Any] | None = None


def show(rows: Sequence[Row], fields: Sequence[Field[Row]], *, key: str, page_size: int) -> None:
    """Show a page of rows as HTML, whose links work by keyboard and whose text is never cut."""
    sort_keys = {field.title: field.sort_key for field in fields if field.sort_key}
    with st.container(horizontal=True, vertical_alignment="center"):
        order = None
        if sort_keys and len(rows) > 1:
            order = st.selectbox(
                "Sort by",
                list(sort_keys),
                index=None,
                placeholder="Sort by",
                label_visibility="collapsed",
                key=f"order {key}",
                width=190,
            )
        if order:
            rows = sorted(rows, key=sort_keys[order])
        shown = widgets.one_page(rows, size=page_size, key=f"{key} {order}")

    cells = []
    for row in shown:
        cells.append([field.cell(row) for field in fields])
    markup.records(cells, header=[field.title for field in fields])


def target_table(
    context: PageContext,
    rows: Sequence[TargetRow],
    *,
    key: str,
    most_rows: int = 14,
    extra: Sequence[Field[TargetRow]] = (),
) -> None:
    """Show tests or jobs, `most_rows` to a page. Each name links to its own page."""
    fields: list[Field[TargetRow]] = [
        Field("Name", lambda row: _name(context, row), lambda row: (row.name, row.suite)),
        Field("Status", _status, lambda row: row.status),
    ]
    if any(row.verdict for row in rows):
        fields.append(Field("Verdict", _verdict, _by_verdict_and_risk))
    fields += [
        Field("Platforms", lambda row: row.where, lambda row: row.where),
        Field("Since", _since, lambda row: row.since),
        *extra,
        Field("Relapses", lambda row: row.relapses, lambda row: -row.relapses),
        Field("Issues", _issues, lambda row: row.issues),
        Field("Owner", _owner, lambda row: (row.owners, row.assignees)),
    ]
    show(rows, fields, key=key, page_size=most_rows)


def _name(context: PageContext, row: TargetRow) -> str:
    link = widgets.target_link(context, row.kind, row.name, row.suite)
    repo = row.repo if len(context.health) > 1 else ""
    return markup.with_note(link, markup.joined([row.suite, row.file, repo]))


def _status(row: TargetRow) -> str:
    return markup.with_note(markup.dotted(row.status), _reason(row))


def _verdict(row: TargetRow) -> str:
    if not row.verdict:
        return ""
    risk = ""
    if row.relapse_risk is not None:
        risk = f"{row.relapse_risk:.0%} relapse risk"
    return markup.with_note(markup.dotted(row.verdict), risk)


def _by_verdict_and_risk(row: TargetRow) -> tuple[bool, str, float]:
    return row.verdict is None, row.verdict or "", row.relapse_risk or 0


def _since(row: TargetRow) -> str:
    day = Markup("<time>{}</time>").format(f"{row.since:%Y-%m-%d}")
    return markup.with_note(day, plural(int(row.age_days), "day"))


def _issues(row: TargetRow) -> str:
    links = markup.joined(map(markup.issue_link, row.issues, row.urls), between=", ")
    return markup.with_note(links, "high priority" if row.high_priority else "")


def _owner(row: TargetRow) -> str:
    assignees = ", ".join(f"@{login}" for login in row.assignees)
    return markup.with_note(", ".join(row.owners), assignees)


def _reason(row: TargetRow) -> str:
    """Where the source skips it, or else why its issue ended. Nothing while an issue is open."""
    if row.status in COVERED:
        return ""
    return row.skip or spaced(row.reason or "")
