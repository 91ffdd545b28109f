"""The Triage page: what to do next."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from tracker.dashboard import markup, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.parsing import Kind
from tracker.presentation.wording import (
    TRIAGE_EXPLANATIONS,
    TRIAGE_HEADINGS,
    TRIAGE_WHEN_EMPTY,
    cost,
    risk_in_words,
    where_it_fails,
)
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.failures import BrokenTest, OutageRow, filters_needing_an_issue
from tracker.reports.evidence.triage import Cause, TriageRow, triage
from tracker.text import plural

_ENTRIES_PER_PAGE = 10
_MOST_TESTS_OF_A_CAUSE = 5


def show(context: PageContext) -> None:
    """Show a button for each list, and one page of the chosen list."""
    report = context.cached(triage, context.filters)
    lists: dict[str, Sequence[Any]] = {name: getattr(report, name) for name in TRIAGE_HEADINGS}

    markup.section("Triage", "What to do next. The tracker itself writes nothing to GitHub.")
    sidebar.say_ignored(context.filters, ["from"], why="Verdicts rest on the latest results.")
    widgets.warn_if_past(context, "triage", "lists")
    if not report.has_results:
        widgets.empty(context.why_no_results())
    counts = {name: len(entries) for name, entries in lists.items()}
    chosen = widgets.choose_list("list", labels=TRIAGE_HEADINGS, counts=counts)

    entries = lists[chosen]
    explanation = TRIAGE_EXPLANATIONS[chosen]
    if chosen in ("ready", "not_run") and entries:
        explanation = f"{_by_kind(entries)}. {explanation}"
    markup.section(TRIAGE_HEADINGS[chosen], explanation)
    if not entries:
        widgets.empty(_why_empty(context, chosen, has_results=report.has_results))
        return
    for entry in widgets.one_page(entries, size=_ENTRIES_PER_PAGE, key=chosen):
        with st.container(gap="xxsmall"):
            _SHOW_ENTRY[chosen](context, entry)


def _by_kind(rows: Sequence[TriageRow]) -> str:
    """Such as "32 tests and 2 jobs", since the Overview counts the tests alone."""
    counts = Counter(row.kind for row in rows)
    return " and ".join(plural(counts[kind], kind) for kind in Kind if counts[kind])


def _why_empty(context: PageContext, name: str, *, has_results: bool) -> str:
    # Causes can come from the errors that issues quote, so they alone need no results.
    if name != "causes" and not has_results:
        return "This list needs test results."
    if name in ("narrow", "candidates", "broken", "outages"):
        why_no_test_results = context.why_no_results(Kind.TEST)
        if why_no_test_results:
            return why_no_test_results

    filters = context.filters
    needing_an_issue = [sidebar.LABELS[key] for key in filters_needing_an_issue(filters)]
    if name == "candidates" and needing_an_issue:
        return (
            "A test that has never had an issue has no owner, assignee, label, status or verdict, "
            f"and is not triaged. To see those too, clear {', '.join(needing_an_issue)}."
        )

    reason = TRIAGE_WHEN_EMPTY[name]
    if filters.between(None, filters.until) != filters.unfiltered:
        reason = f"Under these filters, {reason[0].lower()}{reason[1:]}"
    repos = context.reader.repos(filters)
    if name == "candidates" and not all(repo.convention.keeps_failures for repo in repos):
        reason += " Where a bot files the issues, only tests that have had one keep their results."
    return reason


def _show_ready(context: PageContext, row: TriageRow) -> None:
    small_print = [row.evidence]
    if row.relapse_risk is not None:
        risk = risk_in_words(row.relapse_risk, row.relapse_risk_explanation)
        small_print.append(f"Relapse risk: {risk}")
    steps = row.action.removesuffix(row.paste)
    markup.entry(_headline(context, row), small_print, last_line=steps)
    widgets.copyable(row.paste)


def _show_row(context: PageContext, row: TriageRow) -> None:
    """An entry whose whole action is to be pasted."""
    last_run = markup.link("Its last run", row.url) if row.url else ""
    markup.entry(_headline(context, row), [markup.joined([row.evidence, last_run])])
    widgets.copyable(row.paste)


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
    if candidate.reopen:
        reopen = markup.link(f"Reopen #{candidate.reopen}", candidate.url)
        markup.entry(headline, small_print, last_line=reopen + ", with this comment:")
        widgets.copyable(candidate.body)
        return
    if not candidate.title:
        markup.entry(headline, small_print)
        widgets.copyable(candidate.action)
        return
    new_issue = markup.link("Open a prefilled issue", candidate.url)
    markup.entry(headline, small_print, last_line=new_issue + ", or copy its title and body:")
    widgets.copyable(candidate.title)
    widgets.copyable(candidate.body)


def _show_broken(context: PageContext, test: BrokenTest) -> None:
    issues = markup.issue_links(test.issues, test.urls)
    first_run = markup.link("Its first failing run", test.url) if test.url else ""
    markup.entry(
        markup.joined([_failing_test(context, test), issues]),
        _failures(test),
        last_line=markup.joined([test.action, first_run], between=" "),
    )


def _show_outage(context: PageContext, outage: OutageRow) -> None:
    first_run = markup.link("Its first run", outage.url) if outage.url else ""
    small_print = [markup.joined([outage.evidence, first_run])]
    if outage.error:
        small_print.append(markup.joined(["The commonest error", outage.error], between=": "))
    markup.entry(markup.joined([outage.job, context.repo_label(outage.repo)]), small_print)


def _failing_test(context: PageContext, test: Candidate | BrokenTest) -> str:
    name = tables.name_link(context, Kind.TEST, test.name, test.suite, test.file)
    return markup.joined([name, test.suite, test.file, context.repo_label(test.repo)])


def _failures(test: Candidate | BrokenTest) -> list[str]:
    facts = [cost(test.failure_rate, test.red_runs), where_it_fails(test.jobs, test.commit)]
    return [test.evidence, markup.joined(facts)]


def _headline(context: PageContext, row: TriageRow) -> str:
    """Its name as a link to its page, its suite, and links to its issues."""
    name = tables.name_link(context, row.kind, row.name, row.suite)
    issues = markup.issue_links(row.issues, row.urls)
    return markup.joined([name, row.suite, context.repo_label(row.repo), issues])


_SHOW_ENTRY: dict[str, Callable[[PageContext, Any], None]] = {
    "ready": _show_ready,
    "narrow": _show_row,
    "not_run": _show_row,
    "causes": _show_cause,
    "candidates": _show_candidate,
    "broken": _show_broken,
    "outages": _show_outage,
}
