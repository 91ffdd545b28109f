"""What the pytest plugin adds to a session of tests that do nothing, which is its worst case."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.figure import Figure
from benchmarks.rig import Plan

_FILES = 100
_TESTS_IN_A_FILE = 100
_ENTRIES_IN_A_FILE = 10

_WITH_PLUGIN = ["-p", "pytest_flaky_tracker", "--quarantine-list=quarantine.json"]
_REPORTS = {"": [], ", with a JUnit report": ["--junit-xml=report.xml"]}


def measure(plan: Plan) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_project(folder)
        _seconds(folder, _WITH_PLUGIN)  # pytest compiles the tests once

        for note, report in _REPORTS.items():
            with_plugin = []
            without = []
            for _ in range(plan.repeats):
                without.append(_seconds(folder, report))
                with_plugin.append(_seconds(folder, [*_WITH_PLUGIN, *report]))
            yield Figure(
                what=f"Plugin: 10,000 tests against 1,000 entries{note}",
                value=median(with_plugin),
                floor=median(without),
                unit="s",
                target=1.05,
            )


def _write_project(folder: Path) -> None:
    entries: list[dict[str, object]] = []
    for file_number in range(_FILES):
        file = f"test_{file_number}.py"
        lines = ["class TestMadeUp:"]
        for number in range(_TESTS_IN_A_FILE):
            lines.append(f"    def test_{number}(self): pass")
        (folder / file).write_text("\n".join(lines))

        for number in range(_ENTRIES_IN_A_FILE):
            issue = len(entries) + 1
            entry: dict[str, object] = {
                "file": file,
                "classes": ["TestMadeUp"],
                "name": f"test_{number}",
                "parameters": "",
                "platforms": [],
                "issue": issue,
                "url": f"https://github.example/made-up/project/issues/{issue}",
            }
            entries.append(entry)

    head = {"version": 1, "repo": "made-up/project", "rules": "none", "as_of": "2026-01-01"}
    (folder / "quarantine.json").write_text(json.dumps(head | {"tests": entries}))
    (folder / "pytest.ini").touch()


def _seconds(folder: Path, arguments: list[str]) -> float:
    """The wall time of a whole session, with no plugin but any that the arguments name."""
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", *arguments]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
