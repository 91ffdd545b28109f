"""Charts whose marks lead somewhere. A click needs a mouse, so each page offers links too."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from tracker.dashboard.navigation import Destination, go_to

# The buttons of `widgets.chart`: one saves a picture, and one undoes a zoom.
_CONFIG = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}


def chart(figure: go.Figure, *, key: str, leads_to: Callable[[int, int], Destination]) -> None:
    """Show a figure. `leads_to` takes the number of the clicked trace, and that of its point."""

    def open_clicked() -> None:
        points = st.session_state[key].selection.points
        if points:
            go_to(leads_to(points[0]["curve_number"], points[0]["point_index"]))

    # Otherwise a click would pick every mark of its date.
    figure.update_layout(hovermode="closest")
    # Streamlit would make a drag pan, on a chart that takes clicks.
    figure.update_layout(dragmode="zoom")
    st.plotly_chart(
        figure,
        key=key,
        on_select=open_clicked,
        selection_mode="points",
        config=_CONFIG,
    )
