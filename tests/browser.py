"""Real Chromium, and the dashboard in a process of its own."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx
from playwright.sync_api import expect, sync_playwright

from tests.support import COMMAND, eventually, free_port, process

expect.set_options(timeout=40_000)

PHONE = {"width": 390, "height": 844}

_ONLY_LOOPBACK = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]


def find_chromium():
    """The path in CHROMIUM, or else that of an installed browser; None if there is none."""
    if os.environ.get("CHROMIUM"):
        return os.environ["CHROMIUM"]
    for name in ("chromium", "chromium-browser", "google-chrome"):
        path = shutil.which(name)
        if path:
            return path
    return None


@contextmanager
def chromium(path):
    """A browser that can reach nothing but loopback."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_ONLY_LOOPBACK)


@contextmanager
def serving(*arguments, command=COMMAND, port_flag="--port", **options):
    """Start a server on a free port, and give its URL once it answers."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with process(
        *arguments, port_flag, str(port), command=command, stdout=subprocess.DEVNULL, **options
    ) as child:

        def answers():
            assert child.poll() is None, "The server has stopped."
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/_stcore/health").is_success
            return False

        eventually(answers, seconds=120)
        yield url


def settle(page):
    """Wait until the page has been drawn to its end."""
    page.locator(".ft, h1").first.wait_for()
    page.locator('[data-test-script-state="notRunning"]').wait_for()


def visit(page, url):
    page.goto(url)
    settle(page)


def go_back(page, url):
    """Press Back once, which must lead to this address."""
    settle(page)
    page.go_back()
    expect(page).to_have_url(url)
    settle(page)


class SlowLine:
    """Stands between a page and its server, and can hold back what the server sends."""

    def __init__(self, page):
        self._page = page
        self._held = None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser_end):
        self._browser_end = browser_end
        browser_end.connect_to_server().on_message(self._pass_on)

    def _pass_on(self, message):
        if self._held is None:
            self._browser_end.send(message)
        else:
            self._held.append(message)

    def hold(self):
        self._held = []

    def wait_until_holding(self, text):
        def is_held():
            self._page.wait_for_timeout(10)  # Playwright calls handlers only while it is called
            return any(text.encode() in message for message in self._held)

        eventually(is_held, seconds=40)

    def release(self):
        held, self._held = self._held, None
        for message in held:
            self._browser_end.send(message)


def choose(page, key, option):
    """Pick an option in the filter that has this key."""
    box = page.locator(f".st-key-{key} input")
    box.wait_for(state="attached")
    if not box.is_visible():
        page.get_by_text("More filters").click()
        # The sidebar scrolls while this unfolds, and a scroll closes a list of options.
        unfolded = page.locator("details[open]").filter(has=box)
        expect(unfolded).to_have_css("overflow", "visible")
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")


def swipe_down(page, *, x, y):
    """Drag a finger down the screen from this point. Playwright itself can only tap."""
    session = page.context.new_cdp_session(page)
    for step in range(10):
        finger = {"x": x, "y": y + 15 * step}
        touch = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": touch, "touchPoints": [finger]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def sort_by(page, title):
    page.get_by_role("button", name="Sort by").click()
    page.get_by_role("menuitem", name=title, exact=True).click()


def names(page):
    """The links in the first column of the page's tables."""
    return page.locator(".records td:first-child a")


def tile(page, label):
    """The headline number that has this label."""
    return page.locator(".tile", has_text=label).locator("strong")


def click_first_row(page):
    """Follow the link in the first row of the page's first table."""
    page.locator(".records td a").first.click()
