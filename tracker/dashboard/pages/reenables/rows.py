"""The rows behind each number of the Re-enables page, and the addresses that lead to them."""

from datetime import datetime
from typing import get_args

import streamlit as st

from tracker.dashboard import episode_table, markup
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.errors import UsageError
from tracker.presentation import figures, wording
from tracker.reports.change.episode_rows import EpisodeRow
from tracker.reports.change.weeks import monday_of
from tracker.reports.query.episodes import GROUPINGS, By
from tracker.reports.reenables.samples import (
    HEADLINE_DAYS,
    RateCell,
    Sample,
    curve_rows,
    rate_rows,
    reason_rows,
    sample_rows,
)
from tracker.reports.stats import RELAPSE_DAYS, Split
from tracker.text import plural
from tracker.times import parse_instant

_TITLES = {
    Sample.TESTS: "Re-enabled, each with its latest re-enable",
    Sample.REENABLED: "Ended in a re-enable",
    Sample.UNDONE: "Re-enabled, and disabled again by the period's end",
    Sample.HELD: "Re-enabled, and not disabled again by the period's end",
    Sample.NOT_BACK: "Closed, not back",
    Sample.BEGUN: "Begun in the period",
    Sample.COULD_RELAPSE: "Re-enabled at least {days} days before the period's end",
    Sample.RELAPSED: "Re-enabled, and disabled again within {days} days",
}
_BAR = "bar"


def of_sample(sample: Sample) -> Destination:
    """The rows of a tile, or of a number in a sentence."""
    return Destination("reenables", {"section": str(sample)})


def of_bar(monday: datetime, why: str) -> Destination:
    """The rows of one week's bar for a reason or an outcome."""
    return Destination("reenables", {"section": _BAR, "week": f"{monday:%Y-%m-%d}", "group": why})


def of_curve(by: By | None, group: str) -> Destination:
    """The rows of one survival curve."""
    if by is None:
        return of_sample(Sample.BEGUN)
    return Destination("reenables", {"section": str(Sample.BEGUN), "curves": by, "group": group})


def of_rate(cell: RateCell, sample: Sample) -> Destination:
    """The rows above or below the line of one relapse rate."""
    place = {"relapses": cell.by, "group": cell.group, "days": str(cell.days)}
    return Destination("reenables", {"section": str(sample), **place})


def are_asked_for() -> bool:
    """Whether the URL is that of a number's rows."""
    return st.query_params.get("section") in (_BAR, *Sample)


def show(context: PageContext) -> None:
    """List the rows that the URL asks for."""
    section = st.query_params["section"]
    group = st.query_params.get("group")
    if section == _BAR:
        monday = monday_of(parse_instant(st.query_params.get("week", "")))
        title = f"Ended in the week of {monday:%Y-%m-%d}, {figures.group_name(group or '')}"
        rows = context.cached(reason_rows, context.filters, monday, group or "")
    elif group is not None and section in (Sample.RELAPSED, Sample.COULD_RELAPSE):
        cell = _cell_in_url(group)
        title = f"{_TITLES[Sample(section)].format(days=cell.days)} ({cell.by} {group})"
        rows = context.cached(rate_rows, context.filters, cell, Sample(section))
    elif group is not None and section == Sample.BEGUN:
        by = _curves_in_url()
        title = f"{_TITLES[Sample.BEGUN]} ({by} {group})"
        rows = context.cached(curve_rows, context.filters, by, group)
    else:
        title = _TITLES[Sample(section)].format(days=HEADLINE_DAYS)
        rows = context.cached(sample_rows, context.filters, Sample(section))
    _show_rows(context, title, rows, noun="test" if section == Sample.TESTS else "episode")


def _curves_in_url() -> By:
    by = st.query_params.get("curves")
    if by not in GROUPINGS:
        raise UsageError("This link names no curve. Open Re-enables from the menu.")
    return by


def _cell_in_url(group: str) -> RateCell:
    for by in get_args(Split):
        for days in RELAPSE_DAYS:
            if st.query_params.get("relapses") == by and st.query_params.get("days") == str(days):
                return RateCell(by=by, group=group, days=days)
    raise UsageError("This link names no relapse rate. Open Re-enables from the menu.")


def _show_rows(context: PageContext, title: str, rows: list[EpisodeRow], *, noun: str) -> None:
    back = markup.inner_link(
        "Back to Re-enables", Destination("reenables").address(context.filters)
    )
    markup.section(f"{title}: {plural(len(rows), noun)}", back)
    if not context.reader.knows_skips(context.filters):
        st.warning(wording.SOURCE_UNREAD)
    episode_table.show(context, rows)
