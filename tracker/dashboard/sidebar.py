"""The filter in the sidebar. Each widget is bound to the URL, so that any view can be shared.

A widget's key is the name of its parameter in `Filter.read` and `Filter.parameters`.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import Any

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import markup, navigation
from tracker.errors import UsageError
from tracker.filters import KEYS, PLATFORM_MATCHES, STATUS_NAMES, Filter
from tracker.history.verdicts import Verdict
from tracker.reports.choices import Choices, platform_names
from tracker.reports.reader import Reader
from tracker.text import code_span, one_line, shorten

LABELS = {
    "repo": "Repository",
    "search": "Search",
    "from": "From",
    "to": "To",
    "platform": "Platform",
    "match": "Platform match",
    "everywhere": "Disabled everywhere",
    "suite": "Suite",
    "owner": "Owner",
    "assignee": "Assignee",
    "label": "Label",
    "status": "Status",
    "verdict": "Verdict",
    "triaged": "Triaged",
}

_MATCH_HELP = """
With the platform rocm:
- **disabled on it**: the issue lists rocm, or linux, or no platform
- **listed in the issue**: the issue lists rocm
- **only there**: the issue lists rocm and no other platform
"""
_EVERYWHERE_HELP = "An open issue lists no platform, or a skip in source has no condition."

_FIRST_DAY = date(2008, 1, 1)  # the year in which GitHub opened
_LAST_DAY = date(2100, 1, 1)
_BOUND: dict[str, Any] = {"bind": "query-params"}

_LINK_CHECKED_KEY = "_link_checked"
_LEFT_OUT = "left_out"
_MOST_WARNINGS = 5

_CHIP = Markup(
    '<a class="chip" href="{address}" target="_self" aria-label="Clear {text}">{text}</a> '
)
_LONGEST_CHIP = 60


def draw(reader: Reader, known: Choices, path: str) -> None:
    """Draw the widgets. They must be the same on every page, or they lose their binding."""
    options = _options(known) | {"platform": _platforms_to_offer(reader, known)}

    def multiselect(key: str, placeholder: str = "Any") -> None:
        st.multiselect(
            LABELS[key],
            options[key],
            format_func=one_line,
            key=key,
            placeholder=placeholder,
            **_BOUND,
        )

    if len(known.repos) > 1:
        multiselect("repo", placeholder="All")
    st.text_input(
        LABELS["search"],
        key="search",
        placeholder="Name, file or issue",
        on_change=_leave_detail_page,
        args=[path],
        **_BOUND,
    )
    multiselect("platform")
    st.selectbox(LABELS["match"], PLATFORM_MATCHES, key="match", help=_MATCH_HELP, **_BOUND)
    multiselect("owner")
    multiselect("suite")
    for key in ("from", "to"):
        st.date_input(
            LABELS[key],
            value=None,
            min_value=_FIRST_DAY,
            max_value=_LAST_DAY,
            key=key,
            format="YYYY-MM-DD",
            **_BOUND,
        )
    with st.expander("More filters", type="compact"):
        multiselect("status", placeholder="Any open")
        multiselect("verdict")
        multiselect("assignee")
        multiselect("label")
        st.checkbox(LABELS["everywhere"], key="everywhere", help=_EVERYWHERE_HELP, **_BOUND)
        st.segmented_control(LABELS["triaged"], ["yes", "no"], key="triaged", **_BOUND)


def show_active(path: str) -> None:
    """Name each filter that is set, as a link that clears it. A phone hides the sidebar."""
    active = _read_widgets().parameters()
    if not active:
        return
    # These are links, since a button would clear the widgets one by one, each a step for Back.
    own = navigation.url_parameters(without=[*LABELS, _LEFT_OUT, *navigation.page_number_keys()])
    chips = Markup()
    for key, values in active.items():
        for value in values:
            others = active | {key: [each for each in values if each != value]}
            if key == "platform" and not others[key]:
                others["match"] = []
            text = LABELS[key] if key == "everywhere" else f"{LABELS[key]}: {value}"
            chips += _CHIP.format(
                address=navigation.address(path, others | own),
                text=shorten(one_line(text), _LONGEST_CHIP),
            )
    clear_all = markup.inner_link("Clear filters", navigation.address(path, own))
    markup.show(Markup('<div class="filters">{} {}</div>').format(chips, clear_all))


def chosen() -> Filter:
    """The filter that the widgets stand for. It says so if it has to correct them."""
    filters = _read_widgets()
    if filters.since and filters.until and filters.since > filters.until:
        st.warning("The dates were the wrong way round, so they are read as swapped.")
        filters = filters.between(filters.until, filters.since)
    if (filters.only or filters.named_only) and not filters.platforms:
        st.info(f"“{LABELS['match']}” does nothing until you choose a platform.")
        filters = replace(filters, only=False, named_only=False)
    return filters


def say_ignored(filters: Filter, keys: Collection[str], *, why: str) -> None:
    """Name those of these filters that are set, on a page that does not apply them."""
    labels = [LABELS[key] for key in filters.parameters() if key in keys]
    if labels:
        st.caption(f"Not applied here: {', '.join(labels)}. {why}")


def _read_widgets() -> Filter:
    parameters = {}
    for key in LABELS:
        value = st.session_state.get(key) or []
        values = value if isinstance(value, list) else [str(value).strip()]
        parameters[key] = values
    return Filter.read(parameters)


def _options(known: Choices) -> dict[str, list[str]]:
    """The filters that take several values, each with the values that it offers."""
    return {
        "repo": known.repos,
        "platform": known.platforms,
        "suite": known.suites,
        "owner": known.owners,
        "assignee": known.assignees,
        "label": known.labels,
        "status": list(STATUS_NAMES),
        "verdict": [str(verdict) for verdict in Verdict],
    }


def _platforms_to_offer(reader: Reader, known: Choices) -> list[str]:
    """The chosen repositories' own platforms, and any other that is already chosen."""

    def chosen_in(key: str) -> list[str]:
        # A widget is not in the session until it has been drawn once.
        return list(st.session_state.get(key, st.query_params.get_all(key)))

    own = platform_names(reader, Filter(repos=tuple(chosen_in("repo"))))
    others = [name for name in known.platforms if name in chosen_in("platform")]
    return list(dict.fromkeys([*own, *others]))


