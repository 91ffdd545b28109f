"""Issues from JSON: lists, search replies, JSON Lines, and pages joined end to end."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tracker.errors import SourceError
from tracker.sources.saved.fields import Row, by_field
from tracker.sources.saved.files import Text
from tracker.sources.saved.json_shapes import DEEPEST, TOO_DEEP, Item, SearchNotes, issues_in
from tracker.sources.saved.json_stream import IssueStream

# What may stand around documents: space, commas, record separators, remarks and Markdown fences.
_GAP = re.compile(r"(?:[\s,\ufeff\x1e]++|(?:#|//|```)[^\n]*+)*+")
# An object, or a list that is empty or starts with a list or an object. "[Note]" is neither.
_START = re.compile(r"\{|\[\s*(?:[\[\]{]|$)")


def looks_like_json(text: str) -> bool:
    return _START.match(text, _skip_gap(text, 0)) is not None


def read(text: Text, warnings: list[str], notes: SearchNotes) -> Iterator[Row]:
    """A row for each issue in the text. What the user should know is added to `warnings`."""
    for item in _items(text, notes):
        notes.add_issue(item)
        item.pop("id", None)  # GitHub's own, and not the issue's number
        yield Row(place=f"item {notes.issues}", values=by_field(item))
    warnings.extend(notes.warnings())


def _items(text: Text, notes: SearchNotes) -> Iterator[Item]:
    if text.is_streamed:
        yield from IssueStream(text.blocks, notes)
        return
    for document in _documents(text.start):
        yield from issues_in(document, notes)


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    assert gap, "a gap may be empty, so there is always one"
    return gap.end()


def _documents(text: str) -> Iterator[Any]:
    """Each of the JSON documents that follow one another in the text."""
    decoder = json.JSONDecoder(strict=False)  # lets a string hold a raw line break
    start = _skip_gap(text, 0)
    while start < len(text):
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            fault = f"the JSON is broken or cut short ({error.msg})"
            raise SourceError(f"{place}: {fault}; save it again") from None
        except RecursionError:
            raise SourceError(TOO_DEEP) from None
        except ValueError:
            raise SourceError("the JSON holds a number of absurd length; save it again") from None
        _check_depth(document)
        yield document
        start = _skip_gap(text, end)


def _check_depth(value: Any, depth: int = 1) -> None:
    if not isinstance(value, dict | list):
        return
    if depth > DEEPEST:
        raise SourceError(TOO_DEEP)
    children = value.values() if isinstance(value, dict) else value
    for child in children:
        _check_depth(child, depth + 1)
