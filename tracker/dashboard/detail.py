"""The page of one test or job, and CI's answer for it."""

from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import charts, grid, markup, navigation, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.filters import Filter
from tracker.history.state import Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation import figures, wording
from tracker.presentation.answers import Statement, statements
from tracker.presentation.colours import colour
from tracker.reports.detail import Detail
from tracker.reports.evidence.days import PlatformResults
from tracker.reports.evidence.summaries import ResultSummary, grid_of
from tracker.reports.evidence.triage import triage
from tracker.reports.lookup import Answer, SkipStatus, answer_search, find_target, unanswered
from tracker.reports.rows import TargetRow, list_targets
from tracker.reports.waves import waves_of
from tracker.text import one_line, plural, printable, spaced, web_link
from tracker.times import readable

_IGNORED_FILTERS = [key for key in sidebar.LABELS if key not in ("repo", "to")]
_MOST_ANSWERS = 5
_MOST_GRIDS = 3
_MOST_RUN_LINKS = 10  # for one day

_VERDICTS = {
    Verdict.NOT_RUN: "not run: a recent result is missing",
    Verdict.BROKEN: "broken: it fails every time",
    Verdict.FLAKY: "flaky: it still fails now and then",
    Verdict.PASSING: "passing, but not yet for long enough to be re-enabled",
    Verdict.READY: "ready to be re-enabled",
}


def show(context: PageContext, kind: Kind, name: str, suite: str = "", file: str = "") -> None:
    """Show the whole history of a test or a job, once for each repository that has it."""
    whole_list = navigation.page_address(f"{kind}s", context.filters)
    markup.show(markup.inner_link(f"← All {kind}s", whole_list))

    # The other filters are left out, so that they cannot hide a test that a link names.
    filters = Filter(repos=context.filters.repos, kind=kind, until=context.filters.until)
    answer = context.cached(find_target, filters, name, suite, file)
    namesakes = []
    if kind is Kind.TEST and not answer.targets and not (answer.tests and (suite or file)):
        namesakes = _rows_named(context, filters, name)
    if not suite and len(namesakes) == 1:  # there is nothing to choose
        suite = namesakes[0].suite
        answer = context.cached(find_target, filters, name, suite, file)
        namesakes = []

    past = wording.as_of(context.now) if context.filters.until else ""
    markup.heading(name, markup.joined([suite, file, past]))
    sidebar.say_ignored(
        context.filters, _IGNORED_FILTERS, why=f"This is the {kind}'s whole history."
    )
    if suite or not namesakes:
        _show_answer(context, answer.skipped)
    if namesakes:
        _offer_suites(context, namesakes)
    elif not answer.targets and not answer.skipped:
        no_results = ", and it has no results" if kind is Kind.TEST else ""
        widgets.empty(
            f"No issue has named this {kind}{no_results}. "
            "Check the link, the repository and the dates."
        )
    if answer.targets:
        _show_histories(context, kind, answer)
    else:
        _show_grids(context, answer)


def _show_histories(context: PageContext, kind: Kind, answer: Answer) -> None:
    for detail in answer.targets:
        _show_summary(context, detail.target, answer.skipped)
        if detail is answer.targets[0]:
            _show_grids(context, answer)
        own_results = [row for row in answer.results if row.target == detail.target.id]
        _show_results(context, detail.target, own_results)
        _show_timeline(context, detail)
        _show_events(detail)
        if detail.sample_error:
            markup.section("Sample error", "From the newest issue that has one.")
            st.code(printable(detail.sample_error), language=None, wrap_lines=True)
        if kind is Kind.TEST:
            _show_waves(context, detail.target)


def _rows_named(context: PageContext, filters: Filter, name: str) -> list[TargetRow]:
    """The rows of exactly this name, in any suite and with any status."""
    rows = context.cached(list_targets, replace(filters, search=name, statuses=("all",)))
    return [row for row in rows if row.name == name]


def _offer_suites(context: PageContext, namesakes: list[TargetRow]) -> None:
    markup.section("Choose a suite", "Issues have named a test of this name in these.")
    entries = []
    for row in namesakes:
        address = navigation.detail_address(context.filters, row.kind, row.name, row.suite)
        link = markup.inner_link(row.suite or "(no suite)", address)
        status = markup.joined([markup.dotted(row.status), row.file, row.repo])
        entries.append(markup.Item(headline=link, small_print=status))
    markup.items(entries)


def _status_on_chosen_platforms(context: PageContext, row: TargetRow) -> str:
    """Its status under the Platform filter, if that differs from its status on any platform."""
    chosen = context.filters
    if not chosen.platforms:
        return ""
    filters = replace(chosen.unfiltered, platforms=chosen.platforms, named_only=chosen.named_only)
    for listed in _rows_named(context, filters, row.name):
        if listed.id == row.id and (listed.status, listed.since) != (row.status, row.since):
            text = markup.dotted(listed.status) + f" since {readable(listed.since)}"
            why = "Lists show this under the Platform filter. The status above counts any platform."
            return markup.with_note(text, why)
    return ""


