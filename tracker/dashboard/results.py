"""What CI's results say, on the pages that show them."""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.presentation.triage import NO_JOB_RESULTS, NO_RESULTS, risk_in_words
from tracker.reports.evidence.days import PlatformResults
from tracker.reports.evidence.results import kinds_with_results
from tracker.reports.evidence.summary import (
    bound_of,
    count_among,
    ready_test_ids,
)
from tracker.reports.rows import TargetRow
from tracker.text import plural, web_link

_MOST_RUN_LINKS = 10  # for one day


def why_none(context: PageContext, kind: Kind | None = None, repo: str = "") -> str:
    """Why there are no results, of this kind or of either, and how to get some. Else empty."""
    filters = context.filters.unfiltered
    if repo:
        filters = replace(filters, repos=(repo,))
    wanted = {kind} if kind else {Kind.TEST, Kind.JOB}
    if wanted & context.cached(kinds_with_results, filters):
        return ""
    if wanted & context.cached(kinds_with_results, filters.at(None)):
        return "The stored results are all newer than the To date. Clear it to see them."
    return NO_JOB_RESULTS if kind is Kind.JOB else NO_RESULTS


def count_ready(context: PageContext) -> int:
    """How many of the filter's tests have the verdict `ready`."""
    filters = context.filters
    if filters.verdicts and Verdict.READY not in filters.verdicts:
        return 0
    # Judging is slow and no filter changes a verdict, so every filter shares one judgement.
    ready_ids = context.cached(ready_test_ids, filters.unfiltered)
    if not ready_ids:
        return 0
    return context.cached(count_among, filters, ready_ids)


def facts(context: PageContext, target: TargetRow) -> dict[str, str]:
    """The lines that a target's summary gains from its verdict and its relapse risk."""
    lines: dict[str, str] = {}
    if target.verdict:
        lines["Verdict"] = markup.dotted(target.verdict)
        lines["Evidence"] = target.verdict_evidence or ""
        lines["Failure rate"] = context.cached(bound_of, context.filters.unfiltered, target.id)
    if target.relapse_risk is not None:
        lines["Relapse risk"] = risk_in_words(target.relapse_risk, target.relapse_risk_explanation)
    return lines


def show_by_day(context: PageContext, target: TargetRow, platforms: list[PlatformResults]) -> None:
    """Show a target's results: a line for each platform, which opens to its days."""
    counted = "runs" if target.kind is Kind.JOB else "attempts"
    markup.section("Results", f"All stored {counted} that passed or failed, by day in UTC.")
    if not platforms:
        reason = why_none(context, target.kind, target.repo)
        widgets.empty(reason or f"No stored run has this {target.kind}.")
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
