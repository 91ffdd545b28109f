from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from tests.fakes.server import Loopback


@pytest.fixture
def url(tmp_path):
    with Loopback(partial(SimpleHTTPRequestHandler, directory=tmp_path / "www")) as server:
        yield f"{server.url}/some/project/"


@pytest.fixture
def page(browser):
    """It keeps the address of each request in `asked`. An error or a dialog fails the test."""
    with browser.new_context() as context:
        page = context.new_page()
        page.asked = []
        complaints = []
        page.on("request", lambda request: page.asked.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        yield page
        assert complaints == []
