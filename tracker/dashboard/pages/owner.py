"""Are we getting better?"""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import days, markup, results, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, not_running_address
from tracker.filters import NOBODY, Filter
from tracker.history.state import NOT_RUNNING, Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.change.flow import Crossing, Week, weeks_in_and_out
from tracker.reports.rows import TargetRow, list_targets, oldest_first
from tracker.reports.state.debt import owner_debts
from tracker.reports.trend import daily_counts
from tracker.text import plural
from tracker.times import readable

_DEFAULT_WEEKS = 12
_MOST_ITEMS = 3
_CROSSINGS_PER_PAGE = 50
_CHART_HEIGHT = 230

# The values of the parameter `went`, each with its words.
_DIRECTIONS = {"in": "came in", "out": "went out"}
_WHAT_IS_COUNTED = (
    "A test comes in each time it stops running, and goes out each time that ends. "
    "A move into source is neither."
)


def show(context: PageContext) -> None:
    """Show the chosen owner's view, the rows behind one of its counts, or else the owners."""
    context = _with_honoured_filters(context)
    if not context.filters.owners:
        _offer_owners(context)
        return

    if days.are_asked_for():
        widgets.way_back(context, "The owner's view", "owner")
        days.show_rows(context)
        return

    period = context.recent(weeks=_DEFAULT_WEEKS)
    weeks = context.cached(weeks_in_and_out, period, period.since or context.now)
    direction = st.query_params.get("went", "")
    if direction in _DIRECTIONS:
        _show_crossings(context, weeks, direction)
        return

    rows = context.cached(list_targets, replace(context.filters, statuses=NOT_RUNNING))
    _show_headline(context, rows, weeks)
    if weeks:
        _show_charts(context, period, weeks)
    else:
        widgets.empty(f"From is not before {readable(context.now)}, so there are no weeks to show.")
    with st.grid(3, min_column_width=260, gap="medium"):
        with st.container(gap="xxsmall"):
            _show_oldest(context, rows)
        with st.container(gap="xxsmall"):
            _show_unassigned(context, rows)
        with st.container(gap="xxsmall"):
            _show_ready(context, rows)
    _show_week_table(context, weeks)


def _with_honoured_filters(context: PageContext) -> PageContext:
    """Leave out the filters that would hide every test that came back, and say so."""
    filters = context.filters
    if filters.statuses or filters.verdicts:
        st.info("Status and Verdict do not apply here: they would hide the tests that came back.")
    if filters.assignees or filters.only:
        st.caption("Assignee and Only choose tests as they are at the end of the period.")
    return replace(context, filters=replace(filters.tests, statuses=(), verdicts=()))


def _offer_owners(context: PageContext) -> None:
    markup.section(
        "Choose an owner",
        f"Those with tests not running as of {readable(context.now)}. A test with two owners "
        "counts for both. The Owner filter has the others.",
    )
    debts = context.cached(owner_debts, context.filters)
    if not debts:
        widgets.empty("No test that matches the filters is off by an issue or a known skip.")
        return

    rows = []
    for debt in debts:
        theirs = replace(context.filters, owners=(debt.owner,))
        name = markup.inner_link(debt.owner, Destination("owner").address(theirs))
        count = markup.inner_link(f"{debt.tests:,}", not_running_address(theirs))
        rows.append([name, count])
    markup.table(rows, header=["Owner", "Tests not running"])


