"""Puts a Plotly figure on the page.

`st.plotly_chart` builds a changed chart from nothing, draws it twice, and shows none until all are
done. This component updates each in place, and draws it once.
"""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import plotly
import streamlit as st
from streamlit.components.v1 import declare_component
from streamlit.components.v2 import component

from tracker.presentation.figures import Spec

_SCRIPT = (Path(__file__).with_name("assets") / "plot.js").read_text()


def show(figure: Spec, key: str, on_pick: Callable[[int, int], None] | None = None) -> None:
    """`on_pick` gets the column and the row of a clicked cell."""
    mount, library = _register()

    def picked() -> None:
        if on_pick and (cell := st.session_state[key].pick):
            on_pick(*cell)

    data = {"figure": json.dumps(figure), "library": library, "picks": bool(on_pick)}
    mount(key=key, data=data, height=figure["layout"]["height"], on_pick_change=picked)


@st.cache_resource(show_spinner=False)
def _register() -> tuple[Callable[..., object], str]:
    """The component, and the address at which Streamlit serves the Plotly package's own script."""
    folder = declare_component(plotly.__version__, str(files("plotly") / "package_data"))
    mount = component("plot", js=_SCRIPT, isolate_styles=False)
    return mount, f"component/{folder.name}/plotly.min.js"
