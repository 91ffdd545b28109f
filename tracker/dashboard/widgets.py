"""The small parts that several pages share."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard import markup, place
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, go_to, page_of
from tracker.parsing import Kind

T = TypeVar("T")

# Plotly's logo links to its site, and most of its other buttons do what a drag does.
_CHART_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}


def chart(figure: go.Figure, key: str) -> None:
    """Show a figure across the page, in the viewer's theme."""
    st.plotly_chart(figure, key=key, config=_CHART_CONFIG)


def clickable_chart(
    figure: go.Figure, *, key: str, leads_to: Callable[[int, int], Destination]
) -> None:
    """Show a figure whose marks lead somewhere. A click needs a mouse, so offer links too.

    `leads_to` takes the number of the clicked trace, and that of its point.
    """

    def open_clicked() -> None:
        points = st.session_state[key].selection.points
        if points:
            go_to(leads_to(points[0]["curve_number"], points[0]["point_index"]))

    # Otherwise a click would pick every mark of its date.
    figure.update_layout(hovermode="closest")
    # Streamlit would make a drag pan, on a chart that takes clicks.
    figure.update_layout(dragmode="zoom")
    st.plotly_chart(
        figure, key=key, on_select=open_clicked, selection_mode="points", config=_CHART_CONFIG
    )


def way_back(context: PageContext, label: str, path: str) -> None:
    """Show a link to the main view of a page, with the reader's filters."""
    markup.show(markup.inner_link(label, Destination(path).address(context.filters)))


def empty(text: str) -> None:
    """Say why there is nothing to show."""
    st.info(text, icon=":material/search_off:")


def copyable(text: str) -> None:
    """Show plain text with a button that copies it. A long text scrolls."""
    # The button of `st.code` shows only on hover, and copies nothing on a page over plain HTTP.
    block = Markup('<div class="copyable"><div>{}</div><button type="button">Copy</button></div>')
    markup.show(block.format(text))


def offer_csv(file_name: str, make_text: Callable[[], str], help_text: str | None = None) -> None:
    """Show a button that downloads a table, whose text is made only on a click."""
    st.download_button(
        "Download CSV",
        help=help_text,
        data=make_text,
        file_name=file_name,
        mime="text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def choose_list(parameter: str, *, labels: Mapping[str, str], counts: Mapping[str, int]) -> str:
    """Offer a button for each counted list, and return the name of the chosen one.

    The choice is kept in this parameter of the URL. By default it is the first that has entries.
    """
    # A widget that is bound to the URL would put its label there, count and all.
    chosen = st.query_params.get(parameter, "")
    if chosen not in counts:
        with_entries = [name for name, count in counts.items() if count]
        chosen = (with_entries or list(counts))[0]

    with st.container(horizontal=True, gap="xsmall"):
        for name, count in counts.items():
            st.button(
                f"{labels[name]} **{count:,}**",
                key=f"{parameter} {name}",
                type="primary" if name == chosen else "secondary",
                on_click=place.step_to,
                args=[{parameter: name, **dict.fromkeys(place.positions())}],
            )
    return chosen


def one_page(entries: Sequence[T], *, size: int, key: str) -> Sequence[T]:
    """Offer the pages of a long list, and return the entries of the chosen page.

    The choice is kept in the URL, under a parameter that is named after `key`.
    """
    page_count = math.ceil(len(entries) / size)
    if page_count <= 1:
        return entries
    page = place.page_number(key, page_count=page_count)
    first = (page - 1) * size
    shown = entries[first : first + size]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        _offer_pages(page, page_count=page_count, key=key)
        st.caption(f"{first + 1:,} to {first + len(shown):,} of {len(entries):,}", width="content")
    return shown


def _offer_pages(page: int, *, page_count: int, key: str) -> None:
    """Show a menu of all pages, between buttons for the two that are next to this one."""
    menu_key = f"page {key}"

    def turn_to(number: int) -> None:
        place.step_to({place.page_parameter(key): str(number) if number > 1 else None})

    def button(label: str, number: int) -> None:
        exists = 1 <= number <= page_count
        st.button(label, key=f"{label} {key}", on_click=turn_to, args=[number], disabled=not exists)

    button("Previous", page - 1)
    st.menu_button(
        f"Page {page:,}",
        range(1, page_count + 1),
        format_func=lambda number: f"Page {number:,}",
        key=menu_key,
        on_click=lambda: turn_to(st.session_state[menu_key]),
    )
    button("Next", page + 1)


def tile_row() -> DeltaGenerator:
    """A container for four headline numbers, which wraps on a narrow screen."""
    return st.grid(4, min_column_width=150)


def target_link(context: PageContext, kind: Kind, name: str, suite: str) -> str:
    """A target's name, as a link to its own page."""
    address = page_of(kind, name, suite).address(context.filters)
    return markup.inner_link(name, address)


def plain_tile(label: str, value: str, *, note: str, help_text: str) -> None:
    """Show a headline number, with a note below that is neither good news nor bad."""
    st.metric(
        label, value, delta=note, delta_color="off", delta_arrow="off", help=help_text, border=True
    )