def _show_headline(context: PageContext, rows: list[TargetRow], weeks: list[Week]) -> None:
    """Say how many tests are not running, and whether that is more or fewer than before."""
    filters = context.filters
    source_read = context.reader.knows_skips(filters)
    skipped = sum(row.status is Status.SKIPPED_IN_SOURCE for row in rows)
    off = len(rows) - skipped

    total = _tests_link(filters, len(rows), f"{plural(len(rows), 'test')} not running")
    off_statuses = [str(Status.DISABLED), str(Status.PARTLY_REENABLED)]
    by_issue = _tests_link(filters, off, f"{off:,} {wording.BY_ISSUE}", status=off_statuses)
    skipped_text = wording.in_source_count(skipped, source_read=source_read)
    if not source_read and not skipped:
        skipped_text = f"an {skipped_text} number"
    in_source = _tests_link(
        filters,
        skipped,
        f"{skipped_text} {wording.IN_SOURCE}",
        status=[str(Status.SKIPPED_IN_SOURCE)],
    )
    sentences = [markup.joined([total, ": ", by_issue, ", ", in_source, "."], between="")]
    if weeks:
        sentences.append(_progress(context, weeks))

    with st.container(gap="xxsmall"):
        markup.heading(", ".join(filters.owners), wording.as_of(context.now))
        markup.show(markup.joined(sentences, between=" "))
        if not source_read:
            st.caption(wording.SOURCE_UNREAD)


def _progress(context: PageContext, weeks: list[Week]) -> Markup:
    """The answer to the page's question, such as "Better: 3 fewer than on 2026-03-02"."""
    came_in = sum(len(week.came_in) for week in weeks)
    went_out = sum(len(week.went_out) for week in weeks)
    if came_in < went_out:
        answer = f"Better: {went_out - came_in:,} fewer than"
    elif came_in > went_out:
        answer = f"Worse: {came_in - went_out:,} more than"
    else:
        answer = "No change: as many as"

    parts = [
        f"{answer} on {weeks[0].start:%Y-%m-%d}. Since then a test came in",
        _crossings_link(context, came_in, plural(came_in, "time"), went="in"),
        "and went out",
        _crossings_link(context, went_out, plural(went_out, "time"), went="out"),
    ]
    return markup.joined(parts, between=" ") + "."


def _show_charts(context: PageContext, period: Filter, weeks: list[Week]) -> None:
    series = context.cached(daily_counts, period)
    if not series.times:
        widgets.empty("No test of this owner that matches the filters had been disabled by then.")
        return
    with st.grid(2, min_column_width=340, gap="medium"):
        with st.container(gap="xxsmall"):
            markup.section("Tests not running over time", days.invitation(context, "owner"))
            line = figures.history(series, wording.NOT_RUNNING, height=_CHART_HEIGHT)
            days.show_chart(line, series, path="owner", key="owner history")
        with st.container(gap="xxsmall"):
            _show_bars(weeks)


def _show_bars(weeks: list[Week]) -> None:
    markup.section("In and out each week", "In minus out is the line's change. Click a bar.")
    figure = figures.in_and_out(weeks, height=_CHART_HEIGHT)
    figure.update_traces(hovertemplate="%{x}: %{customdata:,}")
    directions = list(_DIRECTIONS)  # in the order of the figure's traces

    def leads_to(trace: int, point: int) -> Destination:
        first_day = f"{weeks[point].start:%Y-%m-%d}"
        return Destination("owner", {"went": directions[trace], "week": first_day})

    widgets.clickable_chart(figure, key="owner flow", leads_to=leads_to)


def _show_oldest(context: PageContext, rows: list[TargetRow]) -> None:
    if not rows:
        markup.section("Oldest", "No test that matches the filters is known to be off.")
        return
    every = _tests_link(context.filters, len(rows), plural(len(rows), "test"))
    markup.section("Oldest", markup.joined(["Of", every, "not running."], between=" "))
    _show_first(context, rows)


def _show_unassigned(context: PageContext, rows: list[TargetRow]) -> None:
    unassigned = [row for row in rows if not row.assignees]
    count = len(unassigned)
    link = _tests_link(context.filters, count, plural(count, "test"), assignee=[NOBODY])
    summary = markup.joined([link, "not running, with no assignee."], between=" ")
    markup.section("Nobody is assigned", summary)
    _show_first(context, unassigned)


