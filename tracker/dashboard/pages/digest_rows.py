"""The rows that a digest links to, which the Changes page shows in place of its own.

They are not the rows of a query. A digest reports only what earlier digests have not, and a
digest that was sent keeps its rows whatever has happened since.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import markup, navigation, sidebar, widgets
from tracker.dashboard.context import PageContext
from tracker.digest.compose import Composer
from tracker.digest.lines import Line
from tracker.digest.sections import Facts, Listing, Total, listing_of_total, listings, waves_of
from tracker.errors import UsageError
from tracker.filters import Filter
from tracker.formats import plain, to_csv
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.findings.audit import Finding
from tracker.reports.rows import Transition
from tracker.reports.service.archive import stored_facts
from tracker.reports.service.health import notices
from tracker.times import WEEK, parse_instant, readable, wall_clock

_NUMBER = re.compile(r"[0-9]{1,9}")  # short enough for any database's integer
_ROWS_PER_PAGE = 200
_ROWS_BESIDE_OTHERS = 20  # so that a mass change does not bury the sections after it


@dataclass(frozen=True, slots=True, kw_only=True)
class DigestTableRow:
    """A row of the page, and of its CSV."""

    section: str
    repo: str
    kind: Kind | None  # None for a finding, whose name is its issue's title
    name: str
    suite: str
    at: datetime | None
    detail: str
    url: str
    evidence_url: str


def are_asked_for() -> bool:
    """Whether the URL is that of a sent digest, or of a preview."""
    return any(key in st.query_params for key in ("digest", "section", "start"))


def show(context: PageContext) -> None:
    if "digest" in st.query_params:
        _show_sent(context)
    else:
        _show_preview(context)


def _show_sent(context: PageContext) -> None:
    digest_id = st.query_params["digest"]
    facts = stored_facts(context.reader, int(digest_id)) if _NUMBER.fullmatch(digest_id) else None
    if facts is None:
        widgets.empty("No stored digest has this id. The Digests page has those that are kept.")
        return

    _show_heading(context, f"The digest {facts['name']}, as it was sent", facts)
    sidebar.say_ignored(context.filters, sidebar.LABELS, why="A sent digest keeps its own rows.")
    already_shown = {notice.text for notice in notices(context.health)}
    for notice in facts["notices"]:
        if notice not in already_shown:
            markup.show(markup.joined(["When it was sent:", notice], between=" "))
    _show_sections(facts, Filter())


def _show_preview(context: PageContext) -> None:
    """Show what a digest of the viewer's period and filter would hold."""
    reader = context.reader
    until = _exact(context.filters.until, "end")
    if until == reader.now(context.filters.at(None)):
        until = None  # so that results newer than the last poll count, as they did in the digest
    filters = replace(context.filters, statuses=(), until=until)
    start = _exact(filters.since, "start") or reader.now(filters) - WEEK

    def compose() -> Facts:
        composer = Composer(reader, context.site.settings, filters, wall_clock())
        facts: Facts = plain(composer.between("preview", start))
        return facts

    facts = reader.remember(("digest rows", filters, start), compose)
    _show_heading(context, "A preview of a digest", facts)
    sidebar.say_ignored(context.filters, ["status"], why="A status is of one day only.")
    _show_sections(facts, context.filters)


def _exact(day: datetime | None, parameter: str) -> datetime | None:
    """From or To, at the time that a digest's link gives, until the viewer picks another day."""
    if day is None or parameter not in st.query_params:
        return day
    instant = parse_instant(st.query_params[parameter])
    return instant if instant.date() == day.date() else day


def _show_heading(context: PageContext, title: str, facts: Facts) -> None:
    start, end = parse_instant(facts["start"]), parse_instant(facts["end"])
    links = [markup.inner_link("All changes", navigation.page_address("changes", context.filters))]
    if "section" in st.query_params:
        links.insert(0, _link_to_every_section())
    period = f"From {readable(start)} to {readable(end)}"
    covered = wording.covered_by(Filter.read(facts["filter"])) if "filter" in facts else ""
    markup.heading(title, markup.joined([covered, period, *links]))


def _link_to_every_section() -> Markup:
    parameters = navigation.url_parameters(without=["section", *navigation.page_number_keys()])
    return markup.inner_link("See every section", navigation.address("changes", parameters))


def _show_sections(facts: Facts, filters: Filter) -> None:
    """Show the rows that the URL asks for under their headings, with one CSV of them all."""
    sections = []
    every_row = []
    for listing in _chosen_sections(facts):
        rows = [_row_of(listing.name, listing.line_of(row)) for row in listing.rows]
        sections.append((listing, rows))
        every_row += rows
    if not every_row:
        widgets.empty("The digest has no such rows.")
        return

    widgets.offer_csv("changes.csv", lambda: to_csv(every_row, DigestTableRow))
    _show_waves(facts)
    size = _ROWS_PER_PAGE if len(sections) == 1 else _ROWS_BESIDE_OTHERS
    for listing, rows in sections:
        markup.section(f"{listing.title}: {len(rows):,}", "")
        shown = widgets.one_page(rows, size=size, key=listing.name)
        markup.items(_item(row, filters) for row in shown)


def _chosen_sections(facts: Facts) -> list[Listing]:
    """The total or the section that the URL names, or else all sections."""
    name = st.query_params.get("section", "")
    if name in list(Total):
        listing = listing_of_total(facts, Total(name))
        if listing is None:
            raise UsageError("This digest was stored without the rows of its totals.")
        return [listing]
    return [listing for listing in listings(facts) if name in ("", listing.name)]


def _show_waves(facts: Facts) -> None:
    for wave in waves_of(facts):
        address = navigation.address("rows", facts["filter"] | {"wave": [wave.key]})
        markup.show(markup.inner_link(wave.line, address))


def _row_of(section: str, line: Line) -> DigestTableRow:
    """The row of a line that stands for only one, with its name in full."""
    (row,) = line.rows
    if isinstance(row, Finding):
        kind, name, suite = None, row.title, ""
        line = replace(line, detail=f"{line.text}: {line.detail}")
    elif isinstance(row, Candidate):
        kind, name, suite = Kind.TEST, row.name, row.suite
    else:
        kind, name, suite = row.kind, row.name, row.suite
    return DigestTableRow(
        section=section,
        repo=row.repo,
        kind=kind,
        name=name,
        suite=suite,
        at=row.at if isinstance(row, Transition) else None,
        detail=line.detail,
        url=line.url,
        evidence_url=line.evidence_url,
    )


def _item(row: DigestTableRow, filters: Filter) -> markup.Item:
    headline = row.name
    if row.kind:
        address = navigation.detail_address(filters, row.kind, row.name, row.suite)
        headline = markup.inner_link(wording.full_name(row.name, row.suite), address)
    small_print = [
        readable(row.at) if row.at else "",
        row.detail,
        markup.link("issue", row.url) if row.url else "",
        markup.link("evidence", row.evidence_url) if row.evidence_url else "",
    ]
    return markup.Item(headline, markup.joined(small_print))