def _show_summary(context: PageContext, row: TargetRow, statuses: list[SkipStatus]) -> None:
    facts = {
        "Status": tables.with_priority(_status(row, statuses), is_high=row.high_priority),
        f"On {', '.join(context.filters.platforms)}": _status_on_chosen_platforms(context, row),
        **_verdict_facts(row),
        "Next step": _next_step(context, row),
        "Last 30 days": wording.cost(row.failure_rate, row.red_runs),
        "Repository": row.repo,
        "Platforms": row.where,
        "Issues": markup.issue_links(row.issues, row.urls),
        "Disabled": _times_disabled(row),
        "Last ended": _last_ending(row),
        "Skip in source": markup.link(row.skip or "", row.skip_url),
        "File": row.file,
        "Owners": ", ".join(row.owners) or "none",
        "Assignees": ", ".join(row.assignees),
        "Triaged": "yes" if row.triaged else "no",
    }
    markup.table([name, value] for name, value in facts.items() if value)


def _status(row: TargetRow, statuses: list[SkipStatus]) -> str:
    """Its own issues can all be closed while an issue on its class or file still disables it."""
    since = readable(row.since)
    is_stopped = any(
        each.skipped and each.repo == row.repo and each.file in ("", row.file) for each in statuses
    )
    if is_stopped and row.status in (Status.REENABLED, Status.NEVER_DISABLED):
        text = f"still disabled, by the issues above; its own have been closed since {since}"
        return markup.dotted(Status.DISABLED, text)
    return markup.dotted(row.status) + f" since {since}"


def _verdict_facts(row: TargetRow) -> dict[str, str]:
    facts: dict[str, str] = {}
    if row.verdict:
        facts["Verdict"] = markup.dotted(row.verdict, _VERDICTS[row.verdict])
        facts["Evidence"] = row.verdict_evidence or ""
    if row.relapse_risk is not None:
        facts["Relapse risk"] = wording.risk_in_words(
            row.relapse_risk, row.relapse_risk_explanation
        )
    return facts


def _times_disabled(row: TargetRow) -> str:
    """Empty if no issue ever had that effect."""
    if not row.episodes:
        return ""
    return (
        f"{plural(row.episodes, 'time')}, for {plural(int(row.disabled_days or 0), 'day')} in all"
    )


def _last_ending(row: TargetRow) -> str:
    """Why the last issue ended, with a link to the evidence."""
    parts = [spaced(row.reason or "")]
    if row.evidence:
        parts.append(markup.link(row.evidence, row.evidence_url))
    return markup.joined(parts, between=": ")


def _next_step(context: PageContext, row: TargetRow) -> str:
    """Triage's advice for it, if any. A page of the past gives none."""
    if context.filters.until or not row.verdict:
        return ""
    report = triage(context.reader, context.filters.unfiltered)
    for advice in (*report.ready, *report.narrow, *report.widen):
        if advice.id == row.id:
            return advice.steps
    return ""


def _show_timeline(context: PageContext, detail: Detail) -> None:
    markup.section("Timeline", "Each bar is the time for which one issue or skip applied.")
    figure = figures.timeline(detail.spans, since=None, now=context.now)
    charts.show(figure, key=f"timeline {detail.target.id}")


def _show_events(detail: Detail) -> None:
    markup.section("Events", "Newest first. Each links to its evidence.")
    rows = []
    for event in reversed(detail.events):
        evidence = markup.link(event.event, event.url)
        rows.append([event.at, f"#{event.issue}", evidence, event.detail])
    markup.table(rows, header=["When (UTC)", "Issue", "Event", "Detail"])


def _show_waves(context: PageContext, test: TargetRow) -> None:
    if waves := waves_of(context.reader, context.filters, test.id):
        markup.section("Waves", "Many tests were disabled or closed together with this one.")
        markup.table([markup.wave_link(wave)] for wave in waves)


# Results


def _show_grids(context: PageContext, answer: Answer) -> None:
    """Show the grids of the tests that failed most, and links to the other tests."""
    if not answer.tests:
        return
    markup.section("Runs", "The newest run is on the left. Each cell links to its run.")
    for test in answer.tests[:_MOST_GRIDS]:
        facts = wording.result_facts(test, has_issue=bool(answer.targets))
        trouble = f"This test is {facts['Triage']}." if "Triage" in facts else ""
        recent = f"Last 30 days: {facts['30 days']}"
        markup.entry(_link_to(context, test), [recent], last_line=trouble)
        grid.show(grid_of(context.reader, context.filters, test))

    if others := answer.tests[_MOST_GRIDS:]:
        summary = f"{plural(len(others) + answer.more_tests, 'more test')} under this name"
        if answer.more_tests:
            summary += f", of which these {len(others)} failed most"
        rows = [
            [_link_to(context, test), wording.cost(test.failure_rate, test.red_runs)]
            for test in others
        ]
        markup.folded_table(summary, rows, header=["Test", "Last 30 days"])


