"""The Status page: how fresh and how complete the data is."""

from datetime import datetime

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.banners import scan_progress
from tracker.dashboard.context import PageContext
from tracker.reports.service.health import Health, PartStatus, recent_failures
from tracker.text import plural, spaced
from tracker.times import readable

_ACCESS = {"token": "with a token", "anonymous": "with no token"}


def show(context: PageContext) -> None:
    if not context.health:
        widgets.empty("Nothing has been synced. Run `flaky-tracker sync`, or `flaky-tracker demo`.")
    for state in context.health:
        _show_repo(state, poll_minutes=context.site.settings.poll_minutes)
    _show_failures(context)


def _show_repo(state: Health, poll_minutes: float) -> None:
    markup.section(state.repo, "The numbers on every page are as good as this.")
    has_caveat = state.sample or state.stale or state.error
    if state.complete and not has_caveat:
        st.success("The issues are complete and fresh.", icon=":material/check_circle:")

    facts = {
        "Data complete to": _when(state.as_of),
        "Last poll": _when(state.last_poll),
        "Access": _ACCESS.get(state.access, "not polled"),
        "Next poll": _next_poll(state),
        "Interval": f"{poll_minutes:g} minutes",
        "Backfill": _backfill(state),
        "Waiting to be fetched": plural(state.queued, "issue"),
        "Approximate history": plural(state.approximate_issues, "issue"),
        "API budget": _budget(state),
        "Last full scan": _when(state.last_full_scan),
        "Last source scan": _when(state.last_source_scan),
    }
    markup.table(facts.items())
    _show_collect(state)


def _show_collect(state: Health) -> None:
    markup.section("Collect", "What is read besides the issues. Each part succeeds or fails alone.")
    rows = []
    for part in state.collect:
        times = [_when(part.attempted_at), _when(part.finished_at)]
        rows.append([spaced(part.part), part.state, part.message, _progress(part), *times])
    header = ["Part", "State", "Message", "Progress", "Last attempt", "Last success"]
    markup.records(rows, header=header)


def _progress(part: PartStatus) -> str:
    """How far the current step has come, if there is one and its size is known."""
    if part.state == "running" and part.total:
        return f"{part.done:,} of {part.total:,}"
    return ""


def _show_failures(context: PageContext) -> None:
    markup.section("Recent errors", "A failed poll changes no data, and the next one tries again.")
    failures = recent_failures(context.reader)
    if not failures:
        st.success("No poll has failed.")
        return
    rows = [[failure.at, failure.repo, failure.message] for failure in failures]
    markup.records(rows, header=["When (UTC)", "Repository", "Error"])


def _next_poll(state: Health) -> str:
    if state.polling:
        return "running now"
    if state.next_poll:
        return readable(state.next_poll)
    return "not planned"


def _backfill(state: Health) -> str:
    if state.scanning:
        return scan_progress(state)
    if state.complete:
        return "finished"
    return "not started"


def _budget(state: Health) -> str:
    if not state.budget_limit:
        return "no limit reported"
    return f"{state.budget_remaining:,} of {state.budget_limit:,} left at the last poll"


def _when(instant: datetime | None) -> str:
    return readable(instant) if instant else "never"
