"""The page of one test or job."""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import answers, markup, results, sidebar, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import page_of
from tracker.filters import Filter
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports.detail import Detail
from tracker.reports.lookup import SkipStatus, find_target
from tracker.reports.rows import TargetRow, list_targets
from tracker.reports.waves import find_waves
from tracker.text import plural, printable, spaced
from tracker.times import readable

_IGNORED_FILTERS = [key for key in sidebar.LABELS if key not in ("repo", "to")]


def show(context: PageContext, kind: Kind, name: str, suite: str = "") -> None:
    """Show the target's whole story, once for each repository that has it."""
    widgets.way_back(context, f"← All {kind}s", f"{kind}s")

    # The other filters are left out, so that they cannot hide a target that a link names.
    filters = Filter(repos=context.filters.repos, kind=kind, until=context.filters.until)
    answer = context.cached(find_target, filters, name, suite)
    namesakes = []
    if kind is Kind.TEST and not answer.targets:
        namesakes = _rows_named(context, filters, name)
    if not suite and len(namesakes) == 1:  # there is nothing to choose
        suite = namesakes[0].suite
        answer = context.cached(find_target, filters, name, suite)
        namesakes = []

    markup.heading(name, suite)
    sidebar.say_ignored(context.filters, _IGNORED_FILTERS, why=f"This is the {kind}'s whole story.")
    if suite or not namesakes:
        answers.show(context, answer.skipped)
    if namesakes:
        _offer_suites(context, namesakes)
    elif not answer.targets and not answer.skipped:
        widgets.empty(
            f"No issue has named this {kind}. Check the link, the repository and the dates."
        )

    for detail in answer.targets:
        _show_summary(context, detail.target, answer.skipped)
        own_results = [row for row in answer.results if row.target == detail.target.id]
        results.show_by_day(context, detail.target, own_results)
        _show_timeline(context, detail)
        _show_events(detail)
        if detail.sample_error:
            markup.section("Sample error", "From the newest issue that has one.")
            st.code(printable(detail.sample_error), language=None, wrap_lines=True)
        if kind is Kind.TEST:
            _show_waves(context, detail.target)


def _rows_named(context: PageContext, filters: Filter, name: str) -> list[TargetRow]:
    """The rows of exactly this name, in any suite and with any status."""
    rows = context.cached(list_targets, replace(filters, search=name, statuses=tuple(Status)))
    return [row for row in rows if row.name == name]


def _offer_suites(context: PageContext, namesakes: list[TargetRow]) -> None:
    markup.section("Choose a suite", "Issues have named a test of this name in these.")
    entries = []
    for row in namesakes:
        address = page_of(row.kind, row.name, row.suite).address(context.filters)
        link = markup.inner_link(row.suite or "(no suite)", address)
        status = markup.joined([markup.dotted(row.status), row.file, row.repo])
        entries.append(markup.Item(headline=link, small_print=status))
    markup.items(entries)


def _status_on_chosen_platforms(context: PageContext, target: TargetRow) -> str:
    """What a list says of it under the Platform filter, if that differs from its whole status."""
    chosen = context.filters
    if not chosen.platforms:
        return ""
    filters = replace(chosen.unfiltered, platforms=chosen.platforms, named_only=chosen.named_only)
    for row in _rows_named(context, filters, target.name):
        if row.id == target.id and (row.status, row.since) != (target.status, target.since):
            text = markup.dotted(row.status) + f" since {readable(row.since)}"
            why = "Lists show this under the Platform filter. The status above counts any platform."
            return markup.with_note(text, why)
    return ""


def _show_summary(context: PageContext, target: TargetRow, statuses: list[SkipStatus]) -> None:
    facts = {
        "Status": _status(target, statuses),
        f"On {', '.join(context.where.platforms)}": _status_on_chosen_platforms(context, target),
        **results.facts(context, target),
        "Repository": target.repo,
        "Platforms": target.where,
        "Issues": _issue_links(target),
        "Episodes": _episodes(target),
        "Last ended": _last_ending(target),
        "Skip in source": markup.link(target.skip or "", target.skip_url),
        "File": target.file,
        "Owners": ", ".join(target.owners) or "none",
        "Assignees": ", ".join(target.assignees),
        "Triage": _triage(target),
    }
    markup.table([name, value] for name, value in facts.items() if value)


def _status(target: TargetRow, statuses: list[SkipStatus]) -> str:
    """Its own issues can all be closed while one on a wider target still stops it."""
    since = readable(target.since)
    is_stopped = any(
        row.skipped and row.repo == target.repo and row.file in ("", target.file)
        for row in statuses
    )
    if is_stopped and target.status in (Status.REENABLED, Status.NEVER_DISABLED):
        text = f"still off, by the issues above; its own have been closed since {since}"
        return markup.dotted(Status.DISABLED, text)
    return markup.dotted(target.status) + f" since {since}"


def _issue_links(target: TargetRow) -> str:
    links = []
    for number, url in zip(target.issues, target.urls, strict=True):
        links.append(markup.issue_link(number, url))
    return markup.joined(links, between=", ")


def _episodes(target: TargetRow) -> str:
    """How often it was switched off; nothing if no issue ever had that effect."""
    if not target.episodes:
        return ""
    if not target.relapses:
        return str(target.episodes)
    return f"{target.episodes}, so {plural(target.relapses, 'relapse')}"


def _last_ending(target: TargetRow) -> str:
    """Why the last episode ended, with a link to the evidence."""
    parts = [spaced(target.reason or "")]
    if target.evidence:
        parts.append(markup.link(target.evidence, target.evidence_url))
    return markup.joined(parts, between=": ")


def _triage(target: TargetRow) -> str:
    text = "triaged" if target.triaged else "not triaged"
    if target.high_priority:
        text += ", high priority"
    return text


def _show_timeline(context: PageContext, detail: Detail) -> None:
    markup.section("Timeline", "Each bar is a stretch in which one issue covered it.")
    figure = figures.timeline(detail.spans, since=None, now=context.now)
    widgets.chart(figure, key=f"timeline {detail.target.id}")


def _show_events(detail: Detail) -> None:
    markup.section("Events", "Newest first. Each links to its evidence.")
    rows = []
    for event in reversed(detail.events):
        evidence = markup.link(event.event, event.url)
        rows.append([event.at, f"#{event.issue}", evidence, event.detail])
    markup.table(rows, header=["When (UTC)", "Issue", "Event", "Detail"])


def _show_waves(context: PageContext, target: TargetRow) -> None:
    whole_repo = Filter(repos=(target.repo,), until=context.filters.until)
    rows = []
    for wave in context.cached(find_waves, whole_repo):
        if wave.includes(target.id):
            rows.append([wave.start, wave.end, wave.label])
    if rows:
        markup.section("Waves", "The incidents that it was part of.")
        markup.table(rows, header=["From (UTC)", "To", "Wave"])
