"""Text from the bytes of a file, however an editor or a shell saved it."""

import codecs

from tracker.errors import SourceError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 with or without a mark, else Windows-1252. Lines end in LF."""
    for encoding in _candidates(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    raise SourceError("it is not text, or it is cut short; save it again as UTF-8")


def _candidates(data: bytes) -> list[str]:
    if marked := [name for mark, name in _MARKS.items() if data.startswith(mark)]:
        return marked
    head = data[:400]
    if head.count(0) > len(head) // 4:
        return ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp1252"]
