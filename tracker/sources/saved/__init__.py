"""Issues from files that people have saved: JSON in GitHub's shapes, or a spreadsheet."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from tracker.encoding import decode
from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.saved import json_rows, table_rows
from tracker.sources.saved.dates import DateOrder, DateReader, order_shown_by
from tracker.sources.saved.fields import DATE_FIELDS, Row
from tracker.sources.saved.files import STANDARD_INPUT, read_unpacked
from tracker.sources.saved.snapshots import is_pull_request, to_snapshot

_FAULTS_SHOWN = 5


@dataclass(slots=True)
class Saved:
    """What one file held."""

    name: str
    snapshots: list[Snapshot] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by what the rows were
    warnings: list[str] = field(default_factory=list)


def read_saved(place: str, now: datetime, date_order: DateOrder | None = None) -> Saved:
    """Read a file, or standard input for `-`. Any faulty row refuses the whole."""
    saved = Saved(name="standard input" if place == STANDARD_INPUT else place)
    try:
        text = decode(read_unpacked(place))
        if not text.strip():
            raise SourceError("it is empty; save it again")
        if json_rows.looks_like_json(text):
            rows = json_rows.read(text, saved.warnings)
        else:
            rows = table_rows.read(text)
        dates = DateReader(order=date_order or order_shown_by(_date_texts(rows)), now=now)
        _add_rows(saved, rows, dates)
    except SourceError as error:
        raise SourceError(f"Nothing was imported. In {saved.name}, {error}.") from None
    if any(snapshot.body is None for snapshot in saved.snapshots):
        saved.warnings.append("it has no bodies, so its tests count as off on every platform")
    return saved


def _date_texts(rows: list[Row]) -> list[str]:
    texts = []
    for row in rows:
        for name in DATE_FIELDS:
            if name in row.values:
                texts.append(str(row.values[name]))
    return texts


def _add_rows(saved: Saved, rows: list[Row], dates: DateReader) -> None:
    """Read every row before raising, so that one message can name all the faults."""
    places_by_fault: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if is_pull_request(row):
            saved.skipped["pull request"] += 1
        elif row.is_note:
            saved.skipped["note row"] += 1
        else:
            try:
                saved.snapshots.append(to_snapshot(row, dates))
            except SourceError as error:
                places_by_fault[str(error)].append(row.place)
    if places_by_fault:
        raise SourceError(_summarise(places_by_fault))


def _summarise(places_by_fault: dict[str, list[str]]) -> str:
    """The first few faults, each with the first row that has it."""
    lines = []
    for fault, places in places_by_fault.items():
        where = places[0]
        if len(places) > 1:
            where += f" and {len(places) - 1:,} more"
        lines.append(f"{where}: {fault}")
    shown = lines[:_FAULTS_SHOWN]
    if len(lines) > len(shown):
        shown.append(f"and {len(lines) - len(shown):,} more")
    return ";\n  ".join(shown)
