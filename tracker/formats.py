"""Reports as JSON and CSV. A report is a dataclass, or a list of them."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from tracker.records import INTERNAL
from tracker.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def plain(value: object, shape: Any = None) -> Any:
    """The value as plain JSON types. A list needs its `shape`, such as `list[TargetRow]`."""
    shape = shape or type(value)
    return _adapter(shape).dump_python(value, mode="json")


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    """Building one takes longer than most reports take to write."""
    return TypeAdapter(shape)


def to_json(value: object, shape: Any = None) -> str:
    return json.dumps(plain(value, shape), indent=2) + "\n"


def columns(row_type: Any) -> list[str]:
    """The fields of a report's row that users see."""
    return [field.name for field in fields(row_type) if field.metadata != INTERNAL]


def to_csv(rows: Sequence[Any], row_type: Any) -> str:
    """A report's rows, under a header of their columns."""
    return write_csv(plain(list(rows), list[row_type]), columns(row_type))


def write_csv(rows: Iterable[Mapping[str, Any]], header: list[str]) -> str:
    """Write rows of plain JSON types as CSV that is safe to open in a spreadsheet."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(_cell(row[name]) for name in header)
    return output.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = printable(value)
    # The apostrophe keeps a spreadsheet from running the text as a formula.
    if text.lstrip().startswith(_FORMULA_STARTS):
        return f"'{text}"
    return text
