"""The parts that several pages share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

import pyarrow as pa
import streamlit as st

from tracker.dashboard import markup
from tracker.dashboard.context import PageContext, go_to
from tracker.history.state import COVERED, Status
from tracker.parsing import Kind
from tracker.presentation.colours import colour
from tracker.reports.change.overview import Tile
from tracker.reports.query.links import to_query
from tracker.reports.state.targets import TargetRow
from tracker.text import shorten, spaced, web_link

T = TypeVar("T")

_ROW_HEIGHT = 30
_COLUMNS = st.column_config
ISSUE = _COLUMNS.LinkColumn(display_text=r"/(\d+)$", width=70)


def empty(text: str) -> None:
    st.info(text, icon=":material/search_off:")


def tile(label: str, found: Tile, explanation: str, *, more_is_good: bool = False) -> None:
    st.metric(
        label,
        f"{found.value:,}",
        f"{found.change:+,}" if found.change else "0",
        "off" if not found.change else "normal" if more_is_good else "inverse",
        delta_arrow="auto" if found.change else "off",
        delta_description="in 7 days",
        help=explanation,
        border=True,
    )


def tiles() -> Any:
    return st.grid(4, min_column_width=150)


def address(kind: Kind, name: str, suite: str) -> tuple[str, dict[str, str]]:
    """The page and the query of a target's own URL."""
    return ("jobs", {"job": name}) if kind is Kind.JOB else ("tests", {"test": name, "in": suite})


def target_link(context: PageContext, kind: Kind, name: str, suite: str) -> str:
    page, query = address(kind, name, suite)
    return markup.inner_link(
        name, f"{page}?{urlencode(to_query(context.where) | query, doseq=True)}"
    )


def open_target(row: Any) -> None:
    go_to(*address(row.kind, row.name, row.suite))


def pickable(
    key: str,
    rows: Sequence[T],
    columns: Mapping[str, Callable[[T], Any]],
    on_pick: Callable[[T], None],
    config: Mapping[str, Any],
    most_rows: int = 14,
) -> None:
    """A sortable table in which a click on a row, anywhere but on a link, picks it."""

    def picked() -> None:
        cells = st.session_state[key].selection.cells
        if cells and cells[0][1] not in ("Issue", "Evidence"):
            on_pick(rows[cells[0][0]])

    st.dataframe(
        pa.table({name: list(map(value, rows)) for name, value in columns.items()}),
        key=key,
        hide_index=True,
        column_config=dict(config),
        on_select=picked,
        selection_mode="single-cell",
        row_height=_ROW_HEIGHT,
        height=38 + _ROW_HEIGHT * min(len(rows), most_rows),
        placeholder="",
    )


def chips(names: Sequence[str], width: int) -> Any:
    """A column of one coloured word a row."""
    options = list(map(spaced, names))
    return _COLUMNS.MultiselectColumn(options=options, color=list(map(colour, names)), width=width)


def target_table(
    context: PageContext, key: str, rows: Sequence[TargetRow], most_rows: int = 14
) -> None:
    columns: dict[str, Callable[[TargetRow], Any]] = {
        "Name": lambda row: shorten(row.name, 46 if row.suite else 72),
        "Suite": lambda row: shorten(row.suite, 22),
        "Status": lambda row: [spaced(row.status)],
        "Platforms": lambda row: row.where,
        "Days": lambda row: int(row.age_days),
        "Relapses": lambda row: row.relapses,
        "Issue": lambda row: web_link(row.urls[0]) or None,
        "Other issues": lambda row: " ".join(f"#{number}" for number in row.issues[1:]),
        "Reason": lambda row: "" if row.status in COVERED else row.skip or spaced(row.reason or ""),
        "Owner": lambda row: ", ".join(row.owners),
        "Assignee": lambda row: ", ".join(row.assignees),
        "Priority": lambda row: "high" if row.high_priority else "",
        "File": lambda row: row.file,
        "Repository": lambda row: row.repo if len(context.health) > 1 else "",
    }
    optional = ("Suite", "Other issues", "Reason", "Repository")
    shown = {k: f for k, f in columns.items() if k not in optional or any(map(f, rows))}
    config = {
        "Name": _COLUMNS.TextColumn(width=335 if "Suite" in shown else 470),
        "Suite": _COLUMNS.TextColumn(width=150),
        "Status": chips(list(Status), 30 + 7 * max(len(row.status) for row in rows)),
        "Platforms": _COLUMNS.TextColumn(width=100),
        "Days": _COLUMNS.NumberColumn(width=55, help="Days in this status"),
        "Relapses": _COLUMNS.NumberColumn(width=70, help="Times it was disabled again"),
        "Issue": ISSUE,
    }
    pickable(key, rows, shown, open_target, config, most_rows)
