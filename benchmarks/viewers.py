"""Tabs of Chromium that choose a platform, with stopwatch.js timing each click."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from tests.browser import settle

_STOPWATCH = Path(__file__).with_name("stopwatch.js")
_PLATFORM_FILTER = ".st-key-platform"
_ERRORS = '[data-testid="stException"], [data-testid="stAlertContentError"]'


@dataclass
class Viewers:
    """Tabs on one page, and the milliseconds that their clicks have taken."""

    tabs: list[Page]
    chart_times: list[float] = field(default_factory=list)
    page_times: list[float] = field(default_factory=list)
    errors_shown: int = 0

    @property
    def chart_time(self) -> float:
        """The median time to the redrawn top chart, or to the finished page if it has none."""
        return median(self.chart_times)

    @property
    def page_time(self) -> float:
        """The median time to the finished page."""
        return median(self.page_times)

    def click_together(self, platforms: Sequence[str]) -> None:
        """Let each tab choose its platform at the same moment, and then clear it again."""
        for tab, platform in zip(self.tabs, platforms, strict=True):
            _point_at(tab, platform)
        for tab in self.tabs:
            tab.mouse.down()
            tab.mouse.up()
        for tab in self.tabs:
            lap = tab.evaluate("window.lap")
            self.chart_times.append(lap["chart"])
            self.page_times.append(lap["page"])
        for tab in self.tabs:
            self.errors_shown += tab.locator(_ERRORS).count()
            _clear_platform(tab)


@contextmanager
def viewing(browser: Browser, url: str, count: int) -> Iterator[Viewers]:
    """That many viewers, each with the page fully drawn."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(90_000)
        context.add_init_script(path=_STOPWATCH)
        tabs = [context.new_page() for _ in range(count)]
        for tab in tabs:
            tab.goto(url)
            settle(tab)
            tab.wait_for_load_state("networkidle")  # Streamlit loads Plotly only once it needs it
        yield Viewers(tabs)


def _point_at(tab: Page, platform: str) -> None:
    """Prepare everything except the click itself."""
    tab.locator(f"{_PLATFORM_FILTER} input").fill(platform)
    tab.get_by_role("option", name=platform, exact=True).hover()
    tab.wait_for_timeout(700)  # for the menu's animation to end
    tab.evaluate("armStopwatch()")


def _clear_platform(tab: Page) -> None:
    tab.keyboard.press("Escape")
    tab.locator(_PLATFORM_FILTER).get_by_role("button", name="Clear").click()
    tab.wait_for_timeout(300)  # for the run to start, or the page would seem settled already
    settle(tab)
