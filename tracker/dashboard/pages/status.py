"""The Status page: whether the data is current, and whether anything has failed."""

from datetime import datetime

import streamlit as st

from tracker.dashboard import banners, markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages import digests
from tracker.reports.service.health import Health, PartStatus, recent_failures
from tracker.text import plural
from tracker.times import readable

_ACCESS = {"token": "With a token", "anonymous": "Without a token"}


def show(context: PageContext) -> None:
    markup.heading("Status", "Whether the data is current, and whether anything has failed.")
    if not context.health:
        widgets.empty("Nothing has been synced. Run `flaky-tracker sync`, or `flaky-tracker demo`.")
    elif _is_all_well(context):
        st.success("The issues are up to date, and nothing is failing.", icon=":material/check:")

    digests.show_undelivered(context)
    for state in context.health:
        _show_repo(state, poll_minutes=context.site.settings.poll_minutes)
    markup.section("Digests", "")
    digests.show_schedules(context)
    _show_failures(context)


def _is_all_well(context: PageContext) -> bool:
    """If it is not, a banner or a row of this page says why."""
    is_current = all(state.complete and not state.sample for state in context.health)
    has_warning = any(notice.level != "info" for notice in banners.warnings(context))
    has_missed = any(schedule.is_missed for schedule in context.schedules())
    return is_current and not has_warning and not has_missed


def _show_repo(state: Health, poll_minutes: float) -> None:
    markup.section(state.repo, "")
    rows = [["Issues", *_state_of_the_issues(state), _when(state.last_poll)]]
    for part in state.collect:
        rows.append([part.title, part.state, _details(part), _when(part.finished_at)])
    markup.records(rows, header=["Data", "State", "Message", "Last read"])

    facts = {
        "Next poll of GitHub": _next_poll(state),
        "Time between polls": f"{poll_minutes:g} minutes",
        "Access": _ACCESS.get(state.access, "Not polled"),
        "GitHub's rate limit": _rate_limit(state),
        "Issues waiting to be fetched": f"{state.queued:,}",
        "Issues with an approximate history": f"{state.approximate_issues:,}",
        "Last read of all issues": _when(state.last_full_scan),
        "Last read of the source code": _when(state.last_source_scan),
    }
    markup.folded_table("Details of polling", list(facts.items()), header=[])


def _state_of_the_issues(state: Health) -> tuple[str, str]:
    """A word like those of `collect`'s parts, and a message."""
    if state.error:
        return "failed", state.error
    if state.scanning:
        return "running", banners.scan_progress(state)
    if not state.complete:
        return "waiting", "The first sync has not started."
    return "stale" if state.stale else "done", f"Complete up to {_when(state.as_of)}."


def _details(part: PartStatus) -> str:
    if part.state == "running" and part.total:
        return f"{part.message} ({part.done:,} of {part.total:,})"
    if part.has_failed:
        return f"{part.message} Last tried {_when(part.attempted_at)}."
    return part.message


def _show_failures(context: PageContext) -> None:
    failures = recent_failures(context.reader)
    if not failures:
        markup.section("Recent errors", "No poll of GitHub has failed.")
        return
    latest = f"The latest {plural(len(failures), 'failed poll')} of GitHub."
    markup.section("Recent errors", f"{latest} A failed poll changes no data.")
    rows = [[failure.at, failure.repo, failure.message] for failure in failures]
    markup.records(rows, header=["When (UTC)", "Repository", "Error"])


def _next_poll(state: Health) -> str:
    if state.polling:
        return "Running now"
    if state.next_poll:
        return readable(state.next_poll)
    return "Not planned"


def _rate_limit(state: Health) -> str:
    if not state.budget_limit:
        return "None reported"
    return f"{state.budget_remaining:,} of {state.budget_limit:,} left at the last poll"


def _when(instant: datetime | None) -> str:
    return readable(instant) if instant else "never"
