"""How far a scan with a token has come, and which of its pages had null entries."""

from dataclasses import dataclass, field

_START = "-"  # stands for the start of the listing, which has no cursor


@dataclass(slots=True)
class ScanPosition:
    """What `Repository.scan_cursor` holds. After a scan it keeps only the pages to read again."""

    cursor: str | None = None  # where the next page starts
    with_nulls: list[str | None] = field(default_factory=list)  # where each such page starts

    @classmethod
    def parse(cls, text: str | None) -> "ScanPosition":
        if not text:
            return cls()
        # GitHub's cursors are Base64, and so have no spaces.
        cursors = [None if word == _START else word for word in text.split()]
        return cls(cursor=cursors[0], with_nulls=cursors[1:])

    def stored(self) -> str | None:
        """The text to store, or None if there is nothing to remember."""
        if self.cursor is None and not self.with_nulls:
            return None
        return " ".join(cursor or _START for cursor in (self.cursor, *self.with_nulls))
