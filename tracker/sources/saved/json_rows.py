"""Reads issues from JSON: lists, search replies, GraphQL replies, JSON Lines and joined pages."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import ijson

from tracker.errors import SourceError
from tracker.sources.saved import files
from tracker.sources.saved.rows import SavedRow, by_field
from tracker.text import plural, shorten

_Object = dict[str, Any]
_Token = tuple[str, Any]  # ijson's name for the kind of token, and its value

_MAX_DEPTH = 50
# The keys under which REST, GraphQL and PowerShell put the issues.
_WRAPPER_KEYS = ("items", "data", "repository", "search", "issues", "nodes", "value")
_TOTAL_KEYS = ("total_count", "issueCount", "totalCount")
# An object, or a list that is empty or starts with a list or an object, so not "[Draft]".
# Comments and fences above it are matched so that they get a JSON error, and not a CSV error.
_JSON_START = re.compile(r"(?:\s++|(?:#|//|```).*+)*+(?:\{|\[\s*(?:[\[\]{]|$))")
_ESCAPE_CHARACTERS = "\\u" + string.hexdigits
# Escaped backslashes and whole pairs are matched too, so that no part of them looks like a half.
_SURROGATE_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2}))",
    re.IGNORECASE,
)


@dataclass(slots=True)
class SearchCounts:
    """How many results the replies in a file report, and how many they contain."""

    total: int = 0  # the largest total that any reply reports
    is_incomplete: bool = False
    issues: int = 0
    nulls: int = 0  # GraphQL sends null for an issue that it cannot return
    first_issue: str = ""  # identifies the page

    @property
    def results(self) -> int:
        return self.issues + self.nulls

    def add_issue(self, issue: _Object) -> None:
        if not self.issues:
            self.first_issue = f"{issue.get('number')} {issue.get('title')}"
        self.issues += 1

    def add_reply(self, reply: _Object) -> None:
        if reply.get("incomplete_results"):
            self.is_incomplete = True
        for key in _TOTAL_KEYS:
            if isinstance(reply.get(key), int):
                self.total = max(self.total, reply[key])


def looks_like_json(start: str) -> bool:
    return _JSON_START.match(start) is not None


def read(lines: Iterable[str], warnings: list[str], counts: SearchCounts) -> Iterator[SavedRow]:
    """Yield a row for each issue, and add to `warnings` and `counts`."""
    for issue in _IssueParser(lines, counts):
        issue.pop("id", None)  # GitHub's internal id, not the issue's number
        yield SavedRow(location=f"item {counts.issues}", values=by_field(issue))
    if counts.is_incomplete:
        warnings.append("GitHub marked a search in it as incomplete")
    if counts.nulls:
        warnings.append(f"skipped {plural(counts.nulls, 'null')} in its list of issues")


class _IssueParser:
    """Builds one issue at a time from ijson's tokens, and never the lists that hold the issues.

    `ijson.items` cannot do this, since it needs the path to the issues in advance.
    """

    def __init__(self, lines: Iterable[str], counts: SearchCounts) -> None:
        self._counts = counts
        self._tokens = self._tokenize(_replace_lone_surrogates(lines))
        self._length = 0  # characters read since the last issue

    def __iter__(self) -> Iterator[_Object]:
        for token in self._tokens:
            for issue in self._issues(token, depth=1):
                self._counts.add_issue(issue)
                self._length = 0
                yield issue

    def _tokenize(self, lines: Iterable[str]) -> Iterator[_Token]:
        tokens = ijson.sendable_list()
        parser = ijson.basic_parse_coro(tokens, multiple_values=True, use_float=True)
        line_number = 1
        try:
            for line in lines:
                parser.send(line.encode())
                self._length += len(line)
                yield from tokens
                tokens.clear()
                if self._length > files.MAX_ROW_LENGTH:
                    raise SourceError(
                        f"item {self._counts.issues + 1} is over {files.MAX_ROW_LENGTH:,} "
                        "characters long; save only the issues"
                    )
                line_number += line.endswith("\n")
            parser.close()
        except (ijson.JSONError, UnicodeDecodeError) as error:
            yield from tokens  # count the issues before the error, for the message
            cause = str(error).partition("\n")[0].rstrip(".")  # the other lines quote the file
            raise SourceError(
                f"line {line_number}, item {self._counts.issues + 1}: the JSON is broken or cut "
                f"short ({cause}); save it again as plain JSON, with no comments, Markdown fences "
                "or NaN"
            ) from None
        yield from tokens

    def _issues(self, first: _Token, depth: int) -> Iterator[_Object]:
        """The issues in the value that starts with this token."""
        kind, value = first
        if kind == "start_array":
            for token in self._until("end_array", depth):
                if token[0] == "null":
                    self._counts.nulls += 1
                else:
                    yield from self._issues(token, depth + 1)
            return
        if kind == "start_map":
            value = {}
            issues_before = self._counts.issues
            yield from self._read_object(value, depth)
            if _is_issue(value) and self._counts.issues > issues_before:
                raise SourceError("an issue holds a list of other issues; save only the issues")
        yield from self._unwrap(value)

    def _read_object(self, members: _Object, depth: int) -> Iterator[_Object]:
        """Read an object into `members`, but yield its lists of issues and leave them empty."""
        for _, key in self._until("end_map", depth):
            token = next(self._tokens)
            may_hold_issues = key in _WRAPPER_KEYS and not _is_issue(members)
            if may_hold_issues and token[0] == "start_array":
                members[key] = []
                yield from self._issues(token, depth + 1)
            elif may_hold_issues and token[0] == "start_map":
                members[key] = {}
                yield from self._read_object(members[key], depth + 1)
            else:
                members[key] = self._value(token, depth + 1)

    def _unwrap(self, value: Any) -> Iterator[_Object]:
        """Yield a finished value if it is an issue. If it is a reply, note its errors and total."""
        if not isinstance(value, dict):
            found = shorten(repr(value), 40)
            raise SourceError(f"an issue was expected, but {found} was found; save it again")
        if "title" not in value:
            _raise_if_github_error(value)
        wrapped = [value[key] for key in _WRAPPER_KEYS if key in value]
        if _is_issue(value) or not wrapped:
            yield value  # its title may be missing, or have another name
            return
        self._counts.add_reply(value)
        for inner in list(filter(_holds_list, wrapped)) or wrapped[:1]:
            if not isinstance(inner, list):
                yield from self._unwrap(inner)

    def _value(self, first: _Token, depth: int) -> Any:
        """The whole value that starts with this token."""
        kind, value = first
        if kind == "start_array":
            return [self._value(token, depth + 1) for token in self._until("end_array", depth)]
        if kind == "start_map":
            keys = self._until("end_map", depth)
            return {key: self._value(next(self._tokens), depth + 1) for _, key in keys}
        return value

    def _until(self, end: str, depth: int) -> Iterator[_Token]:
        """The first token of each entry in the list or object that has just started."""
        if depth > _MAX_DEPTH:
            raise SourceError(
                f"the JSON is nested over {_MAX_DEPTH} levels deep; save only the issues"
            )
        for token in self._tokens:
            if token[0] == end:
                return
            yield token


def _is_issue(members: _Object) -> bool:
    return "title" in members or "number" in members


def _holds_list(value: Any) -> bool:
    """Whether a value is a list, or wraps one."""
    if isinstance(value, dict):
        return any(_holds_list(value.get(key)) for key in _WRAPPER_KEYS)
    return isinstance(value, list)


def _raise_if_github_error(reply: _Object) -> None:
    errors = reply.get("errors")
    if isinstance(errors, list):
        errors = [error for error in errors if not _explains_null_node(error)]
    if message := reply.get("message") or errors:
        quoted = shorten(str(message), 80)
        raise SourceError(f"there is an error from GitHub ({quoted}); save it again")


def _explains_null_node(error: Any) -> bool:
    path = error.get("path") if isinstance(error, dict) else None
    return isinstance(path, list) and path[-2:-1] == ["nodes"]


def _replace_lone_surrogates(pieces: Iterable[str]) -> Iterator[str]:
    """Replace the escape of half a surrogate pair with U+FFFD. ijson rejects or garbles it."""
    held_back = ""  # the end of a piece, which may be the start of an escape
    for piece in pieces:
        text = held_back + piece
        end = len(text.rstrip(_ESCAPE_CHARACTERS)) or len(text)
        held_back = text[end:]
        yield _SURROGATE_ESCAPE.sub(lambda m: "\ufffd" if m["half"] else m[0], text[:end])
    if held_back:
        yield held_back
