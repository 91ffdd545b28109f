"""Can I trust these numbers?"""

from datetime import datetime

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.reports.service.health import Health, recent_failures
from tracker.text import plural
from tracker.times import readable

_ACCESS = {"token": "with a token", "anonymous": "with no token"}


def show(context: PageContext) -> None:
    if not context.health:
        widgets.empty("Nothing has been synced. Run `flaky-tracker sync`, or `flaky-tracker demo`.")
    for state in context.health:
        markup.section(state.repo, "The numbers on every page are as good as this.")
        _verdict(state)
        markup.table([], _facts(state, context.site.settings.poll_minutes).items())
    markup.section("Recent errors", "A failed poll changes no data, and the next one tries again.")
    if failures := recent_failures(context.reader):
        markup.table(
            ["When (UTC)", "Repository", "Error"], ([f.at, f.repo, f.message] for f in failures)
        )
    else:
        st.success("No poll has failed.")


def scan_progress(state: Health) -> str:
    return f"{state.repo}: looked through {state.scan_done:,} of {state.scan_total:,} issues"


def _verdict(state: Health) -> None:
    if state.complete and not (state.sample or state.stale or state.error):
        st.success("The data is complete and fresh.", icon=":material/check_circle:")


def _facts(state: Health, minutes: float) -> dict[str, str]:
    if state.budget_limit:
        budget = f"{state.budget_remaining:,} of {state.budget_limit:,} left at the last poll"
    else:
        budget = "no limit reported"
    backfill = "finished" if state.complete else "not started"
    return {
        "Data complete to": _when(state.as_of),
        "Last poll": _when(state.last_poll),
        "Access": _ACCESS.get(state.access, "not polled"),
        "Next poll": "running now" if state.polling else _when(state.next_poll, "not planned"),
        "Interval": f"{minutes:g} minutes",
        "Backfill": scan_progress(state) if state.scanning else backfill,
        "Waiting to be fetched": plural(state.queued, "issue"),
        "Approximate history": plural(state.approximate_issues, "issue"),
        "API budget": budget,
        "Last full scan": _when(state.last_full_scan),
        "Last source scan": _when(state.last_source_scan),
    }


def _when(instant: datetime | None, otherwise: str = "never") -> str:
    return readable(instant) if instant else otherwise
