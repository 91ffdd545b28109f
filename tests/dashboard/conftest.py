import re
from pathlib import Path

import pytest

from tests.browser import PHONE
from tests.dashboard.support import Dashboard
from tracker.settings import demo_settings


@pytest.fixture
def dashboard():
    """On the test's own database and tracker.toml."""
    with Dashboard() as own:
        yield own


@pytest.fixture(scope="session")
def demo(demo_home):
    """The dashboard of the made-up sample. All tests share it, and its server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(demo_home))
        settings = demo_settings()
    environment = {"XDG_DATA_HOME": str(demo_home)}
    with Dashboard(settings, command="demo", environment=environment) as shared:
        yield shared


@pytest.fixture
def imported(cli):
    """A database that holds one open issue from a saved file, and has never been synced."""
    Path("saved.csv").write_text(
        "number,title,state,created\n7,DISABLED test_a (__main__.TestA),open,2026-03-02\n"
    )
    assert cli("import", "saved.csv").code == 0


@pytest.fixture
def page(browser):
    """Fails the test if the page asks another host for anything, or shows an exception."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 900}, timezone_id="America/Los_Angeles"
    )
    context.set_default_timeout(40_000)
    opened = context.new_page()
    asked = []
    context.on("request", lambda request: asked.append(request.url))
    yield opened
    assert opened.get_by_test_id("stException").count() == 0
    assert [url for url in asked if not re.match(r"http://127\.0\.0\.1:|data:|blob:", url)] == []
    context.close()


@pytest.fixture
def phone(browser):
    """A page on a touch screen. Streamlit recognises a phone by its user agent, not its width."""
    agent = "Mozilla/5.0 (Linux; Android 14; Pixel 8) AppleWebKit/537.36 Chrome/130.0 Mobile Safari"
    context = browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True, user_agent=agent)
    context.set_default_timeout(40_000)
    yield context.new_page()
    context.close()
