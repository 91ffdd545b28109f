"""Reads issues from files that people have saved: GitHub's JSON, or a spreadsheet.

`files` opens a file as text, `json_rows` or `table_rows` splits the text into rows, and `rows`
turns each row into a `Snapshot`. This module decides which rows to import, skip or reject.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import IO

from tracker.encoding import check_is_text
from tracker.errors import SourceError
from tracker.parsing import Rules, is_tracked
from tracker.records import Snapshot
from tracker.sources.saved import files, json_rows, table_rows
from tracker.sources.saved.dates import DateOrder, DateReader, orders_shown_by
from tracker.sources.saved.json_rows import SearchCounts
from tracker.sources.saved.rows import DATE_FIELDS, SavedRow, clean_title, to_snapshot, warning_for
from tracker.text import plural

_START_LENGTH = 2**20  # characters in which to recognise the format and find a table's header
_MAX_ERRORS_SHOWN = 5
_MAX_SKIPPED_ROWS_SHOWN = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class TrackedIssues:
    """Which issues the tracker follows, in any repository that a file could be imported into."""

    rules: frozenset[Rules]
    stored_numbers: dict[str, set[int]]  # by repository
    forced_repo: str | None = None

    def excludes(self, row: SavedRow) -> bool:
        """Whether the row is certainly of an untracked issue, so that its errors do not matter."""
        title = clean_title(row.values.get("title"))
        if not title or any(map(self._has_prefix, [title, *row.possible_titles])):
            return False
        # A stored issue that has lost its prefix still matters: its test runs again.
        return not self._is_stored(row)

    def _has_prefix(self, text: str) -> bool:
        return any(is_tracked(clean_title(text), rules) for rules in self.rules)

    def _is_stored(self, row: SavedRow) -> bool:
        repo = self.forced_repo or row.repository
        if repo:
            return row.number in self.stored_numbers.get(repo, ())
        return any(row.number in numbers for numbers in self.stored_numbers.values())


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    """How to read the files of one import."""

    now: datetime
    tracked: TrackedIssues
    date_order: DateOrder | None = None
    skip_bad_rows: bool = False


@dataclass(slots=True)
class FileSummary:
    """What one file contained."""

    name: str
    issues: Counter[str | None] = field(default_factory=Counter)  # by the repository they name
    skipped: Counter[str] = field(default_factory=Counter)  # by kind of row
    warnings: list[str] = field(default_factory=list)
    search: SearchCounts = field(default_factory=SearchCounts)


class _BadRows:
    """Counts the invalid rows of a file, and keeps the first few for messages."""

    def __init__(self) -> None:
        self.count = 0
        self._first_locations: dict[str, str] = {}  # by error
        self._repeats: Counter[str] = Counter()
        self._first_rows: list[str] = []

    def add(self, row: SavedRow, error: str) -> None:
        self.count += 1
        if error in self._first_locations:
            self._repeats[error] += 1
        elif len(self._first_locations) < _MAX_ERRORS_SHOWN:
            self._first_locations[error] = row.location
        if len(self._first_rows) < _MAX_SKIPPED_ROWS_SHOWN:
            name = f"#{row.number} ({row.location})" if row.number else row.location
            self._first_rows.append(f"{name} was skipped: {error}")

    def errors(self) -> str:
        """The first few errors, each with the first row that has it."""
        lines = []
        for error, location in self._first_locations.items():
            if self._repeats[error]:
                lines.append(f"{location} and {self._repeats[error]:,} more: {error}")
            else:
                lines.append(f"{location}: {error}")
        others = self.count - len(self._first_locations) - self._repeats.total()
        if others:
            lines.append(f"and {others:,} more")
        return ";\n  ".join(lines)

    def warnings(self) -> list[str]:
        """A line for each of the first rows, for an import that continues without them."""
        others = self.count - len(self._first_rows)
        if not others:
            return self._first_rows
        return [*self._first_rows, f"skipped {plural(others, 'more invalid row')}"]


def read_saved(path: str, options: ImportOptions, keep: Callable[[Snapshot], None]) -> FileSummary:
    """Read a file, or standard input for `-`, and pass each issue to `keep`.

    A later row can still make the whole file fail, so `keep` must not write to the database.
    """
    summary = FileSummary(name="standard input" if path == files.STANDARD_INPUT else path)
    try:
        # Only the last row may show whether dates are day or month first, so rows wait on disk.
        with tempfile.TemporaryFile() as waiting:
            rows = _copy_to(waiting, read_rows(path, summary.warnings, summary.search))
            detected_order = _date_order(rows, options.tracked)
            dates = DateReader(order=options.date_order or detected_order, now=options.now)
            for snapshot in _snapshots(_read_back(waiting), dates, options, summary):
                summary.issues[snapshot.repo] += 1
                keep(snapshot)
    except SourceError as error:
        raise SourceError(f"Nothing was imported. In {summary.name}, {error}.") from None
    except OSError as error:
        raise SourceError(
            f"Nothing was imported. Cannot use a temporary file ({error.strerror}); "
            "set TMPDIR to a folder with more room."
        ) from None
    return summary


def read_rows(path: str, warnings: list[str], search: SearchCounts) -> Iterator[SavedRow]:
    """Yield the rows of a JSON file or a table, and add to `warnings` and `search`."""
    with files.open_lines(path) as lines:
        first_lines = _first_lines(lines)
        start = "".join(first_lines)
        check_is_text(start)
        if not start.strip():
            raise SourceError("it is empty; save it again")
        if json_rows.looks_like_json(start):
            yield from json_rows.read(chain(first_lines, lines), warnings, search)
        else:
            yield from table_rows.read(start, chain(first_lines, lines), warnings)


def warn_of_missing_pages(summaries: list[FileSummary]) -> None:
    """Warn of searches that lack results. Files that report the same total count as one search."""
    for summary in summaries:
        total = summary.search.total
        # Keyed by first issue, so that a page that was saved twice counts once.
        pages = {
            other.search.first_issue: other.search.results
            for other in summaries
            if other.search.total == total
        }
        found = sum(pages.values())
        if found < total:
            subject = "it holds" if len(pages) == 1 else "it and the other pages hold"
            summary.warnings.append(
                f"{subject} {found:,} of {total:,} results; import the other pages too"
            )


def _first_lines(lines: Iterator[str]) -> list[str]:
    first_lines = []
    length = 0
    while length < _START_LENGTH and (line := next(lines, "")):
        first_lines.append(line)
        length += len(line)
    return first_lines


def _copy_to(file: IO[bytes], rows: Iterable[SavedRow]) -> Iterator[SavedRow]:
    for row in rows:
        pickle.dump(row, file)
        yield row


def _read_back(file: IO[bytes]) -> Iterator[SavedRow]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


def _date_order(rows: Iterable[SavedRow], tracked: TrackedIssues) -> DateOrder | None:
    """The order of day and month that the dates show. Those of tracked issues take precedence."""
    of_tracked: set[DateOrder] = set()
    of_untracked: set[DateOrder] = set()
    for row in rows:
        shown = orders_shown_by(str(row.values.get(name)) for name in DATE_FIELDS)
        if shown <= of_tracked:
            continue
        if tracked.excludes(row):
            of_untracked |= shown
        else:
            of_tracked |= shown
    orders = of_tracked or of_untracked
    return orders.pop() if len(orders) == 1 else None


def _snapshots(
    rows: Iterable[SavedRow], dates: DateReader, options: ImportOptions, summary: FileSummary
) -> Iterator[Snapshot]:
    """Yield the valid rows. Errors are raised at the end, so that one message lists them all."""
    bad_rows = _BadRows()
    for row in rows:
        if row.may_be_cut and not _is_valid_and_untracked(row, dates, options.tracked):
            raise table_rows.cut_short(row.location)
        if row.is_pull_request and not row.error:
            summary.skipped["pull request"] += 1
            continue
        if row.is_note:
            summary.skipped["note row"] += 1
            continue
        try:
            snapshot = to_snapshot(row, dates)
        except SourceError as error:
            if options.tracked.excludes(row):
                summary.skipped["invalid untracked row"] += 1
            else:
                bad_rows.add(row, str(error))
            continue
        warning = warning_for(row, snapshot)
        if warning and warning not in summary.warnings:
            summary.warnings.append(warning)
        yield snapshot

    if bad_rows.count:
        _skip_or_raise(bad_rows, options, summary)


def _is_valid_and_untracked(row: SavedRow, dates: DateReader, tracked: TrackedIssues) -> bool:
    try:
        to_snapshot(row, dates)
    except SourceError:
        return False
    return tracked.excludes(row)


def _skip_or_raise(bad_rows: _BadRows, options: ImportOptions, summary: FileSummary) -> None:
    """Continue without the invalid rows, if the user asked for that and some row was valid."""
    if not summary.issues:
        raise SourceError(bad_rows.errors())
    if not options.skip_bad_rows:
        raise SourceError(f"{bad_rows.errors()}. To import the other rows, add --skip-bad-rows")
    summary.skipped["invalid row"] = bad_rows.count
    summary.warnings.extend(bad_rows.warnings())
