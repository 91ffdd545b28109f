"""The page of the rows behind a number. Its URL holds the query that counted them."""

import streamlit as st

from tracker.conventions.rules import NO_OWNER
from tracker.dashboard import markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.filters import NOBODY
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.query import By, Query, What
from tracker.text import one_line, plural, spaced
from tracker.times import readable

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
}


def show(context: PageContext) -> None:
    # The sidebar's filter replaces the URL's, since the sidebar may have had to correct it.
    own = navigation.url_parameters(without=sidebar.LABELS)
    query = Query.read(own | context.filters.parameters())

    about_wave = ""
    if key := st.query_params.get("wave"):
        wave = next((wave for wave in context.waves() if wave.key == key), None)
        if wave is None:
            widgets.empty("The data has no such wave. The Overview marks the largest waves.")
            return
        query = wave.query(context.filters.tests)
        about_wave = f"The whole wave: {wave.label}."

    total = context.count(query)
    filters = sidebar.describe(query.filters) or "No filter is set."
    small_print = markup.joined([period(context, query), about_wave, filters], between=" ")
    markup.heading(title(query, total), small_print)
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
