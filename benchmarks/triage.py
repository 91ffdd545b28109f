"""The size of a database with months of a large project's results, and the time of `triage`."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from benchmarks.generated_ci import REPO, MadeUpCi, Project
from benchmarks.rig import Plan, Rig
from tracker.times import wall_clock

PROJECT = Project(tests=20_000, runs_a_day=30, days=90)


def measure(plan: Plan, project: Project = PROJECT) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        without_results = Rig(plan.small.api_url, Path(folder, "without.db"))
        with_results = fill(project, without_results)
        _check_lists(with_results)
        yield Figure(
            what=f"The database of {project}",
            value=with_results.database.stat().st_size / 2**20,
            unit="MB",
            target=200,
        )

        # Alternate a figure and its floor, so that noise on the machine affects both equally.
        triages = []
        lists = []
        for _ in range(plan.repeats):
            triages.append(with_results.run("triage"))
            lists.append(without_results.run("list"))
        yield Figure(
            what="`triage` on it: CPU, against `list` with no results",
            value=1000 * median(cost.cpu_seconds for cost in triages),
            floor=1000 * median(cost.cpu_seconds for cost in lists),
            unit="ms",
            target=3,
        )
        peak = max(cost.peak_megabytes for cost in triages)
        yield Figure(what="Its peak memory", value=peak, unit="MB")


def fill(project: Project, without_results: Rig) -> Rig:
    """Import the project's issues, and return a copy of that database with its results too."""
    ci = MadeUpCi(project, wall_clock())
    issues = without_results.database.with_name("issues.json")
    ci.write_issues(issues)
    without_results.run("import", str(issues), "--repo", REPO)

    with_results = without_results.emptied("with.db")
    without_results.execute(f"VACUUM INTO '{with_results.database}'")
    ci.store_runs(with_results.database)
    return with_results


def _check_lists(rig: Rig) -> None:
    """Check that the work was done: a `triage` that found nothing would also be fast."""
    command = [sys.executable, "-m", "jobs", "triage", "--format", "json"]
    report = json.loads(subprocess.check_output(command, env=rig.env, stderr=subprocess.DEVNULL))
    for name in ("ready", "candidates", "broken"):
        if not report[name]:
            raise SystemExit(f"The list `{name}` of `triage` is empty.")
