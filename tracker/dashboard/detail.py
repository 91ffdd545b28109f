"""The page of one test or job."""

import streamlit as st

from tracker.dashboard import markup, plot, widgets
from tracker.dashboard.context import PageContext, go_to
from tracker.parsing import Kind
from tracker.presentation import figures
from tracker.reports.change.waves import find_waves
from tracker.reports.query.filter import Filter
from tracker.reports.state.detail import Detail
from tracker.reports.state.lookup import find_target
from tracker.text import plural, spaced
from tracker.times import readable


def show(context: PageContext, kind: Kind, name: str, suite: str) -> None:
    st.button(
        f"All {kind}s",
        icon=":material/arrow_back:",
        type="tertiary",
        on_click=go_to,
        args=[f"{kind}s"],
    )
    where = Filter(repos=context.where.repos, kind=kind, until=context.where.until)
    found = context.cached(find_target, where, name, suite)
    if not found:
        markup.heading(name, suite)
        widgets.empty(
            f"No issue has named this {kind}. Check the link, the repository and the dates."
        )
    for detail in found:
        _summary(detail)
        markup.section("Timeline", "Each bar is a stretch in which one issue covered it.")
        plot.show(figures.timeline(detail.spans, None, context.now), f"timeline {detail.target.id}")
        _events(detail)
        if detail.sample_error:
            markup.section("Sample error", "From the newest issue that has one.")
            st.code(detail.sample_error, language=None, wrap_lines=True)
        if kind is Kind.TEST:
            _waves(context, detail)


def _summary(detail: Detail) -> None:
    row = detail.target
    markup.heading(row.name, markup.joined([row.suite, row.repo]))
    issues = (markup.link(f"#{n}", url) for n, url in zip(row.issues, row.urls, strict=True))
    why = [spaced(row.reason or ""), row.evidence and markup.link(row.evidence, row.evidence_url)]
    facts = {
        "Status": markup.dotted(row.status) + f" since {readable(row.since)}",
        "Platforms": row.where,
        "Issues": markup.joined(issues, ", "),
        "Episodes": f"{row.episodes}, so {plural(row.relapses, 'relapse')}"
        if row.relapses
        else row.episodes,
        "Last ended": markup.joined(why, ": "),
        "Skip in source": row.skip,
        "File": row.file,
        "Owners": ", ".join(row.owners) or "none",
        "Assignees": ", ".join(row.assignees),
        "Triage": ("triaged" if row.triaged else "not triaged")
        + ", high priority" * row.high_priority,
    }
    markup.table([], ([name, value] for name, value in facts.items() if value))


def _events(detail: Detail) -> None:
    markup.section("Events", "Newest first. Each links to its evidence.")
    rows = (
        [event.at, f"#{event.issue}", markup.link(event.event, event.url), event.detail]
        for event in reversed(detail.events)
    )
    markup.table(["When (UTC)", "Issue", "Event", "Detail"], rows)


def _waves(context: PageContext, detail: Detail) -> None:
    waves = context.cached(
        find_waves, Filter(repos=(detail.target.repo,), until=context.where.until)
    )
    if own := [wave for wave in waves if wave.includes(detail.target.id)]:
        markup.section("Waves", "The incidents that it was part of.")
        markup.table(["From (UTC)", "To", "Wave"], ([w.start, w.end, w.label] for w in own))
