"""How many requests a backfill and an idle poll send."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing
from unittest.mock import patch

from benchmarks.figure import Figure
from benchmarks.rig import Plan, Rig
from jobs import poll
from jobs.runtime import Runtime
from tracker.settings import Settings
from tracker.store.opening import open_database

_COUNT_OPEN = "SELECT count(*) FROM issues WHERE closed_at IS NULL"


class _RequestLog(logging.Handler):
    """Sees each request in httpx's log, and records how many open issues were stored by then."""

    def __init__(self, rig: Rig) -> None:
        super().__init__()
        self.rig = rig
        self.open_before_request: list[int] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("HTTP Request"):
            self.open_before_request.append(_count_open(self.rig))


def measure(plan: Plan) -> Iterator[Figure]:
    rig = plan.small.emptied("requests.db")
    backfill = _sync(rig)
    yield Figure(what="Requests of a backfill", value=len(backfill), target=800)

    all_open = _count_open(rig)
    too_early = [stored for stored in backfill if stored < all_open]
    yield Figure(what="Requests before all open issues show", value=len(too_early), target=10)

    idle_poll = _sync(rig)
    yield Figure(what="Requests of an idle poll", value=len(idle_poll), target=1)


def _sync(rig: Rig) -> list[int]:
    """Sync in this process. Return, for each request, how many open issues were stored before."""
    log = _RequestLog(rig)
    logger = logging.getLogger("httpx")
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(log)
    try:
        with patch.dict(os.environ, rig.env, clear=True):
            settings = Settings()
            with closing(open_database(settings)) as db:
                poll.sync(Runtime(settings, db))
    finally:
        logger.removeHandler(log)
        logger.setLevel(level)

    # A count of zero would meet every target, so treat it as an error.
    if not log.open_before_request:
        raise SystemExit("httpx logged no request, so none could be counted.")
    return log.open_before_request


def _count_open(rig: Rig) -> int:
    [(count,)] = rig.execute(_COUNT_OPEN)
    return int(count)
