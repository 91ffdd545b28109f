"""Is my test off, where, and since when?"""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import detail, markup, widgets
from tracker.dashboard.context import PageContext
from tracker.formats import to_csv
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.reports.state.targets import TargetRow, count_by_status, list_targets
from tracker.text import spaced

_FIRST_ROWS, _MOST_ROWS = 500, 10_000
_WIDENED = "_widened"  # the filter under which "Show more" was clicked


def show(context: PageContext) -> None:
    if name := st.query_params.get("test"):
        detail.show(context, Kind.TEST, name, st.query_params.get("in", ""))
        return
    where = context.where.tests
    most = _MOST_ROWS if st.session_state.get(_WIDENED) == where else _FIRST_ROWS
    rows = context.cached(list_targets, where, most)
    past = not rows and bool(where.search) and not where.statuses
    if past:
        where = replace(where, statuses=tuple(Status))
        rows = context.cached(list_targets, where, most)
    markup.section("Tests", _summary(rows, most))
    if not rows:
        widgets.empty("No test matches. To see those that are no longer off, set Status to all.")
        return
    if past:
        st.success("No open issue matches this search. These tests had one earlier.")
    widgets.target_table(context, "tests", rows, most_rows=18)
    with st.container(horizontal=True):
        csv = context.on_demand(lambda r: to_csv(list_targets(r, where), TargetRow))
        st.download_button(
            "Download CSV",
            csv,
            "tests.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
        if len(rows) == _FIRST_ROWS == most:
            widen = {_WIDENED: context.where.tests}
            st.button("Show more", on_click=st.session_state.update, args=[widen])


def _summary(rows: list[TargetRow], most: int) -> str:
    if len(rows) == most:
        return f"The {most:,} most recent; the CSV has all. Click a row for its history."
    counts = ", ".join(f"{n:,} {spaced(status)}" for status, n in count_by_status(rows).items())
    return f"{counts}. Click a row for its history." if rows else "Search by name, file or issue."
