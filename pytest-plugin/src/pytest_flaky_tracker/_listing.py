"""The format of `quarantine.json`."""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

_VERSION = 1
_RULES = ("none", "pytorch")


class ListError(Exception):
    """The list cannot be used. The message is a clause that says why."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What one issue quarantines: a test, or a class or file of them."""

    file: str  # empty for any file
    path: tuple[str, ...]  # the classes, and then the name with its parameters
    platforms: frozenset[str]  # empty for all
    issue: int
    url: str

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file, *self.path]))


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A whole list."""

    repo: str
    rules: str
    as_of: str
    entries: list[Entry]


def parse(data: bytes) -> Listing:
    """Read all of a list, or raise ListError: half of one would look like a whole one."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise ListError("it is not JSON, or is cut short") from None

    version = _field(document, "version", int)
    rules = _field(document, "rules", str) if version == _VERSION else ""
    if rules not in _RULES:
        raise ListError("this plugin does not know its version or its rules; upgrade the plugin")
    return Listing(
        repo=_field(document, "repo", str),
        rules=rules,
        as_of=_field(document, "as_of", str),
        entries=[_entry(fields) for fields in _field(document, "tests", list)],
    )


def _entry(fields: Any) -> Entry:
    path = _words(fields, "classes")
    full_name = _field(fields, "name", str) + _field(fields, "parameters", str)
    if full_name:
        path = [*path, full_name]
    return Entry(
        file=_field(fields, "file", str),
        path=tuple(path),
        platforms=frozenset(_words(fields, "platforms")),
        issue=_field(fields, "issue", int),
        url=_field(fields, "url", str),
    )


def _field(fields: Any, key: str, kind: type[T]) -> T:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, kind):
        raise ListError(f"it is no quarantine.json: {key!r} is missing or of the wrong type")
    return value


def _words(fields: Any, key: str) -> list[str]:
    words = _field(fields, key, list)
    if not all(isinstance(word, str) for word in words):
        raise ListError(f"it is no quarantine.json: {key!r} holds something other than text")
    return words
