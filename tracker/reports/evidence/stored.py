"""Loads a repository's stored test results, and makes the grid of any test from them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

import numpy as np
from sqlalchemy import select

from tracker.conventions.base import CoverIndex
from tracker.conventions.identity import Identity, TestIdentity, identity_of
from tracker.history.grids import Batch, CiHistory, Grid
from tracker.records import Attempts, JobRun
from tracker.reports.reader import Reader
from tracker.sources.junit.names import covered_cases
from tracker.store import passes
from tracker.store.result_tables import attempts, batches, runs
from tracker.store.tables import Repository


def stored_results(reader: Reader, repo: Repository, now: datetime) -> "StoredResults":
    return reader.remember(("results", repo.id, now), lambda: StoredResults(reader, repo, now))


class StoredResults:
    """The results up to one instant. A grid is made when it is first asked for."""

    def __init__(self, reader: Reader, repo: Repository, now: datetime) -> None:
        self._convention = repo.convention
        in_time = (runs.c.repo_id == repo.id) & (batches.c.at <= now)
        query = select(batches, runs.c.key, runs.c.url.label("run_url")).join_from(batches, runs)
        positions, loaded = {}, []
        self._bitmaps: dict[int, bytes] = {}  # by the batch's position
        for position, row in enumerate(reader.rows(query.where(in_time))):
            job = JobRun(
                name=row.job,
                platforms=row.platforms,
                at=row.at,
                url=row.url,
                commit=row.commit,
                is_repeats=row.is_repeats or self._convention.is_strict,
            )
            positions[row.id] = position
            loaded.append(Batch(row.key, row.run_url, job, is_complete=row.passes is not None))
            if row.passes is not None:
                self._bitmaps[position] = row.passes

        columns = attempts.c["batch_id", "test_key", "passed", "failed", "error", "is_expected"]
        stored = reader.rows(
            select(*columns).select_from(attempts.join(batches).join(runs)).where(in_time)
        )
        self.history = CiHistory(
            loaded, ((positions[batch], key, Attempts(*own)) for batch, key, *own in stored)
        )
        self._names = list(passes.names_of(reader.connection, repo))
        self._covered: dict[Identity, list[TestIdentity]] = {}
        self._grids: dict[TestIdentity, Grid] = {}

    def covered_by(self, names: Iterable[Identity]) -> dict[Identity, dict[TestIdentity, Grid]]:
        """For each name, the grids of the tests that an issue with that name would cover."""
        names = list(names)
        if new := [name for name in names if name not in self._covered]:
            self._find(new)
        return {name: {test: self._grids[test] for test in self._covered[name]} for name in names}

    def grids_of(self, tests: Iterable[TestIdentity]) -> dict[TestIdentity, Grid]:
        """The grids of exactly these tests, without those that have no result."""
        tests = list(tests)
        covered = self.covered_by(tests)
        return {test: covered[test][test] for test in tests if test in covered[test]}

    def failed_after(self, instant: datetime) -> dict[TestIdentity, Grid]:
        """The grids of the tests that have failed since then, other than in an outage."""
        return self.grids_of(sorted(map(_test_of, self.history.failed_after(instant))))

    def _find(self, names: list[Identity]) -> None:
        index = CoverIndex(self._convention, names)
        numbers: dict[TestIdentity, list[int]] = {}
        for test in map(_test_of, self.history.tests):
            if index.covering(test):
                numbers[test] = []
        for place, first, cases in self._names:
            for position, test in covered_cases(index, *place, cases):
                numbers.setdefault(test, []).append(first + position)

        self._make_grids({test: own for test, own in numbers.items() if test not in self._grids})
        covered = defaultdict(list)
        for test in sorted(numbers):
            # A name can be stored although its first pass is later than this instant.
            for name in index.covering(test) if self._grids[test].jobs else ():
                covered[name].append(test)
        self._covered.update({name: covered[name] for name in names})

    def _make_grids(self, numbers: dict[TestIdentity, list[int]]) -> None:
        """`numbers` has the numbers of each test's cases. Reports can spell a test in two ways."""
        wanted = np.array([number for own in numbers.values() for number in own], dtype=np.int64)
        positions = np.array(list(self._bitmaps), dtype=np.int64)
        has_passed = np.zeros((len(positions), len(wanted)), dtype=np.bool_)
        if len(wanted):
            byte, mask, size = wanted // 8, 1 << wanted % 8, int(wanted.max()) // 8 + 1
            for row, bitmap in enumerate(self._bitmaps.values()):
                bits = np.frombuffer(passes.unpack(bitmap).ljust(size, b"\0"), dtype=np.uint8)
                has_passed[row] = bits[byte] & mask

        first = 0
        for test, own in numbers.items():
            in_batches = positions[np.nonzero(has_passed[:, first : first + len(own)])[0]]
            self._grids[test] = self.history.grid(test.key, in_batches)
            first += len(own)


def _test_of(key: str) -> TestIdentity:
    test = identity_of(key)
    assert isinstance(test, TestIdentity)
    return test
