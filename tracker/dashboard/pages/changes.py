"""The Changes page: everything that happened in a period, or the difference between its ends."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import streamlit as st
from markupsafe import Markup

from tracker.conventions.lists import LIST_NAMES
from tracker.dashboard import markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages import digest_rows, rows
from tracker.errors import NoDataError, UsageError
from tracker.filters import Filter
from tracker.history.state import Change
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.export import list_files, listable_repo
from tracker.reports.query import Query, What, count_by
from tracker.reports.reader import Reader
from tracker.text import markdown
from tracker.times import WEEK, readable

_VIEWS = {"all": "Every change", "net": "Net difference"}
_ROWS_PER_PAGE = 25
# A job's issue can disable it or mark it unstable, and the counts do not tell the two apart.
_CHANGES_OF_JOBS = wording.CHANGES | {
    Change.NEW: "disabled or marked unstable",
    Change.AGAIN: "disabled or marked unstable again",
}


def show(context: PageContext) -> None:
    if digest_rows.are_asked_for():
        digest_rows.show(context)
        return

    filters = context.filters
    start = filters.since or context.now - WEEK
    explanation = rows.period(context, Query(filters, What.CHANGES, start=start))
    explanation += " Set From and To in the sidebar for another period."
    if filters.statuses or filters.verdicts:
        explanation += " Status and Verdict choose tests as they stand at the end of the period."
    markup.heading("Changes", explanation)
    if filters.until and filters.until > context.now:
        st.warning(
            f"To is {filters.until:%Y-%m-%d}, but the data ends at {readable(context.now)}. "
            "That end is used in its place."
        )

    is_net = widgets.choose("show", _VIEWS) == "net"
    query = Query(filters, What.DIFFERENCES if is_net else What.CHANGES, start=start)
    markup.show(_totals(context, query) + _counts(context, query))
    if context.count(query):
        if widgets.name_waves(context, query, "difference" if is_net else "change"):
            st.caption("The table leaves out the waves. The CSV has every row.")
        name = f"{query.what}-{start:%Y-%m-%d}-to-{context.now:%Y-%m-%d}"
        others = replace(query, without_waves=True)
        tables.show_rows(context, others, key="changes", page_size=_ROWS_PER_PAGE, csv_name=name)
    else:
        widgets.empty("Nothing that matches the filters changed between these dates.")
    with st.expander("CI's lists at both dates", icon=":material/download:"):
        _offer_lists(context, [start, context.now])


def _totals(context: PageContext, query: Query) -> Markup:
    """A sentence with the number of tests not running at each end of the period."""
    at_end = Query(context.filters.tests, What.NOT_RUNNING)
    at_start = replace(at_end, end=query.start)
    return Markup("<p>Tests not running: {} at the start, and {} at the end.</p>").format(
        markup.count_link(context.count(at_start), at_start),
        markup.count_link(context.count(at_end), at_end),
    )


def _counts(context: PageContext, query: Query) -> Markup:
    """A line for tests and a line for jobs, with the count of each kind of change."""
    lines = Markup()
    for kind, labels in ((Kind.TEST, wording.CHANGES), (Kind.JOB, _CHANGES_OF_JOBS)):
        of_kind = replace(query, filters=replace(query.filters, kind=kind))
        counts = count_by(context.reader, of_kind, "change")
        chips = Markup()
        for change in Change:
            if change in counts:
                part = of_kind.in_group("change", change)
                link = markup.count_link(counts[change], part, words=labels[change])
                chips += Markup("<span>{}</span> ").format(markup.dotted(change, link))
        if chips:
            lines += Markup('<div class="chips">{}s: {}</div>').format(kind.title(), chips)
    return lines


def _offer_lists(context: PageContext, instants: list[datetime]) -> None:
    """Offer the files of `export` for each instant, or say why `export` refuses."""
    whole_repo = context.filters.unfiltered
    try:
        for at in instants:
            context.cached(listable_repo, whole_repo.at(at))
    except (NoDataError, UsageError) as refusal:
        st.info(markdown(str(refusal)))
        return

    st.caption("The whole lists, as CI publishes them. Of the filters, only Repository applies.")
    for index, at in enumerate(instants):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{at:%Y-%m-%d}", width=90)
            for name in LIST_NAMES:
                widgets.offer_file(
                    f"{name}.json",
                    f"{name}-{at:%Y-%m-%d}.json",
                    partial(_list_text, whole_repo.at(at), name, context.reader),
                    key=f"list {index} {name}",
                )


def _list_text(filters: Filter, name: str, reader: Reader) -> str:
    return list_files(reader, filters)[f"{name}.json"]
