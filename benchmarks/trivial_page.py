"""The floor of a click: a Streamlit page with one filter and one chart."""

import random

import plotly.graph_objects as go
import streamlit as st

from tracker.conventions.platforms import KNOWN

platforms = st.sidebar.multiselect("Platform", KNOWN, key="platform")
# The choice is the seed, so that each click changes the chart.
counts = random.Random(str(platforms)).choices(range(100), k=365)

st.title("One chart")
st.plotly_chart(go.Figure(go.Scatter(y=counts)))
