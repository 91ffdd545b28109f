"""The text of a saved file or of standard input, unpacked, limited in size and read in blocks."""

import gzip
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from tracker.encoding import decode
from tracker.errors import SourceError

STANDARD_INPUT = "-"
LARGEST = 512 * 2**20  # bytes, once unpacked
LARGEST_READ_WHOLE = 16 * 2**20
LONGEST_ROW = 4_000_000  # characters; GitHub allows a body 65,536
BLOCK = 2**20  # bytes; a multiple of the widest code unit
_WIDEST_CODE_UNIT = 4  # bytes, in UTF-32
_GZIP_MARK = b"\x1f\x8b"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx or .zip, and .xls


@dataclass(frozen=True, slots=True)
class Text:
    """A file's text, which can be read once."""

    start: str  # its first block, which is all of it unless it is streamed
    blocks: Iterator[str]  # all of them, with the first
    is_streamed: bool


def is_streamed(size: int) -> bool:
    """Whether a file of this many bytes is read in blocks, and its JSON by the strict reader."""
    return size > LARGEST_READ_WHOLE


@contextmanager
def open_text(place: str) -> Iterator[Text]:
    """Open a file, or standard input for `-`, and unpack it if it is gzipped."""
    with ExitStack() as stack:
        file = _unpacked_copy(place, stack)
        if _starts_with(file, _WORKBOOK_MARKS):
            raise SourceError("there is a workbook or an archive; save the sheet as CSV")
        streamed = is_streamed(file.tell())
        file.seek(0)
        blocks = map(decode, _blocks(file) if streamed else [file.read()])
        start = next(blocks)
        yield Text(start=start, blocks=chain([start], blocks), is_streamed=streamed)


def _unpacked_copy(place: str, stack: ExitStack) -> IO[bytes]:
    """A temporary copy, positioned at its end. A pipe has no size until it has been read."""
    try:
        if place == STANDARD_INPUT:
            copy = _copy(sys.stdin.buffer, stack)
        else:
            with Path(place).open("rb") as file:
                copy = _copy(file, stack)
        if not _starts_with(copy, (_GZIP_MARK,)):
            return copy
        copy.seek(0)
        return _copy(gzip.GzipFile(fileobj=copy, mode="rb"), stack)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SourceError("the gzip data is damaged or cut short; save it again") from None
    except OSError as error:
        cure = "check the path, and that the temporary folder has room"
        raise SourceError(f"reading failed ({error.strerror}); {cure}") from None


def _copy(source: IO[bytes] | gzip.GzipFile, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := source.read(BLOCK):
        copy.write(block)
        if copy.tell() > LARGEST:
            raise SourceError(f"there is over {LARGEST // 2**20} MB; split it into several files")
    return copy


def _starts_with(file: IO[bytes], marks: tuple[bytes, ...]) -> bool:
    position = file.tell()
    file.seek(0)
    start = file.read(max(map(len, marks)))
    file.seek(position)
    return start.startswith(marks)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The file in pieces that can each be decoded alone. None is short, the last included."""
    pending = file.read(BLOCK)
    while more := file.read(BLOCK):
        end = _last_boundary(pending) if len(more) == BLOCK else 0
        if end:
            yield pending[:end]
        pending = pending[end:] + more
        if len(pending) > _WIDEST_CODE_UNIT * LONGEST_ROW:
            raise SourceError("it is not text; save it again as UTF-8")
    yield pending


def _last_boundary(data: bytes) -> int:
    """The last offset that splits no character and no CRLF, whatever the encoding; or else 0."""
    for end in range(len(data), 0, -_WIDEST_CODE_UNIT):
        unit = data[end - _WIDEST_CODE_UNIT : end]
        if unit.isascii() and b"\r" not in unit:
            return end
    return 0
