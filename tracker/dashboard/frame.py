"""One run of the app: the menu, the sidebar, and the page that the viewer has chosen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard import answers, banners, results, sidebar
from tracker.dashboard.context import PageContext, Site
from tracker.dashboard.navigation import follow_if_asked, shows_one_target
from tracker.dashboard.pages import (
    audit,
    changes,
    compare,
    digests,
    jobs,
    overview,
    owner,
    reenables,
    status,
    suites,
    tests,
    triage,
)
from tracker.dashboard.shared_link import check_link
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
    """A page, and what it needs of the frame around it."""

    title: str
    show: Callable[[PageContext], None]
    needs_data: bool = True
    dates_on_top: bool = False  # rather than in the sidebar
    shows_collect: bool = False
    shows_digests: bool = False


# By path, in the order of the menu.
_PAGES = {
    "": _MenuEntry("Overview", overview.show),
    "triage": _MenuEntry("Triage", triage.show),
    "tests": _MenuEntry("Tests", tests.show),
    "suites": _MenuEntry("Suites", suites.show),
    "owner": _MenuEntry("Owner", owner.show),
    "jobs": _MenuEntry("Jobs", jobs.show),
    "reenables": _MenuEntry("Re-enables", reenables.show),
    "audit": _MenuEntry("Audit", audit.show),
    "changes": _MenuEntry("Changes", changes.show, dates_on_top=True),
    "compare": _MenuEntry("Compare", compare.show, dates_on_top=True),
    "digests": _MenuEntry("Digests", digests.show, shows_digests=True),
    "status": _MenuEntry("Status", status.show, needs_data=False, shows_collect=True),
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
    menu = _menu()
    page = st.navigation(list(menu.values()), position="top")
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
            _draw_frame(PageContext.unfiltered(site, reader), page)
    except StoreError as error:
        banners.show_error(error)
        watch(site, shown=None)


def _menu() -> dict[str, st.Page]:
    """Streamlit's pages, by path. They only route: `_draw_page` draws."""
    menu = {}
    for path, entry in _PAGES.items():
        menu[path] = st.Page(
            lambda: None,
            title=entry.title,
            url_path=path or "overview",  # the default page needs a name too, but is served at /
            default=not path,
        )
    return menu


def _draw_frame(context: PageContext, page: st.Page) -> None:
    """Draw the sidebar and the warnings, and then the page under the viewer's filter."""
    entry = _PAGES[page.url_path]
    freshness_place = st.sidebar.container()
    filters_place = st.sidebar.container()
    known = context.cached(choices)

    # One container for any number of warnings, so that the page keeps its place below them.
    with st.container():
        banners.show_warnings(context.health)
        if known.repos:
            check_link(page.url_path, known)

    if known.repos:
        dates_place = filters_place
        if entry.dates_on_top:
            dates_place = st.container(horizontal=True, width=420)
        sidebar.draw(known, path=page.url_path, sidebar=filters_place, dates=dates_place)
    filters = sidebar.chosen()
    with st.sidebar:
        follow_if_asked(filters)
    try:
        _draw_page(replace(context, filters=filters), entry, freshness_place)
    except TrackerError as error:
        banners.show_error(error)
    st.html(f"<script>{_SCRIPTS_ONCE}</script>", unsafe_allow_javascript=True)
    with st.sidebar:
        watch(
            context.site,
            shown=context,
            with_collect=entry.shows_collect,
            with_digests=entry.shows_digests,
        )


def _draw_page(context: PageContext, entry: _MenuEntry, freshness_place: DeltaGenerator) -> None:
    has_data = any(state.as_of for state in context.health)
    if entry.needs_data and not has_data:
        banners.show_no_data(context.health)
        return
    if has_data:
        banners.show_freshness(context, freshness_place)
    if entry.needs_data and not entry.dates_on_top:
        context = _without_late_start(context)
    if entry.needs_data and not shows_one_target():
        answers.show_for_search(context)
        _warn_if_no_verdicts(context)
    entry.show(context)


def _without_late_start(context: PageContext) -> PageContext:
    """Leave out a From after the data's end, with a notice, or charts would run backwards."""
    since = context.filters.since
    if since is None or since <= context.now:
        return context
    st.warning(
        f"From is {since:%Y-%m-%d}, but the data ends on {context.now:%Y-%m-%d}. "
        "So From was left out."
    )
    return replace(context, filters=replace(context.filters, since=None))


def _warn_if_no_verdicts(context: PageContext) -> None:
    """With no results a Verdict filter empties every page, which must not pass for good news."""
    if not context.filters.verdicts:
        return
    reason = results.why_none(context)
    if reason:
        st.warning(f"The Verdict filter matches nothing. {reason}")
