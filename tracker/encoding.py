"""Text from the bytes of a file, however an editor or a shell saved it."""

from charset_normalizer import CharsetMatch, from_bytes

from tracker.errors import SourceError

_ENCODINGS = [
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "utf_32_le",
    "utf_32_be",
    "cp1252",
]
# The library's own limit is made for prose, and refuses a short file that is rich in punctuation.
# This one refuses little but a reading that is full of NULs.
_MOST_MESS = 3.0
_DOS_END_OF_FILE = "\x1a"


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252. The lines of the result end in LF."""
    readings = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=_MOST_MESS,
        preemptive_behaviour=False,  # a "charset=" in an issue's body says nothing of the file
        enable_fallback=False,
    )
    if not readings:
        raise SourceError("it is not text, or it is cut short; save it again as UTF-8")
    text = str(max(readings, key=_share_of_ascii))
    text = text.lstrip("\ufeff").rstrip(_DOS_END_OF_FILE)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _share_of_ascii(reading: CharsetMatch) -> float:
    """Rank a reading. Our files are mostly ASCII, but the library ranks by likeness to prose.

    It would take "café" in Windows-1252 for two Chinese characters in UTF-16.
    """
    text = str(reading)
    ascii_characters = len(text.encode("ascii", errors="ignore")) - text.count("\x00")
    return ascii_characters / max(len(text), 1)
