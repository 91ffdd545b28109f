"""Issues from CSV or TSV, whatever stands above the header."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass

from tracker.errors import SourceError
from tracker.sources.saved.fields import Row, by_field, field_of
from tracker.sources.saved.files import LARGEST

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_LONGEST_HEADER = 10_000  # characters


@dataclass(frozen=True, slots=True)
class _Header:
    """A line that could be the table's header, when split at this delimiter."""

    lines_above: int
    delimiter: str
    known_columns: int


@dataclass(frozen=True, slots=True)
class _Record:
    """The cells of one row."""

    number: int  # as a spreadsheet counts rows
    cells: list[str]


def read(text: str) -> list[Row]:
    """The rows under the header, but for blank ones and repeats of the header."""
    csv.field_size_limit(LARGEST)  # an issue's body can be longer than the default allows
    records = _records(text, _find_header(text))
    columns = next(records).cells
    _check_unique(columns)
    rows = []
    for record in records:
        if _filled(record.cells) and record.cells != columns:
            rows.append(_row(record, columns))
    return rows


def _find_header(text: str) -> _Header:
    """The line and delimiter that give a title column, and the most other known columns."""
    first_lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    candidates = []
    for index, line in enumerate(first_lines):
        for delimiter in _DELIMITERS:
            start = line[:_LONGEST_HEADER]
            reader = csv.reader([start], delimiter=delimiter, skipinitialspace=True)
            fields = by_field(dict.fromkeys(next(reader, [])))
            if "title" in fields:
                header = _Header(lines_above=index, delimiter=delimiter, known_columns=len(fields))
                candidates.append(header)
    if not candidates:
        raise SourceError(
            f"there is no JSON, and no header with a title column in the first {_HEADER_WITHIN} "
            "lines; add one, such as number,title,body,state,created_at,closed_at"
        )
    return max(candidates, key=lambda header: header.known_columns)


def _records(text: str, header: _Header) -> Iterator[_Record]:
    """The header's record, and each one under it."""
    table = text.split("\n", header.lines_above)[-1]
    header_line = table.partition("\n")[0]
    # People who type a table put a space after each delimiter.
    is_spaced = f"{header.delimiter} " in header_line or f'{header.delimiter} "' in table
    reader = csv.reader(
        io.StringIO(table), delimiter=header.delimiter, skipinitialspace=is_spaced, strict=True
    )
    number = header.lines_above + 1
    try:
        for cells in reader:
            yield _Record(number=number, cells=cells)
            number += 1
    except csv.Error as error:
        cure = 'close every quote, and write a quote inside a cell as ""'
        raise SourceError(f"row {number}: the quoting is broken ({error}); {cure}") from None


def _check_unique(columns: list[str]) -> None:
    taken = set()
    for column in columns:
        match = field_of(column)
        if match is None:
            continue
        if match in taken:
            raise SourceError(f"two columns are called {column.strip()!r}; remove or rename one")
        taken.add(match)


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _row(record: _Record, columns: list[str]) -> Row:
    place = f"row {record.number}"
    # Some programs leave out the empty cells at the end of a row.
    padding = [""] * (len(columns) - len(record.cells))
    values = by_field(dict(zip(columns, record.cells + padding, strict=False)))
    if _is_note(record, values):
        return Row(place=place, values={}, is_note=True)
    surplus = record.cells[len(columns) :]
    if _filled(surplus):
        raise SourceError(f"{place}: it has more cells than the header; quote its text")
    return Row(place=place, values=values)


def _is_note(record: _Record, values: dict[str, str]) -> bool:
    """Whether it is a line such as "Total: 12", with too little in it to be a damaged issue."""
    filled = _filled(record.cells)
    first = filled[0].strip()
    if first.lower().startswith(("total", "sum", "count")) and not values.get("created"):
        return True
    looks_like_a_number = first.lstrip("#").isdecimal()
    looks_like_a_title = first.split()[0].isupper()
    return len(filled) == 1 and not looks_like_a_number and not looks_like_a_title
