"""Finds the skips in Python source that cite an issue. The code is read, never run."""

import ast
import io
import os
import re
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from tracker.errors import SourceError
from tracker.records import Citation
from tracker.sources.skips.syntax import skip_texts
from tracker.text import storable

_OTHER_PEOPLES = frozenset({"node_modules", "site-packages", "third_party", "__pycache__"})


@dataclass(slots=True)
class Scan:
    files: int = 0
    citations: list[Citation] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # why, by path


def scan_source(root: Path, repo: str) -> Scan:
    reference = re.compile(
        rf"(?:/{re.escape(repo)}/issues/|{re.escape(repo)}#|(?<![\w/])#|\bissue )(\d{{1,9}})\b",
        re.IGNORECASE,
    )
    scan = Scan()
    for file in _python_files(root):
        scan.files += 1
        path = storable(file.name if file == root else file.relative_to(root).as_posix())
        try:
            stat = file.stat()
            scan.citations += _citations(
                file.absolute(), path, reference, (stat.st_ctime_ns, stat.st_size)
            )
        except (OSError, SyntaxError, ValueError, RecursionError, tokenize.TokenError) as error:
            scan.unread[path] = str(error)
    if not scan.files:
        raise SourceError(f"There is no Python file in {root}; give the root of a checkout.")
    return scan


def _python_files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for folder, children, names in os.walk(root):
        children[:] = sorted(c for c in children if c[0] != "." and c not in _OTHER_PEOPLES)
        files = (Path(folder, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(Path.is_file, files)


@lru_cache(maxsize=50_000)
def _citations(
    file: Path, path: str, reference: re.Pattern[str], _version: object
) -> list[Citation]:
    """Cached, since a worker scans the same thousands of files after every poll."""
    source = _read(file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # old escape sequences and the like are not our business
        tree = ast.parse(source, path)
    if not reference.search(source):
        return []
    found: dict[tuple[int, str], Citation] = {}
    for function, line, text in skip_texts(tree, source):
        for number in map(int, reference.findall(text)):
            found.setdefault((number, function), Citation(number, path, line, function))
    return list(found.values())


def _read(file: Path) -> str:
    data = file.read_bytes()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-16"
    else:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()
