"""A file's text by line: its comments, and the few lines that are worth a look."""

import io
import tokenize
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from tracker.sources.skips.syntax import Node


@dataclass(frozen=True, slots=True)
class Text:
    """A comment or a string, and its line."""

    line: int
    words: str


class Lines:
    """Lines count from 1, as in the syntax tree."""

    def __init__(self, text: str, marked_offsets: Iterable[int]) -> None:
        """Mark the lines of these offsets. A comment on a line of its own marks the code below."""
        self._lines = ["", *text.split("\n"), ""]
        marked = set()
        line = 1
        counted_to = 0
        for offset in sorted(marked_offsets):
            line += text.count("\n", counted_to, offset)
            counted_to = offset
            below = line
            while below not in marked and self._is_comment(below):
                marked.add(below)
                below += 1
            marked.add(below)
        self._marked = sorted(marked)

    def has_mention_between(self, first: int, last: int) -> bool:
        """Whether any of these lines is marked."""
        index = bisect_left(self._marked, first)
        return index < len(self._marked) and self._marked[index] <= last

    def comments_above(self, node: Node) -> list[Text]:
        """The unbroken run of comment lines above the node."""
        first = node.lineno
        while self._is_comment(first - 1):
            first -= 1
        return [Text(line, self._lines[line].strip()[1:]) for line in range(first, node.lineno)]

    def comments_on(self, node: Node, last: int) -> Iterator[Text]:
        """The comments from the node's start to the end of that line."""
        # Columns count bytes. The bracket keeps the tokenizer from minding indentation.
        first_line = self._lines[node.lineno].encode(errors="replace")[node.col_offset :].decode()
        snippet = "\n".join([f"({first_line}", *self._lines[node.lineno + 1 : last + 1], ""])
        with suppress(tokenize.TokenError, SyntaxError):  # the snippet ends with brackets open
            for token in tokenize.generate_tokens(io.StringIO(snippet).readline):
                if token.type == tokenize.COMMENT:
                    yield Text(node.lineno + token.start[0] - 1, token.string[1:])

    def _is_comment(self, line: int) -> bool:
        return self._lines[line].lstrip().startswith("#")
