"""The time and memory of `collect`, against git's fetch and one parse of files with skips."""

import ast
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.generated_source import Shape, Source, generate
from benchmarks.rig import Plan, Rig
from tests.fakes.github import REPO

_BETWEEN_SAMPLES = 0.05  # seconds


@dataclass(frozen=True, kw_only=True)
class _Run:
    """What one `collect` took."""

    seconds: float
    peak_megabytes: float
    git_commands: list[str]


def measure(plan: Plan, shape: Shape | None = None) -> Iterator[Figure]:
    """Each figure is of one run, since that takes minutes."""
    shape = shape or Shape()
    source = Source(plan.small.database.parent.absolute() / "source")
    if not source.issues.exists():
        shutil.rmtree(source.folder, ignore_errors=True)
        generate(source, shape)

    rig = plan.small.emptied("source.db")
    rig.run("import", str(source.issues), "--repo", REPO)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        first = _collect(rig, source, scratch)
        [(cited,)] = rig.execute("SELECT count(DISTINCT issue) FROM skips")
        if cited != shape.skips:
            raise SystemExit(f"`collect` gave skips for {cited} of the {shape.skips} issues.")
        second = _collect(rig, source, scratch)
        [clone] = (scratch / "cache").glob("*/source/*.git")
        floor = _floor_seconds(source, _blobs_in(clone), scratch / "floor.git")

    yield Figure(
        what="First `collect`, against git's fetch and a parse of each citing version",
        value=first.seconds,
        floor=floor,
        unit="s",
        target=3,
    )
    yield Figure(
        what="First `collect`: peak memory, with its git but not the server's",
        value=first.peak_megabytes,
        unit="MB",
        target=300,
    )
    # The clone is bare, so a file can only be read with git.
    reading = [command for command in second.git_commands if str(clone) in command]
    yield Figure(
        what="`collect` with no new commit: git commands in the clone",
        value=len(reading),
        target=0,
    )


def _collect(rig: Rig, source: Source, scratch: Path) -> _Run:
    """Run `collect` with its cache in `scratch`, and a `git` that notes each command."""
    log = scratch / "git.log"
    log.write_text("")
    wrapper = scratch / "git"
    real_git = shlex.quote(shutil.which("git") or "")
    wrapper.write_text(f'#!/bin/sh\necho "$*" >> {shlex.quote(str(log))}\nexec {real_git} "$@"\n')
    wrapper.chmod(0o755)
    env = rig.env | {
        "PATH": f"{scratch}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(scratch / "cache"),
        "TRACKER_SOURCE_URL": source.repository.as_uri(),
        "GITHUB_TOKEN": "",  # which disables the parts that read Actions
    }

    command = [sys.executable, "-m", "jobs", "collect", "--repo", REPO]
    peak = 0.0
    started = time.perf_counter()
    with subprocess.Popen(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        while child.poll() is None:
            peak = max(peak, _megabytes(child.pid))
            time.sleep(_BETWEEN_SAMPLES)
    seconds = time.perf_counter() - started

    git_commands = log.read_text().splitlines()
    if child.returncode or not git_commands:
        raise SystemExit(f"{' '.join(command)} failed on {source.repository}.")
    return _Run(seconds=seconds, peak_megabytes=peak, git_commands=git_commands)


def _megabytes(pid: int, parent_command: bytes = b"") -> float:
    """The sum of the peaks so far of a process and of its living descendants, on Linux.

    Over file://, the server's `upload-pack` is among them. It and its children are left out.
    """
    process = Path("/proc", str(pid))
    children = []
    try:
        command = (process / "cmdline").read_bytes()
        status = (process / "status").read_text()
        for thread in (process / "task").iterdir():
            children += (thread / "children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):  # it has just ended
        return 0
    # Until a child starts its own program, it shows its parent's command and memory.
    if b"upload-pack" in command or command == parent_command or "VmHWM:" not in status:
        return 0
    kilobytes = int(status.partition("VmHWM:")[2].split()[0])
    return kilobytes / 1024 + sum(_megabytes(int(child), command) for child in children)


def _blobs_in(clone: Path) -> list[str]:
    listing = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check"]
    lines = subprocess.check_output(["git", f"--git-dir={clone}", *listing], text=True)
    return [line.split()[0] for line in lines.splitlines() if " blob " in line]


def _floor_seconds(source: Source, blobs: list[str], clone: Path) -> float:
    """A clone with no blobs, these blobs in one request, and a parse of those with a skip."""
    url = source.repository.as_uri()
    git = ["git", f"--git-dir={clone}"]
    fetch = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", "origin", "--quiet", "--no-tags"]
    wanted = "".join(f"{blob}\n" for blob in blobs).encode()

    started = time.perf_counter()
    subprocess.run(["git", "clone", "-q", "--bare", "--filter=blob:none", url, clone], check=True)
    subprocess.run([*git, *fetch, "--filter=blob:none", "--stdin"], input=wanted, check=True)
    seconds = time.perf_counter() - started

    # Reading the blobs back and selecting those with a skip is not part of the floor.
    for data in _contents_of_blobs(clone):
        if b"@unittest.skip(" in data:
            started = time.perf_counter()
            ast.parse(data)
            seconds += time.perf_counter() - started
    return seconds


def _contents_of_blobs(clone: Path) -> Iterator[bytes]:
    listing = ["cat-file", "--batch-all-objects", "--unordered", "--batch", "--buffer"]
    with subprocess.Popen(["git", f"--git-dir={clone}", *listing], stdout=subprocess.PIPE) as git:
        assert git.stdout is not None
        for header in git.stdout:
            _, kind, size = header.split()
            data = git.stdout.read(int(size) + len(b"\n"))
            if kind == b"blob":
                yield data
