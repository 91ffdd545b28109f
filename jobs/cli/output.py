"""Writes to the terminal: data to standard output, and everything else to standard error."""

import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from tracker.formats import to_csv, to_json
from tracker.text import one_line

_WIDEST_COLUMN = 44  # a longer cell shifts the rest of its own row only


class Format(StrEnum):
    """The values of `--format`."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"


class LogHandler(logging.Handler):
    """Logs to `sys.stderr`, which is looked up each time because a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print_stderr(self.format(record))


def print_stderr(text: str) -> None:
    """Print a message, without the escape codes that untrusted text may contain."""
    lines = [one_line(line) for line in text.split("\n")]
    print("\n".join(lines), file=sys.stderr, flush=True)


def say(*lines: str) -> None:
    """Print each text as exactly one line of standard output."""
    write("".join(f"{one_line(line)}\n" for line in lines))


def write(text: str) -> None:
    """Write to standard output, escaping what its encoding cannot hold."""
    encoding = sys.stdout.encoding or "utf-8"
    printable = text.encode(encoding, "backslashreplace").decode(encoding)
    sys.stdout.write(printable)
    sys.stdout.flush()


def emit(rows: Sequence[Any], row_type: Any, form: Format, show: Callable[[], None]) -> None:
    """Print a report's rows in the chosen format. `show` prints them as a table."""
    if form is Format.JSON:
        write(to_json(rows, list[row_type]))
    elif form is Format.CSV:
        write(to_csv(rows, row_type))
    else:
        show()


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], indent: str = "") -> None:
    """Print plain columns. Each row is one line and nothing is cut, so names can be grepped."""
    body = []
    for row in rows:
        body.append([_cell(value) for value in row])
    if not body:
        return
    all_rows = [[name.upper() for name in header], *body]

    widths = []
    for column in zip(*all_rows, strict=True):
        longest = max(len(cell) for cell in column)
        widths.append(min(longest, _WIDEST_COLUMN))

    lines = []
    for cells in all_rows:
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append(indent + "  ".join(padded).rstrip())
    say(*lines)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, tuple | list):
        return ", ".join(str(item) for item in value)
    return str(value)
