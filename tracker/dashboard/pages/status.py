"""The Status page: whether the data is current, and whether anything has failed."""

from datetime import datetime

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import banners, markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.pages import digests
from tracker.reports.service.health import Health, PartStatus, recent_failures
from tracker.text import plural
from tracker.times import readable

_ACCESS = {"token": "With a token", "anonymous": "Without a token"}
_STATES_IN_WORDS = {"done": "read", "running": "being read", "off": "switched off"}


def show(context: PageContext) -> None:
    markup.heading("Status", "Whether the data is current, and whether anything has failed.")
    if not context.health:
        widgets.empty("Nothing has been synced. Run `flaky-tracker sync`, or `flaky-tracker demo`.")
    elif _needs_attention(context):
        markup.show(Markup("<b>Something needs attention.</b> The details are below."))
    elif not any(state.sample for state in context.health):
        st.success("The issues are up to date, and nothing is failing.", icon=":material/check:")

    digests.show_undelivered(context)
    for state in context.health:
        _show_repo(state, poll_minutes=context.site.settings.poll_minutes)
    markup.section("Digests", "")
    digests.show_schedules(context)
    _show_failures(context)


def _needs_attention(context: PageContext) -> bool:
    return (
        any(not state.complete for state in context.health)
        or any(notice.level != "info" for notice in banners.warnings(context))
        or any(schedule.is_missed for schedule in context.schedules())
    )


def _show_repo(state: Health, poll_minutes: float) -> None:
    markup.section(state.repo, "")
    items = [_item("Issues", *_state_of_the_issues(state), read_at=state.last_poll)]
    for part in state.collect:
        words = _STATES_IN_WORDS.get(part.state, part.state)
        items.append(_item(part.title, words, _details(part), read_at=part.finished_at))
    markup.items(items)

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


def _item(title: str, state: str, message: str, *, read_at: datetime | None) -> markup.Item:
    last_read = f" Last read {readable(read_at)}." if read_at else ""
    headline = Markup("<b>{}</b>: {}").format(title, state)
    return markup.Item(headline, markup.with_code(message + last_read))


def _state_of_the_issues(state: Health) -> tuple[str, str]:
    """A word or two, and a message."""
    if state.error:
        return "failed", state.error
    if state.scanning:
        return "being read", f"{banners.scan_progress(state)}."
    if not state.complete:
        return "waiting", "The first sync has not started."
    return "stale" if state.stale else "up to date", f"Complete up to {_when(state.as_of)}."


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
