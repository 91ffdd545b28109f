"""For `streamlit run app.py`: the pages alone. `flaky-tracker serve` adds polling and the API."""

from tracker.dashboard.frame import main

main()
