"""From a click on a filter to the redrawn page, in Chromium."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser, Page

from benchmarks.rig import Figure, Rig
from tests.browser import chromium, find_chromium, serving, settle
from tests.support import eventually, process
from tracker.conventions.platforms import KNOWN

_HERE = Path(__file__).parent
_PAGES = ("", "tests", "suites", "jobs", "reenables", "audit", "compare", "digests", "status")
_VIEWERS = 10
_FLOOR_OPTIONS = ("--runner.postScriptGC", "false")  # as the tracker has it


class Laps(NamedTuple):
    chart: float
    page: float
    errors: int


def measure(small: Rig, large: Rig | None) -> Iterator[Figure]:
    with chromium(find_chromium()) as browser:
        for rig, scale, most in ((small, 1, 1.5), (large, 10, 2)):
            if rig is None:
                continue
            rig.filled()
            for path in _PAGES:
                laps, floor = _beside_floor(browser, rig, path)
                what = f"Click, /{path}, scale {scale} (whole page {laps.page:,.0f} ms)"
                yield Figure(what, laps.chart, "ms", floor.chart, most)


def measure_under_load(small: Rig, large: Rig | None) -> Iterator[Figure]:
    with chromium(find_chromium()) as browser:
        filling = (large or small).emptied("filling.db")
        with process("sync", env=filling.env, stderr=subprocess.PIPE) as backfill:
            eventually(backfill.stderr.readline)
            busy, floor = _beside_floor(browser, filling, "")
            note = "" if backfill.poll() is None else ", which ended early"
        yield Figure(f"Click, /, during a backfill{note}", busy.chart, "ms", floor.chart)
        crowded, floor = _beside_floor(browser, small.filled(), "", _VIEWERS)
        yield Figure(f"Click, /, {_VIEWERS} viewers at once", crowded.chart, "ms", floor.chart)
        yield Figure("Errors shown in those two runs", busy.errors + crowded.errors, "", most=0)


def _dashboard(rig: Rig) -> AbstractContextManager[str]:
    """A new server, so that nothing is cached."""
    return serving("serve", "--no-jobs", env=rig.env, stderr=subprocess.DEVNULL)


def _trivial() -> AbstractContextManager[str]:
    command = [sys.executable, "-m", "streamlit", "run", str(_HERE / "trivial_page.py")]
    return serving(
        *_FLOOR_OPTIONS, command=command, port_flag="--server.port", stderr=subprocess.DEVNULL
    )


def _beside_floor(browser: Browser, rig: Rig, path: str, viewers: int = 1) -> tuple[Laps, Laps]:
    """The two take turns, so that both meet the same noise. No platform is chosen twice."""
    rounds = [[name] for name in KNOWN] if viewers == 1 else [[*KNOWN, KNOWN[0]]]
    with (
        _dashboard(rig) as ours,
        _trivial() as theirs,
        _viewing(browser, f"{ours}/{path}", viewers) as pages,
        _viewing(browser, theirs, viewers) as floors,
    ):
        turns = [(_click_together(pages, x), _click_together(floors, x)) for x in rounds]
        own, floor = (list(chain(*laps)) for laps in zip(*turns, strict=True))
        return _medians(own, pages), _medians(floor, floors)


@contextmanager
def _viewing(browser: Browser, url: str, viewers: int) -> Iterator[list[Page]]:
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(90_000)
        context.add_init_script(path=_HERE / "stopwatch.js")
        pages = [context.new_page() for _ in range(viewers)]
        for page in pages:
            page.goto(url)
            settle(page)
        yield pages


def _medians(laps: list[list[float]], pages: Sequence[Page]) -> Laps:
    shown = '[data-testid="stException"], [data-testid="stAlertContentError"]'
    errors = sum(page.locator(shown).count() for page in pages)
    return Laps(median(lap[0] for lap in laps), median(lap[1] for lap in laps), errors)


def _click_together(pages: Sequence[Page], platforms: Sequence[str]) -> list[list[float]]:
    for page, name in zip(pages, platforms, strict=True):
        page.locator(".st-key-platform input").fill(name)
        page.get_by_role("option", name=name, exact=True).hover()
        page.wait_for_timeout(700)
        page.evaluate("armStopwatch()")
    for page in pages:
        page.mouse.down()
        page.mouse.up()
    laps = [page.evaluate("window.lap") for page in pages]
    for page in pages:
        page.keyboard.press("Escape")
        page.locator(".st-key-platform").get_by_role("button", name="Clear").click()
        page.wait_for_timeout(300)
        settle(page)
    return laps
