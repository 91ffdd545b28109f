"""The figures go to the browser unchecked, so Plotly's own schema checks them here."""

import plotly.graph_objects as go

from tests.fakes.issues import day
from tracker.presentation import figures
from tracker.reports.change import trend
from tracker.reports.change.waves import find_waves
from tracker.reports.reenables import stats
from tracker.reports.state import debt, detail


def test_every_figure_is_one_that_plotly_knows(tracker, github):
    for n in range(25):
        github.disable(f"test_{n}").close(day(3)).reopen(day(20))
    github.add("UNSTABLE pull / linux / test")
    tracker.sync()
    report = tracker.report
    drawn = [
        figures.history(report(trend.daily_counts), "Tests", report(find_waves)),
        figures.weekly(report(trend.weekly_flow), ["new", "again"], ["reenabled"], "Tests"),
        figures.survival(report(stats.survival), 120, by_platform=False),
        figures.timeline(report(detail.job_timeline, 30), None, day(100)),
        figures.heat_map(report(debt.suite_grid, 16)),
    ]
    assert [len(go.Figure(figure).data) for figure in figures] == [2, 3, 1, 1, 1]
