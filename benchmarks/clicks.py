"""From a click on a filter to the redrawn page, in Chromium."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.figure import Figure
from benchmarks.rig import Plan, Rig
from benchmarks.viewers import Viewers, viewing
from tests.browser import chromium, find_chromium, serving
from tests.support import ROOT, eventually, process
from tracker.conventions.platforms import KNOWN

PAGES = (
    "/",
    "/triage",
    "/tests",
    "/jobs",
    "/owner",
    "/owner?owner=module:+inductor",
    "/reenables",
    "/changes",
    "/changes?show=net",
    "/rows?what=reenabled",
    "/audit",
    "/digests",
    "/status",
)
# Each repeat chooses another platform, since a second click on one would be answered by the cache.
MOST_REPEATS = len(KNOWN)

_CROWD = 10
_TRIVIAL_PAGE = Path(__file__).with_name("trivial_page.py")


@dataclass(frozen=True, kw_only=True)
class _Comparison:
    """The same clicks on a page of the dashboard, and on the trivial page."""

    dashboard: Viewers
    trivial: Viewers

    def figure(self, what: str, target: float | None = None) -> Figure:
        return Figure(
            what=f"{what} (whole page {self.dashboard.page_time:,.0f} ms)",
            value=self.dashboard.chart_time,
            floor=self.trivial.chart_time,
            unit="ms",
            target=target,
        )


def measure(plan: Plan) -> Iterator[Figure]:
    """One viewer on each page, at each scale."""
    with chromium(find_chromium()) as browser:
        yield from _each_page(browser, plan, plan.small, scale=1, target=2)
        if plan.large:
            yield from _each_page(browser, plan, plan.large, scale=10, target=2.5)


def _each_page(
    browser: Browser, plan: Plan, rig: Rig, *, scale: int, target: float
) -> Iterator[Figure]:
    rig.run("sync")
    errors_shown = 0
    for path in plan.pages:
        comparison = _compare(browser, rig, path, rounds=_single_clicks(plan))
        errors_shown += comparison.dashboard.errors_shown
        yield comparison.figure(f"Click, {path}, scale {scale}", target)
    # A page that only shows an error would be quick.
    yield Figure(what=f"Errors shown at scale {scale}", value=errors_shown, target=0)


def measure_under_load(plan: Plan) -> Iterator[Figure]:
    """The Overview while a backfill writes, and then with a crowd of viewers."""
    with chromium(find_chromium()) as browser:
        filling = (plan.large or plan.small).emptied("filling.db")
        with process("sync", env=filling.env, stderr=subprocess.PIPE) as backfill:
            eventually(backfill.stderr.readline)  # wait for its first line of progress
            busy = _compare(browser, filling, "/", rounds=_single_clicks(plan))
            what = "Click, /, during a backfill"
            if backfill.poll() is not None:
                what += ", which ended early"
        yield busy.figure(what)

        plan.small.run("sync")
        one_for_each = list(islice(cycle(KNOWN), _CROWD))
        crowded = _compare(browser, plan.small, "/", rounds=[one_for_each])
        yield crowded.figure(f"Click, /, {_CROWD} viewers at once")

    errors_shown = busy.dashboard.errors_shown + crowded.dashboard.errors_shown
    yield Figure(what="Errors shown in those two runs", value=errors_shown, target=0)


def _single_clicks(plan: Plan) -> list[list[str]]:
    """The rounds of one viewer."""
    return [[platform] for platform in KNOWN[: plan.repeats]]


def _compare(browser: Browser, rig: Rig, path: str, *, rounds: list[list[str]]) -> _Comparison:
    """Click on both pages. A round has a platform for each viewer."""
    viewer_count = len(rounds[0])
    with (
        rig.serving() as dashboard_url,
        _serving_trivial_page() as trivial_url,
        viewing(browser, dashboard_url + path, viewer_count) as dashboard,
        viewing(browser, trivial_url, viewer_count) as trivial,
    ):
        # Alternate the two, so that noise on the machine affects both equally.
        for platforms in rounds:
            dashboard.click_together(platforms)
            trivial.click_together(platforms)
    return _Comparison(dashboard=dashboard, trivial=trivial)


def _serving_trivial_page() -> AbstractContextManager[str]:
    """Start the trivial page. It reads the dashboard's options from .streamlit/config.toml."""
    command = [sys.executable, "-m", "streamlit", "run", str(_TRIVIAL_PAGE)]
    return serving(command=command, port_flag="--server.port", cwd=ROOT, stderr=subprocess.DEVNULL)
