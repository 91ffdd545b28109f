"""The dashboard's addresses, and the ways to move from one to another.

A link keeps the viewer's filter. The viewer's position in a list is in the URL too, so that Back
and a reload return to it.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st

from tracker.filters import Filter, Parameters
from tracker.parsing import Kind
from tracker.reports.query import Query
from tracker.reports.waves import WaveRow

# The start of each parameter that holds a list's page number. assets/history.js knows it too.
PAGE_PREFIX = "page_"

_NEXT_ADDRESS_KEY = "_next_address"


def address(path: str, parameters: Parameters) -> str:
    """The relative URL of a page with these parameters."""
    query = urlencode(parameters, doseq=True)
    path = path or "./"  # an empty path would mean the page that is open
    return f"{path}?{query}" if query else path


def page_address(path: str, filters: Filter, own: Mapping[str, str] | None = None) -> str:
    """The URL of a page under a filter, with any parameters of the page's own."""
    # The sidebar has no widget for the kind: each page decides whether it shows tests or jobs.
    parameters = replace(filters, kind=None).parameters()
    return address(path, parameters | {key: [value] for key, value in (own or {}).items()})


def detail_address(filters: Filter, kind: Kind, name: str, suite: str = "", file: str = "") -> str:
    """The URL of the page of one test or job."""
    if kind is Kind.JOB:
        return page_address("jobs", filters, {"job": name})
    own = {"test": name, "in": suite}
    return page_address("tests", filters, own | {"file": file} if file else own)


def rows_address(query: Query) -> str:
    """The URL of the rows that a query counts."""
    return address("rows", query.parameters())


def wave_address(wave: WaveRow) -> str:
    """The URL of a wave's page, under the filter that chose its tests."""
    return page_address("rows", wave.query.filters, {"wave": wave.key})


def url_parameters(*, without: Collection[str] = ()) -> dict[str, list[str]]:
    """The parameters of the page that is open."""
    return {key: st.query_params.get_all(key) for key in st.query_params if key not in without}


def page_number_keys() -> list[str]:
    """The names of the URL's parameters that hold page numbers."""
    return [key for key in st.query_params if key.startswith(PAGE_PREFIX)]


def is_detail_page() -> bool:
    """Whether the URL is that of a single test or job."""
    return "test" in st.query_params or "job" in st.query_params


def set_parameters(parameters: Mapping[str, str | None]) -> None:
    """Set these parameters and remove those that are None, as one step for Back to undo.

    Pages set their own parameters this way, from buttons and menus. A widget that is bound to the
    URL will not do: when the viewer leaves the page, Streamlit removes its parameter in a separate
    step of the history. An unbound widget that holds a value will not do either: it sends that
    value with every run, and just after Back the old value would be taken for a click.
    """
    # Each write to `st.query_params` is a step, so an empty list stands in for `del`.
    st.query_params.update({key: value or [] for key, value in parameters.items()})


def go_to(url: str, *, same_step: bool = False) -> None:
    """From a callback, open this URL. A callback cannot draw, so the run that follows it does."""
    st.session_state[_NEXT_ADDRESS_KEY] = (url, same_step)


def follow_if_asked() -> None:
    """Send the browser to the URL that `go_to` asked for, if any."""
    if _NEXT_ADDRESS_KEY in st.session_state:
        url, same_step = st.session_state.pop(_NEXT_ADDRESS_KEY)
        send_browser(url, same_step=same_step)


def send_browser(url: str, *, same_step: bool) -> None:
    """Open a URL as a link would. With `same_step`, it replaces the present one in the history."""
    # `st.switch_page` adds the path and the query to the history apart, so Back would take two.
    method = "replace" if same_step else "assign"
    st.html(f"<script>location.{method}({json.dumps(url)})</script>", unsafe_allow_javascript=True)
