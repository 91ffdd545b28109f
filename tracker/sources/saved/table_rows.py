"""Issues from CSV or TSV, whatever stands above the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from tracker.errors import SourceError
from tracker.sources.saved import files
from tracker.sources.saved.fields import Row, by_field, field_of
from tracker.text import shorten

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_LONGEST_HEADER = 10_000  # characters
_LONGEST_TITLE = 256  # GitHub's limit
_NUMBER_OR_URL = re.compile(r"\S*?(?P<number>[0-9]{1,12})/?")
_LONGEST_URL = 300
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
        self._read_ahead: str | None = None
        self.of_row: list[str] = []
        self.ran_out = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.peek()
        self._read_ahead = None
        if line is None:
            self.ran_out = True
            raise StopIteration
        self.of_row.append(line)
        self._length += len(line)
        _check_length(self._length)
        return line

    def peek(self) -> str | None:
        """The next line, which stays unread."""
        if self._read_ahead is None:
            self._read_ahead = next(self._lines, None)
        return self._read_ahead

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
    fewest_cells = len(columns)  # of any sound row so far
    for record in records:
        if not _filled(record.cells) or record.cells == columns:
            continue
        row = _row(record, columns, header.delimiter)
        if record.is_unended and not (row.is_note and _is_total(record)):
            if len(record.cells) < fewest_cells and not _is_footer(row):
                if not _lacks_only_last_cell(record, columns):
                    raise cut_short(row.place)
                row = replace(row, may_be_cut=True)
            # Some programs end a whole file so, and a cut in the last cell looks the same.
            warnings.append(f"no line break ends {row.place}, so check that its last cell is whole")
        if row.values.get("created") and not row.damage:
            fewest_cells = min(fewest_cells, len(record.cells))
        yield row


def _is_footer(row: Row) -> bool:
    """Whether it is a remark, and not what a cut has left of an issue."""
    return row.is_note or row.values.get("number", "").strip()[:1].isalpha()


def _lacks_only_last_cell(record: _Record, columns: list[str]) -> bool:
    """Whether it is one cell short, and does not stop in its title, which could hide a prefix."""
    if len(record.cells) != len(columns) - 1:
        return False
    return "title" in by_field(dict.fromkeys(columns[:-2]))


def cut_short(place: str) -> SourceError:
    return SourceError(
        f"{place}: the file stops inside this row, so it was cut short; "
        "save it again or, if the row is whole, end it with a line break"
    )


def _find_header(text: str) -> _Header:
    """The line and delimiter that give a title column, and the most other known columns."""
    first_lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    candidates = []
    for index, line in enumerate(first_lines):
        for delimiter in _DELIMITERS:
            fields = by_field(dict.fromkeys(_cells_of(line, delimiter)))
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
    number_column = _number_column(header_line, delimiter)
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
            if number_column is not None:
                damage += _finish_broken_row(lines, delimiter, number_column)
        yield _Record(number=number, cells=cells, text="".join(lines.of_row), damage=damage)


def _cells_of(line: str, delimiter: str) -> list[str]:
    """The cells at the start of one line, read forgivingly."""
    reader = csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True)
    return next(reader, [])


def _number_column(header_line: str, delimiter: str) -> int | None:
    """The column that has an issue's number on its row's first line, so before any body."""
    for index, column in enumerate(_cells_of(header_line, delimiter)):
        match = field_of(column)
        if match and match.name == "body":
            break
        if match and match.name in ("number", "id", "url"):
            return index
    return None


def _finish_broken_row(lines: _Lines, delimiter: str, number_column: int) -> str:
    """Read on to the next issue, since a stray quote ends a body early.

    Returns a remark on any issues that the row has swallowed instead.
    """
    swallowed = []
    for line in lines.of_row[1:]:
        number = _number_in(line, delimiter, number_column)
        if number:
            swallowed.append(f"#{number}")
    while not _number_in(lines.peek() or "", delimiter, number_column):
        if next(lines, None) is None:
            break
    if not swallowed:
        return ""
    return f" (the row has swallowed {shorten(', '.join(swallowed), 200)})"


def _number_in(line: str, delimiter: str, number_column: int) -> str | None:
    """The number of the issue whose row this line seems to start."""
    cells = _cells_of(line, delimiter)
    if len(cells) < 2 or len(cells) <= number_column:
        return None
    match = _NUMBER_OR_URL.fullmatch(cells[number_column].strip()[:_LONGEST_URL])
    return match["number"] if match else None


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
        raise cut_short(f"row {heading.number}")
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