def _leave_detail_page(path: str) -> None:
    """A search on the page of one test or job is a search of the whole list."""
    if navigation.is_detail_page():
        # The search has already added a step for Back to undo.
        navigation.go_to(navigation.page_address(path, _read_widgets()), same_step=True)


# Links that someone has shared or typed


def check_link(path: str, known: Choices) -> None:
    """Correct the link that opened this session, and say what had to be left out of it.

    This must run before any widget reads the URL, since a widget drops a wrong value silently.
    """
    if st.session_state.get(_LINK_CHECKED_KEY):
        return
    given = navigation.url_parameters()
    corrected = navigation.url_parameters(without=KEYS)
    for key in filter(KEYS.__contains__, given):
        for value in given[key]:
            for name, values in _as_widgets_spell_it(key, value, known).items():
                corrected.setdefault(name, []).extend(values)
    if corrected != given:
        navigation.send_browser(navigation.address(path, corrected), same_step=True)
        st.stop()
    st.session_state[_LINK_CHECKED_KEY] = True

    for parameter in st.query_params.get_all(_LEFT_OUT)[:_MOST_WARNINGS]:
        quoted = code_span(shorten(parameter, 70))
        st.warning(f"The link's {quoted} matches nothing here, so it was left out.")


def _as_widgets_spell_it(key: str, value: str, known: Choices) -> dict[str, list[str]]:
    """The parameters that mean the same as this one, and that the widgets accept."""
    # The corrected address starts a new session, so only the address can carry the warning.
    left_out = {_LEFT_OUT: [f"{key}={value}"]}
    try:
        filters = Filter.read({key: [value]})
    except UsageError:
        return left_out

    if instant := filters.since or filters.until:
        day = instant.date()
        is_offered = _FIRST_DAY <= day <= _LAST_DAY
        return {"from" if filters.since else "to": [str(day)]} if is_offered else left_out

    options = _options(known).get(key)
    if options is None or not value:
        return filters.parameters()
    if value in options:
        return {key: [value]}
    meanings = {value.lower(), *filters.platforms, *filters.owner_labels()}
    meanings |= filters.assignee_logins
    matching = [option for option in options if option.lower() in meanings]
    return {key: matching} if matching else left_out
