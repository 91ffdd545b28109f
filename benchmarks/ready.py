"""How often `ready` holds, and what `act` achieves, on a table of real outcomes.

`python -m benchmarks.ready TABLE.json.gz` prints the figures of docs/results.md. The table is
`{tests: [[classname, name]], runs: [{id, at, jobs: {job: letters}}]}`, where a job has one letter
for each test: `p`, `f`, or `-` if the test did not run.
"""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import typer

from benchmarks import acting
from benchmarks.figure import Figure, report
from tracker.conventions import convention_of
from tracker.conventions.rules import Rules
from tracker.history.columns import in_any_row
from tracker.history.grids import Batch, CiHistory, Grid
from tracker.history.judging import TestJudge
from tracker.history.verdicts import Thresholds, Verdict, worst
from tracker.records import Attempts, JobRun
from tracker.times import DAY, from_iso

_CONVENTION = convention_of(Rules(ci_rules="none"))
_SECOND_FAILURE_WITHIN = 30 * DAY
_RUNS_TO_HOLD = 60


@dataclass
class Replay:
    """What came of quarantining each test at its second failure, and releasing it when ready."""

    waits: list[float] = field(default_factory=list)  # in days, for each release
    relapsed: int = 0
    held: int = 0  # a release with under 60 runs after it and no failure is neither
    quarantined: int = 0  # summed over the runs
    red: set[int] = field(default_factory=set)
    still_red: set[int] = field(default_factory=set)

    def follow(self, grid: Grid) -> None:
        failed = in_any_row(grid.failed)
        columns = np.flatnonzero(in_any_row(grid.ran)).tolist()
        last_failure: datetime | None = None
        since: datetime | None = None
        for position, column in enumerate(columns):
            at = grid.runs[column].at
            self.quarantined += since is not None
            if failed[column]:
                self.red.add(column)
                if since is None:
                    self.still_red.add(column)
                    if last_failure and at - last_failure <= _SECOND_FAILURE_WITHIN:
                        since = at
                last_failure = at
            elif since and _is_ready(grid, since, at):
                self.waits.append((at - since) / DAY)
                later = columns[position + 1 : position + 1 + _RUNS_TO_HOLD]
                self.relapsed += bool(failed[later].any())
                self.held += len(later) == _RUNS_TO_HOLD and not failed[later].any()
                since = None


def grids_of(table: dict[str, Any]) -> list[Grid]:
    batches, rows = [], []
    for run in table["runs"]:
        for job, letters in run["jobs"].items():
            platforms = _CONVENTION.platforms_of_job(job)
            own = JobRun(name=job, platforms=platforms, at=from_iso(run["at"]))
            batches.append(Batch(str(run["id"]), "", own, is_complete=True))
            rows.append(np.frombuffer(letters.encode(), dtype=np.uint8))
    letters_by_batch = np.array(rows)

    failures = np.argwhere(letters_by_batch == ord("f")).tolist()
    history = CiHistory(batches, ((batch, str(test), Attempts(0, 1)) for batch, test in failures))
    return [
        history.grid(str(test), np.flatnonzero(letters == ord("p")))
        for test, letters in enumerate(letters_by_batch.T)
    ]


def figures(table: dict[str, Any]) -> Iterator[Figure]:
    replay = Replay()
    grids = grids_of(table)
    for grid in grids:
        replay.follow(grid)
    known = replay.relapsed + replay.held
    yield Figure(what="Releases with a known outcome", value=known)
    yield Figure(what="Relapsed", value=100 * replay.relapsed / max(known, 1), unit="%", target=27)
    yield Figure(what="Held", value=replay.held)
    yield Figure(what="Median wait", value=median(replay.waits or [0]), unit="days")
    yield Figure(what="Red runs with no quarantine", value=len(replay.red))
    yield Figure(what="Runs still red", value=len(replay.still_red))
    yield Figure(what="Quarantined on average", value=replay.quarantined / len(table["runs"]))
    yield from acting.figures(grids, _CONVENTION)


def _is_ready(grid: Grid, since: datetime, now: datetime) -> bool:
    judge = TestJudge(
        convention=_CONVENTION,
        thresholds=Thresholds(),
        named=(),
        disabled_at=lambda _platform: since,
        has_relapsed=False,
        now=now,
    )
    return worst(each.verdict for each in judge.judge([grid.until(now)])) is Verdict.READY


def main(table: Path) -> None:
    """Print the figures for this table, and exit with 1 if one misses its target."""
    raise typer.Exit(report(figures(json.loads(gzip.decompress(table.read_bytes())))))


if __name__ == "__main__":
    typer.run(main)
