"""The marker in everything that the tracker writes to GitHub.

The database can be lost, so these markers are the only record of what has been written.
"""

import hashlib
import re
from enum import StrEnum
from typing import NamedTuple

ACTIONS_BOT = "github-actions[bot]"
START = "<!-- flaky-tracker:"

# A marker is a whole line. Text from a report never starts a line, so it cannot forge one.
_MARKER = re.compile(
    rf"^{START} (open|reopen|update|close) ([0-9a-f]{{12}})( [0-9a-f]{{6}})? -->\r?$",
    re.MULTILINE,
)


class Operation(StrEnum):
    """What the tracker can do to an issue."""

    OPEN = "open"
    REOPEN = "reopen"
    UPDATE = "update"
    CLOSE = "close"


class Marker(NamedTuple):
    """Identifies one operation on one test or job. It holds hashes, so that any name is safe."""

    operation: Operation
    subject: str
    occasion: str = ""  # tells apart several operations of one kind on the same test

    @classmethod
    def of(cls, operation: Operation, key: str, occasion: str = "") -> "Marker":
        return cls(operation, _hash(key)[:12], occasion and _hash(occasion)[:6])

    def is_about(self, key: str) -> bool:
        return self.subject == _hash(key)[:12]

    def __str__(self) -> str:
        return f"{START} {' '.join(filter(None, self))} -->"


def marker_in(text: str | None) -> Marker | None:
    match = _MARKER.search(text or "")
    if match is None:
        return None
    return Marker(Operation(match[1]), match[2], (match[3] or "").strip())


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
