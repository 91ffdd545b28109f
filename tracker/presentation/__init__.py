"""Figures, colours and wording that pages, digests and commands share. No Streamlit."""
