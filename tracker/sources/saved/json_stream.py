"""Issues from JSON that is too large to hold, one at a time."""

import re
import string
from collections.abc import Iterable, Iterator
from typing import Any

import ijson

from tracker.errors import SourceError
from tracker.sources.saved import files
from tracker.sources.saved.json_shapes import (
    DEEPEST,
    TOO_DEEP,
    WRAPPERS,
    Item,
    SearchNotes,
    is_issue,
    issues_in,
)

_Event = tuple[str, Any]  # ijson's name for a token, and its value
_ESCAPE_CHARACTERS = "\\u" + string.hexdigits
# An escaped backslash and a whole pair are matched too, so that no part of them is taken for half.
_SURROGATE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2}))",
    re.IGNORECASE,
)


def _without_half_pairs(blocks: Iterable[str]) -> Iterator[str]:
    """The text with U+FFFD for each lone surrogate escape, which ijson refuses or garbles."""
    waiting = ""  # the end of a block, which may be the start of an escape
    for block in blocks:
        text = waiting + block
        end = len(text.rstrip(_ESCAPE_CHARACTERS)) or len(text)
        waiting = text[end:]
        yield _SURROGATE.sub(lambda match: "\ufffd" if match["half"] else match[0], text[:end])
    if waiting:
        yield waiting


class IssueStream:
    """Builds each issue from the parser's events, but never the lists that hold the issues."""

    def __init__(self, blocks: Iterable[str], notes: SearchNotes) -> None:
        self._notes = notes
        self._events = self._parse(_without_half_pairs(blocks))
        self._issues_read = 0

    def __iter__(self) -> Iterator[Item]:
        for event in self._events:
            for issue in self._issues(event, depth=1):
                self._issues_read += 1
                yield issue

    def _parse(self, blocks: Iterable[str]) -> Iterator[_Event]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True, use_float=True)
        since_last_issue = 0  # characters
        try:
            for block in blocks:
                issues_before = self._issues_read
                parser.send(block.encode())
                yield from events
                events.clear()
                since_last_issue += len(block)
                if self._issues_read > issues_before:
                    since_last_issue = 0
                if since_last_issue > files.LONGEST_ROW:
                    raise SourceError(
                        f"item {self._issues_read + 1} is over {files.LONGEST_ROW:,} characters "
                        "long; save the issues alone"
                    )
            parser.close()
        except (ijson.JSONError, UnicodeDecodeError) as error:
            yield from events  # those before the fault, so that the message can place it
            raise self._broken(error) from None
        yield from events

    def _broken(self, error: Exception) -> SourceError:
        cause = str(error).partition("\n")[0]  # the other lines quote the file
        return SourceError(
            f"item {self._issues_read + 1}: the JSON is broken or cut short ({cause}); "
            "save it again or, if it is whole but not strict JSON (as with NaN), "
            f"split it into files of under {files.LARGEST_READ_WHOLE // 2**20} MB"
        )

    def _issues(self, first: _Event, depth: int) -> Iterator[Item]:
        """The issues in the value that starts with this event."""
        kind, value = first
        if kind == "start_array":
            for event in self._elements(depth):
                if event[0] == "null":
                    self._notes.nulls += 1
                else:
                    yield from self._issues(event, depth + 1)
            return
        if kind == "start_map":
            value = {}
            issues_before = self._issues_read
            yield from self._fill(value, depth)
            if is_issue(value) and self._issues_read > issues_before:
                raise SourceError("an issue holds a list of other issues; save the issues alone")
        yield from issues_in(value, self._notes)

    def _fill(self, members: Item, depth: int) -> Iterator[Item]:
        """Read an object into `members`. The issues that it wraps are yielded instead of kept."""
        for key in self._keys(depth):
            event = next(self._events)
            may_wrap = key in WRAPPERS and not is_issue(members)
            if may_wrap and event[0] == "start_array":
                members[key] = []
                yield from self._issues(event, depth + 1)
            elif may_wrap and event[0] == "start_map":
                members[key] = {}
                yield from self._fill(members[key], depth + 1)
            else:
                members[key] = self._value(event, depth + 1)

    def _value(self, first: _Event, depth: int) -> Any:
        """The whole value that starts with this event."""
        kind, value = first
        if kind == "start_array":
            return [self._value(event, depth + 1) for event in self._elements(depth)]
        if kind == "start_map":
            return {key: self._value(next(self._events), depth + 1) for key in self._keys(depth)}
        return value

    def _elements(self, depth: int) -> Iterator[_Event]:
        """The first event of each element of the list that has just begun."""
        if depth > DEEPEST:
            raise SourceError(TOO_DEEP)
        for event in self._events:
            if event[0] == "end_array":
                return
            yield event

    def _keys(self, depth: int) -> Iterator[str]:
        """Each key of the object that has just begun."""
        if depth > DEEPEST:
            raise SourceError(TOO_DEEP)
        for kind, key in self._events:
            if kind == "end_map":
                return
            yield key
