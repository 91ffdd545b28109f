"""CI histories written as letters, one for each run: `p`asses, `f`ails, `m`ixed, `-` missing.

A space means that the job did not run. A job's name is its platform words, and ends in `*` if it
runs repeats. The last run is at NOW.
"""

import numpy as np

from tests.fakes.issues import day
from tracker.history.grids import Batch, CiHistory
from tracker.records import Attempts, JobRun
from tracker.times import DAY

NOW = day(400)


def history_of(tests, *, every=DAY, commits="", named=True, repeats=50, complete=True):
    """`tests` has each test's letters by job. Returns the history, and each test's grid."""
    length = max(len(letters) for jobs in tests.values() for letters in jobs.values())
    positions, batches, stored = {}, [], []
    passes = {test: [] for test in tests}
    for test, jobs in tests.items():
        for name, letters in jobs.items():
            is_repeats = name.endswith("*")
            times = repeats if is_repeats else 1
            for run, letter in enumerate(letters.rjust(length)):
                if letter == " ":
                    continue
                if (name, run) not in positions:
                    positions[name, run] = len(batches)
                    job = JobRun(
                        name=name if named else "",
                        platforms=tuple(name.strip("*0123456789").split()),
                        at=NOW - (length - 1 - run) * every,
                        commit=commits[run] if commits else "",
                        is_repeats=is_repeats,
                    )
                    batches.append(Batch(f"run {run}", "", job, complete and not is_repeats))
                attempts = {"p": (times, 0), "f": (0, times), "m": (max(times - 1, 1), 1)}.get(
                    letter
                )
                if attempts == (1, 0):
                    passes[test].append(positions[name, run])
                elif attempts:
                    stored.append((positions[name, run], test, Attempts(*attempts)))
    history = CiHistory(batches, stored)
    return history, {
        test: history.grid(test, np.array(own, dtype=int)) for test, own in passes.items()
    }


def grid_of(jobs, **options):
    """One test's grid. A string stands for one job on linux."""
    _, grids = history_of({"t": {"linux": jobs} if isinstance(jobs, str) else jobs}, **options)
    return grids["t"]
