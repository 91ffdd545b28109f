"""An API and a database to measure against, and what a process costs there."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.browser import serving
from tests.fakes.github import TOKEN


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What one process took from start to end."""

    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Rig:
    """An API that serves pytorch/pytorch, and the SQLite file that it is synced to."""

    api_url: str
    database: Path

    @property
    def env(self) -> dict[str, str]:
        """The environment of a process that uses this rig, and none of the user's settings."""
        env = {"GITHUB_TOKEN": TOKEN}
        for name, value in os.environ.items():
            if not name.startswith("TRACKER_"):
                env[name] = value
        env["GITHUB_API_URL"] = self.api_url
        env["TRACKER_DATABASE_URL"] = f"sqlite:///{self.database}"
        env["TRACKER_CONFIG"] = os.devnull
        return env

    def run(self, *arguments: str, module: str = "jobs") -> Cost:
        """Run a command of the tracker, or another module, in a process of its own."""
        command = [sys.executable, "-m", module, *arguments]
        started = time.perf_counter()
        child = subprocess.Popen(
            command, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        # Unlike Popen.wait, wait4 reports what this one child used.
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - started

        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"{' '.join(command)} failed against {self.api_url}.")
        return Cost(
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            wall_seconds=wall_seconds,
            peak_megabytes=usage.ru_maxrss / 1024,  # Linux gives kilobytes
        )

    def serving(self) -> AbstractContextManager[str]:
        """The URL of a new server, in which nothing is cached yet."""
        return serving("serve", "--no-jobs", env=self.env, stderr=subprocess.DEVNULL)

    def execute(self, statement: str) -> list[Any]:
        """Run SQL on the database, and return its rows."""
        with closing(sqlite3.connect(self.database, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def emptied(self, name: str = "") -> "Rig":
        """The same API with its database deleted, or with a new one of this name."""
        database = self.database.with_name(name or self.database.name)
        for file in database.parent.glob(f"{database.name}*"):  # SQLite's journals too
            file.unlink()
        return Rig(self.api_url, database)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What one run of the benchmarks measures against, and how thoroughly."""

    small: Rig
    large: Rig | None  # ten times the data
    repeats: int
    pages: list[str]
