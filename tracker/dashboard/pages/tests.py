"""Is my test off, where, and since when?"""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import detail, markup, widgets
from tracker.dashboard.visit import Visit
from tracker.formats import columns, to_csv
from tracker.history.standing import Status
from tracker.parsing import Kind
from tracker.reports.targets import TargetRow, count_by_status, list_targets
from tracker.text import spaced

_MOST = 2000


def show(visit: Visit) -> None:
    if name := st.query_params.get("test"):
        detail.show(visit, Kind.TEST, name, st.query_params.get("in", ""))
        return
    where = visit.where.tests
    rows = visit.ask(list_targets, where, _MOST)
    past = not rows and bool(where.search) and not where.statuses
    if past:
        where = replace(where, statuses=tuple(Status))
        rows = visit.ask(list_targets, where, _MOST)
    markup.section("Tests", _summary(rows))
    if not rows:
        widgets.empty("No test matches. To see those that are no longer off, set Status to all.")
        return
    if past:
        st.success("No open issue matches this search. These tests had one earlier.")
    widgets.target_table(visit, "tests", rows, most_rows=18)
    st.download_button(
        "Download CSV",
        visit.on_demand(lambda reader: to_csv(list_targets(reader, where), columns(TargetRow))),
        "tests.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def _summary(rows: list[TargetRow]) -> str:
    if len(rows) == _MOST:
        return f"The {_MOST:,} most recent; the CSV has all. Click a row for its history."
    counts = ", ".join(f"{n:,} {spaced(status)}" for status, n in count_by_status(rows).items())
    return f"{counts}. Click a row for its history." if rows else "Search by name, file or issue."
