"""The dashboard under test: its pages and its API in this process, and a server on demand.

    view = dashboard.open("tests?platform=mac")
    assert view.names == ["test_a"]
    assert "Skipped on mac" in view.follow("test_a").text

Only Back, focus, layout, scripts and clicks on charts need a browser, at `dashboard.url`.
"""

import base64
import csv
import json
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import streamlit as st
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.testclient import TestClient
from streamlit.testing.v1 import AppTest

from jobs.runtime import Runtime
from tests.browser import serving
from tests.fakes.github import TOKEN, FakeGitHub
from tests.support import FakeClock, Tracker
from tracker.dashboard import charts
from tracker.dashboard.api import routes
from tracker.dashboard.context import Site
from tracker.settings import Settings, load_settings
from tracker.store.opening import open_database

_MARKDOWN = MarkdownIt("commonmark", {"html": False})
_SCANNER = "streamlit.components.v2.manifest_scanner"
_DOWNLOAD = re.compile(r"<script>saveFile\((.*)\)</script>")
_REDIRECT = re.compile(r'<script>location\.(?:replace|assign)\((".*")\)</script>')


class Dashboard(ExitStack):
    """Unless it is given settings, it reads the test's own when it is first used."""

    def __init__(self, settings=None, *, command="serve --no-jobs", environment=None):
        super().__init__()
        self._settings = settings
        self._command = command
        self._environment = environment or {}

    @cached_property
    def site(self):
        settings = self._settings or load_settings()
        return Site(settings, self.enter_context(closing(open_database(settings))))

    @cached_property
    def api(self):
        """An HTTP client for `/api` and `/metrics`."""
        return self.enter_context(TestClient(Starlette(routes=routes(self.site))))

    @cached_property
    def url(self):
        """The address of a real server, which starts now."""
        environment = os.environ | self._environment
        return self.enter_context(serving(*self._command.split(), env=environment))

    def open(self, address=""):
        """The page at an address such as `tests?platform=mac`. Any host in it is ignored."""
        return View(self, address)


@contextmanager
def shared_dashboard(folder, fill):
    """A dashboard for tests that only read, with the data that `fill(tracker, github)` syncs."""
    environment = {"TRACKER_DATABASE_URL": f"sqlite:///{folder}/tracker.db"}
    with FakeGitHub() as github, pytest.MonkeyPatch.context() as own:
        for name, value in environment.items():
            own.setenv(name, value)
        own.setenv("GITHUB_API_URL", github.url)
        own.setenv("GITHUB_TOKEN", TOKEN)
        own.chdir(folder)
        settings = Settings()
        with closing(open_database(settings)) as db:
            fill(Tracker(Runtime(settings, db, FakeClock(github))), github)
    with Dashboard(settings, environment=environment) as dashboard:
        yield dashboard


class Link(NamedTuple):
    text: str
    address: str


class Tile(NamedTuple):
    value: str
    note: str


class Download(NamedTuple):
    name: str
    text: str

    @property
    def rows(self):
        return list(csv.DictReader(self.text.splitlines()))


class Part:
    """Some HTML, to be read as a viewer would."""

    def __init__(self, html):
        self.html = BeautifulSoup(html, "html.parser") if isinstance(html, str) else html

    @property
    def text(self):
        return " ".join(self.html.get_text().split())

    def parts(self, selector, having=""):
        """What matches a CSS selector, and has this in its text."""
        found = map(Part, self.html.select(selector))
        return [part for part in found if having in part.text]

    def part(self, selector, having=""):
        (only,) = self.parts(selector, having)
        return only

    def texts(self, selector):
        return [part.text for part in self.parts(selector)]

    @property
    def names(self):
        """The links in the first column of the tables of records."""
        return self.texts(".records td:first-child a")

    @property
    def rows(self):
        """The text of each cell, for every row of every table."""
        return [row.texts("td") for row in self.parts("tbody tr")]

    def links(self, selector="a"):
        return [Link(part.text, part.html["href"]) for part in self.parts(selector)]

    def link(self, text):
        """The address of the link with exactly this text."""
        links = self.links()
        addresses = {link.address for link in links if link.text == text}
        assert len(addresses) == 1, f"{len(addresses)} addresses for {text!r} in {links}"
        return addresses.pop()


