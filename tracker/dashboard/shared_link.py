"""The filters in a link that someone has shared or typed."""

from dataclasses import dataclass

import streamlit as st

from tracker.conventions.platforms import canonical
from tracker.dashboard.filters import BLANK_VALUES, FIRST_DAY, LAST_DAY, options_of
from tracker.errors import UsageError
from tracker.reports.query.choices import Choices
from tracker.reports.query.conditions import owner_labels
from tracker.reports.query.links import from_query, to_query
from tracker.text import one_line, shorten

_DROPPED_KEY = "_dropped"
_MOST_WARNINGS = 5


@dataclass(frozen=True)
class _Parameter:
    """One `key=value` of a link."""

    key: str
    value: str


def check_link(page: st.Page, known: Choices) -> None:
    """Correct the link that opened this session, and say what had to be dropped from it.

    This must run before any widget reads the URL, since a widget drops a wrong value silently.
    """
    is_new_session = _DROPPED_KEY not in st.session_state
    if is_new_session:
        _correct_link(page, known)

    for parameter in st.session_state[_DROPPED_KEY][:_MOST_WARNINGS]:
        # A backtick would end the code span, and Markdown would read the rest.
        value = shorten(one_line(parameter.value), 60).replace("`", "'")
        st.warning(
            f"The link's `{parameter.key}={value}` matches nothing here, so it was left out."
        )
    st.session_state[_DROPPED_KEY] = []


def _correct_link(page: st.Page, known: Choices) -> None:
    """Open the page again with the values as its widgets spell them, if any differs."""
    given = {key: st.query_params.get_all(key) for key in st.query_params}
    corrected: dict[str, list[str]] = {}
    dropped = []
    for key, values in given.items():
        for value in values:
            parameter = _Parameter(key, value)
            spellings = _respelled(parameter, known)
            if spellings:
                corrected.setdefault(key, []).extend(spellings)
            elif value and parameter not in dropped:
                dropped.append(parameter)

    # The switch ends this run, so the warnings wait in the session for the next.
    st.session_state[_DROPPED_KEY] = dropped
    if corrected != given:
        st.switch_page(page, query_params=corrected)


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
