"""Reports as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from typing import Any

from tracker.times import iso


def columns(row_type: Any) -> list[str]:
    """A field whose name starts with an underscore is internal."""
    return [field.name for field in fields(row_type) if not field.name.startswith("_")]


def plain(value: Any) -> Any:
    """The value in JSON's own types."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return iso(value) if isinstance(value, datetime) else value.isoformat()
    if is_dataclass(value):
        return {name: plain(getattr(value, name)) for name in columns(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]


def to_json(value: Any) -> str:
    return json.dumps(plain(value), indent=2) + "\n"


def to_csv(rows: Iterable[Any], header: list[str]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_cell(row[name]) for name in header] for row in map(plain, rows))
    return out.getvalue()


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if isinstance(value, str) and value.lstrip()[:1] in set("=+-@"):
        return f"'{value}"
    return value
