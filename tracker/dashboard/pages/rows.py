"""The page of the rows behind a number. Its URL holds the query that counted them."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from tracker.conventions.platforms import ALL
from tracker.conventions.rules import NO_OWNER
from tracker.dashboard import markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.filters import NOBODY, Filter
from tracker.history.state import Change
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.query import By, Query, What
from tracker.reports.waves import WaveFacts, WaveRow, find_wave, is_wave, wave_facts
from tracker.text import duration, one_line, plural, spaced
from tracker.times import readable

_MOST_GROUPS = 6  # in each of the facts of a wave

# What is said of the tests that a query counts at an instant.
_STATES = {
    What.NOT_RUNNING: "not running",
    What.BY_ISSUE: wording.BY_ISSUE,
    What.IN_SOURCE: wording.IN_SOURCE,
    What.UNSTABLE: "marked unstable",
    What.OVERDUE: "disabled or unstable for over {days}",
}
_STATES_OF_JOBS = _STATES | {What.NOT_RUNNING: "disabled", What.BY_ISSUE: "disabled or unstable"}

# What one row is, and what is said of it, for a query about a period.
_EVENTS = {
    What.CHANGES: ("change", "to {kinds}"),
    What.DIFFERENCES: ("difference", "in {kinds}"),
    What.CAME_IN: ("time", "that a {kind} joined those not running"),
    What.WENT_OUT: ("time", "that a {kind} left those not running"),
    What.DISABLED: ("time", "that a {kind} was disabled"),
    What.CLOSED: ("time", "that a {kind}'s last issue was closed"),
    What.NOT_BACK: ("close", "after which the {kind} did not run again"),
    What.REENABLED: ("re-enable", "of {kinds}"),
    What.COULD_RELAPSE: ("re-enable", "at least {days} old"),
    What.RELAPSED: ("re-enable", "after which the {kind} was disabled again"),
    What.HELD: ("re-enable", "after which the {kind} was not disabled again"),
}
# What is said of the tests, when each is counted once however often that happened to it.
_ONCE_EACH = {
    What.DISABLED: "disabled",
    What.CLOSED: "whose last issue was closed",
    What.REENABLED: "re-enabled",
    What.RELAPSED: "re-enabled and then disabled again",
}


def show(context: PageContext) -> None:
    # The sidebar's filter replaces the URL's, since the sidebar may have had to correct it.
    own = navigation.url_parameters(without=sidebar.LABELS)
    query = Query.read(own | context.filters.parameters())

    if key := st.query_params.get("wave"):
        _show_wave(context, key)
        return

    total = context.count(query)
    markup.heading(title(query, total), period(context, query))
    for by, key in query.groups:
        if by == "wave" and (wave := find_wave(context.reader, query.filters, key)):
            markup.show("The wave: " + markup.wave_link(wave))
    if total:
        tables.show_rows(context, query, key="rows", csv_name=query.what)
    else:
        widgets.empty("Nothing matches the filters.")


def title(query: Query, total: int) -> str:
    """What a query's rows are, such as `3 tests not running on rocm`."""
    groups = [_group(by, one_line(name)) for by, name in query.groups]
    return " ".join(filter(None, [_counted(query, total), *groups]))


def period(context: PageContext, query: Query) -> str:
    """A sentence that gives the instant or the period of a query."""
    end = min(query.end or context.now, context.now)
    if query.what.is_instant:
        return f"{wording.as_of(end)}."
    start = query.start or query.filters.since
    return f"From {readable(start) if start else 'the first issue'} to {readable(end)}."


def _counted(query: Query, total: int) -> str:
    what, filters = query.what, query.filters
    counts_both = not filters.kind and what in (What.LISTED, What.CHANGES, What.DIFFERENCES)
    kind = filters.kind or Kind.TEST
    kinds = "tests and jobs" if counts_both else f"{kind}s"
    days = plural(query.days, "day")

    things = plural(total, kind)
    if counts_both:
        things += " or job" if total == 1 else " and jobs"
    if what is What.LISTED:
        return things if filters.statuses or filters.verdicts else f"{things} with an open issue"
    if what.is_instant:
        states = _STATES_OF_JOBS if kind is Kind.JOB else _STATES
        return f"{things} {states[what].format(days=days)}"
    if query.once_each and what in _ONCE_EACH:
        return f"{things} {_ONCE_EACH[what]}"

    noun, words = _EVENTS[what]
    if what is What.RELAPSED and query.days:
        words += " within {days}"
    return f"{plural(total, noun)} {words.format(kind=kind, kinds=kinds, days=days)}"


