"""The filters in a link that someone has shared or typed."""

from dataclasses import dataclass

import streamlit as st

from tracker.conventions.platforms import canonical
from tracker.dashboard.navigation import Destination, replace_address
from tracker.dashboard.sidebar import BLANK_VALUES, FIRST_DAY, LAST_DAY, options_of
from tracker.errors import UsageError
from tracker.filters import from_query, to_query
from tracker.reports.choices import Choices
from tracker.reports.query.conditions import owner_labels
from tracker.text import code_span, shorten

_CHECKED_KEY = "_link_checked"
_LEFT_OUT = "left_out"
_MOST_WARNINGS = 5


@dataclass(frozen=True)
class _Parameter:
    """One `key=value` of a link."""

    key: str
    value: str


def check_link(path: str, known: Choices) -> None:
    """Correct the link that opened this session, and say what had to be dropped from it.

    This must run before any widget reads the URL, since a widget drops a wrong value silently.
    """
    if st.session_state.get(_CHECKED_KEY):
        return
    _correct_link(path, known)
    st.session_state[_CHECKED_KEY] = True

    for parameter in st.query_params.get_all(_LEFT_OUT)[:_MOST_WARNINGS]:
        quoted = code_span(shorten(parameter, 70))
        st.warning(f"The link's {quoted} matches nothing here, so it was left out.")


def _correct_link(path: str, known: Choices) -> None:
    """Open the page again with the values as its widgets spell them, if any differs."""
    given = {key: st.query_params.get_all(key) for key in st.query_params}
    corrected: dict[str, list[str]] = {}
    for key, values in given.items():
        for value in values:
            spellings = _respelled(_Parameter(key, value), known)
            if spellings:
                corrected.setdefault(key, []).extend(spellings)
            elif value:
                # The new address starts a new session, so only it can carry the notice.
                corrected.setdefault(_LEFT_OUT, []).append(f"{key}={value}")

    if corrected != given:
        replace_address(Destination(path, dict(corrected)))


def _respelled(parameter: _Parameter, known: Choices) -> list[str]:
    """The value as its widget spells it; nothing if it is wrong."""
    options = options_of(known)
    if parameter.key in options:
        return _matching_options(parameter, options[parameter.key])
    if parameter.key in BLANK_VALUES:
        return _single_value(parameter)
    return [parameter.value]  # not a filter, but a page's own parameter


def _matching_options(parameter: _Parameter, options: list[str]) -> list[str]:
    """The options that the value can mean, in any case and by any of its other names."""
    if parameter.value in options:
        return [parameter.value]
    if parameter.key == "platform":
        meanings = [canonical(parameter.value)]
    elif parameter.key == "owner":
        meanings = owner_labels([parameter.value])
    elif parameter.key == "assignee":
        meanings = [parameter.value.lower().removeprefix("@")]
    else:
        meanings = [parameter.value.lower()]
    return [option for option in options if option.lower() in meanings]


def _single_value(parameter: _Parameter) -> list[str]:
    """A date, a yes or no, or a search, read as the API reads it."""
    try:
        where = from_query({parameter.key: [parameter.value]})
    except UsageError:
        return []
    instant = where.since or where.until
    if instant is None:
        return to_query(where).get(parameter.key, [parameter.value])
    if FIRST_DAY <= instant.date() <= LAST_DAY:
        return [f"{instant:%Y-%m-%d}"]
    return []
