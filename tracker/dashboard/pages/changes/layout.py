"""What every view of the Changes page shares: its heading, its rows and their CSV."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.navigation import Destination, page_of
from tracker.digest.lines import Line
from tracker.filters import Filter, to_query
from tracker.formats import to_csv
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.change.moves import Change
from tracker.reports.findings.audit import Finding
from tracker.text import plural, spaced
from tracker.times import readable

_ROWS_PER_PAGE = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A row of the page, and of its CSV."""

    section: str
    repo: str
    kind: Kind | None  # None for a finding, whose name is its issue's title
    name: str
    suite: str
    at: datetime | None
    detail: str
    url: str
    evidence_url: str = ""


@dataclass(frozen=True, slots=True)
class Part:
    """Some rows under a heading."""

    title: str
    noun: str  # what one row is
    entries: list[Entry]
    advice: str = ""


def show_heading(title: str, period: str, filters: Filter) -> None:
    """The heading of a view whose period is fixed, with the way to one that is not."""
    other = markup.inner_link("Choose a period", Destination("changes").address(filters))
    markup.section(title, markup.joined([period, other], between=" "))


def period_text(start: datetime, end: datetime) -> str:
    return f"From {readable(start)} to {readable(end)}"


def name_unused(chosen: Filter, *, used: Filter, why: str) -> None:
    """Name the viewer's filters that this view does not apply."""
    applied = to_query(used)
    unused = [spaced(key) for key in to_query(chosen) if key not in applied]
    if chosen.since and not used.since:
        unused.append("from")
    if chosen.until and not used.until:
        unused.append("to")
    if unused:
        st.info(f"{why}, so these filters are not applied: {', '.join(unused)}.")


def wider_link(text: str, *, without: Sequence[str]) -> str:
    """A link to this view without some of its parameters."""
    query: dict[str, str | list[str]] = {}
    for key in st.query_params:
        if key not in without:
            query[key] = st.query_params.get_all(key)
    return markup.inner_link(text, Destination("changes", query).address(Filter()))


def show_parts(parts: list[Part], filters: Filter) -> None:
    """Show the rows under their headings with one CSV of them all, or say why there are none."""
    is_one_section = "section" in st.query_params
    if is_one_section:
        every_section = wider_link("See every section", without=("section", "after", "line"))
        markup.show(markup.joined([every_section]))
    if not parts:
        what = "No change of this kind" if is_one_section else "No change"
        which = " matches the filters" if to_query(filters) else " was seen"
        widgets.empty(f"{what}{which} in this period.")
        return

    all_entries = []
    for part in parts:
        all_entries += part.entries
    widgets.offer_csv("changes.csv", lambda: to_csv(all_entries, Entry))
    for part in parts:
        markup.section(f"{part.title}: {plural(len(part.entries), part.noun)}", part.advice)
        shown = widgets.one_page(part.entries, size=_ROWS_PER_PAGE, key=part.title)
        markup.items(_item(entry, filters) for entry in shown)


def _item(entry: Entry, filters: Filter) -> markup.Item:
    headline = entry.name
    if entry.kind:
        address = page_of(entry.kind, entry.name, entry.suite).address(filters)
        headline = markup.inner_link(wording.full_name(entry.name, entry.suite), address)
    small_print = [
        readable(entry.at) if entry.at else "",
        entry.detail,
        markup.link("issue", entry.url) if entry.url else "",
        markup.link("evidence", entry.evidence_url) if entry.evidence_url else "",
    ]
    return markup.Item(headline, markup.joined(small_print))


def entry_of(section: str, line: Line) -> Entry:
    """A line that stands for one row, with its name uncut."""
    (row,) = line.rows
    if isinstance(row, Finding):
        return Entry(
            section=section,
            repo=row.repo,
            kind=None,
            name=row.title,
            suite="",
            at=None,
            detail=line.detail,
            url=line.url,
        )
    return Entry(
        section=section,
        repo=row.repo,
        kind=row.kind,
        name=row.name,
        suite=row.suite,
        at=row.at if isinstance(row, Change) else None,
        detail=line.detail,
        url=line.url,
        evidence_url=line.evidence_url,
    )
