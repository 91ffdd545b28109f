"""What a viewer must know about the data before reading any page."""

import re

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard.context import PageContext
from tracker.errors import TrackerError
from tracker.reports.service.health import Health, notices
from tracker.text import code_span, markdown
from tracker.times import readable

_BANNERS = {"info": st.info, "warning": st.warning, "error": st.error}
_MARKDOWN_LINE_BREAK = "  \n"
_COMMAND = re.compile(r"`(flaky-tracker[a-z -]*)`")


def show_error(error: TrackerError) -> None:
    _show_banner("error", str(error))


def show_warnings(states: list[Health]) -> None:
    """Show each notice about the data, and the progress of any first sync."""
    for notice in notices(states):
        _show_banner(notice.level, notice.text)
    for state in states:
        if state.in_first_sync and state.polling:
            st.progress(state.scan_share, markdown(scan_progress(state)))


def scan_progress(state: Health) -> str:
    """How far a full scan has come, in words."""
    return f"{state.repo}: looked through {state.scan_done:,} of {state.scan_total:,} issues"


def show_freshness(context: PageContext, place: DeltaGenerator) -> None:
    """Say which repositories the page describes, and as of when."""
    repos = context.reader.repos(context.filters)
    names = ", ".join(repo.name for repo in repos)
    lines = [f"**{markdown(names)}**", f"As of {readable(context.now)}"]

    poll_times = [repo.polled_at for repo in repos if repo.polled_at]
    if poll_times:
        lines.append(f"Polled {readable(min(poll_times))}")
    else:
        lines.append("Not polled yet")
    place.caption(_MARKDOWN_LINE_BREAK.join(lines))


def show_no_data(states: list[Health]) -> None:
    """In place of a page: say why the database is empty, and what will fill it."""
    st.title("No data yet")
    if any(state.error for state in states):
        st.write(
            "GitHub could not be polled, for the reason above. This page fills in once it can."
        )
    elif any(state.polling for state in states):
        st.write("The first sync is starting. This page fills in by itself.")
    else:
        st.write("Nothing has been synced. Run `flaky-tracker sync`, and this page fills in.")
    st.write("To look around with no network or token, run `flaky-tracker demo`.")


def _show_banner(level: str, text: str) -> None:
    """The text is untrusted, so all of its Markdown is escaped, apart from `commands`."""
    parts = _COMMAND.split(text)
    parts[::2] = map(markdown, parts[::2])
    parts[1::2] = map(code_span, parts[1::2])
    _BANNERS[level]("".join(parts), icon=f":material/{level}:")
