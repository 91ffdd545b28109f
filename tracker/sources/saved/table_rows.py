"""Issues from CSV or TSV, whatever stands above the header."""

import csv
import io
import sys
from collections.abc import Iterator
from typing import NamedTuple

from tracker.errors import SourceError
from tracker.sources.saved.fields import Row, by_field, field_of

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines


class _Header(NamedTuple):
    known: int
    delimiter: str
    line: int


def read(text: str) -> list[Row]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    header = _find_header(text)
    records = _records(text.split("\n", header.line)[-1], header)
    _, names = next(records)
    _check_unique(names)
    return [
        _row(number, names, cells)
        for number, cells in records
        if any(map(str.strip, cells)) and cells != names
    ]


def _find_header(text: str) -> _Header:
    """The line and delimiter that give a title column, and the most other known columns."""
    found = []
    for index, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            if "title" in (fields := by_field(dict.fromkeys(cells))):
                found.append(_Header(len(fields), delimiter, index))
    if not found:
        raise SourceError(
            f"there is no JSON, and no header with a title column in the first {_HEADER_WITHIN} "
            "lines; add one, such as number,title,body,state,created_at,closed_at"
        )
    return max(found, key=lambda header: header.known)


def _records(text: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each record with its row number, as a spreadsheet counts them."""
    spaced = f'{header.delimiter} "' in text or f"{header.delimiter} " in text.partition("\n")[0]
    reader = csv.reader(
        io.StringIO(text), delimiter=header.delimiter, skipinitialspace=spaced, strict=True
    )
    number = header.line
    try:
        for number, cells in enumerate(reader, start=header.line + 1):
            yield number, cells
    except csv.Error as error:
        cure = 'close every quote, and write a quote inside a cell as ""'
        raise SourceError(f"row {number + 1}: the quoting is broken ({error}); {cure}") from None


def _check_unique(names: list[str]) -> None:
    found = [(field_of(name), name) for name in names]
    for index, (match, name) in enumerate(found):
        if match and any(match == other for other, _ in found[:index]):
            raise SourceError(f"two columns are called {name.strip()!r}; remove or rename one")


def _row(number: int, names: list[str], cells: list[str]) -> Row:
    filled = [cell for cell in cells if cell.strip()]
    padded = cells + [""] * (len(names) - len(cells))
    values = by_field(dict(zip(names, padded, strict=False)))
    if _is_note(filled, values):
        return Row(f"row {number}", {}, is_note=True)
    if any(map(str.strip, cells[len(names) :])):
        raise SourceError(f"row {number}: it has more cells than the header; quote its text")
    return Row(f"row {number}", values)


def _is_note(filled: list[str], values: dict[str, str]) -> bool:
    """A line such as "Total: 12", which has too little in it to be a damaged issue."""
    first = filled[0].strip()
    is_total = first.lower().startswith(("total", "sum", "count")) and not values.get("created")
    could_be_issue = first.lstrip("#").isdecimal() or first.split()[0].isupper()
    return is_total or (len(filled) == 1 and not could_be_issue)
