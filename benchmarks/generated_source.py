"""A made-up git repository of PyTorch's shape, and the issues that its skips cite."""

import json
import random
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import IO

from tests.fakes.github import REPO

_START = datetime(2024, 1, 1, tzinfo=UTC)
_BETWEEN_COMMITS = timedelta(minutes=40)
_FIRST_ISSUE = 150_000  # lower numbers are not tracked
_LARGEST_FILES = (2400, 1500, 1100, 900, 800)  # in functions, of some 450 bytes each
_WORDS = ("tensor", "shape", "dtype", "device", "grad", "result", "expected", "stride", "mask")


@dataclass(frozen=True, kw_only=True)
class Shape:
    """How large the repository is."""

    python_files: int = 4000
    other_files: int = 2000
    commits: int = 20_000
    skips: int = 400


@dataclass(frozen=True)
class Source:
    """Where a generated repository and its issues are kept."""

    folder: Path

    @property
    def repository(self) -> Path:
        return self.folder / "upstream.git"

    @property
    def issues(self) -> Path:
        """Written last, so it exists only if the repository is complete."""
        return self.folder / "issues.json"


@dataclass
class _File:
    path: str
    functions: list[str]
    skips: dict[int, int] = field(default_factory=dict)  # the issue, by the function's index

    def text(self) -> str:
        parts = list(self.functions)
        for index, issue in self.skips.items():
            skip = f'    @unittest.skip("https://github.com/{REPO}/issues/{issue}")\n'
            parts[index] = skip + parts[index]
        return "import unittest\n\n\nclass TestMadeUp(TestCase):\n" + "\n".join(parts)


@dataclass(frozen=True, kw_only=True)
class _Skip:
    issue: int
    file: _File
    function: int


def generate(source: Source, shape: Shape) -> None:
    """Write the repository and the issues. The same shape always gives the same commits."""
    git = ["git", f"--git-dir={source.repository}"]
    source.repository.mkdir(parents=True)
    subprocess.run([*git, "init", "--quiet", "--bare", "--initial-branch=main"], check=True)
    history = _History(shape)

    # Light compression, since the repack does that work again.
    command = [*git, "-c", "pack.compression=1", "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as importer:
        assert importer.stdin is not None
        history.write(importer.stdin)
    if importer.returncode:
        raise SystemExit(f"git fast-import failed in {source.repository}.")

    # A server keeps one pack, with each file's versions as deltas, and a bitmap.
    subprocess.run([*git, "repack", "-adfq", "--write-bitmap-index"], check=True)
    subprocess.run([*git, "config", "uploadpack.allowFilter", "true"], check=True)
    subprocess.run([*git, "config", "uploadpack.allowAnySHA1InWant", "true"], check=True)
    source.issues.write_text(json.dumps(history.issues))


class _History:
    """Files that are edited a function at a time, and skips that come and go."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._random = random.Random(0)
        self._files = [self._file(index) for index in range(shape.python_files + shape.other_files)]
        self._added: dict[int, list[_Skip]] = defaultdict(list)  # by commit
        self._removed: dict[int, list[_Skip]] = defaultdict(list)
        self.issues: list[dict[str, object]] = []
        self._plan_skips()

    def write(self, stream: IO[bytes]) -> None:
        """Write every commit as `git fast-import` reads it."""
        _write_commit(stream, 0, self._files)
        weights = _weights(self._files)
        for commit in range(1, self._shape.commits):
            count = self._random.choice((1, 1, 2, 4))
            changed = self._random.choices(self._files, cum_weights=weights, k=count)
            for file in changed:
                index = self._random.randrange(len(file.functions))
                file.functions[index] = self._function(index)
            for skip in self._added[commit]:
                skip.file.skips[skip.function] = skip.issue
                changed.append(skip.file)
            for skip in self._removed[commit]:
                del skip.file.skips[skip.function]
                changed.append(skip.file)
            _write_commit(stream, commit, changed)

    def _file(self, index: int) -> _File:
        size = min(int(self._random.lognormvariate(2.7, 1.3)) + 1, min(_LARGEST_FILES))
        if index < len(_LARGEST_FILES):
            size = _LARGEST_FILES[index]
        folder = f"area_{index % 23}/part_{index % 11}"
        if index >= self._shape.python_files:
            path = f"csrc/{folder}/kernel_{index}.cpp"
        elif index % 3 == 0:
            path = f"test/{folder}/test_{index}.py"
        else:
            path = f"torch/{folder}/module_{index}.py"
        return _File(path, [self._function(number) for number in range(size)])

    def _function(self, index: int) -> str:
        lines = [f"    def test_case_{index}(self, device):"]
        if self._random.random() < 0.04:
            number = self._random.randrange(100, _FIRST_ISSUE)
            mention = self._random.choice(("#", f"https://github.com/{REPO}/issues/"))
            lines.append(f"        # See {mention}{number}")
        for _ in range(self._random.randint(4, 12)):
            name, call, argument = self._random.choices(_WORDS, k=3)
            size = self._random.randrange(1000)
            lines.append(f"        {name} = torch.make_{call}({argument}, size={size})")
        return "\n".join(lines) + "\n"

    def _plan_skips(self) -> None:
        """Half of the skips are removed again, and a quarter of the issues stay open."""
        test_files = [file for file in self._files if file.path.startswith("test/")]
        weights = _weights(test_files)
        taken = set()
        while len(self.issues) < self._shape.skips:
            [file] = self._random.choices(test_files, cum_weights=weights)
            function = self._random.randrange(len(file.functions))
            if (file.path, function) in taken:
                continue
            taken.add((file.path, function))

            skip = _Skip(issue=_FIRST_ISSUE + len(self.issues), file=file, function=function)
            added = self._random.randrange(1, self._shape.commits - 1)
            self._added[added].append(skip)
            if self._random.random() < 0.5:
                self._removed[self._random.randrange(added + 1, self._shape.commits)].append(skip)
            self.issues.append(_issue(skip, added, is_open=self._random.random() < 0.25))


def _weights(files: list[_File]) -> list[float]:
    """Cumulative weights. A larger file is edited more often, and gets more skips."""
    return list(accumulate(len(file.functions) ** 0.5 for file in files))


def _time_of(commit: int) -> datetime:
    return _START + commit * _BETWEEN_COMMITS


def _issue(skip: _Skip, commit: int, *, is_open: bool) -> dict[str, object]:
    skipped_at = _time_of(commit).isoformat()
    return {
        "number": skip.issue,
        "title": f"DISABLED test_case_{skip.function} (__main__.TestMadeUp{skip.issue})",
        "body": f"Platforms: linux\nTest file path: `{skip.file.path.removeprefix('test/')}`",
        "state": "open" if is_open else "closed",
        "created_at": (_time_of(commit) - timedelta(days=7)).isoformat(),
        "updated_at": skipped_at,
        "closed_at": None if is_open else skipped_at,
        "url": f"https://github.com/{REPO}/issues/{skip.issue}",
    }


def _write_commit(stream: IO[bytes], commit: int, files: list[_File]) -> None:
    committer = f"Made Up <made-up@example.org> {int(_time_of(commit).timestamp())} +0000"
    stream.write(f"commit refs/heads/main\ncommitter {committer}\ndata 7\nMade up\n".encode())
    for file in files:
        data = file.text().encode()
        stream.write(f"M 100644 inline {file.path}\ndata {len(data)}\n".encode())
        stream.write(data + b"\n")
