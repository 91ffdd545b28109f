"""A digest's sections, whole: those of a sent digest, or of any period."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages.changes.layout import (
    Part,
    entry_of,
    name_unused,
    period_text,
    show_heading,
    show_parts,
    wider_link,
)
from tracker.digest import lines
from tracker.digest.compose import Composer
from tracker.digest.sections import Facts, Listing, Total, listing_of_total, listings
from tracker.errors import UsageError
from tracker.filters import Filter
from tracker.formats import plain
from tracker.presentation import wording
from tracker.reports.findings.audit import Finding
from tracker.reports.reader import Reader
from tracker.reports.service.archive import stored_facts
from tracker.settings import Settings
from tracker.times import WEEK, parse_instant, readable, wall_clock

_NUMBER = re.compile(r"[0-9]{1,9}")  # short enough for any database's integer

# What the rows of a digest's section are, where they are not the starts or ends of episodes.
_NOUNS = {
    "became_ready": "verdict",
    "began_failing": "verdict",
    "platform_changes": "test",
    "left": "test",
    "skips_added": "test",
    "skips_found": "test",
    "skips_removed": "test",
    "jobs": "job change",
    "findings": "finding",
    "oldest": "test",
    Total.NOT_RUNNING: "test",
    Total.BY_ISSUE: "test",
    Total.IN_SOURCE: "test",
    Total.JOBS_OFF: "job",
}


def show_stored(context: PageContext) -> None:
    """Show the rows that a sent digest was stored with."""
    digest_id = st.query_params["digest"]
    facts = None
    if _NUMBER.fullmatch(digest_id):
        facts = stored_facts(context.reader, int(digest_id))
    if facts is None:
        show_heading("Changes", "", context.filters)
        widgets.empty("No stored digest has this id. The Digests page has those that are kept.")
        return

    start = parse_instant(facts["start"])
    end = parse_instant(facts["end"])
    title = f"Changes in the digest {facts['name']}"
    show_heading(title, f"{period_text(start, end)}, as it was sent.", context.filters)
    name_unused(context.filters, used=Filter(), why="A sent digest keeps its own rows")
    for notice in facts["notices"]:
        markup.show(markup.joined(["When it was sent:", notice], between=" "))
    _show_facts(facts, Filter())


def show_period(context: PageContext) -> None:
    """Show what a digest of the viewer's period and filter would hold."""
    filters = replace(context.filters, statuses=(), verdicts=())
    until = _exact(filters.until, "end")
    if until == context.reader.now(filters.at(None)):
        until = None  # so that results newer than the last poll count, as they did in the digest
    end = context.reader.now(filters.at(until))
    start = _exact(filters.since, "start") or end - WEEK

    if start > end:
        show_heading("Changes", "", context.filters)
        widgets.empty(f"From is after the end of the data, {readable(end)}.")
        return
    markup.section("Changes", f"{period_text(start, end)}. Set From and To for another period.")
    name_unused(context.filters, used=filters, why="A status or a verdict is of one day only")
    if not context.reader.knows_skips(filters):
        st.caption(wording.SOURCE_UNREAD)
    facts = _facts_of_period(context, filters.between(start, until))
    _show_facts(facts, filters)


def _exact(day: datetime | None, parameter: str) -> datetime | None:
    """From or To, at the time that a digest's link gives, until the viewer picks another day."""
    if day is None or parameter not in st.query_params:
        return day
    instant = parse_instant(st.query_params[parameter])
    return instant if instant.date() == day.date() else day


def _facts_of_period(context: PageContext, period: Filter) -> Facts:
    """The JSON of a digest of that period, made with the audits that all viewers share."""

    def findings_of(filters: Filter) -> list[Finding]:
        return replace(context, filters=filters).findings()

    def compose(reader: Reader, filters: Filter, settings: Settings) -> Facts:
        assert filters.since is not None
        composer = Composer(
            reader, settings, filters, wall_clock(), findings_of=findings_of, with_trend=False
        )
        facts: Facts = plain(composer.between("changes", filters.since))
        return facts

    return context.cached(compose, period, context.site.settings)


def _show_facts(facts: Facts, filters: Filter) -> None:
    """Show the rows of the total that the URL names, or else the digest's news."""
    chosen = st.query_params.get("section", "")
    if chosen not in list(Total):
        _show_listings(listings(facts), filters)
        return

    listing = listing_of_total(facts, Total(chosen))
    if listing is None:
        widgets.empty("This digest was stored without the rows of its totals.")
    elif not listing.rows:
        widgets.empty(f"{listing.title}: none is known at the end of this period.")
    else:
        _show_listings([listing], filters)


def _show_listings(sections: list[Listing], filters: Filter) -> None:
    """Show a digest's sections, or the one that the URL names, or some lines of that one."""
    chosen = st.query_params.get("section")
    parts = []
    for listing in sections:
        if chosen not in (None, listing.name):
            continue
        rows = _chosen_rows(listing) if chosen else listing.rows
        entries = [entry_of(listing.name, listing.line_of(row)) for row in rows]
        advice = listing.advice
        if len(rows) < len(listing.rows):
            everything = wider_link(f"all {len(listing.rows):,}", without=("after", "line"))
            advice = markup.joined([advice, "They are a part of", everything], between=" ") + "."
        parts.append(Part(listing.title, _NOUNS.get(listing.name, "episode"), entries, advice))

    if not chosen and all(listing.name == "oldest" for listing in sections):
        parts = []  # as in a quiet digest
    show_parts(parts, filters)


def _chosen_rows(listing: Listing) -> Sequence[lines.Row]:
    """The rows of the digest's line `line`, or of its lines after the first `after`, or all."""
    line_number = _number("line")
    after = _number("after")
    if line_number:
        chosen_lines = listing.lines()[line_number - 1 : line_number]
    elif after:
        chosen_lines = listing.lines()[after:]
    else:
        return listing.rows

    rows: list[lines.Row] = []
    for line in chosen_lines:
        rows += line.rows
    return rows


def _number(parameter: str) -> int:
    text = st.query_params.get(parameter, "0")
    if not _NUMBER.fullmatch(text):
        raise UsageError(f"The link's {parameter} must be a number. Take it out to see all rows.")
    return int(text)
