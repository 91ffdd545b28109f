"""The small parts that several pages share."""

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tracker.dashboard import markup
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import page_of
from tracker.parsing import Kind

# Plotly's logo links to its site, and most of its other buttons do what a drag does.
_CHART_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}


def chart(figure: go.Figure, key: str) -> None:
    """Show a figure across the page, in the viewer's theme."""
    st.plotly_chart(figure, key=key, config=_CHART_CONFIG)


def empty(text: str) -> None:
    """Say why there is nothing to show."""
    st.info(text, icon=":material/search_off:")


def tile_row() -> DeltaGenerator:
    """A container for four headline numbers, which wraps on a narrow screen."""
    return st.grid(4, min_column_width=150)


def target_link(context: PageContext, kind: Kind, name: str, suite: str) -> str:
    """A target's name, as a link to its own page."""
    address = page_of(kind, name, suite).address(context.where)
    return markup.inner_link(name, address)


def plain_tile(label: str, value: str, *, note: str, help_text: str) -> None:
    """Show a headline number, with a note below that is neither good news nor bad."""
    st.metric(
        label, value, delta=note, delta_color="off", delta_arrow="off", help=help_text, border=True
    )
