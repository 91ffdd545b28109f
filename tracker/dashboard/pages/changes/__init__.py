"""What changed in a period, and which rows lie behind a number of a digest or the Overview?"""

import streamlit as st

from tracker.dashboard.context import PageContext
from tracker.dashboard.pages.changes.digest_rows import show_period, show_stored
from tracker.dashboard.pages.changes.week import show_recent, show_week


def show(context: PageContext) -> None:
    """Show a stored digest, the rows of one of the Overview's numbers, or else a period."""
    if "digest" in st.query_params:
        show_stored(context)
    elif "week" in st.query_params:
        show_week(context)
    elif "recent" in st.query_params:
        show_recent(context)
    else:
        show_period(context)
