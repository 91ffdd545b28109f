"""An API and a database to measure against, and what a process costs."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.fakes.github import TOKEN


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    floor: float | None = None
    most: float | None = None  # the target: for the ratio if there is a floor, else for the value


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


@dataclass(frozen=True)
class Rig:
    api_url: str
    database: Path

    @property
    def env(self) -> dict[str, str]:
        clean = {name: x for name, x in os.environ.items() if not name.startswith("TRACKER_")}
        return (
            {"GITHUB_TOKEN": TOKEN}
            | clean
            | {
                "GITHUB_API_URL": self.api_url,
                "TRACKER_DATABASE_URL": f"sqlite:///{self.database}",
                "TRACKER_CONFIG": os.devnull,
            }
        )

    def run(self, *arguments: str, module: str = "jobs") -> Cost:
        started = time.perf_counter()
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-m", module, *arguments]
        child = subprocess.Popen(command, env=self.env, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"{' '.join(command)} failed against {self.api_url}.")
        wall = time.perf_counter() - started
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)

    def emptied(self, name: str = "") -> "Rig":
        """The same API with no database, or with a new one of this name."""
        rig = Rig(self.api_url, self.database.with_name(name or self.database.name))
        for file in rig.database.parent.glob(f"{rig.database.name}*"):
            file.unlink()
        return rig

    def filled(self) -> "Rig":
        self.run("sync")
        return self
