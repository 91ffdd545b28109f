"""What a viewer must know before reading any page: the state of the data, and what has failed."""

import re
from collections.abc import Iterator

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard.context import PageContext
from tracker.digest.channels import destinations
from tracker.errors import TrackerError
from tracker.reports.service.archive import undelivered
from tracker.reports.service.health import Health, Notice, notices
from tracker.text import code_span, markdown
from tracker.times import readable, wall_clock

_BANNERS = {"info": st.info, "warning": st.warning, "error": st.error}
_MARKDOWN_LINE_BREAK = "  \n"
_SEE_STATUS = "The Status page says why."
_MOST_NAMED = 3
_COMMAND = re.compile(r"`(flaky-tracker[a-z -]*)`")


def show_error(error: TrackerError) -> None:
    _show_banner("error", str(error))


def show_warnings(context: PageContext) -> None:
    """Show each warning, and the progress of any first sync."""
    for notice in warnings(context):
        _show_banner(notice.level, notice.text)
    for state in context.health:
        if state.in_first_sync and state.polling:
            st.progress(state.scan_share, markdown(scan_progress(state)))


def warnings(context: PageContext) -> list[Notice]:
    """The notices about the data, and then the failures of the tracker's other work."""
    return [
        *notices(context.health),
        *_failed_collections(context),
        *(Notice("error", state.act_error) for state in context.health if state.act_error),
        *_failed_deliveries(context),
        *_missed_digests(context),
    ]


def _failed_collections(context: PageContext) -> Iterator[Notice]:
    for state in context.health:
        for part in state.collect:
            if part.has_failed:
                what = f"{part.title} of {state.repo} could not be read"
                yield Notice("warning", f"{what}, so they may be out of date. {_SEE_STATUS}")


def _failed_deliveries(context: PageContext) -> Iterator[Notice]:
    rows = undelivered(context.reader, wall_clock())
    if not rows:
        return
    names = [f"{row.name} of {row.made_at:%Y-%m-%d} to {row.destination}" for row in rows]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED:,} more"]
    text = f"Digests not delivered: {'; '.join(names)}. {_SEE_STATUS}"
    yield Notice("error" if any(row.needs_a_person for row in rows) else "warning", text)


def _missed_digests(context: PageContext) -> Iterator[Notice]:
    # Nobody is waiting for a digest that is only kept for the dashboard.
    missed = [
        f"{each.subscription.name}, due {readable(each.due_at)}"
        for each in context.schedules()
        if each.is_missed and destinations(each.subscription)
    ]
    if missed:
        remedy = "Check that `flaky-tracker worker` or `flaky-tracker serve` is running its jobs."
        yield Notice("warning", f"Missed digests: {'; '.join(missed)}. {remedy}")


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
