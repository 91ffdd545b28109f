"""The JUnit files in a file, a folder or a zip. A zip's members are never written to disk."""

import io
import logging
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from tracker.errors import SourceError
from tracker.sources.junit.reader import NotJUnitError, Readable, Report, read_reports
from tracker.text import one_line, shorten

log = logging.getLogger(__name__)

LARGEST_UNPACKED = 2 * 2**30  # bytes, of all that one zip holds
MOST_MEMBERS = 50_000
DEEPEST_ZIP = 3  # an artifact is often a zip in a zip
LARGEST_INNER_ZIP = 100 * 2**20  # bytes; it is held in memory

_SUFFIXES = (".xml", ".zip")
# RuntimeError stands for a member that is encrypted, or packed by an unknown method.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class BrokenReportError(SourceError):
    """A file that cannot be read. Its message names it."""

    def __init__(self, name: str, cause: object) -> None:
        super().__init__(f"{shorten(one_line(name), 300)} cannot be read: {cause}")


def read_path(path: Path) -> Iterator[Report]:
    """Every report at this path. A folder or a zip may also hold other XML and empty files."""
    if not path.is_dir():
        yield from _read_file(path, is_named=True)
        return

    def refuse(error: OSError) -> None:
        raise BrokenReportError(error.filename, error.strerror)

    for folder, children, names in os.walk(path, onerror=refuse):
        children.sort()
        for name in sorted(filter(_may_be_a_report, names)):
            yield from _read_file(Path(folder, name), is_named=False)


def read_zip(file: IO[bytes], name: str) -> Iterator[Report]:
    """Every report in a zip, or in the zips inside it."""
    return _Unpacking().read(file, name, depth=1)


def _read_file(path: Path, *, is_named: bool) -> Iterator[Report]:
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"PK"):
                yield from read_zip(file, str(path))
            else:
                yield from _read_xml(file, str(path), is_named=is_named)
    except OSError as error:
        raise BrokenReportError(str(path), error.strerror) from None


def _read_xml(
    stream: Readable, name: str, *, is_named: bool, memory_in_use: int = 0
) -> Iterator[Report]:
    try:
        reports = read_reports(stream, memory_in_use)
    except SourceError as error:
        if is_named or not isinstance(error, NotJUnitError):
            raise BrokenReportError(name, error) from None
        log.debug("Ignored %s: %s.", name, error)
    else:
        yield from reports


def _may_be_a_report(name: str) -> bool:
    """Whether to read the file. The `._` files that macOS adds to archives are ignored."""
    return name.lower().endswith(_SUFFIXES) and not PurePosixPath(name).name.startswith("._")


class _Unpacking:
    """One zip and those inside it, which share the limits."""

    def __init__(self) -> None:
        self._members = 0
        self._bytes = 0
        self._memory = 0

    def read(self, file: IO[bytes], name: str, *, depth: int) -> Iterator[Report]:
        if depth > DEEPEST_ZIP:
            raise BrokenReportError(name, f"zips are nested over {DEEPEST_ZIP} deep")
        try:
            with zipfile.ZipFile(file) as archive:
                for member in self._admitted(archive, name):
                    yield from self._read_member(archive, member, name, depth)
        except _ZIP_ERRORS as error:
            cause = shorten(one_line(str(error)), 100)
            raise BrokenReportError(name, f"the zip is damaged or locked ({cause})") from None

    def _admitted(self, archive: zipfile.ZipFile, name: str) -> list[zipfile.ZipInfo]:
        """The members to read. zipfile never unpacks more of one than its stated size."""
        self._members += len(archive.infolist())
        if self._members > MOST_MEMBERS:
            raise BrokenReportError(name, f"it has over {MOST_MEMBERS:,} members")
        members = [
            member
            for member in archive.infolist()
            if member.file_size and _may_be_a_report(member.filename)
        ]
        self._bytes += sum(member.file_size for member in members)
        if self._bytes > LARGEST_UNPACKED:
            raise BrokenReportError(name, f"it unpacks to over {LARGEST_UNPACKED // 2**30} GB")
        return members

    def _read_member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, outer_name: str, depth: int
    ) -> Iterator[Report]:
        name = f"{outer_name}/{member.filename}"
        # zipfile cannot bound what one read of the other methods unpacks to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BrokenReportError(name, "it is packed by another method than deflate")
        with archive.open(member) as stream:
            if name.lower().endswith(".xml"):
                for report in _read_xml(stream, name, is_named=False, memory_in_use=self._memory):
                    self._memory += report.memory
                    yield report
            elif member.file_size > LARGEST_INNER_ZIP:
                limit = f"{LARGEST_INNER_ZIP // 2**20} MB"
                raise BrokenReportError(name, f"it is a zip of over {limit} inside a zip")
            else:
                inner = io.BytesIO(stream.read(member.file_size))
                yield from self.read(inner, name, depth=depth + 1)
