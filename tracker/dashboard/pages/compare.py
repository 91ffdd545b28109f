"""What changed since the release cut?"""

from datetime import datetime
from functools import partial

import streamlit as st

from tracker.conventions.lists import LIST_NAMES
from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.formats import to_csv
from tracker.reports.change.compare import DIFFERENCES, Difference, compare, count_differences
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.state.export import list_files
from tracker.text import shorten, spaced, web_link
from tracker.times import DAY, midnight, readable

_TILES = {
    "disabled": "Running at the first date, off at the second.",
    "reenabled": "Off at the first date, and running again at the second.",
    "widened": "Off at both dates, and on more platforms at the second.",
    "narrowed": "Off at both dates, and on fewer platforms at the second.",
}


def show(context: PageContext) -> None:
    since = min(context.where.since or midnight(context.now) - 30 * DAY, context.now)
    rows = context.cached(compare, context.where, since)
    counts = count_differences(rows)
    others = (f"{n:,} {spaced(name)}" for name, n in counts.items() if n and name not in _TILES)
    besides = ", ".join(others)
    markup.section(
        f"{readable(since).removesuffix(' UTC')} to {readable(context.now)}",
        "Tests and jobs. With no dates, the last 30 days."
        + (f" Also: {besides}." if besides else ""),
    )
    with widgets.tiles():
        for name, explanation in _TILES.items():
            st.metric(spaced(name).capitalize(), f"{counts[name]:,}", help=explanation, border=True)
    if rows:
        _table(rows)
    else:
        widgets.empty("Nothing that matches the filters changed between these dates.")
    _downloads(context, since)


def _table(rows: list[Difference]) -> None:
    text = st.column_config.TextColumn
    widgets.pickable(
        "differences",
        rows,
        {
            "Change": lambda row: [spaced(row.change)],
            "Name": lambda row: shorten(row.name, 42),
            "Suite": lambda row: row.suite or f"({row.kind})",
            "Platforms": lambda row: row.where,
            "When": lambda row: f"{row.at:%Y-%m-%d}",
            "Issue": lambda row: web_link(row.url) or None,
            "Reason": lambda row: spaced(row.reason or ""),
        },
        widgets.open_target,
        {
            "Change": widgets.chips(DIFFERENCES, 125),
            "Name": text(width=305),
            "Suite": text(width=150),
            "Platforms": text(width=140),
            "Issue": widgets.ISSUE,
        },
        most_rows=12,
    )
    csv = partial(to_csv, rows, Difference)
    st.download_button("Download CSV", csv, "changes.csv", "text/csv", on_click="ignore")


def _downloads(context: PageContext, since: datetime) -> None:
    markup.section(
        "CI's lists", "The whole lists of either instant, as PyTorch's CI publishes them."
    )
    repos = context.reader.repos(context.where)
    if len(repos) > 1 or repos[0].in_first_sync:
        st.info("They are there for one repository at a time, once its first sync has finished.")
        return
    for side, at in enumerate((since, context.now)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{at:%Y-%m-%d}", width=90)
            for name in LIST_NAMES:
                file, where = f"{name}.json", context.where.at(at)
                data = context.on_demand(partial(_list_file, where, file))
                st.download_button(
                    file, data, file, "application/json", f"{side} {name}", on_click="ignore"
                )


def _list_file(where: Filter, file: str, reader: Reader) -> str:
    return list_files(reader, where)[file]
