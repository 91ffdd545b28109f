"""Draws the page again when there is something new to show."""

from dataclasses import dataclass

import streamlit as st

from tracker.dashboard.context import PageContext, Site
from tracker.errors import TrackerError
from tracker.reports.service.archive import Archived, DeliveryRow, archive, delivery_states
from tracker.reports.service.collecting import PartStatus
from tracker.reports.service.health import Notice, notices

_SECONDS_BETWEEN_LOOKS = 10
_SECONDS_WHILE_FILLING = 3  # so that the progress of the first sync, or of `collect`, moves


@dataclass(frozen=True)
class _Fingerprint:
    """All that can change on a page while its viewer does nothing."""

    data_version: object
    notices: list[Notice]
    issues_scanned: list[int]
    repos_filling: list[str]
    # Each of these is empty on a page that does not show it.
    collect: list[list[PartStatus]]
    digests: list[Archived]
    deliveries: list[DeliveryRow]


def watch(
    site: Site, shown: PageContext | None, *, with_collect: bool = False, with_digests: bool = False
) -> None:
    """Keep comparing the database with what is `shown`, which is None if it could not be read.

    The progress of `collect` counts only `with_collect`, and digests and their deliveries only
    `with_digests`, so that no other page reads them or is redrawn in vain.
    """
    seen = None
    seconds = _SECONDS_BETWEEN_LOOKS
    if shown:
        seen = _fingerprint(shown, with_collect=with_collect, with_digests=with_digests)
        if with_collect or _is_filling(shown):
            seconds = _SECONDS_WHILE_FILLING
    is_first_call = True

    @st.fragment(run_every=seconds)
    def look_again() -> None:
        nonlocal is_first_call
        # The first call is part of the page's own run, which has only just looked.
        if is_first_call:
            is_first_call = False
            return
        current = _current_fingerprint(site, with_collect=with_collect, with_digests=with_digests)
        if current != seen:
            st.rerun()

    look_again()


def _is_filling(context: PageContext) -> bool:
    """Whether any repository has yet to finish its first sync."""
    if not context.health:
        return True
    return not all(state.complete for state in context.health)


def _current_fingerprint(
    site: Site, *, with_collect: bool, with_digests: bool
) -> _Fingerprint | None:
    """None if the database cannot be read."""
    try:
        with site.reading() as reader:
            context = PageContext.unfiltered(site, reader)
            return _fingerprint(context, with_collect=with_collect, with_digests=with_digests)
    except TrackerError:
        return None


def _fingerprint(context: PageContext, *, with_collect: bool, with_digests: bool) -> _Fingerprint:
    states = context.health
    return _Fingerprint(
        data_version=context.reader.version,
        notices=notices(states),
        issues_scanned=[state.scan_done for state in states],
        repos_filling=[state.repo for state in states if state.polling and not state.complete],
        collect=[state.collect for state in states] if with_collect else [],
        digests=archive(context.reader) if with_digests else [],
        deliveries=delivery_states(context.reader) if with_digests else [],
    )
