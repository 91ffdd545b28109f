"""Reads issues from a table, such as CSV or TSV. Titles and notes may surround the table."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

from tracker.errors import SourceError
from tracker.sources.saved import files
from tracker.sources.saved.rows import SavedRow, by_field, field_of

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_MAX_HEADER_LENGTH = 10_000
_MAX_TITLE_LENGTH = 256  # GitHub's limit
_QUOTING_REMEDY = 'close every quote, and write a quote inside a cell as ""'


@dataclass(frozen=True, slots=True)
class _Layout:
    """Where a table starts, and how its cells are separated."""

    lines_above: int
    delimiter: str
    has_spaces: bool  # people who type a table put a space after each delimiter


@dataclass(frozen=True, slots=True)
class _TableRow:
    """The cells of one row."""

    location: str  # such as "row 7", as a spreadsheet counts rows
    cells: list[str]
    text: str  # as it is in the file
    error: str = ""

    @property
    def lacks_line_break(self) -> bool:
        return not self.text.endswith("\n")


def read(start: str, lines: Iterable[str], warnings: list[str]) -> Iterator[SavedRow]:
    """Yield the rows under the header, except blank rows and repeated headers.

    `start` is a copy of the first lines, in which to look for the header.
    """
    layout = _find_layout(start)
    table = _parse(lines, layout)
    columns = _column_names(next(table))
    fewest_cells = len(columns)  # in any valid row so far
    for table_row in table:
        if not _filled(table_row.cells) or table_row.cells == columns:
            continue
        row = _match_to_columns(table_row, columns, layout.delimiter)
        if table_row.lacks_line_break and not (row.is_note and _is_total(table_row)):
            if len(table_row.cells) < fewest_cells and not _is_footer(row):
                if not _lacks_only_last_cell(table_row, columns):
                    raise cut_short(row.location)
                row = replace(row, may_be_cut=True)
            # Some programs end a complete file this way, and a cut in the last cell looks the same.
            warnings.append(
                f"no line break ends {row.location}, so check that its last cell is complete"
            )
        if row.values.get("created") and not row.error:
            fewest_cells = min(fewest_cells, len(table_row.cells))
        yield row


def cut_short(location: str) -> SourceError:
    return SourceError(
        f"{location}: the file stops inside this row, so it was cut short; "
        "save it again or, if the row is complete, end it with a line break"
    )


def _find_layout(start: str) -> _Layout:
    """Choose the line and delimiter that give a title column and the most other known columns."""
    best = None
    most_fields = 0
    for index, line in enumerate(start.split("\n", _HEADER_SEARCH_LINES)[:_HEADER_SEARCH_LINES]):
        for delimiter in _DELIMITERS:
            [cells] = csv.reader(
                [line[:_MAX_HEADER_LENGTH]], delimiter=delimiter, skipinitialspace=True
            )
            fields = by_field(dict.fromkeys(cells))
            if "title" in fields and len(fields) > most_fields:
                table = start.split("\n", index)[-1]
                has_spaces = f"{delimiter} " in line or f'{delimiter} "' in table
                best = _Layout(lines_above=index, delimiter=delimiter, has_spaces=has_spaces)
                most_fields = len(fields)
    if best is None:
        raise SourceError(
            "there is no JSON, and no header with a title column in the first "
            f"{_HEADER_SEARCH_LINES} lines; add one, such as "
            "number,title,body,state,created_at,closed_at"
        )
    return best


def _parse(pieces: Iterable[str], layout: _Layout) -> Iterator[_TableRow]:
    """Yield the header and each row under it."""
    row_lines: list[str] = []  # the text of the row that is being read

    def lines() -> Iterator[str]:
        length = 0
        for line in islice(_whole_lines(pieces), layout.lines_above, None):
            length = len(line) + (length if row_lines else 0)
            _check_length(length)
            row_lines.append(line)
            yield line

    csv.field_size_limit(files.MAX_FILE_BYTES)  # an issue's body can exceed the default limit
    reader = csv.reader(
        lines(), delimiter=layout.delimiter, skipinitialspace=layout.has_spaces, strict=True
    )
    for number in count(layout.lines_above + 1):
        location = f"row {number}"
        row_lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield _badly_quoted_row(location, "".join(row_lines), layout.delimiter)
        else:
            yield _TableRow(location, cells, "".join(row_lines))


def _badly_quoted_row(location: str, text: str, delimiter: str) -> _TableRow:
    """A row that `csv` rejected. Raises if it is not clear where the next row starts."""
    if text.count('"') % 2:
        raise SourceError(
            f"{location}: the quoting is broken, or the file was cut short; "
            f"save it again, or {_QUOTING_REMEDY}"
        )
    # The row is never imported. These rough cells only show which issue it is about.
    cells = text.replace('"', "").split(delimiter)
    return _TableRow(location, cells, text, error=f"the quoting is broken; {_QUOTING_REMEDY}")


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Join the pieces of long lines, since `csv` takes the end of a string for a line break."""
    line = ""
    for piece in pieces:
        line += piece
        _check_length(len(line))
        if line.endswith("\n"):
            yield line
            line = ""
    if line:
        yield line


