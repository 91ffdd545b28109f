"""The bytes of a saved file or of standard input, unpacked and limited in size."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import IO

from tracker.errors import SourceError

STANDARD_INPUT = "-"
LARGEST = 512 * 2**20
_GZIP_MARK = b"\x1f\x8b"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx or .zip, and .xls


def read_unpacked(place: str) -> bytes:
    """Read a file, or standard input for `-`, and unpack it if it is gzipped."""
    try:
        if place == STANDARD_INPUT:
            data = _read_limited(sys.stdin.buffer)
        else:
            with Path(place).open("rb") as file:
                data = _read_limited(file)
        if data.startswith(_GZIP_MARK):
            data = _read_limited(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SourceError("the gzip data is damaged or cut short; save it again") from None
    except OSError as error:
        raise SourceError(f"reading failed ({error.strerror}); check the path") from None
    if data.startswith(_WORKBOOK_MARKS):
        raise SourceError("there is a workbook or an archive; save the sheet as CSV")
    return data


def _read_limited(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    data = stream.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise SourceError(f"there is over {LARGEST // 2**20} MB; split it into several files")
    return data
