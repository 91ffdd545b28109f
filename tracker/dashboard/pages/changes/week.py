"""The rows behind the Overview's weekly numbers, and all its recent changes."""

from dataclasses import replace

import streamlit as st

from tracker.dashboard.context import PageContext
from tracker.dashboard.pages.changes.layout import (
    Entry,
    Part,
    entry_of,
    name_unused,
    period_text,
    show_heading,
    show_parts,
)
from tracker.digest import lines
from tracker.history.reasons import Outcome
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.change.episode_rows import EpisodeRow
from tracker.reports.change.moves import Move
from tracker.reports.change.week_rows import flow_rows
from tracker.reports.change.weeks import monday_of
from tracker.reports.trend import latest_changes
from tracker.text import spaced
from tracker.times import WEEK, parse_instant

_FLOW_TITLES: dict[str, str] = {
    Move.AGAIN: "Disabled again",
    Move.NEW: "Newly disabled",
    **{outcome: spaced(outcome).capitalize() for outcome in Outcome},
}


def show_week(context: PageContext) -> None:
    """Show the episodes of a bar of the Overview, or of one of its weekly tiles."""
    filters = replace(context.filters, statuses=())
    monday = None
    if st.query_params["week"] == "last":
        filters = replace(filters, since=None)
        period = period_text(context.now - WEEK, context.now)
    else:
        monday = monday_of(parse_instant(st.query_params["week"]))
        period = period_text(max(monday, filters.since or monday), min(monday + WEEK, context.now))
    show_heading("Changes in one week", f"{period}. {wording.as_of(context.now)}.", filters)
    name_unused(context.filters, used=filters, why="These are the rows of a weekly number")

    rows = context.cached(flow_rows, filters, monday)
    chosen = st.query_params.get("section")
    parts = []
    for group, title in _FLOW_TITLES.items():
        entries = [_flow_entry(row) for row in rows if row.group == group]
        if entries and chosen in (None, group):
            parts.append(Part(title, "episode", entries))
    show_parts(parts, filters)


def show_recent(context: PageContext) -> None:
    """Show all of the Overview's recent changes."""
    filters = replace(context.filters, statuses=(), since=None)
    show_heading("Changes", f"{period_text(context.now - WEEK, context.now)}.", filters)
    name_unused(context.filters, used=filters, why="These are all the changes of 7 days")

    entries = []
    for change in context.cached(latest_changes, filters):
        entry = entry_of("recent", lines.of_change(change))
        entries.append(replace(entry, detail=f"{wording.what_happened(change)} · {entry.detail}"))
    parts = [Part("Starts and ends of episodes", "change", entries)] if entries else []
    show_parts(parts, filters)


def _flow_entry(row: EpisodeRow) -> Entry:
    return Entry(
        section=row.group,
        repo=row.repo,
        kind=Kind.TEST,
        name=row.name,
        suite=row.suite,
        at=row.at,
        detail=f"#{row.issue} · episode {row.episode}",
        url=row.url,
    )