def _group(by: By, name: str) -> str:
    match by:
        case "platform":
            return f"on {name}"
        case "listed":
            return "with no platform listed" if name == ALL else f"with {name} listed"
        case "wave":
            return "in one wave"
        case "suite":
            return f"in {name}" if name else "with no suite"
        case "owner":
            return "with no owner" if name == NO_OWNER else f"with the owner {name}"
        case "assignee":
            return "with no assignee" if name == NOBODY else f"with the assignee {name}"
        case "change":
            return f"({figures.bar_name(name)})"
        case _:
            return f"with the {by} “{spaced(name)}”"


# The page of a wave


def _show_wave(context: PageContext, key: str) -> None:
    wave = context.cached(find_wave, context.filters, key)
    if wave is None:
        if is_wave(context.reader, key):
            widgets.empty("Nothing in this wave matches the filters.")
        else:
            widgets.empty("The data has no such wave. The Overview marks the largest waves.")
        return

    when = readable(wave.start)
    if when != readable(wave.end):
        when = f"From {when} to {readable(wave.end)}"
    markup.heading(wave.line, markup.joined([context.repo_label(wave.repo), when]))
    facts = _facts_in_words(context, wave, context.cached(wave_facts, wave))
    markup.table([name, value] for name, value in facts.items() if value)
    tables.show_rows(context, wave.query, key="rows", csv_name=wave.key)


def _facts_in_words(context: PageContext, wave: WaveRow, facts: WaveFacts) -> dict[str, str]:
    def links(by: By, counts: dict[str, int], words: Callable[[str], str] = one_line) -> Markup:
        parts: list[str] = []
        for name, count in counts.items():
            link = markup.count_link(count, wave.query.in_group(by, name))
            parts.append(Markup("{} ({})").format(words(name), link))
        return _first_few(parts)

    people = [f"{login or 'not known'} ({count:,})" for login, count in facts.people.items()]
    shared = {
        "Platforms": links("listed", facts.platforms),
        "Owners": links("owner", facts.owners),
    }
    linked = Markup("<br>").join(
        Markup("{:,} of them: {}").format(count, markup.wave_link(other))
        for count, other in facts.linked
    )
    if wave.kind == "disabled":
        closed = wave.count - facts.still_disabled
        since = f"{closed:,} closed, and {facts.still_disabled:,} still disabled"
        return {
            "Disabled by": _first_few(people),
            **shared,
            "Since then": since,
            "Closed in a wave": linked,
        }

    median, longest = duration(facts.median_age), duration(facts.longest_age)
    return {
        "Closed by": _first_few(people),
        "Reasons": links("reason", facts.reasons, spaced),
        **shared,
        "Ages": f"Half had been disabled for {median} or more, and the oldest for {longest}",
        "Outcome": links("change", facts.outcomes, figures.bar_name),
        "Moved into source": _moved_into_source(context, wave, facts),
        "Disabled again": _relapses(wave, facts),
        "Disabled in a wave": linked,
    }


def _moved_into_source(context: PageContext, wave: WaveRow, facts: WaveFacts) -> str:
    if wave.query.filters.kind is Kind.JOB:
        return ""
    if not context.reader.knows_skips(Filter(repos=(wave.repo,))):
        return "Not known"
    moved = wave.query.in_group("change", Change.SKIPPED_IN_SOURCE)
    return markup.count_link(facts.outcomes.get(Change.SKIPPED_IN_SOURCE, 0), moved)


def _relapses(wave: WaveRow, facts: WaveFacts) -> str:
    reenabled = facts.outcomes.get(Change.REENABLED)
    if not reenabled:
        return ""
    relapsed = markup.count_link(facts.relapsed, replace(wave.query, what=What.RELAPSED))
    return Markup("{} of the {:,} that were re-enabled").format(relapsed, reenabled)


def _first_few(parts: list[str]) -> Markup:
    more = f"and {len(parts) - _MOST_GROUPS:,} more" if len(parts) > _MOST_GROUPS else ""
    return markup.joined([*parts[:_MOST_GROUPS], more], between=", ")
