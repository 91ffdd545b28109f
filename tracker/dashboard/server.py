"""Serves the pages and the API."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager

import streamlit as st

from tracker.dashboard.api import routes
from tracker.dashboard.context import Site
from tracker.dashboard.frame import ASSETS, draw
from tracker.errors import TrackerError

log = logging.getLogger(__name__)

# Streamlit's options. .streamlit/config.toml repeats them for `streamlit run app.py`.
OPTIONS: dict[str, object] = {
    "server.headless": True,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    # A full collection after every run takes longer than most pages, and stops all the viewers.
    "runner.postScriptGC": False,
    "logger.hideWelcomeMessage": True,  # it looks up this machine's public address
    "logger.level": "warning",
    "theme.base": str(ASSETS / "theme.toml"),
}


def run_server(site: Site, host: str, port: int, jobs: AbstractContextManager[None]) -> None:
    """Serve until the process is told to stop, with `jobs` running meanwhile."""
    port = _free_port(host, port)
    options = OPTIONS | {"server.address": host, "server.port": port}
    if site.settings.public_url:
        options["server.corsAllowedOrigins"] = [site.settings.public_url]

    def page() -> None:
        draw(site)

    running = ExitStack()

    # The jobs start only once the server handles signals, so that a stop cannot lose their work.
    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        running.enter_context(jobs)
        yield

    app = st.App(page, routes=routes(site), lifespan=lifespan)
    host_in_url = f"[{host}]" if _is_ipv6(host) else host
    log.info("The dashboard is at http://%s:%s", host_in_url, port)
    with running:
        app.run(config=options)


def _free_port(host: str, port: int) -> int:
    """Check that the port is free, and return it. For port 0, the system chooses one."""
    family = socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        # Python repeats the address in brackets after the cause.
        cause = str(error.strerror).partition(" (")[0]
        remedy = "Choose another --port or --host."
        raise TrackerError(f"Cannot listen on {host}:{port}: {cause}. {remedy}") from None


def _is_ipv6(host: str) -> bool:
    return ":" in host
