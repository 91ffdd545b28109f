"""Scans a folder of source files, which has no history."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from tracker.errors import SourceError
from tracker.records import Citation
from tracker.sources.skips.finder import find_citations, mentioned_numbers
from tracker.sources.skips.python import UnreadableError, check_size, is_own_folder
from tracker.text import storable


@dataclass(slots=True)
class Scan:
    """What a folder holds now."""

    files: dict[str, Path] = field(default_factory=dict)  # those that were read, by path
    citations: list[Citation] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # the reason, by file or folder

    def holds(self, path: str) -> bool:
        """Whether the file is there, or may be in a folder that could not be read."""
        return path in self.files or any(map(PurePosixPath(path).is_relative_to, self.unread))

    def read(self, path: str) -> bytes:
        """Read one of the scanned files again."""
        try:
            return self.files[path].read_bytes()
        except OSError as error:
            raise UnreadableError(str(error.strerror)) from None


def scan_source(root: Path, repo: str) -> Scan:
    """Read every Python file below the root. Unreadable files are listed in `Scan.unread`."""
    scan = Scan()

    def path_of(file: Path) -> str:
        return storable(file.name if file == root else file.relative_to(root).as_posix())

    def note_unread(error: OSError) -> None:
        scan.unread[path_of(Path(error.filename))] = f"it cannot be read: {error.strerror}"

    for file in _python_files(root, note_unread):
        path = path_of(file)
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):
                continue  # reading a pipe would never end
            check_size(status.st_size)
            version = (status.st_ctime_ns, status.st_size)
            scan.citations += _citations(file.absolute(), path, repo, version)
            scan.files[path] = file
        except OSError as error:
            scan.unread[path] = f"it cannot be read: {error.strerror}"
        except UnreadableError as error:
            scan.unread[path] = str(error)

    # An unmounted disk must not look like a source from which every skip was removed.
    has_python = scan.files or any(path.endswith(".py") for path in scan.unread)
    if not has_python:
        raise SourceError(
            f"There is no Python file to read in {root}; give the root of a checkout."
        )
    return scan


def _python_files(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    if root.is_file():
        yield root
        return
    for folder, children, names in os.walk(root, onerror=on_error):
        children[:] = sorted(filter(is_own_folder, children))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))


@lru_cache(maxsize=50_000)
def _citations(file: Path, path: str, repo: str, _version: object) -> list[Citation]:
    """Cached, since a worker scans the same thousands of files after every poll."""
    data = file.read_bytes()
    return find_citations(path, data, repo, wanted=mentioned_numbers(data))
