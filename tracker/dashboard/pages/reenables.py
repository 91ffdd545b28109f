"""The Re-enables page: whether tests really came back, how soon, and whether they stayed."""

from dataclasses import replace

from markupsafe import Markup

from tracker.dashboard import charts, markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import rows_address
from tracker.dashboard.pages import rows
from tracker.history.reasons import Reason
from tracker.history.state import Change
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports import stats
from tracker.reports.query import By, Query, What
from tracker.text import plural, spaced
from tracker.times import DAY

_DEFAULT_WEEKS = 52
_SURVIVAL_DAYS = 120
_MOST_ROWS = 10
_MOST_WAVES = 3
_HEADLINE_DAYS = max(stats.RELAPSE_DAYS)
_NOT_BACK = (Change.REMOVED, Change.RENAMED, Change.SKIPPED_IN_SOURCE)

# The ways to split each report into groups, by their values in the URL. The first is the default.
_CURVE_GROUPS: dict[str, By | None] = {"together": None, "platform": "platform", "owner": "owner"}
_RELAPSE_GROUPS: dict[str, By] = {
    "reason": "reason",
    "platform": "platform",
    "suite": "suite",
    "owner": "owner",
}


def show(context: PageContext) -> None:
    if widgets.say_if_no_issues(context, Kind.TEST, title="Re-enables"):
        return

    context = context.under(context.filters.tests)
    filters = context.filters
    explanation = rows.period(context, Query(filters, What.REENABLED))
    if filters.until:
        explanation += " “Disabled again” also counts what happened after this period."
    if filters.statuses or filters.verdicts:
        explanation += " Status and Verdict choose tests as they stand at the end of the period."
    markup.heading("Re-enables", explanation)

    _show_headlines(context)
    _show_reasons(context)
    _show_survival(context)
    _show_relapses(context)
    _show_offenders(context)
    _show_skipped(context)


def _show_headlines(context: PageContext) -> None:
    filters = context.filters
    ends = context.cached(stats.count_ends, filters)
    reenabled = Query(filters, What.REENABLED)
    tests = replace(reenabled, once_each=True)
    not_back = Query(filters, What.NOT_BACK)
    outcomes = []
    for outcome, count in ends.not_back.items():
        if count:
            query = not_back.in_group("change", outcome)
            outcomes.append(markup.count_link(count, query, words=spaced(outcome)))

    tests_tile = markup.tile(
        "Tests re-enabled",
        markup.inner_link(f"{ends.tests:,}", rows_address(tests)),
        "in " + markup.count_link(ends.reenabled, reenabled, "re-enable"),
        "Tests that ran again after they had been disabled. Each counts once.",
    )
    not_back_tile = markup.tile(
        "Closed, but not running",
        markup.inner_link(f"{ends.all_not_back:,}", rows_address(not_back)),
        markup.joined(outcomes, between=", "),
        "How many times a test's last issue was closed, and the test did not run again.",
    )
    markup.tiles([tests_tile, not_back_tile, _median_tile(context), _relapse_tile(context)])

    sentence = Markup("Of these re-enables, {} ended in another disable and {} did not.").format(
        markup.count_link(ends.disabled_again, Query(filters, What.RELAPSED)),
        markup.count_link(ends.reenabled - ends.disabled_again, Query(filters, What.HELD)),
    )
    markup.show(sentence if ends.reenabled else Markup("No test was re-enabled in this period."))
    widgets.name_waves(context, reenabled, "re-enable", most=_MOST_WAVES)


def _median_tile(context: PageContext) -> Markup:
    curve = context.cached(stats.survival, context.filters).get("")
    disables = Query(context.filters, What.DISABLED)
    value, note = "None", Markup("nothing was disabled")
    if curve and curve.median_days is not None:
        value = f"{curve.median_days:.1f} days"
        note = "of " + markup.count_link(curve.episodes, disables, "disable")
    elif curve:
        value = "Not yet"
        link = markup.count_link(curve.episodes, disables, "disable")
        note = Markup("{} of {} came back").format("too few" if curve.reenabled else "none", link)
    explanation = "Half are re-enabled within this time. Tests that are still disabled count too."
    return markup.tile("Median time disabled", value, note, explanation)


def _relapse_tile(context: PageContext) -> Markup:
    value, note = "Not yet", Markup("no re-enable is {} days old").format(_HEADLINE_DAYS)
    for relapse in context.cached(stats.relapses, context.filters):
        if relapse.days == _HEADLINE_DAYS and relapse.rate is not None:
            value, note = f"{relapse.rate:.0%}", _share(context, relapse, by=None)
    explanation = f"Only re-enables that are at least {_HEADLINE_DAYS} days old count."
    return markup.tile(f"Disabled again within {_HEADLINE_DAYS} days", value, note, explanation)


