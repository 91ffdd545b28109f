"""Writing to the terminal: data to standard output, all else to standard error."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from typing import Any

from tracker.formats import to_csv, to_json
from tracker.text import one_line


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


class LogHandler(logging.Handler):
    """Looks up standard error each time, because a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        print_stderr(self.format(record))


def print_stderr(text: str) -> None:
    print(*map(one_line, text.split("\n")), sep="\n", file=sys.stderr, flush=True)


def say(*lines: str) -> None:
    write("".join(f"{one_line(line)}\n" for line in lines))


def write(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


def emit(rows: Sequence[Any], row_type: Any, form: Format, show: Callable[[], None]) -> None:
    if form is Format.TABLE:
        show()
    else:
        write(to_json(rows, list[row_type]) if form is Format.JSON else to_csv(rows, row_type))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], indent: str = "") -> None:
    """Plain columns, one line a row and nothing cut, so that names can be copied and grepped."""
    cells = [[name.upper() for name in header], *([_cell(x) for x in row] for row in rows)]
    if len(cells) > 1:
        widths = [min(max(map(len, column)), 44) for column in zip(*cells, strict=True)]
        say(*(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each repository on a terminal, and a line for each tenth elsewhere."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    parts = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn(), "issues")
    bars = progress.Progress(
        *parts, progress.TimeRemainingColumn(), console=console, transient=True
    )
    tasks: dict[str, progress.TaskID] = {}
    tenths: dict[str, int] = {}

    def draw(name: str, done: int, total: int) -> None:
        if name not in tasks:
            bars.start()
            tasks[name] = bars.add_task(name)
        bars.update(tasks[name], completed=done, total=total)

    def log(name: str, done: int, total: int) -> None:
        if tenths.get(name) != (tenth := 10 * done // max(total, 1)):
            tenths[name] = tenth
            print_stderr(f"{name}: looked through {done:,} of {total:,} issues")

    try:
        yield draw if console.is_terminal else log
    finally:
        if tasks:
            bars.stop()
