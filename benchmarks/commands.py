"""The backfill, a poll and `list`."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from statistics import median
from unittest.mock import patch

from benchmarks.rig import Cost, Figure, Rig
from jobs import poll
from jobs.runtime import Clock, Runtime
from tracker.errors import StoppedError
from tracker.settings import Settings
from tracker.store.opening import open_database

_RUNS = 7
_BACKFILLS = 7
_OPEN = "SELECT count(*) FROM issues WHERE closed_at IS NULL"
_MARK_TEN = (
    "UPDATE issues SET fetched_at = NULL "
    "WHERE id IN (SELECT id FROM issues ORDER BY updated_at DESC, number LIMIT 10)"
)


def measure(small: Rig, large: Rig | None) -> Iterator[Figure]:
    pairs = [
        (small.emptied().run("sync"), small.run(module="benchmarks.bare_client"))
        for _ in range(_BACKFILLS)
    ]
    one, bare = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*pairs, strict=True))
    yield Figure("Backfill: CPU, against a bare client", one.cpu, "s", bare.cpu, 4)
    yield Figure("Requests before all open issues show", _head_start(small), "", most=10)
    if large is None:
        return
    ten = large.emptied().run("sync")
    yield Figure("Backfill: CPU at scale 10, against scale 1", ten.cpu, "s", one.cpu, 11)
    yield Figure("Backfill: peak memory, likewise", ten.megabytes, "MB", one.megabytes, 1.3)
    yield _compare("A poll with 10 changes, likewise", _poll, small, large, 1.5)
    yield _compare("`list`, likewise", lambda rig: rig.run("list"), small, large, 2)


def _compare(what: str, run: Callable[[Rig], Cost], small: Rig, large: Rig, most: float) -> Figure:
    walls = [(run(large).wall, run(small).wall) for _ in range(_RUNS)]
    ten, one = (1000 * median(times) for times in zip(*walls, strict=True))
    return Figure(what, ten, "ms", one, most)


def _poll(rig: Rig) -> Cost:
    """The API is not ours to change, so ten stored issues are marked as out of date."""
    _sql(rig, _MARK_TEN)
    return rig.run("sync")


def _head_start(synced: Rig) -> int:
    rig, wanted = synced.emptied("head-start.db"), _sql(synced, _OPEN)

    class Counting(Clock):
        requests = 0

        def sleep(self, seconds: float) -> None:
            """The client calls this before every request."""
            if _sql(rig, _OPEN) == wanted:
                raise StoppedError
            self.requests += 1

    clock = Counting()
    with (
        patch.dict(os.environ, rig.env),
        closing(open_database(Settings())) as db,
        suppress(StoppedError),
    ):
        poll.sync(Runtime(Settings(), db, clock))
    return clock.requests


def _sql(rig: Rig, statement: str) -> object:
    with closing(sqlite3.connect(rig.database, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()
