"""Issues from files that people have saved: JSON in GitHub's shapes, or a spreadsheet."""

import gzip
import io
import sys
import zlib
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO

from tracker.encoding import decode
from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.saved import json_rows, table_rows
from tracker.sources.saved.dates import DateOrder, DateReader
from tracker.sources.saved.fields import DATE_FIELDS, Row, is_pull_request, to_snapshot

LARGEST = 512 * 2**20
_FAULTS_SHOWN = 5


@dataclass(slots=True)
class Saved:
    name: str
    snapshots: list[Snapshot] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by what the rows were
    warnings: list[str] = field(default_factory=list)


def read_saved(place: str, now: datetime, date_order: DateOrder | None = None) -> Saved:
    """Read a file, or standard input for `-`. Any faulty row refuses the whole."""
    saved = Saved("standard input" if place == "-" else place)
    try:
        text = decode(_unpacked(place))
        if not text.strip():
            raise SourceError("it is empty; save it again")
        is_json = json_rows.looks_like_json(text)
        rows = json_rows.read(text, saved.warnings) if is_json else table_rows.read(text)
        _convert(rows, saved, now, date_order)
    except SourceError as error:
        raise SourceError(f"Nothing was imported. In {saved.name}, {error}.") from None
    return saved


def _unpacked(place: str) -> bytes:
    try:
        if place == "-":
            data = _limited(sys.stdin.buffer)
        else:
            with Path(place).open("rb") as file:
                data = _limited(file)
        if data.startswith(b"\x1f\x8b"):
            data = _limited(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SourceError("the gzip data is damaged or cut short; save it again") from None
    except OSError as error:
        raise SourceError(f"reading failed ({error.strerror}); check the path") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SourceError("there is a workbook or an archive; save the sheet as CSV")
    return data


def _limited(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    data = stream.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise SourceError(f"there is over {LARGEST // 2**20} MB; split it into several files")
    return data


def _convert(rows: list[Row], saved: Saved, now: datetime, order: DateOrder | None) -> None:
    dates = DateReader((row.values.get(name) for row in rows for name in DATE_FIELDS), order, now)
    faults: dict[str, list[str]] = {}
    for row in rows:
        if is_pull_request(row):
            saved.skipped["pull request"] += 1
        elif row.is_note:
            saved.skipped["note row"] += 1
        else:
            try:
                saved.snapshots.append(to_snapshot(row, dates))
            except SourceError as error:
                faults.setdefault(str(error), []).append(row.place)
    if faults:
        lines = [
            f"{places[0]}{f' and {len(places) - 1:,} more' if places[1:] else ''}: {message}"
            for message, places in list(faults.items())[:_FAULTS_SHOWN]
        ]
        more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] if len(faults) > _FAULTS_SHOWN else []
        raise SourceError(";\n  ".join(lines + more))
    if any(snapshot.body is None for snapshot in saved.snapshots):
        saved.warnings.append("it has no bodies, so its tests count as off on every platform")
