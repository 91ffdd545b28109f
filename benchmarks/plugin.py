"""What the pytest plugin adds to a session of tests that do nothing, which is its worst case."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.rig import Plan

_FILES = 100
_TESTS_IN_A_FILE = 100
_ENTRIES_IN_A_FILE = 10

_WITH_PLUGIN = ["-p", "pytest_flaky_tracker", "--quarantine-list=quarantine.json"]


def measure(plan: Plan) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_project(folder)
        _cpu_seconds(_start(folder, _WITH_PLUGIN))  # pytest compiles the tests once

        for note, is_reported in (("", False), (", with a JUnit report", True)):
            pairs = [_side_by_side(folder, note, is_reported) for _ in range(plan.repeats)]
            pairs.sort(key=lambda pair: pair.ratio or 0)
            yield pairs[len(pairs) // 2]


def _side_by_side(folder: Path, note: str, is_reported: bool) -> Figure:
    """Run both sessions at once on one core, because its speed varies by over 5% between runs."""
    without = _start(folder, ["--junit-xml=without.xml"] if is_reported else [])
    report = ["--junit-xml=with.xml"] if is_reported else []
    with_plugin = _start(folder, [*_WITH_PLUGIN, *report])
    return Figure(
        what=f"Plugin: 10,000 tests against 1,000 entries{note}",
        value=_cpu_seconds(with_plugin),
        floor=_cpu_seconds(without),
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


def _start(folder: Path, arguments: list[str]) -> subprocess.Popen[bytes]:
    """A whole session, with no plugin but any that the arguments name. It needs Linux."""
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", *arguments]
    # Compiling the tests again would increase both times, and so hide the plugin's share.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    session = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    os.sched_setaffinity(session.pid, {min(os.sched_getaffinity(0))})
    return session


def _cpu_seconds(session: subprocess.Popen[bytes]) -> float:
    """Wait for a session's end."""
    _, status, usage = os.wait4(session.pid, 0)
    session.returncode = os.waitstatus_to_exitcode(status)
    if session.returncode:
        raise SystemExit("A session of the plugin's benchmark failed.")
    return usage.ru_utime + usage.ru_stime
