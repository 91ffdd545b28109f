"""Issues from JSON: lists, search replies, JSON Lines, and pages joined end to end."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tracker.errors import SourceError
from tracker.sources.saved.fields import Row, by_field
from tracker.text import shorten

DEEPEST = 50
# What may stand around documents: space, commas, record separators, remarks and Markdown fences.
_GAP = re.compile(r"(?:[\s,\ufeff\x1e]++|(?:#|//|```)[^\n]*+)*+")
# An object, or a list that is empty or starts with a list or an object. "[Note]" is neither.
_START = re.compile(r"\{|\[\s*(?:[\[\]{]|$)")
# The keys under which REST, GraphQL and PowerShell put the issues.
_WRAPPERS = ("items", "data", "repository", "search", "issues", "nodes", "value")
_TOO_DEEP = f"the JSON is nested over {DEEPEST} levels deep; save the issues alone"


def looks_like_json(text: str) -> bool:
    return _START.match(text, _skip_gap(text, 0)) is not None


def read(text: str, warnings: list[str]) -> list[Row]:
    """A row for each issue in the text. What the user should know is added to `warnings`."""
    rows: list[Row] = []
    for document in _documents(text):
        for item in _issues(document, warnings):
            item.pop("id", None)  # GitHub's own, and not the issue's number
            rows.append(Row(place=f"item {len(rows) + 1}", values=by_field(item)))
    return rows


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
            raise SourceError(f"{place}: the JSON is broken ({error.msg}); save it again") from None
        except RecursionError:
            raise SourceError(_TOO_DEEP) from None
        except ValueError:
            raise SourceError("the JSON holds a number of absurd length; save it again") from None
        _check_depth(document)
        yield document
        start = _skip_gap(text, end)


def _check_depth(value: Any, depth: int = 1) -> None:
    if not isinstance(value, dict | list):
        return
    if depth > DEEPEST:
        raise SourceError(_TOO_DEEP)
    children = value.values() if isinstance(value, dict) else value
    for child in children:
        _check_depth(child, depth + 1)


def _issues(value: Any, warnings: list[str]) -> Iterator[dict[str, Any]]:
    """The issues in a value, however it wraps them."""
    if isinstance(value, list):
        for item in value:
            yield from _issues(item, warnings)
        return
    if not isinstance(value, dict):
        raise SourceError(f"{shorten(repr(value), 40)} stands where an issue should; save it again")
    if "title" in value:
        yield value
        return
    github_error = value.get("message") or value.get("errors")
    if github_error:
        said = shorten(str(github_error), 80)
        raise SourceError(f"there is an error from GitHub ({said}); save it again")
    wrappers = [key for key in _WRAPPERS if key in value]
    if not wrappers or "number" in value:
        yield value  # an issue whose title is missing, or has another name
        return
    if value.get("incomplete_results"):
        warnings.append("GitHub marked a search in it as incomplete")
    yield from _issues(value[wrappers[0]], warnings)