def _show_ready(context: PageContext, rows: list[TargetRow]) -> None:
    title = "Could come back"
    why_no_results = results.why_none(context, Kind.TEST)
    if why_no_results:
        markup.section(title, "This is not known.")
        st.caption(why_no_results)
        return

    ready = [row for row in rows if row.verdict is Verdict.READY]
    if not ready:
        markup.section(title, "None of these tests has passed often enough.")
        return
    count = len(ready)
    link = _tests_link(context.filters, count, plural(count, "test"), verdict=[str(Verdict.READY)])
    steps = Destination("triage", {"list": "ready"}).address(context.filters)
    summary = [link, "passed often enough.", markup.inner_link("See what to do", steps)]
    markup.section(title, markup.joined(summary, between=" "))
    _show_first(context, ready)


def _show_first(context: PageContext, rows: list[TargetRow]) -> None:
    """List the few that have had their status for longest."""
    entries = []
    for row in oldest_first(rows)[:_MOST_ITEMS]:
        name = widgets.target_link(context, row.kind, row.name, row.suite)
        status = wording.IN_SOURCE if row.status is Status.SKIPPED_IN_SOURCE else "off"
        age = f"{status} for {plural(int(row.age_days), 'day')}"
        issue = markup.issue_link(row.issues[0], row.urls[0])
        entries.append(markup.Item(name, small_print=markup.joined([row.suite, age, issue])))
    markup.items(entries)


def _show_week_table(context: PageContext, weeks: list[Week]) -> None:
    """The numbers of the weekly bars, each as a link to its rows."""
    if not weeks:
        return
    markup.section("The weeks in numbers", _WHAT_IS_COUNTED)
    rows = []
    for week in reversed(weeks):
        first_day = f"{week.start:%Y-%m-%d}"
        came_in = len(week.came_in)
        went_out = len(week.went_out)
        row = [
            first_day,
            _crossings_link(context, came_in, f"{came_in:,}", went="in", week=first_day),
            _crossings_link(context, went_out, f"{went_out:,}", went="out", week=first_day),
            f"{week.change:+,}" if week.change else "0",
        ]
        rows.append(row)
    markup.table(rows, header=["Week from", "Came in", "Went out", "Change"])


def _show_crossings(context: PageContext, weeks: list[Week], direction: str) -> None:
    """List what came in or went out, in the week that the URL names or else in all."""
    widgets.way_back(context, "The owner's view", "owner")
    first_day = st.query_params.get("week")
    if first_day:
        weeks = [week for week in weeks if f"{week.start:%Y-%m-%d}" == first_day]
    if not weeks:
        widgets.empty("This week is not in the period. Check From and To.")
        return

    crossings: list[Crossing] = []
    for week in weeks:
        crossings += week.came_in if direction == "in" else week.went_out
    crossings.reverse()
    title = f"A test {_DIRECTIONS[direction]} {plural(len(crossings), 'time')}"
    period = f"From {readable(weeks[0].start)} to {readable(weeks[-1].end)}."
    markup.section(title, f"{period} {_WHAT_IS_COUNTED}")

    shown = widgets.one_page(crossings, size=_CROSSINGS_PER_PAGE, key=direction)
    histories = context.reader.histories({crossing.target_id for crossing in shown})
    tests_by_id = {history.id: history for history in histories}
    entries = []
    for crossing in shown:
        test = tests_by_id[crossing.target_id]
        name = widgets.target_link(context, Kind.TEST, test.name, test.suite)
        entries.append(markup.Item(name, markup.joined([test.suite, readable(crossing.at)])))
    markup.items(entries)


def _tests_link(filters: Filter, count: int, text: str, **narrower: list[str]) -> str:
    """A count of tests not running, as a link to their rows if there are any."""
    if not count:
        return text
    destination = Destination("tests", {"status": ["not_running"], **narrower})
    # The count is of one instant, so From has no part in it.
    return markup.inner_link(text, destination.address(replace(filters, since=None)))


def _crossings_link(context: PageContext, count: int, text: str, **which: str) -> str:
    """A count of what came in or went out, as a link to its rows if there are any."""
    if not count:
        return text
    return markup.inner_link(text, Destination("owner", {**which}).address(context.filters))