def _check_length(length: int) -> None:
    if length > files.MAX_ROW_LENGTH:
        raise SourceError(
            f"a row is over {files.MAX_ROW_LENGTH:,} characters long; {_QUOTING_REMEDY}"
        )


def _column_names(header: _TableRow) -> list[str]:
    if header.error:
        raise SourceError(f"{header.location}: {header.error}")
    if header.lacks_line_break:
        raise cut_short(header.location)
    seen = set()
    for column in header.cells:
        match = field_of(column)
        if match and match in seen:
            raise SourceError(f"two columns are called {column.strip()!r}; remove or rename one")
        seen.add(match)
    return header.cells


def _match_to_columns(row: _TableRow, columns: list[str], delimiter: str) -> SavedRow:
    # Some programs leave out the empty cells at the end of a row.
    padding = [""] * (len(columns) - len(row.cells))
    values = by_field(dict(zip(columns, row.cells + padding, strict=False)))
    if not row.error and _is_note(row, values):
        return SavedRow(location=row.location, values={}, is_note=True)

    error = row.error
    if not error and _filled(row.cells[len(columns) :]):
        error = "it has more cells than the header; quote its text"
    # An unclosed quote pulls the next row into a cell, and that row may be a tracked issue.
    cells = re.split(f'["\n{delimiter}]', row.text) if error else row.cells
    titles = tuple(cell[:_MAX_TITLE_LENGTH] for cell in cells)
    return SavedRow(location=row.location, values=values, possible_titles=titles, error=error)


def _is_note(row: _TableRow, values: dict[str, str]) -> bool:
    """Whether it is a line such as "Total: 12", with too little in it to be a damaged issue."""
    if _is_total(row) and not values.get("created"):
        return True
    filled = _filled(row.cells)
    first = filled[0].strip()
    looks_like_a_number = first.lstrip("#").isdecimal()
    looks_like_a_title = first.split()[0].isupper()
    return len(filled) == 1 and not looks_like_a_number and not looks_like_a_title


def _is_total(row: _TableRow) -> bool:
    first = _filled(row.cells)[0]
    return first.strip().lower().startswith(("total", "sum", "count"))


def _is_footer(row: SavedRow) -> bool:
    """Whether a short last row is a note, and not the start of an issue that was cut off."""
    return row.is_note or row.values.get("number", "").strip()[:1].isalpha()


def _lacks_only_last_cell(row: _TableRow, columns: list[str]) -> bool:
    """Whether it is one cell short and its title is complete. A cut title could hide a prefix."""
    if len(row.cells) != len(columns) - 1:
        return False
    return "title" in by_field(dict.fromkeys(columns[:-2]))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]
