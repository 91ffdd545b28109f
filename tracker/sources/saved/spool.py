"""Keeps snapshots on disk until every file has been read."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from tracker.errors import SourceError
from tracker.records import Snapshot

_BATCH_ISSUES = 500
_BATCH_BYTES = 4 * 2**20


class Spool:
    """Holds any number of snapshots, and returns them in order of issue number.

    Unpickling is safe here: only this class writes the data, to an unnamed temporary file.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("CREATE TABLE snapshots (file, named_repo, number, pickled)")
        connection.execute("CREATE INDEX by_number ON snapshots (number)")
        connection.execute("CREATE TABLE routes (file, named_repo, repo)")

    def add(self, file: int, snapshot: Snapshot) -> None:
        row = (file, snapshot.repo, snapshot.number, pickle.dumps(snapshot))
        self._connection.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?)", row)

    def route(self, file: int, *, named_repo: str | None, repo: str) -> None:
        """Assign a file's snapshots that name `named_repo` to `repo`."""
        self._connection.execute("INSERT INTO routes VALUES (?, ?, ?)", (file, named_repo, repo))

    def repos(self) -> list[str]:
        """The repositories that snapshots were assigned to."""
        rows = self._connection.execute("SELECT DISTINCT repo FROM routes ORDER BY repo")
        return [repo for (repo,) in rows]

    def batches(self, repo: str) -> Iterator[list[Snapshot]]:
        """A repository's snapshots, a few megabytes at a time. An issue is never split."""
        rows = self._connection.execute(
            "SELECT number, pickled FROM snapshots"
            " WHERE (file, ifnull(named_repo, ''))"
            " IN (SELECT file, ifnull(named_repo, '') FROM routes WHERE repo = ?)"
            " ORDER BY number, rowid",
            (repo,),
        )
        batch: list[Snapshot] = []
        size = 0
        for number, pickled in rows:
            is_full = len(batch) >= _BATCH_ISSUES or size >= _BATCH_BYTES
            if is_full and number != batch[-1].number:
                yield batch
                batch = []
                size = 0
            batch.append(pickle.loads(pickled))
            size += len(pickled)
        if batch:
            yield batch


@contextmanager
def open_spool() -> Iterator[Spool]:
    """A spool in a temporary database, which SQLite deletes when it is closed."""
    with closing(sqlite3.connect("")) as connection:
        try:
            yield Spool(connection)
        except sqlite3.OperationalError as error:
            raise SourceError(
                f"Nothing was imported. Cannot use a temporary file ({error}); "
                "set TMPDIR to a folder with more room."
            ) from None
