"""One run of the app: the menu, the sidebar, and the page that the viewer has chosen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard import banners, detail, navigation, sidebar
from tracker.dashboard.context import PageContext, Site
from tracker.dashboard.pages import (
    audit,
    changes,
    digests,
    jobs,
    overview,
    owners,
    reenables,
    rows,
    status,
    tests,
    triage,
)
from tracker.dashboard.watch import watch
from tracker.errors import StoreError, TrackerError
from tracker.reports.choices import choices
from tracker.settings import load_settings
from tracker.store.opening import open_database

ASSETS = Path(__file__).with_name("assets")
_STYLE = (ASSETS / "style.css").read_text(encoding="utf-8")
_SCRIPTS = "".join(path.read_text(encoding="utf-8") for path in sorted(ASSETS.glob("*.js")))
# Streamlit may run a script again, and these must add their listeners only once.
_SCRIPTS_ONCE = "if (!window.isListening) { window.isListening = true;\n" + _SCRIPTS + "}"
_LOGO = (ASSETS / "logo.svg").read_text(encoding="utf-8")
_ICON = (ASSETS / "icon.svg").read_text(encoding="utf-8")
_SIDEBAR_PIXELS = 250


@dataclass(frozen=True)
class _MenuEntry:
    """A page, and its place in the menu."""

    title: str
    show: Callable[[PageContext], None]
    submenu: str = ""
    is_hidden: bool = False
    needs_data: bool = True
    gives_advice: bool = False  # so it ignores the dates that another page left set


# By path, in the order of the menu.
_PAGES = {
    "": _MenuEntry("Overview", overview.show),
    "triage": _MenuEntry("Triage", triage.show, gives_advice=True),
    "tests": _MenuEntry("Tests", tests.show),
    "jobs": _MenuEntry("Jobs", jobs.show),
    "owner": _MenuEntry("Owners", owners.show),
    "reenables": _MenuEntry("Re-enables", reenables.show),
    "changes": _MenuEntry("Changes", changes.show),
    "rows": _MenuEntry("Rows", rows.show, is_hidden=True),
    "audit": _MenuEntry("Audit", audit.show, submenu="More", gives_advice=True),
    "digests": _MenuEntry("Digests", digests.show, submenu="More"),
    "status": _MenuEntry("Status", status.show, submenu="More", needs_data=False),
}


def main() -> None:
    """Run the app on the database that the settings name."""
    try:
        draw(_site_from_settings())
    except TrackerError as error:
        banners.show_error(error)


@st.cache_resource(show_spinner=False)
def _site_from_settings() -> Site:
    settings = load_settings()
    return Site(settings, open_database(settings))


def draw(site: Site) -> None:
    """Run the app once, for one viewer."""
    page = st.navigation(_menu(), position="top")
    st.set_page_config(
        page_title=f"{page.title} · flaky-tracker",
        page_icon=_ICON,
        layout="wide",
        initial_sidebar_state=_SIDEBAR_PIXELS,
    )
    st.html(f"<style>{_STYLE}</style>")
    st.logo(_LOGO, icon_image=_ICON)
    try:
        with site.reading() as reader:
            _draw_frame(PageContext.unfiltered(site, reader), page.url_path)
    except StoreError as error:
        banners.show_error(error)
        watch(site, page.url_path, shown=None)


def _menu() -> dict[str, list[st.Page]]:
    """Streamlit's pages, by submenu. They only route: `_draw_page` does the drawing."""
    menu: dict[str, list[st.Page]] = {}
    for path, entry in _PAGES.items():
        page = st.Page(
            lambda: None,
            title=entry.title,
            url_path=path or "overview",  # the default page needs a name too, but is served at /
            default=not path,
            visibility="hidden" if entry.is_hidden else "visible",
        )
        menu.setdefault(entry.submenu, []).append(page)
    return menu


def _draw_frame(context: PageContext, path: str) -> None:
    """Draw the sidebar and the warnings, and then the page under the viewer's filter."""
    freshness_place = st.sidebar.container()
    filters_place = st.sidebar.container()
    known = context.cached(choices)

    # One container holds any number of warnings, so that Streamlit need not rebuild the page
    # below them when one comes or goes.
    with st.container():
        banners.show_warnings(context)
        if known.repos:
            sidebar.check_link(path, known)
            with filters_place:
                sidebar.draw(context.reader, known, path)
            sidebar.show_active(path)
        filters = sidebar.chosen()
    with st.sidebar.container():
        navigation.follow_if_asked()

    try:
        _draw_page(context.under(filters), _PAGES[path], freshness_place)
    except TrackerError as error:
        banners.show_error(error)
    with st.sidebar:
        st.html(f"<script>{_SCRIPTS_ONCE}</script>", unsafe_allow_javascript=True)
        watch(context.site, path, shown=context)


def _draw_page(context: PageContext, entry: _MenuEntry, freshness_place: DeltaGenerator) -> None:
    has_data = any(state.as_of for state in context.health)
    if entry.needs_data and not has_data:
        banners.show_no_data(context.health)
        return
    if entry.gives_advice:
        sidebar.say_ignored(context.filters, ["from", "to"], why="Advice is always for today.")
        context = context.undated
    if has_data:
        banners.show_freshness(context, freshness_place)
    if entry.needs_data:
        context = _without_late_start(context)
    if entry.needs_data and not navigation.is_detail_page():
        detail.show_answer_to_search(context)
        _warn_if_no_verdicts(context)
    entry.show(context)


def _without_late_start(context: PageContext) -> PageContext:
    """Leave out a From date after the end of the data, or charts would run backwards."""
    since = context.filters.since
    if since is None or since <= context.now:
        return context
    st.warning(
        f"From is {since:%Y-%m-%d}, but the data ends on {context.now:%Y-%m-%d}. "
        "So From was left out."
    )
    return context.under(replace(context.filters, since=None))


def _warn_if_no_verdicts(context: PageContext) -> None:
    """With no results, a Verdict filter empties every page, which could look like good news."""
    if context.filters.verdicts and (reason := context.why_no_results()):
        st.warning(f"The Verdict filter matches nothing. {reason}")
