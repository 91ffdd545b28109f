"""What changed in a period, and which rows lie behind a number of a digest or the Overview?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, page_of
from tracker.digest import lines
from tracker.digest.compose import Composer
from tracker.digest.lines import Line
from tracker.digest.sections import Facts, Listing, listings
from tracker.errors import UsageError
from tracker.formats import plain, to_csv
from tracker.history.reasons import Outcome
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.change.moves import Change, Move
from tracker.reports.change.overview import latest_changes
from tracker.reports.change.week_rows import FlowRow, flow_rows
from tracker.reports.findings.audit import Finding
from tracker.reports.query.filter import Filter
from tracker.reports.query.links import to_query
from tracker.reports.query.reader import Reader
from tracker.reports.service.archive import stored_facts
from tracker.settings import Settings
from tracker.text import plural, spaced
from tracker.times import WEEK, parse_instant, readable, wall_clock

_ROWS_PER_PAGE = 200
_NUMBER = re.compile(r"[0-9]{1,9}")  # short enough for any database's integer

_FLOW_TITLES: dict[str, str] = {
    Move.AGAIN: "Disabled again",
    Move.NEW: "Newly disabled",
    **{outcome: spaced(outcome).capitalize() for outcome in Outcome},
}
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
}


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
class _Part:
    """Some rows under a heading."""

    title: str
    noun: str  # what one row is
    entries: list[Entry]
    advice: str = ""


def show(context: PageContext) -> None:
    """Show a stored digest, the rows of one of the Overview's numbers, or else a period."""
    if "digest" in st.query_params:
        _show_stored(context)
    elif "week" in st.query_params:
        _show_week(context)
    elif "recent" in st.query_params:
        _show_recent(context)
    else:
        _show_period(context)


def _show_stored(context: PageContext) -> None:
    digest_id = st.query_params["digest"]
    facts = None
    if _NUMBER.fullmatch(digest_id):
        facts = stored_facts(context.reader, int(digest_id))
    if facts is None:
        _show_heading("Changes", "", context.where)
        widgets.empty("No stored digest has this id. The Digests page has those that are kept.")
        return

    start = parse_instant(facts["start"])
    end = parse_instant(facts["end"])
    title = f"Changes in the digest {facts['name']}"
    _show_heading(title, f"{_period(start, end)}, as it was sent.", context.where)
    _name_unused(context.where, used=Filter(), why="A sent digest keeps its own rows")
    for notice in facts["notices"]:
        markup.show(markup.joined(["When it was sent:", notice], between=" "))
    _show_listings(listings(facts), Filter())


def _show_period(context: PageContext) -> None:
    where = replace(context.where, statuses=(), verdicts=())
    until = _exact(where.until, "end")
    if until == context.reader.now(where.at(None)):
        until = None  # so that results newer than the last poll count, as they did in the digest
    end = context.reader.now(where.at(until))
    start = _exact(where.since, "start") or end - WEEK

    if start > end:
        _show_heading("Changes", "", context.where)
        widgets.empty(f"From is after the end of the data, {readable(end)}.")
        return
    markup.section("Changes", f"{_period(start, end)}. Set From and To for another period.")
    _name_unused(context.where, used=where, why="A status or a verdict is of one day only")
    if not context.reader.knows_skips(where):
        st.caption(wording.SOURCE_UNREAD)
    facts = context.cached(_facts_of_period, where.between(start, until), context.site.settings)
    _show_listings(listings(facts), where)


def _exact(day: datetime | None, parameter: str) -> datetime | None:
    """From or To, at the time that a digest's link gives, until the viewer picks another day."""
    if day is None or parameter not in st.query_params:
        return day
    instant = parse_instant(st.query_params[parameter])
    return instant if instant.date() == day.date() else day


def _facts_of_period(reader: Reader, where: Filter, settings: Settings) -> Facts:
    assert where.since is not None
    digest = Composer(reader, settings, where, wall_clock()).between("changes", where.since)
    facts: Facts = plain(digest)
    return facts


def _show_week(context: PageContext) -> None:
    """Show the episodes of a bar of the Overview, or of one of its weekly tiles."""
    where = replace(context.where, statuses=())
    monday = None
    if st.query_params["week"] == "last":
        where = replace(where, since=None)
        period = _period(context.now - WEEK, context.now)
    else:
        monday = parse_instant(st.query_params["week"])
        period = _period(max(monday, where.since or monday), min(monday + WEEK, context.now))
    _show_heading("Changes in one week", f"{period}. {wording.as_of(context.now)}.", where)
    _name_unused(context.where, used=where, why="These are the rows of a weekly number")

    rows = context.cached(flow_rows, where, monday)
    chosen = st.query_params.get("section")
    parts = []
    for group, title in _FLOW_TITLES.items():
        entries = [_flow_entry(row) for row in rows if row.group == group]
        if entries and chosen in (None, group):
            parts.append(_Part(title, "episode", entries))
    _show_parts(parts, where)


