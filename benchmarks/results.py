"""The time and memory of `import-results`, and what verdicts add to `list`."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from benchmarks.generated_results import REPOS, Shape, write_issues, write_reports
from benchmarks.rig import Cost, Plan, Rig
from tracker.conventions.rules import CiRules
from tracker.times import wall_clock

SHAPES = (Shape(runs=100, tests=10_000), Shape(runs=1, tests=1_000_000))

_MOST_IMPORTS = 3  # each takes many seconds
_FEWEST_LISTS = 3
_JUDGED_SHARE = 0.95


def measure(plan: Plan, shapes: Sequence[Shape] = SHAPES) -> Iterator[Figure]:
    for shape in shapes:
        for rules in REPOS:
            with tempfile.TemporaryDirectory() as folder:
                yield from _measure(plan, shape, rules, Path(folder))


def _measure(plan: Plan, shape: Shape, rules: CiRules, folder: Path) -> Iterator[Figure]:
    now = wall_clock()
    issues = folder / "issues.json"
    write_issues(issues, shape, rules, now)
    reports = [str(path) for path in write_reports(folder, shape, rules, now)]
    without_results = Rig(plan.small.api_url, folder / "without.db")
    without_results.run("import", str(issues), "--repo", REPOS[rules])

    # Alternate a figure and its floors, so that noise on the machine affects all equally.
    imports = []
    safe_parses = []
    c_parses = []
    for _ in range(min(plan.repeats, _MOST_IMPORTS)):
        rig = without_results.emptied("with.db")
        without_results.execute(f"VACUUM INTO '{rig.database}'")
        imports.append(rig.run("import-results", *reports, "--platform", "linux"))
        safe_parses.append(rig.run("defusedxml", *reports, module="benchmarks.bare_junit"))
        c_parses.append(rig.run("stdlib", *reports, module="benchmarks.bare_junit"))

    what = f"`import-results`, {shape}, `{rules}` rules"
    yield Figure(
        what=f"{what}: CPU, against defusedxml's `iterparse`",
        value=_cpu_seconds(imports),
        floor=_cpu_seconds(safe_parses),
        unit="s",
        target=3,
    )
    yield Figure(
        what="The same, against the standard library's",
        value=_cpu_seconds(imports),
        floor=_cpu_seconds(c_parses),
        unit="s",
    )
    peak = max(cost.peak_megabytes for cost in imports)
    yield Figure(what="Its peak memory", value=peak, unit="MB", target=250)

    _check_verdicts(rig, shape)
    yield _list_figure(rig, without_results, repeats=max(plan.repeats, _FEWEST_LISTS))


def _list_figure(with_results: Rig, without_results: Rig, repeats: int) -> Figure:
    judged = []
    plain = []
    for _ in range(repeats):
        judged.append(with_results.run("list"))
        plain.append(without_results.run("list"))
    return Figure(
        what="`list` with those results: CPU, against `list` without",
        value=1000 * _cpu_seconds(judged),
        floor=1000 * _cpu_seconds(plain),
        unit="ms",
        target=1.3,
    )


def _check_verdicts(rig: Rig, shape: Shape) -> None:
    """Check that the work was done: an import that stored nothing would also be fast."""
    command = [sys.executable, "-m", "jobs", "list", "--format", "json"]
    rows = json.loads(subprocess.check_output(command, env=rig.env, stderr=subprocess.DEVNULL))
    judged = [row for row in rows if row.get("verdict") not in (None, "not_run")]
    # The failures of a run are so many that they are an outage, which gives a test no verdict.
    if len(judged) < _JUDGED_SHARE * shape.named:
        raise SystemExit(f"`list` has results for {len(judged)} of the {shape.named} tests.")


def _cpu_seconds(costs: list[Cost]) -> float:
    return median(cost.cpu_seconds for cost in costs)
