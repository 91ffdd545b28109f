"""What changed since the release cut?"""

from collections import Counter
from datetime import datetime
from functools import partial

import streamlit as st
from streamlit.column_config import TextColumn

from tracker.dashboard import markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import open_target
from tracker.dashboard.tables import Column
from tracker.errors import NoDataError, UsageError
from tracker.formats import to_csv
from tracker.presentation.wording import SOURCE_UNREAD
from tracker.reports.change.compare import DIFFERENCES, Difference, compare, count_differences
from tracker.reports.state.export import list_files
from tracker.text import markdown, shorten, spaced
from tracker.times import DAY, midnight, readable

_DEFAULT_DAYS = 30

# The kinds of difference that have a tile, each with its explanation.
_TILES = {
    "disabled": "Running at the first date, off at the second.",
    "reenabled": "Off at the first date, and running again at the second.",
    "widened": "Off at both dates, and on more platforms at the second.",
    "narrowed": "Off at both dates, and on fewer platforms at the second.",
}


def show(context: PageContext) -> None:
    since = _first_instant(context)
    differences = context.cached(compare, context.where, since)
    counts = count_differences(differences)

    period = f"{since:%Y-%m-%d %H:%M} to {readable(context.now)}"
    markup.section(period, _explanation(counts))
    with widgets.tile_row():
        for change, explanation in _TILES.items():
            label = spaced(change).capitalize()
            st.metric(label, f"{counts[change]:,}", help=explanation, border=True)
    if not context.reader.knows_skips(context.where):
        st.warning(SOURCE_UNREAD)

    if differences:
        _show_differences(differences)
    else:
        widgets.empty("Nothing that matches the filters changed between these dates.")
    _show_ci_lists(context, since)


def _first_instant(context: PageContext) -> datetime:
    """Where the comparison starts, which is never after the end of the data."""
    if context.where.since:
        return min(context.where.since, context.now)
    return midnight(context.now) - _DEFAULT_DAYS * DAY


def _explanation(counts: Counter[str]) -> str:
    """The line under the heading, which also counts the differences that have no tile."""
    others = []
    for change, count in counts.items():
        if count and change not in _TILES:
            others.append(f"{count:,} {spaced(change)}")

    text = f"Tests and jobs. With no dates, the last {_DEFAULT_DAYS} days."
    if others:
        text += f" Also: {', '.join(others)}."
    return text


def _show_differences(differences: list[Difference]) -> None:
    columns: list[Column[Difference]] = [
        tables.chip_column("Change", lambda row: row.change, names=DIFFERENCES, width=125),
        Column("Name", lambda row: shorten(row.name, 42), TextColumn(width=305)),
        Column("Suite", lambda row: row.suite or f"({row.kind})", TextColumn(width=150)),
        Column("Platforms", lambda row: row.where, TextColumn(width=140)),
        Column("When", lambda row: f"{row.at:%Y-%m-%d}"),
        tables.issue_column(lambda row: row.url),
        Column("Reason", lambda row: spaced(row.reason or "")),
    ]
    tables.pickable(differences, columns, key="differences", on_pick=open_target, most_rows=12)
    st.download_button(
        "Download CSV",
        data=partial(to_csv, differences, Difference),
        file_name="changes.csv",
        mime="text/csv",
        on_click="ignore",
    )


def _show_ci_lists(context: PageContext, since: datetime) -> None:
    """Offer the files of `export` for both instants, or say why it refuses."""
    markup.section("CI's lists", "The whole lists of either instant, as CI publishes them.")
    # Only the repository and the instant shape the lists, so every filter shares them.
    whole_repo = context.where.unfiltered
    try:
        files_before = context.cached(list_files, whole_repo.at(since))
        files_after = context.cached(list_files, whole_repo)
    except (NoDataError, UsageError) as refusal:
        st.info(markdown(str(refusal)))
        return
    _offer_files(files_before, at=since, key="before")
    _offer_files(files_after, at=context.now, key="after")


def _offer_files(files: dict[str, str], *, at: datetime, key: str) -> None:
    """Show a date, and a download button for each of its files."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"{at:%Y-%m-%d}", width=90)
        for file_name, text in files.items():
            st.download_button(
                file_name,
                data=text,
                file_name=file_name,
                mime="application/json",
                key=f"{key} {file_name}",
                on_click="ignore",
            )
