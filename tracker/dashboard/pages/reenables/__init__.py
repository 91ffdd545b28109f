"""Did they really come back, and did they stay?"""

from dataclasses import replace
from typing import Any

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import bars, markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages.reenables import rows
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.reports.reenables import stats
from tracker.reports.reenables.samples import HEADLINE_DAYS, RateCell, Sample
from tracker.reports.rows import list_targets
from tracker.reports.trend import weekly_reasons
from tracker.text import plural, spaced
from tracker.times import DAY, readable

_DEFAULT_WEEKS = 52
_SURVIVAL_DAYS = 120
_MOST_ROWS = 10


def show(context: PageContext) -> None:
    context = replace(context, filters=context.filters.tests)  # no part of this page is about jobs
    filters = context.filters
    markup.section(
        _period(context),
        "An episode is one stretch for which a test was off. A test can have many.",
    )
    if filters.statuses or filters.verdicts or filters.assignees or filters.only:
        st.caption(
            "Status, Verdict, Assignee and Only choose tests as they are at the end of the "
            "period. The numbers cover the past of just those tests."
        )
    if rows.are_asked_for():
        rows.show(context)
        return

    with widgets.tile_row():
        _show_end_tiles(context)
        _show_median_tile(context)
        _show_relapse_tile(context)
    if not context.reader.knows_skips(filters):
        st.warning(wording.SOURCE_UNREAD)
    _show_who_stayed(context)
    _show_reasons(context)
    _show_survival(context)
    _show_relapses(context)
    _show_offenders(context)
    _show_skipped(context)


def _period(context: PageContext) -> str:
    """The page's period in words."""
    if context.filters.since:
        return f"From {context.filters.since:%Y-%m-%d} to {readable(context.now)}"
    return f"From the first issue to {readable(context.now)}"


def _address(context: PageContext, sample: Sample) -> str:
    return rows.of_sample(sample).address(context.filters)


def _tile_link(context: PageContext, text: str, sample: Sample) -> str:
    """A tile's own words as a link to its rows. Tiles take Markdown, and no HTML."""
    return f"[{text}]({_address(context, sample)})"


def _show_end_tiles(context: PageContext) -> None:
    ends = context.cached(stats.count_ends, context.filters)
    outcomes = [f"{count:,} {spaced(outcome)}" for outcome, count in ends.not_back.items()]
    note = "in " + _tile_link(context, plural(ends.reenabled, "episode"), Sample.REENABLED)
    if ends.tests and not context.reader.knows_skips(context.filters):
        note = wording.MAY_HAVE_MOVED

    widgets.plain_tile(
        _tile_link(context, "Tests re-enabled", Sample.TESTS),
        f"{ends.tests:,}",
        note=note,
        help_text="The tests that ran again after an episode. Each counts once.",
    )
    widgets.plain_tile(
        _tile_link(context, "Closed, not back", Sample.NOT_BACK),
        f"{ends.all_not_back:,}",
        note="episode" if ends.all_not_back == 1 else "episodes",
        help_text=f"Episodes after which the test did not run again: {', '.join(outcomes)}.",
    )


def _show_median_tile(context: PageContext) -> None:
    curve = context.cached(stats.survival, context.filters).get("")
    episodes = curve.episodes if curve else 0
    median = "not reached"
    if curve and curve.median_days is not None:
        median = f"{curve.median_days:.1f} days"

    widgets.plain_tile(
        _tile_link(context, "Median time off", Sample.BEGUN),
        median,
        note=f"of {plural(episodes, 'episode')}",
        help_text="The Kaplan-Meier median, in which open episodes count too.",
    )


def _show_relapse_tile(context: PageContext) -> None:
    days = HEADLINE_DAYS
    rate = "no sample"
    sample = 0
    for relapse in context.cached(stats.relapses, context.filters):
        if relapse.days == days and relapse.rate is not None:
            rate = f"{relapse.rate:.0%}"
            sample = relapse.sample

    widgets.plain_tile(
        _tile_link(context, f"Relapse in {days} days", Sample.RELAPSED),
        rate,
        note="of " + _tile_link(context, plural(sample, "episode"), Sample.COULD_RELAPSE),
        help_text=(
            f"Among episodes that ended in a re-enable at least {days} days before the "
            f"period's end, those whose test was disabled again within {days} days."
        ),
    )


def _show_who_stayed(context: PageContext) -> None:
    ends = context.cached(stats.count_ends, context.filters)
    if not ends.reenabled:
        return
    undone = context.cached(stats.count_undone, context.filters)
    tests = plural(ends.tests, "test")
    reenables = plural(ends.reenabled, "re-enable")
    sentences = Markup(
        "{tests} came back, in {reenables}: one for each episode. By {day}, {undone} of those "
        "re-enables had ended in another disable and {held} had not."
    ).format(
        tests=markup.inner_link(tests, _address(context, Sample.TESTS)),
        reenables=markup.inner_link(reenables, _address(context, Sample.REENABLED)),
        day=f"{context.now:%Y-%m-%d}",
        undone=markup.count_link(undone, _address(context, Sample.UNDONE)),
        held=markup.count_link(ends.reenabled - undone, _address(context, Sample.HELD)),
    )
    markup.section("How many came back, and how many stayed", sentences)


