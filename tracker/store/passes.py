"""Remembers which tests passed in a batch, without a row for each.

Every test case that a repository's reports have named gets a number, and a batch stores a
compressed bitmap of those numbers. For a suite of 20,000 tests that is under 100 bytes, or about
2,500 if its shards are random.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, select

from tracker.store import bulk
from tracker.store.result_tables import batches, case_names, runs
from tracker.store.tables import Repository

Place = tuple[str, str]  # a case's `classname` and `file`

_NAMES_IN_A_ROW = 20_000


class CaseNumbers:
    """Numbers a repository's test cases. Use it only while holding the repository's write lock."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._rows_read: set[int] = set()
        self._numbers: dict[Place, dict[str, int]] = defaultdict(dict)
        self._next_number = 0

    def pack(self, connection: Connection, passed: Iterable[tuple[Place, Iterable[str]]]) -> bytes:
        """The bitmap of these cases, after numbering those that are new."""
        self._catch_up(connection)
        bitmap = bytearray(self._next_number // 8 + 1)
        new: list[tuple[Place, str]] = []
        for place, names in passed:
            known = self._numbers.get(place, {})
            for name in names:
                number = known.get(name)
                if number is None:
                    number = self._next_number + len(new)
                    new.append((place, name))
                    bitmap.extend(bytes(number // 8 + 1 - len(bitmap)))
                bitmap[number // 8] |= 1 << number % 8
                if len(new) == _NAMES_IN_A_ROW:
                    self._add(connection, new)
                    new = []
        if new:
            self._add(connection, new)
        return zlib.compress(bitmap)

    def _add(self, connection: Connection, cases: list[tuple[Place, str]]) -> None:
        # They are not indexed here: a process that stores one huge report never needs that.
        by_place: dict[Place, list[str]] = defaultdict(list)
        for place, name in cases:
            by_place[place].append(name)
        row = {
            "repo_id": self._repo.id,
            "first": self._next_number,
            "count": len(cases),
            "names": zlib.compress(json.dumps(list(by_place.items())).encode()),
        }
        connection.execute(case_names.insert(), row)
        self._next_number += len(cases)

    def _catch_up(self, connection: Connection) -> None:
        """Read the names that this or another process has added since the last batch."""
        query = select(*case_names.c["id", "first", "count"])
        stored = connection.execute(query.where(case_names.c.repo_id == self._repo.id)).all()
        ids = {row.id for row in stored}
        if not self._rows_read <= ids:  # some were dropped, and their numbers may be used again
            self._rows_read.clear()
            self._numbers.clear()
        for place, first, names in _stored_names(connection, ids - self._rows_read):
            self._numbers[place].update(zip(names, range(first, first + len(names)), strict=True))
        self._rows_read = ids
        self._next_number = max((first + count for _, first, count in stored), default=0)


def names_of(connection: Connection, repo: Repository) -> Iterator[tuple[Place, int, list[str]]]:
    """Every case of the repository: its place, the number of the first name, and the names."""
    ids = connection.scalars(select(case_names.c.id).where(case_names.c.repo_id == repo.id))
    return _stored_names(connection, ids.all())


def _stored_names(
    connection: Connection, ids: Iterable[int]
) -> Iterator[tuple[Place, int, list[str]]]:
    for chunk in bulk.chunks(ids, 20):
        query = select(*case_names.c["first", "names"]).where(case_names.c.id.in_(chunk))
        for first, packed in connection.execute(query).all():
            number = first
            for (classname, file), names in json.loads(zlib.decompress(packed)):
                yield (classname, file), number, names
                number += len(names)


def unpack(bitmap: bytes) -> bytes:
    """One bit for each case, the lowest first. Cases past its end did not pass."""
    return zlib.decompress(bitmap)


def drop_unused_names(connection: Connection, repo: Repository) -> None:
    """Delete the names that no batch refers to, as parameters that differ in every run leave."""
    query = select(batches.c.passes).join_from(batches, runs).where(runs.c.repo_id == repo.id)
    in_use = 0
    for bitmap in connection.scalars(query.where(batches.c.passes.is_not(None))):
        in_use |= int.from_bytes(unpack(bitmap), "little")
    stored = select(*case_names.c["id", "first", "count"]).where(case_names.c.repo_id == repo.id)
    for row_id, first, count in connection.execute(stored).all():
        if not in_use >> first & ((1 << count) - 1):
            connection.execute(case_names.delete().where(case_names.c.id == row_id))
