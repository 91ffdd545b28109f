"""Issues from files that people have saved: JSON in GitHub's shapes, or a spreadsheet."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO

from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.saved import json_rows, table_rows
from tracker.sources.saved.dates import DateOrder, DateReader, orders_shown_by
from tracker.sources.saved.faults import Faults
from tracker.sources.saved.fields import DATE_FIELDS, Row
from tracker.sources.saved.files import STANDARD_INPUT, open_text
from tracker.sources.saved.json_shapes import SearchNotes
from tracker.sources.saved.snapshots import (
    is_pull_request,
    readable_number,
    to_snapshot,
    warning_about,
)
from tracker.sources.saved.tracking import Tracking


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """How to read the files of one import."""

    now: datetime
    tracking: Tracking
    date_order: DateOrder | None = None
    skip_bad_rows: bool = False


@dataclass(slots=True)
class Saved:
    """What one file held."""

    name: str
    issues: Counter[str | None] = field(default_factory=Counter)  # by the repository they name
    skipped: Counter[str] = field(default_factory=Counter)  # by what the rows were
    warnings: list[str] = field(default_factory=list)
    search: SearchNotes = field(default_factory=SearchNotes)


def read_saved(place: str, options: Options, keep: Callable[[Snapshot], None]) -> Saved:
    """Read a file, or standard input for `-`, and hand each issue to `keep`.

    A file can be refused after some of its issues were handed over, so `keep` must not store them.
    """
    saved = Saved(name="standard input" if place == STANDARD_INPUT else place)
    try:
        # The last row may be the one that settles the order of dates, so all wait on disk.
        with tempfile.TemporaryFile() as waiting:
            rows = _copied_to(waiting, read_rows(place, saved.warnings, saved.search))
            shown_order = _date_order(rows, options.tracking)
            dates = DateReader(order=options.date_order or shown_order, now=options.now)
            for snapshot in _snapshots(_read_back(waiting), dates, options, saved):
                saved.issues[snapshot.repo] += 1
                keep(snapshot)
    except SourceError as error:
        raise SourceError(f"Nothing was imported. In {saved.name}, {error}.") from None
    except OSError as error:
        raise SourceError(
            f"Nothing was imported. A temporary file failed ({error.strerror}); "
            "set TMPDIR to a folder with more room."
        ) from None
    return saved


def warn_of_missing_pages(files: list[Saved]) -> None:
    """Add a warning to each search that lacks results. Those of one total are taken for one."""
    for saved in files:
        total = saved.search.total
        # By their first issue, so that a page that was saved twice counts once.
        pages = {
            file.search.first_issue: file.search.held
            for file in files
            if file.search.total == total
        }
        held = sum(pages.values())
        if held < total:
            holders = "it holds" if len(pages) == 1 else "it and the other pages hold"
            saved.warnings.append(
                f"{holders} {held:,} of {total:,} results; import the other pages too"
            )


def read_rows(place: str, warnings: list[str], search: SearchNotes) -> Iterator[Row]:
    """A file's rows, in whatever form it has. What the user should know is added to `warnings`."""
    with open_text(place) as text:
        if not text.start.strip():
            raise SourceError("it is empty; save it again")
        if json_rows.looks_like_json(text.start):
            yield from json_rows.read(text, warnings, search)
        else:
            yield from table_rows.read(text, warnings)


def _copied_to(file: IO[bytes], rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        pickle.dump(row, file)
        yield row


def _read_back(file: IO[bytes]) -> Iterator[Row]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


def _date_order(rows: Iterable[Row], tracking: Tracking) -> DateOrder | None:
    """The order that the dates settle. Ordinary issues have a say only if the others do not."""
    of_tracked: set[DateOrder] = set()
    of_ordinary: set[DateOrder] = set()
    for row in rows:
        shown = orders_shown_by(str(row.values.get(name)) for name in DATE_FIELDS)
        if shown <= of_tracked:
            continue
        if tracking.is_ordinary(row):
            of_ordinary |= shown
        else:
            of_tracked |= shown
    orders = of_tracked or of_ordinary
    return orders.pop() if len(orders) == 1 else None


def _is_sound_and_ordinary(row: Row, dates: DateReader, tracking: Tracking) -> bool:
    try:
        to_snapshot(row, dates)
    except SourceError:
        return False
    return tracking.is_ordinary(row)


def _snapshots(
    rows: Iterable[Row], dates: DateReader, options: Options, saved: Saved
) -> Iterator[Snapshot]:
    """Read every row before raising, so that one message can name all the faults."""
    faults = Faults()
    for row in rows:
        if row.may_be_cut and not _is_sound_and_ordinary(row, dates, options.tracking):
            raise table_rows.cut_short(row.place)
        if is_pull_request(row) and not row.damage:
            saved.skipped["pull request"] += 1
            continue
        if row.is_note:
            saved.skipped["note row"] += 1
            continue
        try:
            snapshot = to_snapshot(row, dates)
        except SourceError as error:
            if options.tracking.is_ordinary(row):
                saved.skipped["ordinary issue's faulty row"] += 1
            else:
                faults.add(str(error), place=row.place, number=readable_number(row))
            continue
        warning = warning_about(row, snapshot)
        if warning and warning not in saved.warnings:
            saved.warnings.append(warning)
        yield snapshot

    if faults.count:
        _leave_out_or_refuse(faults, options, saved)


def _leave_out_or_refuse(faults: Faults, options: Options, saved: Saved) -> None:
    """Go on without the faulty rows, if the user asked for that and any other row was good."""
    if not saved.issues:
        raise SourceError(faults.refusal())
    if not options.skip_bad_rows:
        raise SourceError(f"{faults.refusal()}. To import the other rows, add --skip-bad-rows")
    saved.skipped["faulty row"] = faults.count
    saved.warnings.extend(faults.warnings())