def _show_reasons(context: PageContext) -> None:
    explanation = "Episodes that ended in a re-enable go up, by reason. The others go down."
    if not context.filters.since:
        explanation += f" With no From, the period's last {_DEFAULT_WEEKS} weeks."
    markup.section("Why they ended", explanation)
    series = context.cached(weekly_reasons, context.recent(weeks=_DEFAULT_WEEKS))
    if not series.times:
        widgets.empty("No episode that matches the filters ended in these weeks.")
        return
    bars.show(
        context,
        series,
        above=list(Reason),
        below=list(Outcome),
        title="Episodes ended",
        key="reasons",
        rows_of=rows.of_bar,
    )


def _choose_split(options: list[str], *, key: str) -> Any:
    """Offer ways to split a report into groups, and return the chosen one, or else the first."""
    return st.segmented_control(
        "Split by",
        options,
        default=options[0],
        required=True,
        key=key,
        bind="query-params",
        label_visibility="collapsed",
    )


def _show_survival(context: PageContext) -> None:
    markup.section(
        "Time to re-enable",
        "The share still off of the episodes begun in the period, by Kaplan-Meier. One with no "
        "re-enable counts for as long as it was seen. A split shows the nine largest groups.",
    )
    split = _choose_split(["together", "platform", "owner"], key="curves")
    by = None if split == "together" else split
    curves = context.cached(stats.survival, context.filters, by, DAY)
    if not curves:
        widgets.empty("No episode that matches the filters began in this period.")
        return
    figure = figures.survival(curves, days=_SURVIVAL_DAYS, by_platform=by == "platform")
    widgets.chart(figure, key="survival")

    lines = []
    for group in list(curves)[: len(figure.data)]:
        address = rows.of_curve(by, group).address(context.filters)
        lines.append([group or "all tests", markup.count_link(curves[group].episodes, address)])
    markup.folded_table("The curves in numbers", lines, header=["Curve", "Episodes"], is_open=False)


def _show_relapses(context: PageContext) -> None:
    markup.section(
        "Relapse rates",
        "The share disabled again, of the episodes that were re-enabled early enough to have had "
        f"the chance. Up to {_MOST_ROWS} groups, the largest first.",
    )
    by = _choose_split(["reason", "platform", "suite", "owner"], key="relapses")
    rates_by_group = stats.by_group(context.cached(stats.relapses, context.filters, by))
    if not rates_by_group:
        widgets.empty("No test that matches the filters was re-enabled in this period.")
        return

    groups_have_colours = by in ("reason", "platform")
    lines = []
    for group in list(rates_by_group)[:_MOST_ROWS]:
        name = markup.dotted(group) if groups_have_colours else group
        rates = [_linked_rate(context, by, rate) for rate in rates_by_group[group]]
        lines.append([name, *rates])
    periods = [f"Within {days} days" for days in stats.RELAPSE_DAYS]
    markup.table(lines, header=[by.title(), *periods])


def _linked_rate(context: PageContext, by: stats.Split, rate: stats.Relapse) -> str:
    """Such as "29% of 9,914", with each number as a link to its episodes."""
    if rate.rate is None:
        return rate.text
    cell = RateCell(by=by, group=rate.group, days=rate.days)
    relapsed = rows.of_rate(cell, Sample.RELAPSED).address(context.filters)
    had_the_chance = rows.of_rate(cell, Sample.COULD_RELAPSE).address(context.filters)
    share = markup.inner_link(f"{rate.rate:.0%}", relapsed)
    return share + " of " + markup.count_link(rate.sample, had_the_chance)


def _show_offenders(context: PageContext) -> None:
    markup.section("Repeat offenders", "The tests with the most episodes begun in this period.")
    offenders = context.cached(stats.repeat_offenders, context.filters, _MOST_ROWS)
    if not offenders:
        widgets.empty("No test that matches the filters was disabled twice in this period.")
        return

    # With the source unread, a closed issue does not show that the test runs.
    not_off = "running" if context.reader.knows_skips(context.filters) else "no issue keeps it off"
    # A list gives each name the whole width, which a table on a phone cannot.
    entries = []
    for test in offenders:
        name = widgets.target_link(context, Kind.TEST, test.name, test.suite)
        facts = [
            test.suite,
            f"{plural(test.episodes, 'episode')} of {plural(int(test.days_off), 'day')} together",
            "not running" if test.off_now else not_off,
        ]
        entries.append(markup.Item(name, small_print=markup.joined(facts)))
    markup.items(entries)


def _show_skipped(context: PageContext) -> None:
    filters = context.filters
    explanation = "Tests that are not running: no issue keeps them off, but a skip cites one."
    if filters.since:
        explanation += f" Only those skipped since {filters.since:%Y-%m-%d}."
    markup.section("Skipped in source", explanation)
    if filters.statuses and Status.SKIPPED_IN_SOURCE not in filters.statuses:
        widgets.empty("The Status filter leaves these tests out.")
        return

    skipped = context.cached(list_targets, replace(filters, statuses=(Status.SKIPPED_IN_SOURCE,)))
    in_period = [row for row in skipped if not filters.since or row.since >= filters.since]
    if in_period:
        tables.target_table(context, in_period, key="skipped", most_rows=_MOST_ROWS)
    elif skipped:
        widgets.empty(f"None since From. Skipped from before it: {plural(len(skipped), 'test')}.")
    elif context.reader.knows_skips(filters):
        st.success("The source has no such skip for these filters.")
    else:
        widgets.empty("This is unknown until the source has been read.")
