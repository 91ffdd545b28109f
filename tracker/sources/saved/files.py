"""Opens a saved file or standard input as lines of text, in bounded memory."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from tracker.encoding import BYTE_ORDER_MARK, DOS_END_OF_FILE, NOT_TEXT, encoding_of
from tracker.errors import SourceError

STANDARD_INPUT = "-"
MAX_FILE_BYTES = 512 * 2**20  # once unpacked
MAX_ROW_LENGTH = 4_000_000  # characters; GitHub allows 65,536 in a body
BLOCK_SIZE = 2**18  # a multiple of 4, so that a block starts on a UTF-16 or UTF-32 code unit
_GZIP_SIGNATURE = b"\x1f\x8b"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx or .zip, and .xls


@contextmanager
def open_lines(path: str) -> Iterator[Iterator[str]]:
    """The lines of a file, or of standard input for `-`. Gzipped input is unpacked.

    Every line break becomes LF. A line longer than `BLOCK_SIZE` comes in several pieces, because
    a whole JSON file is often one line.
    """
    with ExitStack() as stack:
        file = _unpacked_copy(path, stack)
        if _starts_with(file, *_WORKBOOK_SIGNATURES):
            raise SourceError("there is a workbook or an archive; save the sheet as CSV")
        encoding = encoding_of(_sample(file))
        file.seek(0)
        yield _lines(stack.enter_context(io.TextIOWrapper(file, encoding)))


def _unpacked_copy(path: str, stack: ExitStack) -> IO[bytes]:
    """Copy the input to a temporary file, since a pipe cannot be measured or read twice."""
    try:
        if path == STANDARD_INPUT:
            copy = _copy(sys.stdin.buffer, stack)
        else:
            with Path(path).open("rb") as file:
                copy = _copy(file, stack)
        if _starts_with(copy, _GZIP_SIGNATURE):
            return _copy(gzip.GzipFile(fileobj=copy, mode="rb"), stack)
        return copy
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SourceError("the gzip data is damaged or cut short; save it again") from None
    except OSError as error:
        remedy = "check the path, and that the temporary folder has room"
        raise SourceError(f"reading failed ({error.strerror}); {remedy}") from None


def _copy(source: IO[bytes] | gzip.GzipFile, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := source.read(BLOCK_SIZE):
        copy.write(block)
        if copy.tell() > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 2**20} MB"
            raise SourceError(f"there is over {limit}; split it into several files")
    copy.seek(0)
    return copy


def _starts_with(file: IO[bytes], *signatures: bytes) -> bool:
    start = file.read(max(map(len, signatures)))
    file.seek(0)
    return start.startswith(signatures)


def _sample(file: IO[bytes]) -> bytes:
    """The bytes to detect the encoding from.

    UTF-8 and Windows-1252 look the same up to the first byte that is not ASCII, which can be
    anywhere in the file.
    """
    while block := file.read(BLOCK_SIZE):
        if not block.isascii():
            return block + file.read(BLOCK_SIZE)  # that byte may be the last of its block
    file.seek(0)
    return file.read(BLOCK_SIZE)


def _lines(text: IO[str]) -> Iterator[str]:
    try:
        while line := text.readline(BLOCK_SIZE):
            # Files that were joined with `cat` or `copy` have these marks in the middle too.
            if line := line.lstrip(BYTE_ORDER_MARK).rstrip(DOS_END_OF_FILE):
                yield line
    except UnicodeError:
        raise SourceError(NOT_TEXT) from None
