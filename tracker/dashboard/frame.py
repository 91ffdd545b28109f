"""What surrounds every page: the menu, the filters and the warnings."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard import filters
from tracker.dashboard.context import DESTINATION, PageContext, Site
from tracker.dashboard.pages import (
    audit,
    compare,
    digests,
    jobs,
    overview,
    reenables,
    status,
    suites,
    tests,
)
from tracker.dashboard.shared_link import check_link
from tracker.dashboard.watch import watch
from tracker.errors import TrackerError
from tracker.reports.query.choices import choices
from tracker.reports.query.reader import reading
from tracker.reports.service.health import Health, notices
from tracker.settings import load_settings
from tracker.store.opening import open_database
from tracker.text import markdown
from tracker.times import readable

_PAGES = {
    "": ("Overview", overview.show),
    "tests": ("Tests", tests.show),
    "suites": ("Suites", suites.show),
    "jobs": ("Jobs", jobs.show),
    "reenables": ("Re-enables", reenables.show),
    "audit": ("Audit", audit.show),
    "compare": ("Compare", compare.show),
    "digests": ("Digests", digests.show),
    "status": ("Status", status.show),
}
ASSETS = Path(__file__).with_name("assets")
_STYLE, _LOGO, _ICON = ((ASSETS / x).read_text() for x in ("style.css", "logo.svg", "icon.svg"))
_ICONS = {"info": ":material/info:", "warning": ":material/warning:", "error": ":material/error:"}


def main() -> None:
    try:
        draw(_site_from_settings())
    except TrackerError as error:
        _show_error(error)


@st.cache_resource(show_spinner=False)
def _site_from_settings() -> Site:
    settings = load_settings()
    return Site(settings, open_database(settings))


def draw(site: Site) -> None:
    menu = {
        path: st.Page(lambda: None, title=title, url_path=path or "overview", default=not path)
        for path, (title, _) in _PAGES.items()
    }
    page = st.navigation(list(menu.values()), position="top")
    st.set_page_config(
        f"{page.title} · flaky-tracker", _ICON, layout="wide", initial_sidebar_state=250
    )
    st.html(f"<style>{_STYLE}</style>")
    st.logo(_LOGO, icon_image=_ICON)
    if destination := st.session_state.pop(DESTINATION, None):
        st.switch_page(menu[destination[0]], query_params=destination[1])
    with filters.whole_run():
        _draw_frame(site, page)


def _draw_frame(site: Site, page: st.Page) -> None:
    freshness, controls = st.sidebar.container(), st.sidebar.container()
    try:
        with reading(site.db) as reader:
            context = PageContext.begin(site, reader)
            known = context.cached(choices)
    except TrackerError as error:
        _show_error(error)
        watch(site, None)
        return
    with st.sidebar:
        watch(site, context)
    with st.container():
        _warnings(context.health)
        if known.repos:
            check_link(page, known)
    if known.repos:
        in_page = page.url_path == "compare"
        dates = st.container(horizontal=True, width=420) if in_page else controls
        filters.draw(known, controls, dates)
    _draw_page(site, context.health, page.url_path, freshness)


@st.fragment(key=filters.FRAGMENT)
def _draw_page(site: Site, states: list[Health], path: str, freshness: DeltaGenerator) -> None:
    """All that a filter can change. It runs alone after a click, so it takes its own look."""
    try:
        with reading(site.db) as reader:
            context = PageContext(site, reader, states, filters.chosen())
            if any(state.as_of for state in states):
                freshness.caption(_freshness(context))
                _PAGES[path][1](context)
            elif path == "status":
                status.show(context)
            else:
                _nothing_yet(states)
    except TrackerError as error:
        _show_error(error)


def _show_error(error: TrackerError) -> None:
    st.error(markdown(str(error)), icon=_ICONS["error"])


def _freshness(context: PageContext) -> str:
    repos = context.reader.repos(context.where)
    polls = [repo.polled_at for repo in repos if repo.polled_at]
    lines = [
        f"**{markdown(', '.join(repo.name for repo in repos))}**",
        f"As of {readable(context.now)}",
        f"Polled {readable(min(polls))}" if polls else "Not polled yet",
    ]
    return "  \n".join(lines)


def _warnings(states: list[Health]) -> None:
    for level, text in notices(states):
        getattr(st, level)(markdown(text), icon=_ICONS[level])
    for state in states:
        if state.in_first_sync and state.polling:
            st.progress(state.scan_share, markdown(status.scan_progress(state)))


def _nothing_yet(states: list[Health]) -> None:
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
