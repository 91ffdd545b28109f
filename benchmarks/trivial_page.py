"""The floor of a click: a Streamlit page with one filter and one chart."""

import random

import plotly.graph_objects as go
import streamlit as st

from tracker.conventions.platforms import KNOWN

chosen = st.sidebar.multiselect("Platform", KNOWN, key="platform")
st.title("One chart")
st.plotly_chart(go.Figure(go.Scatter(y=random.Random(str(chosen)).choices(range(100), k=365))))