class View(Part):
    """A page in one viewer's session, run by Streamlit's AppTest. An exception fails the test."""

    def __init__(self, dashboard, address):
        self._dashboard = dashboard
        self._load(address)

    @property
    def address(self):
        query = urlencode(self.app.query_params, doseq=True)
        return f"{self.path}?{query}" if query else self.path

    @property
    def tiles(self):
        """The headline numbers, by label."""
        tiles = {}
        for tile in self.parts(".tile"):
            label, value, note = tile.texts("span, strong, small")
            tiles[label] = Tile(value, note)
        return tiles

    @property
    def heading(self):
        return self.part(".ft h1").text

    def click_chart(self, key, *, trace, point):
        """The page that a click on a mark leads to. A test in a browser makes a real click."""
        (chart,) = [call.kwargs for call in self._charts if call.kwargs["key"] == key]
        return self._dashboard.open(chart["leads_to"](trace, point))

    @property
    def figures(self):
        """The Plotly figures, by the keys of their charts."""
        return {call.kwargs["key"]: call.args[0] for call in self._charts}

    def download(self, label="Download CSV"):
        """The file of the last button with this label."""
        [button for button in self.app.button if button.label == label][-1].click()
        scripts = [_DOWNLOAD.fullmatch(element.value) for element in self.run().app.html]
        (file,) = [json.loads(script[1]) for script in scripts if script]
        return Download(file["name"], base64.b64decode(file["base64"]).decode())

    def follow(self, text):
        """The page that the link with this text leads to."""
        return self._dashboard.open(self.link(text))

    def click(self, label):
        """Click the button whose label starts with this."""
        buttons = [button for button in self.app.button if button.label.startswith(label)]
        assert len(buttons) == 1, f"{len(buttons)} buttons for {label!r}"
        buttons[0].click()
        return self.run()

    def choose(self, key, option):
        """Add an option to the filter that has this key."""
        self.app.multiselect(key).select(option)
        return self.run()

    def fill(self, label, text):
        """Type into a box. One in a form waits for the form's button."""
        (box,) = [box for box in (*self.app.text_input, *self.app.text_area) if box.label == label]
        box.set_value(text)
        return self if box.form_id else self.run()

    def run(self):
        """Draw the page again, as after a change to any widget of `self.app`."""
        # AppTest cannot open a page by its path, or click on a chart.
        with (
            patch.object(st, "navigation", _navigation_to(self.path)),
            patch.object(charts, "show", wraps=charts.show) as show_chart,
            # Each AppTest reads every installed package's metadata, to look for components. The
            # pages use none, and that search takes most of a test's time.
            patch(f"{_SCANNER}.scan_component_manifests", return_value=[]),
        ):
            self.app.run()
        assert not self.app.exception, "\n".join(self.app.exception[0].stack_trace)
        self._charts = show_chart.call_args_list

        for element in self.app.html:
            if redirect := _REDIRECT.fullmatch(element.value):
                return self._load(json.loads(redirect[1]))
        super().__init__("\n".join(map(_as_html, self.app)))
        return self

    def _load(self, address):
        parts = urlsplit(address)
        self.path = parts.path.strip("./")
        self.app = AppTest.from_function(_script, args=[self._dashboard.site], default_timeout=60)
        self.app.query_params = parse_qs(parts.query, keep_blank_values=True)
        return self.run()


def _script(site):
    from tracker.dashboard.frame import draw  # AppTest runs this function's source on its own

    draw(site)


def _navigation_to(path, navigation=st.navigation):
    def navigate(pages, **options):
        navigation(pages, **options)
        sections = pages.values() if isinstance(pages, Mapping) else [pages]
        by_path = {page.url_path: page for section in sections for page in section}
        return by_path[path]

    return navigate


def _as_html(element):
    """What an element says. Charts and frames are left out."""
    match element.type:
        case "html":
            return element.value
        case "text" | "code":
            return Markup("<pre>{}</pre>").format(element.value)
        case "markdown" | "caption" | "title" | "info" | "success" | "warning" | "error":
            return _MARKDOWN.render(element.value)
        case _:
            return _MARKDOWN.render(getattr(element, "label", ""))