def _show_recent(context: PageContext) -> None:
    """Show all of the Overview's recent changes."""
    where = replace(context.where, statuses=(), since=None)
    _show_heading("Changes", f"{_period(context.now - WEEK, context.now)}.", where)
    _name_unused(context.where, used=where, why="These are all the changes of 7 days")

    entries = []
    for change in context.cached(latest_changes, where):
        entry = _entry("recent", lines.of_change(change))
        entries.append(replace(entry, detail=f"{wording.what_happened(change)} · {entry.detail}"))
    parts = [_Part("Starts and ends of episodes", "change", entries)] if entries else []
    _show_parts(parts, where)


def _show_heading(title: str, period: str, where: Filter) -> None:
    """The heading of a view whose period is fixed, with the way to one that is not."""
    other = markup.inner_link("Choose a period", Destination("changes").address(where))
    markup.section(title, markup.joined([period, other], between=" "))


def _period(start: datetime, end: datetime) -> str:
    return f"From {readable(start)} to {readable(end)}"


def _name_unused(chosen: Filter, *, used: Filter, why: str) -> None:
    """Name the viewer's filters that this view does not apply."""
    applied = to_query(used)
    unused = [spaced(key) for key in to_query(chosen) if key not in applied]
    if chosen.since and not used.since:
        unused.append("from")
    if chosen.until and not used.until:
        unused.append("to")
    if unused:
        st.info(f"{why}, so these filters are not applied: {', '.join(unused)}.")


def _show_listings(sections: list[Listing], where: Filter) -> None:
    """Show a digest's sections, or the one that the URL names, or some lines of that one."""
    chosen = st.query_params.get("section")
    parts = []
    for listing in sections:
        if chosen not in (None, listing.name):
            continue
        rows = _chosen_rows(listing) if chosen else listing.rows
        entries = [_entry(listing.name, listing.line_of(row)) for row in rows]
        advice = listing.advice
        if len(rows) < len(listing.rows):
            everything = _wider(f"all {len(listing.rows):,}", without=("after", "line"))
            advice = markup.joined([advice, "They are a part of", everything], between=" ") + "."
        parts.append(_Part(listing.title, _NOUNS.get(listing.name, "episode"), entries, advice))

    if not chosen and all(listing.name == "oldest" for listing in sections):
        parts = []  # as in a quiet digest
    _show_parts(parts, where)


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


def _wider(text: str, *, without: Sequence[str]) -> str:
    """A link to this view without some of its parameters."""
    query: dict[str, str | list[str]] = {}
    for key in st.query_params:
        if key not in without:
            query[key] = st.query_params.get_all(key)
    return markup.inner_link(text, Destination("changes", query).address(Filter()))


def _show_parts(parts: list[_Part], where: Filter) -> None:
    is_one_section = "section" in st.query_params
    if is_one_section:
        every_section = _wider("See every section", without=("section", "after", "line"))
        markup.show(markup.joined([every_section]))
    if not parts:
        what = "No change of this kind" if is_one_section else "No change"
        which = " matches the filters" if to_query(where) else " was seen"
        widgets.empty(f"{what}{which} in this period.")
        return

    all_entries = []
    for part in parts:
        all_entries += part.entries
    st.download_button(
        "Download CSV",
        data=lambda: to_csv(all_entries, Entry),
        file_name="changes.csv",
        mime="text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
    for part in parts:
        markup.section(f"{part.title}: {plural(len(part.entries), part.noun)}", part.advice)
        shown = widgets.one_page(part.entries, size=_ROWS_PER_PAGE, key=part.title)
        markup.items(_item(entry, where) for entry in shown)


def _item(entry: Entry, where: Filter) -> markup.Item:
    headline = entry.name
    if entry.kind:
        address = page_of(entry.kind, entry.name, entry.suite).address(where)
        headline = markup.inner_link(wording.full_name(entry.name, entry.suite), address)
    small_print = [
        readable(entry.at) if entry.at else "",
        entry.detail,
        markup.link("issue", entry.url) if entry.url else "",
        markup.link("evidence", entry.evidence_url) if entry.evidence_url else "",
    ]
    return markup.Item(headline, markup.joined(small_print))


def _entry(section: str, line: Line) -> Entry:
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


def _flow_entry(row: FlowRow) -> Entry:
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
