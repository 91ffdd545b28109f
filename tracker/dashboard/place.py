"""The reader's place in a page's lists, kept in the URL so that Back and a reload return to it.

These parameters are not bound to their widgets, as the filters are. Streamlit adds an entry to the
history whenever it takes a bound parameter out, and Back would then land on a view never seen.
When a filter changes, assets/history.js takes the `positions` out.

Only buttons and menus set them, since those hold no value. A widget that holds one sends it with
every run, and just after Back that old value would pass for a click.
"""

import re
from collections.abc import Mapping

import streamlit as st

SHOW_MORE = "more"  # the parameter of a list that is cut short until more is asked for

_PAGE_PREFIX = "page_"
_PAGE_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


def sort_parameter(list_name: str) -> str:
    """The parameter that holds the column by which this list is sorted."""
    return f"sort_{_slug(list_name)}"


def page_parameter(list_name: str) -> str:
    """The parameter that holds this list's page."""
    return f"{_PAGE_PREFIX}{_slug(list_name)}"


def page_number(list_name: str, *, page_count: int) -> int:
    """The page that the URL asks for: the last if the list has shrunk, and by default the first."""
    text = st.query_params.get(page_parameter(list_name), "")
    if not _PAGE_NUMBER.fullmatch(text):
        return 1
    return min(int(text), page_count)


def positions() -> list[str]:
    """The URL's parameters that say how far into a list the reader is. Other rows outdate them."""
    return [key for key in st.query_params if key.startswith(_PAGE_PREFIX) or key == SHOW_MORE]


def step_to(parameters: Mapping[str, str | None]) -> None:
    """Set these parameters, and take out those that are None, as one step for Back to undo."""
    # Each write to `st.query_params` is a step, so an empty list stands in for `del`.
    st.query_params.update({key: value or [] for key, value in parameters.items()})


def _slug(list_name: str) -> str:
    return re.sub(r"\W+", "_", list_name.lower())
