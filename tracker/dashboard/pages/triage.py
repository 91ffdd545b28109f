"""The Triage page: what to do today, the rows of each action, and triage's lists."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages.audit import show_finding
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.presentation.wording import TRIAGE_EXPLANATIONS, TRIAGE_HEADINGS, TRIAGE_WHEN_EMPTY
from tracker.reports.evidence.actions import PlannedAction
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.failures import (
    BrokenTest,
    OutageRow,
    by_run,
    filters_needing_an_issue,
)
from tracker.reports.evidence.triage import Cause, TriageRow, triage
from tracker.reports.findings.audit import Finding
from tracker.reports.rows import TargetRow
from tracker.reports.today import Row, Todo, every_todo, has_flaked_lately, today
from tracker.text import plural, spaced

Entry = Row | Cause | list[OutageRow]  # the list has the jobs that one run took down

_ENTRIES_PER_PAGE = 10
_MOST_TESTS_OF_A_CAUSE = 5
_NEEDS_RESULTS_OF_TESTS = ("narrow", "widen", "candidates", "broken", "outages")
# The keys of today's actions whose commands work through each list.
_ACTIONS_OF_LISTS = {
    "ready": ["close"],
    "narrow": ["update"],
    "widen": ["update"],
    "candidates": ["reopen", "open"],
}
_NEVER_WRITES = (
    "The dashboard never writes to GitHub. Without --apply, a command only prints its plan."
)


def show(context: PageContext) -> None:
    """Show the lists, or the rows of the one action that the URL names."""
    if key := st.query_params.get("todo"):
        _show_todo(context, key)
    else:
        _show_lists(context)


def show_today(context: PageContext) -> None:
    """Show the ranked actions, each as a link to its rows. The Overview has them too."""
    todos = today(context.reader, context.filters)
    if not todos:
        matching = "" if context.filters == context.filters.unfiltered else " Filters apply."
        st.success(wording.NOTHING_TO_DO + matching)
        return
    entries = Markup()
    for todo in todos:
        entries += Markup("<li>{}<small>{}</small>{}</li>").format(
            markup.inner_link(todo.title, todo.page),
            markup.joined([todo.reason, wording.owners_in_brief(todo.owners)], between=" "),
            markup.copyable(todo.command) if todo.command else "",
        )
    markup.show(Markup('<ol class="today" role="list">{}</ol>').format(entries))


def _show_todo(context: PageContext, key: str) -> None:
    everything = navigation.page_address("triage", context.filters)
    markup.show(markup.inner_link("← All of today's actions", everything))
    todo = _todos_by_key(context).get(key)
    if todo is None:
        widgets.empty("Nothing of that kind is left to do, under these filters.")
        return
    markup.heading(todo.title, todo.reason)
    if todo.command:
        markup.show(Markup("To do this, run:{}").format(markup.copyable(todo.command)))
        st.caption(_NEVER_WRITES)
    if isinstance(todo.rows[0], Finding) and not todo.rows[0].disables_nothing:
        st.caption("Unlike the Audit page, this list leaves out issues that can simply be closed.")
    outages = [row for row in todo.rows if isinstance(row, OutageRow)]
    _show_entries(context, by_run(outages) or todo.rows, key="todo")


def _show_lists(context: PageContext) -> None:
    """Show a button for each list, and one page of the chosen list."""
    report = triage(context.reader, context.filters)
    lists: dict[str, Sequence[Entry]] = {name: getattr(report, name) for name in TRIAGE_HEADINGS}
    lists["outages"] = by_run(report.outages)

    markup.heading("What to do next", f"{wording.as_of(context.now)}.")
    labels = {"today": f"Today **{len(today(context.reader, context.filters))}**"}
    for name, entries in lists.items():
        labels[name] = f"{TRIAGE_HEADINGS[name]} **{len(entries):,}**"
    chosen = widgets.choose("list", labels)

    if chosen == "today":
        st.caption("The most urgent action is first. Click an action for its details.")
        show_today(context)
        if not report.has_results:
            widgets.empty(context.why_no_results())
        return

    explanation = TRIAGE_EXPLANATIONS[chosen]
    if rows := {"ready": report.ready, "not_run": report.not_run}.get(chosen):
        explanation = f"{_by_kind(rows)}. {explanation}"
    markup.section(TRIAGE_HEADINGS[chosen], explanation)
    if not lists[chosen]:
        widgets.empty(_why_empty(context, chosen))
        return
    todos = _todos_by_key(context)
    offered = [todos[key] for key in _ACTIONS_OF_LISTS.get(chosen, []) if key in todos]
    for todo in offered:
        title = markup.inner_link(todo.title, todo.page)
        markup.show(Markup("{} with this command:{}").format(title, markup.copyable(todo.command)))
    if offered:
        st.caption(_NEVER_WRITES)
    _show_entries(context, lists[chosen], key=chosen)


def _todos_by_key(context: PageContext) -> dict[str, Todo]:
    return {todo.key: todo for todo in every_todo(context.reader, context.filters)}


def _by_kind(rows: Sequence[TriageRow]) -> str:
    """Such as "32 tests and 2 jobs", since the Overview counts the tests alone."""
    counts = Counter(row.kind for row in rows)
    return " and ".join(plural(counts[kind], kind) for kind in Kind if counts[kind])


def _why_empty(context: PageContext, name: str) -> str:
    # Causes can come from the errors that issues quote, so they alone need no results.
    kind = Kind.TEST if name in _NEEDS_RESULTS_OF_TESTS else None
    if name != "causes" and (why_no_results := context.why_no_results(kind)):
        return why_no_results

    filters = context.filters
    needing_an_issue = [sidebar.LABELS[key] for key in filters_needing_an_issue(filters)]
    if name == "candidates" and needing_an_issue:
        return (
            "A test that has never had an issue has no owner, assignee, label, status or verdict, "
            f"and is not triaged. To see those too, clear {', '.join(needing_an_issue)}."
        )

    reason = TRIAGE_WHEN_EMPTY[name]
    if filters != filters.unfiltered:
        reason = f"Under these filters, {reason[0].lower()}{reason[1:]}"
    repos = context.reader.repos(filters)
    if name == "candidates" and not all(repo.convention.keeps_failures for repo in repos):
        reason += " Where a bot files the issues, only tests that have had one keep their results."
    return reason


# The entries of all lists


def _show_entries(context: PageContext, entries: Sequence[Entry], *, key: str) -> None:
    for entry in widgets.one_page(entries, size=_ENTRIES_PER_PAGE, key=key):
        with st.container(gap="xxsmall"):
            _show_entry(context, entry)


def _show_entry(context: PageContext, entry: Entry) -> None:
    match entry:
        case TriageRow():
            _show_advice(context, entry)
        case TargetRow():
            _show_test(context, entry)
        case PlannedAction():
            _show_action(context, entry)
        case Cause():
            _show_cause(context, entry)
        case Candidate():
            _show_candidate(context, entry)
        case BrokenTest():
            _show_broken(context, entry)
        case Finding():
            show_finding(context, entry)
        case list():
            _show_outage(context, entry)


def _show_advice(context: PageContext, row: TriageRow) -> None:
    small_print = [row.evidence]
    if row.verdict is Verdict.READY and row.relapse_risk is not None:
        risk = wording.risk_in_words(row.relapse_risk, row.relapse_risk_explanation)
        small_print.append(f"Relapse risk: {risk}")
    last_run = markup.link("Its last run", row.url) if row.url else ""
    comment = "Comment:" if row.verdict is Verdict.READY and row.paste else ""
    last_line = markup.joined([row.steps, last_run, comment], between=" ")
    markup.entry(_headline(context, row), small_print, last_line=last_line)
    if row.paste:
        widgets.copyable(row.paste)


def _show_test(context: PageContext, row: TargetRow) -> None:
    days = plural(int(row.disabled_days or 0), "day")
    history = f"Disabled {plural(row.episodes, 'time')}, for {days} in all. Platforms: {row.where}"
    small_print = [history]
    if row.verdict:
        small_print.append(f"{spaced(row.verdict).capitalize()}: {row.verdict_evidence}")
    markup.entry(_headline(context, row), small_print)


def _show_action(context: PageContext, action: PlannedAction) -> None:
    issue = markup.issue_link(action.issue, action.url, action.title)
    headline = markup.joined([issue, context.repo_label(action.repo), ", ".join(action.owners)])
    markup.entry(headline, [action.reason])


def _show_cause(context: PageContext, cause: Cause) -> None:
    shown = cause.tests[:_MOST_TESTS_OF_A_CAUSE]
    small_print = [markup.joined([_headline(context, test), test.evidence]) for test in shown]
    summary = f"{plural(len(cause.tests), 'test')}. Owners: {', '.join(cause.owners) or 'none'}."
    if len(shown) < len(cause.tests):
        summary = f"{len(shown)} of {summary} The text below has them all."
    markup.entry(cause.error, small_print, last_line=summary)
    widgets.copyable(cause.action)


def _show_candidate(context: PageContext, candidate: Candidate) -> None:
    headline = _failing_test(context, candidate)
    small_print = _failures(candidate)
    if not has_flaked_lately(context.reader, candidate, context.now):
        small_print.append("It has not flaked lately, so it may have been fixed.")
    if candidate.reopen:
        steps, _, comment = candidate.action.partition("\n\n")
        issue = markup.issue_link(candidate.reopen, candidate.url)
        markup.entry(markup.joined([headline, issue]), small_print, last_line=steps)
        if comment:
            widgets.copyable(comment)
    elif candidate.title:
        new_issue = markup.link("Open a prefilled issue", candidate.url)
        markup.entry(headline, small_print, last_line=new_issue)
        folded = Markup("<details><summary>Its title and body, to copy</summary>{}{}</details>")
        markup.show(folded.format(*map(markup.copyable, (candidate.title, candidate.body))))
    else:
        markup.entry(headline, small_print, last_line=candidate.action)


def _show_broken(context: PageContext, test: BrokenTest) -> None:
    issues = markup.issue_links(test.issues, test.urls)
    first_run = markup.link("Its first failing run", test.url) if test.url else ""
    markup.entry(
        markup.joined([_failing_test(context, test), issues]),
        _failures(test),
        last_line=markup.joined([test.action, first_run], between=" "),
    )


def _show_outage(context: PageContext, jobs: list[OutageRow]) -> None:
    outage = jobs[0]
    first_run = markup.link("Its first run", outage.url) if outage.url else ""
    small_print = [markup.joined([outage.evidence, first_run])]
    if outage.error:
        small_print.append(markup.joined(["The commonest error", outage.error], between=": "))
    headline = markup.joined([wording.jobs_of_outage(jobs), context.repo_label(outage.repo)])
    markup.entry(headline, small_print)
    if len(jobs) > 1:
        rows = [[markup.link(each.job, each.url), each.evidence] for each in jobs]
        markup.folded_table("Each job", rows, header=["Job", "Outage"])


def _failing_test(context: PageContext, test: Candidate | BrokenTest) -> str:
    name = tables.name_link(context, Kind.TEST, test.name, test.suite, test.file)
    return markup.joined([name, test.suite, test.file, context.repo_label(test.repo)])


def _failures(test: Candidate | BrokenTest) -> list[str]:
    cost = wording.cost(test.failure_rate, test.red_runs)
    return [test.evidence, markup.joined([cost, wording.where_it_fails(test.jobs, test.commit)])]


def _headline(context: PageContext, row: TriageRow | TargetRow) -> str:
    """Its name as a link to its page, its suite, links to its issues, and its owners."""
    link = tables.name_link(context, row.kind, row.name, row.suite)
    name = tables.with_priority(link, is_high=row.high_priority)
    issues = markup.issue_links(row.issues, row.urls)
    owners = ", ".join(row.owners)
    return markup.joined([name, row.suite, context.repo_label(row.repo), issues, owners])
