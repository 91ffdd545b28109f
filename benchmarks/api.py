"""The routes that CI and monitors call: one request at a time, and then under a crowd."""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from playwright.sync_api import Browser

from benchmarks.figure import Figure
from benchmarks.rig import Plan, Rig
from benchmarks.viewers import Viewers, viewing
from tests.browser import chromium, find_chromium
from tracker.conventions.lists import LIST_NAMES
from tracker.conventions.platforms import KNOWN

_HEALTH = "/_stcore/health"
_QUARANTINE = "/api/quarantine.json"
_ROUTES = (_QUARANTINE, *(f"/api/lists/{name}.json" for name in LIST_NAMES), "/metrics")
_REQUESTS_IN_A_REPEAT = 50
_CLIENTS = 50


@dataclass
class _Replies:
    """How long each of the crowd's requests took, and how many failed."""

    milliseconds: list[float] = field(default_factory=list)
    failures: int = 0


@dataclass(frozen=True, kw_only=True)
class _CrowdedRun:
    replies: _Replies
    viewers: Viewers
    lists_dropped: int


def measure(plan: Plan) -> Iterator[Figure]:
    with chromium(find_chromium()) as browser:
        for scale, rig in ((1, plan.small), (10, plan.large)):
            if rig:
                rig.run("sync")
                yield from _each_route(rig, plan.repeats, scale=scale)
                yield from _under_a_crowd(browser, rig, plan.repeats, scale=scale)


def _each_route(rig: Rig, repeats: int, *, scale: int) -> Iterator[Figure]:
    with rig.serving() as url:
        for encoding in ("identity", "gzip"):
            times: dict[str, list[float]] = {path: [] for path in (_HEALTH, *_ROUTES)}
            # The routes take turns, so that all meet the same noise.
            for _ in range(repeats * _REQUESTS_IN_A_REPEAT):
                for path, taken in times.items():
                    taken.append(_time_request(url, path, encoding))
            for path in _ROUTES:
                yield Figure(
                    what=f"{path}, {encoding}, scale {scale}",
                    value=median(times[path]),
                    floor=median(times[_HEALTH]),
                    unit="ms",
                    target=3,
                )

        first_times: dict[str, list[float]] = {path: [] for path in (_QUARANTINE, "/metrics")}
        for _ in range(repeats):
            rig.run("sync")
            for path, taken in first_times.items():
                taken.append(_time_request(url, path))
        for path, taken in first_times.items():
            what = f"{path}, the first after a poll, scale {scale}"
            yield Figure(what=what, value=median(taken), unit="ms")


def _under_a_crowd(browser: Browser, rig: Rig, repeats: int, *, scale: int) -> Iterator[Figure]:
    """The floor is the same crowd asking for the health route, which runs none of our code."""
    alone = _crowded_run(browser, rig, [], repeats)
    floor = _crowded_run(browser, rig, [_HEALTH], repeats)
    run = _crowded_run(browser, rig, _ROUTES, repeats)

    what = f"No clients, scale {scale}: a click on the Overview"
    yield Figure(what=what, value=alone.viewers.chart_time, unit="ms")

    label = f"{_CLIENTS} clients, scale {scale}"
    times, floor_times = run.replies.milliseconds, floor.replies.milliseconds
    yield Figure(
        what=f"{label}: a reply, of {len(times):,}",
        value=median(times),
        floor=median(floor_times),
        unit="ms",
    )
    yield Figure(
        what=f"{label}: the slowest reply", value=max(times), floor=max(floor_times), unit="ms"
    )
    yield Figure(
        what=f"{label}: a click on the Overview",
        value=run.viewers.chart_time,
        floor=floor.viewers.chart_time,
        unit="ms",
        target=2,
    )
    yield Figure(what=f"{label}: failed requests", value=run.replies.failures, target=0)
    yield Figure(what=f"{label}: errors on the page", value=run.viewers.errors_shown, target=0)
    yield Figure(
        what=f"{label}: pytest sessions with no list, of {repeats}",
        value=run.lists_dropped,
        target=0,
    )


def _crowded_run(browser: Browser, rig: Rig, paths: Sequence[str], repeats: int) -> _CrowdedRun:
    """In each repeat a poll empties the cache, and then pytest starts while a viewer clicks."""
    lists_dropped = 0
    with (
        rig.serving() as url,
        viewing(browser, url, 1) as viewers,
        _crowd(url, paths) as replies,
    ):
        for platform in KNOWN[:repeats]:
            rig.run("sync")
            with ThreadPoolExecutor() as pool:
                session = pool.submit(_plugin_gets_its_list, url)
                viewers.click_together([platform])
            lists_dropped += not session.result()
    return _CrowdedRun(replies=replies, viewers=viewers, lists_dropped=lists_dropped)


def _plugin_gets_its_list(url: str) -> bool:
    """Run a real pytest session of one test."""
    plugin = ["-p", "pytest_flaky_tracker", f"--quarantine-list={url}{_QUARANTINE}"]
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", *plugin]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_one.py").write_text("def test_one(): pass\n")
        output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return "pytorch/pytorch" in output.stdout  # the header names the repository of the list


@contextmanager
def _crowd(url: str, paths: Sequence[str]) -> Iterator[_Replies]:
    """Clients that ask without a pause. The replies are filled in when the block ends."""
    # In a process of their own, or their threads would slow down the one that drives the browser.
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    outcome = context.SimpleQueue()
    clients = context.Process(target=_run_clients, args=(url, paths, stop, outcome))
    clients.start()
    replies = _Replies()
    try:
        yield replies
    finally:
        stop.set()
        times = outcome.get()
        clients.join()
    replies.milliseconds = [each for each in times if each is not None]
    replies.failures = times.count(None)


def _run_clients(
    url: str,
    paths: Sequence[str],
    stop: Event,
    outcome: "multiprocessing.SimpleQueue[list[float | None]]",
) -> None:
    times: list[float | None] = []  # None for a request that failed

    def ask(path: str) -> None:
        while not stop.is_set():
            try:
                times.append(_time_request(url, path))
            except (OSError, HTTPException):
                times.append(None)

    with ThreadPoolExecutor(_CLIENTS) as pool:
        for _, path in zip(range(_CLIENTS), cycle(paths)):
            pool.submit(ask, path)
    outcome.put(times)


def _time_request(url: str, path: str, encoding: str = "identity") -> float:
    """The milliseconds of one request on a new connection, which is how the plugin asks."""
    started = time.perf_counter()
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("GET", path, headers={"Accept-Encoding": encoding})
        reply = connection.getresponse()
        reply.read()
    if reply.status != HTTPStatus.OK:
        raise HTTPException(f"{path} answered with status {reply.status}.")
    return 1000 * (time.perf_counter() - started)