def offer_results_of_search(context: PageContext) -> bool:
    """Link to the tests with results that the search names. Returns whether there are any."""
    filters = replace(context.filters.unfiltered, kind=Kind.TEST)
    name = context.filters.search
    tests = context.cached(find_target, filters, name, "").tests if name else []
    if tests:
        st.info("No issue matches, but these tests have results.")
        markup.items(
            markup.Item(_link_to(context, test), wording.cost(test.failure_rate, test.red_runs))
            for test in tests
        )
    return bool(tests)


def _link_to(context: PageContext, test: ResultSummary) -> Markup:
    link = tables.name_link(context, Kind.TEST, test.name, test.suite, test.file)
    return markup.joined([link, test.suite, test.file, context.repo_label(test.repo)])


def _show_results(context: PageContext, row: TargetRow, platforms: list[PlatformResults]) -> None:
    """Show a line for each platform, which opens to the results of each day."""
    counted = "runs" if row.kind is Kind.JOB else "attempts"
    markup.section("Results", f"All stored {counted} that passed or failed, by day in UTC.")
    if not platforms:
        own_repo = context.under(replace(context.filters, repos=(row.repo,)))
        widgets.empty(own_repo.why_no_results(row.kind) or f"No stored run has this {row.kind}.")
        return
    with st.container(gap="xxsmall"):
        for platform in platforms:
            _show_platform(platform, is_open=len(platforms) <= 2)


def _show_platform(platform: PlatformResults, *, is_open: bool) -> None:
    verdict = markup.dotted(platform.verdict) if platform.verdict else ""
    totals = f"{platform.passed:,} passed, {platform.failed:,} failed"
    totals += f", in {plural(platform.runs, 'run')}"
    summary = markup.joined([platform.platform, verdict, totals])

    rows = []
    for day in platform.days:
        rows.append([str(day.date), day.passed, day.failed, day.runs, _run_links(day.urls)])
    markup.folded_table(
        summary, rows, header=["Day", "Passed", "Failed", "Runs", "Links"], is_open=is_open
    )


def _run_links(urls: list[str]) -> str:
    safe_urls = [url for url in urls if web_link(url)]
    links: list[str] = []
    for number, url in enumerate(safe_urls[:_MOST_RUN_LINKS], start=1):
        links.append(markup.link(f"run {number}", url))
    if len(safe_urls) > _MOST_RUN_LINKS:
        links.append(f"and {len(safe_urls) - _MOST_RUN_LINKS:,} more")
    return markup.joined(links, between=", ")


# CI's answer


def show_answer_to_search(context: PageContext) -> None:
    """Say whether CI skips the test or job that the search names, or why that is not known."""
    if not context.filters.search:
        return
    _show_answer(context, context.cached(answer_search, context.filters))
    if no_answer := context.cached(unanswered, context.filters):
        links = []
        for name in no_answer.nearest:
            address = navigation.page_address("tests", replace(context.filters, search=name))
            links.append(markup.inner_link(name, address))
        nearest = Markup(" The nearest names are: {}.").format(markup.joined(links, between=", "))
        paragraph = Markup('<p class="answer">{}{}</p>')
        markup.show(paragraph.format(one_line(no_answer.reason), nearest if links else ""))


def _show_answer(context: PageContext, statuses: list[SkipStatus]) -> None:
    """Show a paragraph for each test or job, the disabled ones first."""
    answers = statements(statuses)
    if not answers:
        return
    paragraphs = Markup().join(_paragraph(context, each) for each in answers[:_MOST_ANSWERS])
    if len(answers) > _MOST_ANSWERS:
        more = f"And {len(answers) - _MOST_ANSWERS:,} more. Add a suite to ask about one."
        paragraphs += Markup("<small>{}</small>").format(more)
    markup.show(paragraphs)


def _paragraph(context: PageContext, statement: Statement) -> Markup:
    subject = " in ".join(filter(None, [statement.subject, context.repo_label(statement.repo)]))
    edge = colour(Status.DISABLED if statement.is_affected else Status.REENABLED)
    sentences = []
    for sentence in statement.sentences:
        issues = markup.issue_links(sentence.issues, sentence.urls)
        sentences.append(markup.joined([sentence.words, issues], between=" "))
    return Markup('<p class="answer" style="border-color:{}"><b>{}</b>: {}.</p>').format(
        edge, one_line(subject), markup.joined(sentences, between=". ")
    )
