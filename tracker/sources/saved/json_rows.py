"""Issues from JSON: lists, search replies, JSON Lines, and pages joined end to end."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tracker.errors import SourceError
from tracker.sources.saved.fields import Row, by_field
from tracker.text import shorten

DEEPEST = 50
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e]++|(?:#|//|```)[^\n]*+)*+")  # remarks and fences too
_WRAPPERS = ("items", "data", "repository", "search", "issues", "nodes", "value")
_TOO_DEEP = f"the JSON is nested over {DEEPEST} levels deep; save the issues alone"


def looks_like_json(text: str) -> bool:
    return bool(re.match(_BETWEEN.pattern + r"(?:\{|\[\s*(?:[\[\]{]|$))", text))


def read(text: str, warnings: list[str]) -> list[Row]:
    items = [item for document in _documents(text) for item in _issues(document, warnings)]
    # REST's "id" is not the issue's number.
    return [
        Row(f"item {position}", by_field({k: v for k, v in item.items() if k != "id"}))
        for position, item in enumerate(items, start=1)
    ]


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise SourceError(f"{place}: the JSON is broken ({error.msg}); save it again") from None
        except RecursionError:
            raise SourceError(_TOO_DEEP) from None
        except ValueError:
            raise SourceError("the JSON holds a number of absurd length; save it again") from None
        _check_depth(document)
        yield document


def _check_depth(document: Any) -> None:
    level = [document]
    for _ in range(DEEPEST + 1):
        containers = [x for x in level if isinstance(x, dict | list)]
        if not containers:
            return
        level = [y for x in containers for y in (x.values() if isinstance(x, dict) else x)]
    raise SourceError(_TOO_DEEP)


def _issues(value: Any, warnings: list[str]) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _issues(item, warnings)
    elif not isinstance(value, dict):
        raise SourceError(f"{shorten(repr(value), 40)} stands where an issue should; save it again")
    elif "title" in value:
        yield value
    elif said := value.get("message") or value.get("errors"):
        raise SourceError(
            f"there is an error from GitHub ({shorten(str(said), 80)}); save it again"
        )
    elif wrapper := next(
        (key for key in _WRAPPERS if key in value and "number" not in value), None
    ):
        if value.get("incomplete_results"):
            warnings.append("GitHub marked a search in it as incomplete")
        yield from _issues(value[wrapper], warnings)
    else:
        yield value
