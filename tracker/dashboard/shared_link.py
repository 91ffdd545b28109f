"""The filters in a link that someone has shared or typed."""

import streamlit as st

from tracker.conventions.platforms import canonical
from tracker.dashboard.filters import BLANK, FIRST_DAY, LAST_DAY, options_of
from tracker.errors import UsageError
from tracker.reports.query.choices import Choices
from tracker.reports.query.links import from_query, to_query
from tracker.reports.query.reader import owner_labels
from tracker.text import one_line, shorten

_DROPPED = "_dropped"


def check_link(page: st.Page, known: Choices) -> None:
    """Before any widget reads the URL: respell what can be, and say what had to be dropped."""
    if _DROPPED not in st.session_state:
        given = {key: st.query_params.get_all(key) for key in st.query_params}
        read = {(k, value): _respelled(k, value, known) for k in given for value in given[k]}
        st.session_state[_DROPPED] = [pair for pair, found in read.items() if pair[1] and not found]
        query = {key: [x for value in given[key] for x in read[key, value]] for key in given}
        if query != given:
            st.switch_page(
                page, query_params={key: values for key, values in query.items() if values}
            )
    for key, value in st.session_state[_DROPPED][:5]:
        shown = shorten(one_line(value), 60).replace("`", "'")
        st.warning(f"The link's `{key}={shown}` matches nothing here, so it was left out.")
    st.session_state[_DROPPED] = []


def _respelled(key: str, value: str, known: Choices) -> list[str]:
    """The value as its widget spells it; nothing if it is wrong."""
    if (options := options_of(known).get(key)) is not None:
        spellings = {"platform": [canonical(value)], "owner": owner_labels([value])}
        wanted = spellings.get(key, [value.lower()])
        return [value] if value in options else [x for x in options if x.lower() in wanted]
    if key not in BLANK:
        return [value]
    try:
        parsed = from_query({key: [value]})
    except UsageError:
        return []
    if instant := parsed.since or parsed.until:
        return [f"{instant:%Y-%m-%d}"] if FIRST_DAY <= instant.date() <= LAST_DAY else []
    return to_query(parsed).get(key, [value])
