"""Serves the pages and the API."""

import logging
import socket
import sys
from contextlib import AbstractContextManager

import streamlit as st

from tracker.dashboard.api import routes
from tracker.dashboard.context import Site
from tracker.dashboard.frame import ASSETS, draw
from tracker.errors import TrackerError

log = logging.getLogger(__name__)

# Sending one element takes several turns of the event loop, and each waits this long for a page
# that is still computing. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005
OPTIONS = {
    "server.headless": True,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "client.disableDataExport": True,  # the tables' own CSV would not defuse formulas
    "logger.hideWelcomeMessage": True,  # it looks up this machine's public address
    "logger.level": "warning",
    "runner.postScriptGC": False,  # a full collection after each click would hold up the next
    "theme.base": str(ASSETS / "theme.toml"),
}


def run_server(site: Site, host: str, port: int, jobs: AbstractContextManager[None]) -> None:
    """Blocks until the process is told to stop, with `jobs` running meanwhile."""
    port = _free_port(host, port)

    def page() -> None:
        draw(site)

    app = st.App(page, routes=routes(site))
    place: dict[str, object] = {"server.address": host, "server.port": port}
    if site.settings.public_url:
        place["server.corsAllowedOrigins"] = [site.settings.public_url]
    log.info("The dashboard is at http://%s:%s", f"[{host}]" if ":" in host else host, port)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with jobs:
        app.run(config=OPTIONS | place)


def _free_port(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        cure = "Choose another --port or --host."
        raise TrackerError(f"Cannot listen on {host}:{port}: {cause}. {cure}") from None
