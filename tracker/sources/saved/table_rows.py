"""Issues from CSV or TSV, whatever stands above the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from tracker.errors import SourceError
from tracker.sources.saved import files
from tracker.sources.saved.fields import Row, by_field, field_of

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_LONGEST_HEADER = 10_000  # characters
_LONGEST_TITLE = 256  # GitHub's limit
_QUOTING_CURE = 'close every quote, and write a quote inside a cell as ""'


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
    text: str  # as the file has it
    damage: str = ""

    @property
    def is_unended(self) -> bool:
        """Whether the file stops in it, with no line break."""
        return not self.text.endswith("\n")


class _Lines:
    """The lines of a text. It keeps those of the current row, which may need a second reading."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._length = 0
        self.of_row: list[str] = []
        self.ran_out = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = next(self._lines, None)
        if line is None:
            self.ran_out = True
            raise StopIteration
        self.of_row.append(line)
        self._length += len(line)
        _check_length(self._length)
        return line

    def start_row(self) -> None:
        self.of_row = []
        self._length = 0


def read(text: files.Text, warnings: list[str]) -> Iterator[Row]:
    """The rows under the header, but for blank ones and repeats of the header."""
    csv.field_size_limit(files.LARGEST)  # an issue's body can be longer than the default allows
    header = _find_header(text.start)
    records = _records(text, header)
    heading = next(records)
    _check_heading(heading)
    columns = heading.cells
    for record in records:
        if not _filled(record.cells) or record.cells == columns:
            continue
        row = _row(record, columns, header.delimiter)
        if record.is_unended and not (row.is_note and _is_total(record)):
            if len(record.cells) < len(columns):
                raise _cut_short(record)
            # Some programs end a whole file so, and a cut in the last cell looks the same.
            warnings.append(f"no line break ends {row.place}, so check that its last cell is whole")
        yield row


def _cut_short(record: _Record) -> SourceError:
    return SourceError(
        f"row {record.number}: the file stops inside this row, so it was cut short; "
        "save it again or, if the row is whole, end it with a line break"
    )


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


def _records(text: files.Text, header: _Header) -> Iterator[_Record]:
    """The header's record, and each one under it."""
    delimiter = header.delimiter
    table_start = text.start.split("\n", header.lines_above)[-1]
    header_line = table_start.partition("\n")[0]
    # People who type a table put a space after each delimiter.
    is_spaced = f"{delimiter} " in header_line or f'{delimiter} "' in table_start
    lines = _Lines(islice(_split(text.blocks), header.lines_above, None))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    number = header.lines_above
    while True:
        number += 1
        lines.start_row()
        damage = ""
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            damage = f"the quoting is broken ({error}); {_QUOTING_CURE}"
            # A forgiving reading shows where the row ends, and whether it matters.
            again = chain(lines.of_row.copy(), lines)
            cells = next(csv.reader(again, delimiter=delimiter, skipinitialspace=is_spaced))
            if lines.ran_out:
                raise SourceError(
                    f"row {number}: the quoting is broken, or the file was cut short; "
                    f"save it again, or {_QUOTING_CURE}"
                ) from None
        yield _Record(number=number, cells=cells, text="".join(lines.of_row), damage=damage)


def _split(blocks: Iterable[str]) -> Iterator[str]:
    """Each line, with its line break if it has one."""
    unfinished = ""
    for block in blocks:
        *lines, unfinished = (unfinished + block).split("\n")
        for line in lines:
            yield line + "\n"
        _check_length(len(unfinished))
    if unfinished:
        yield unfinished


def _check_length(length: int) -> None:
    if length > files.LONGEST_ROW:
        raise SourceError(f"a row is over {files.LONGEST_ROW:,} characters long; {_QUOTING_CURE}")


def _check_heading(heading: _Record) -> None:
    if heading.damage:
        raise SourceError(f"row {heading.number}: {heading.damage}")
    if heading.is_unended:
        raise _cut_short(heading)
    taken = set()
    for column in heading.cells:
        match = field_of(column)
        if match is None:
            continue
        if match in taken:
            raise SourceError(f"two columns are called {column.strip()!r}; remove or rename one")
        taken.add(match)


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _row(record: _Record, columns: list[str], delimiter: str) -> Row:
    place = f"row {record.number}"
    # Some programs leave out the empty cells at the end of a row.
    padding = [""] * (len(columns) - len(record.cells))
    values = by_field(dict(zip(columns, record.cells + padding, strict=False)))
    if not record.damage and _is_note(record, values):
        return Row(place=place, values={}, is_note=True)

    damage = record.damage
    if not damage and _filled(record.cells[len(columns) :]):
        damage = "it has more cells than the header; quote its text"
    cells = record.cells
    if damage:
        # A quote that was left open swallows the next row, which may be one that matters.
        cells = re.split(f'["\n{delimiter}]', record.text)
    starts = tuple(cell[:_LONGEST_TITLE] for cell in cells)
    return Row(place=place, values=values, cells=starts, damage=damage)


def _is_note(record: _Record, values: dict[str, str]) -> bool:
    """Whether it is a line such as "Total: 12", with too little in it to be a damaged issue."""
    if _is_total(record) and not values.get("created"):
        return True
    filled = _filled(record.cells)
    first = filled[0].strip()
    looks_like_a_number = first.lstrip("#").isdecimal()
    looks_like_a_title = first.split()[0].isupper()
    return len(filled) == 1 and not looks_like_a_number and not looks_like_a_title


def _is_total(record: _Record) -> bool:
    first = _filled(record.cells)[0]
    return first.strip().lower().startswith(("total", "sum", "count"))
