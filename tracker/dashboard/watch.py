"""Draws the page again when there is something new to show."""

import streamlit as st

from tracker.dashboard import banners
from tracker.dashboard.context import PageContext, Site
from tracker.errors import TrackerError
from tracker.reports.service.archive import archive, delivery_states
from tracker.reports.service.health import recent_failures

_SECONDS_BETWEEN_CHECKS = 10
_SECONDS_WHILE_BUSY = 3  # so that the progress of the first sync, or of `collect`, moves


def watch(site: Site, path: str, *, shown: PageContext | None) -> None:
    """Keep comparing the database with what is `shown`, which is None if it could not be read."""
    seen = _fingerprint(shown, path) if shown else None
    is_busy = shown is not None and (path == "status" or _is_in_first_sync(shown))
    is_first_call = True

    @st.fragment(run_every=_SECONDS_WHILE_BUSY if is_busy else _SECONDS_BETWEEN_CHECKS)
    def check() -> None:
        nonlocal is_first_call
        # The first call is part of the page's own run, which has only just read the database.
        if is_first_call:
            is_first_call = False
        elif _current_fingerprint(site, path) != seen:
            st.rerun()

    check()


def _is_in_first_sync(context: PageContext) -> bool:
    return not context.health or not all(state.complete for state in context.health)


def _current_fingerprint(site: Site, path: str) -> list[object] | None:
    """None if the database cannot be read."""
    try:
        with site.reading() as reader:
            return _fingerprint(PageContext.unfiltered(site, reader), path)
    except TrackerError:
        return None


def _fingerprint(context: PageContext, path: str) -> list[object]:
    """Everything that can change on the page at `path` while its viewer does nothing."""
    reader = context.reader
    states = context.health
    shown: list[object] = [
        reader.version,
        banners.warnings(context),
        [state.scan_done for state in states],
        [state.polling and not state.complete for state in states],
    ]
    if path == "status":
        shown += [(state.collect, state.last_poll, state.next_poll) for state in states]
        shown.append(recent_failures(reader))
    if path in ("status", "digests"):
        shown += [archive(reader), delivery_states(reader), context.schedules()]
    return shown