def _share(context: PageContext, relapse: stats.Relapse, by: By | None) -> Markup:
    """Such as `89 of 159`, with each number as a link to its re-enables."""
    sample = Query(context.filters, What.COULD_RELAPSE, days=relapse.days)
    if by:
        sample = sample.in_group(by, relapse.group)
    relapsed = markup.count_link(relapse.relapsed, replace(sample, what=What.RELAPSED))
    return relapsed + " of " + markup.count_link(relapse.sample, sample)


def _show_reasons(context: PageContext) -> None:
    explanation = "Re-enables go up, by reason. Closes that brought no test back go down."
    if not context.filters.since:
        explanation += f" With no From date, the last {_DEFAULT_WEEKS} weeks."
    markup.section("Why their issues ended", explanation)

    start = context.start(weeks=_DEFAULT_WEEKS)
    reenabled = Query(context.filters, What.REENABLED, start=start)
    changes = Query(context.filters, What.CHANGES, start=start)
    above = {str(reason): reenabled.in_group("reason", reason) for reason in Reason}
    below = {str(change): changes.in_group("change", change) for change in _NOT_BACK}
    if not charts.show_weeks(context, above=above, below=below, key="reasons"):
        widgets.empty("No issue that matches the filters ended in these weeks.")


def _show_survival(context: PageContext) -> None:
    markup.section(
        "Time to re-enable",
        "Of the tests that were disabled in the period, the share that is still disabled after "
        "so many days. A split shows the nine largest groups.",
    )
    by = _CURVE_GROUPS[widgets.choose("curves", {name: name.title() for name in _CURVE_GROUPS})]
    curves = context.cached(stats.survival, context.filters, by, DAY)
    if not curves:
        widgets.empty("No test that matches the filters was disabled in this period.")
        return

    figure = figures.survival(curves, days=_SURVIVAL_DAYS, by_platform=by == "platform")
    disables = Query(context.filters, What.DISABLED)
    queries = []
    lines = []
    for group in list(curves)[: len(figure.data)]:
        query = disables.in_group(by, group) if by else disables
        queries.append(query)
        lines.append([group or "all tests", markup.count_link(curves[group].episodes, query)])
    charts.show(figure, key="survival", leads_to=lambda curve, _: rows_address(queries[curve]))
    markup.folded_table("The curves in numbers", lines, header=["Curve", "Disables"])


def _show_relapses(context: PageContext) -> None:
    markup.section(
        "Relapse rates",
        "The share of re-enables after which the test was disabled again, among those that are "
        f"old enough to tell. Up to {_MOST_ROWS} groups, the largest first.",
    )
    labels = {name: name.title() for name in _RELAPSE_GROUPS}
    by = _RELAPSE_GROUPS[widgets.choose("relapses", labels)]
    groups = stats.by_group(context.cached(stats.relapses, context.filters, by))
    if not groups:
        widgets.empty("No test that matches the filters was re-enabled in this period.")
        return

    lines = []
    for group, relapses in list(groups.items())[:_MOST_ROWS]:
        line = [markup.dotted(group) if by in ("reason", "platform") else group or "(no suite)"]
        for relapse in relapses:
            if relapse.rate is None:
                line.append(relapse.text)
            else:
                line.append(f"{relapse.rate:.0%} (" + _share(context, relapse, by) + ")")
        lines.append(line)
    periods = [f"Within {days} days" for days in stats.RELAPSE_DAYS]
    markup.table(lines, header=[by.title(), *periods])


def _show_offenders(context: PageContext) -> None:
    markup.section("Repeat offenders", "The tests that were disabled most often in this period.")
    offenders = context.cached(stats.repeat_offenders, context.filters, _MOST_ROWS)
    if not offenders:
        widgets.empty("No test that matches the filters was disabled twice in this period.")
        return

    # A list gives each name the whole width, which a table on a phone cannot.
    entries = []
    for test in offenders:
        facts = [
            test.suite,
            f"disabled {test.episodes:,} times, for {plural(int(test.days_off), 'day')} in all",
            "not running now" if test.off_now else "",
        ]
        name = tables.name_link(context, Kind.TEST, test.name, test.suite)
        entries.append(markup.Item(name, small_print=markup.joined(facts)))
    markup.items(entries)


def _show_skipped(context: PageContext) -> None:
    query = Query(context.filters, What.IN_SOURCE)
    if count := context.count(query):
        link = markup.count_link(count, query, "test")
        explanation = Markup("A skip keeps {} from running at the end of the period.").format(link)
        markup.section("Skipped in source", explanation)
        tables.show_rows(context, query, key="skipped", page_size=_MOST_ROWS)
