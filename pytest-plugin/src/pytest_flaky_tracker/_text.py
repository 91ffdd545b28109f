"""Text from the list and from tests, made safe for a log and for XML."""

from collections.abc import Iterable

from pytest_flaky_tracker._listing import Entry


def one_line(text: str, most: int = 300) -> str:
    """With no line break or escape code, by which a title could forge a line of CI's log."""
    text = text[:most]
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


def issue_urls(entries: Iterable[Entry]) -> str:
    urls = dict.fromkeys(one_line(entry.url) for entry in entries)
    return ", ".join(urls)
