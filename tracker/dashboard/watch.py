"""Draws the page again when there is something new to show."""

import streamlit as st

from tracker.dashboard.context import PageContext, Site
from tracker.errors import TrackerError
from tracker.reports.query.reader import reading
from tracker.reports.service.health import data_version, notices

_SECONDS, _SECONDS_WHILE_FILLING = 10, 3


def watch(site: Site, shown: PageContext | None) -> None:
    """`shown` is None if the database could not be read."""
    seen = shown and _fingerprint(shown)
    filling = shown and not (shown.health and all(state.complete for state in shown.health))
    drawing = [True]  # the fragment first runs as part of the page, which has just looked

    @st.fragment(run_every=_SECONDS_WHILE_FILLING if filling else _SECONDS)
    def look_again() -> None:
        if drawing:
            drawing.clear()
        elif _look(site) != seen:
            st.rerun()

    look_again()


def _look(site: Site) -> object:
    try:
        with reading(site.db) as reader:
            return _fingerprint(PageContext.begin(site, reader))
    except TrackerError:
        return None


def _fingerprint(context: PageContext) -> object:
    progress = [(state.scan_done, state.polling and not state.complete) for state in context.health]
    return data_version(context.reader), notices(context.health), progress
