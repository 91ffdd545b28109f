"""Turns the bytes of a file into text, however an editor or a shell saved it."""

import chardet

from tracker.errors import SourceError

BYTE_ORDER_MARK = "\ufeff"
DOS_END_OF_FILE = "\x1a"
NOT_TEXT = "it is not text, or it is cut short; save it again as UTF-8"

_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
    "cp1252",
]


def encoding_of(data: bytes) -> str:
    """The codec for these bytes: ASCII, UTF-8, UTF-16, UTF-32 or Windows-1252."""
    detected = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    # chardet names no encoding if many bytes are control characters, as in a coloured log.
    return detected["encoding"] or "cp1252"


def check_is_text(text: str) -> None:
    """Raise if the text starts with NULs, as damaged UTF-16 does when read in another encoding."""
    if "\0" in text[:4]:
        raise SourceError(NOT_TEXT)


def decode(data: bytes) -> str:
    """The text of a whole file, with LF line endings."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeError:
        raise SourceError(NOT_TEXT) from None
    check_is_text(text)
    text = text.lstrip(BYTE_ORDER_MARK).rstrip(DOS_END_OF_FILE)
    return text.replace("\r\n", "\n").replace("\r", "\n")
