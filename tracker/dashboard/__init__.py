"""The Streamlit pages and the read-only API. Nothing here writes."""
