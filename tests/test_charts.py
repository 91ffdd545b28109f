"""The figures go to the browser unchecked, so Plotly's own schema checks them here."""

import plotly.graph_objects as go

from tests.fakes.issues import day
from tracker.dashboard import charts
from tracker.reports import debt, detail, stats, trend
from tracker.reports.waves import find_waves


def test_every_figure_is_one_that_plotly_knows(tracker, github):
    for n in range(25):
        github.disable(f"test_{n}").close(day(3)).reopen(day(20))
    github.add("UNSTABLE pull / linux / test")
    tracker.sync()
    report = tracker.report
    figures = [
        charts.history(report(trend.daily_counts), "Tests", report(find_waves)),
        charts.weekly(report(trend.weekly_flow), ["new", "again"], ["reenabled"], "Tests"),
        charts.survival(report(stats.survival), 120, by_platform=False),
        charts.timeline(report(detail.job_stretches, 30), None, day(100)),
        charts.heat_map(report(debt.suite_grid, 16)),
    ]
    assert [len(go.Figure(figure).data) for figure in figures] == [2, 3, 1, 1, 1]
