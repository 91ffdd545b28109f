"""Makes a report well-formed XML when a runner has copied control characters into it."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

# The first two bytes by which the XML standard recognises UTF-16.
_UTF_16 = {
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_CONTROLS = frozenset(range(32)) - set(b"\t\n\r")
_CONTROL_PICTURES = 0x2400  # Unicode has a visible symbol for each, which keeps names distinct
_REPLACEMENT = b"&#xFFFD;"
_RAW_CHARACTERS = {
    **{bytes([code]): b"&#%d;" % (_CONTROL_PICTURES + code) for code in _CONTROLS},
    "\ufffe".encode(): _REPLACEMENT,
    "\uffff".encode(): _REPLACEMENT,
}
# Separate patterns, because a pattern that starts with fixed text is searched many times faster.
_COLOURS = [
    re.compile(rb"\x1b\[[0-9;]{0,40}m"),
    re.compile(rb"&#(?:0{0,4}27|x0{0,4}1[bB]);\[[0-9;]{0,40}m"),
]
_REFERENCE = re.compile(rb"&#(?!10;)(?:x(?P<hex>[0-9a-fA-F]{1,8})|(?P<decimal>[0-9]{1,8}));")
_LONGEST_MATCH = 64


def cleaned(chunks: Iterator[bytes]) -> Iterator[bytes | str]:
    """The same document, without colour codes and with no character that XML forbids."""
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    encoding = _UTF_16.get(first[:2])
    if encoding is None:
        return _clean_chunks(chunks)
    # Given text, the parser ignores the encoding that the document declares.
    in_utf_8 = map(str.encode, codecs.iterdecode(chunks, encoding))
    return map(bytes.decode, _clean_chunks(in_utf_8))


def _clean_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        data = held + chunk
        # A reference or a colour code may continue in the next chunk.
        cut = max(data.rfind(start, -_LONGEST_MATCH) for start in (b"&", b"\x1b"))
        data, held = (data, b"") if cut < 0 else (data[:cut], data[cut:])
        yield _clean(data)
    yield _clean(held)


def _clean(data: bytes) -> bytes:
    for colour in _COLOURS:
        data = colour.sub(b"", data)
    data = _REFERENCE.sub(_allowed_reference, data)
    for character, reference in _RAW_CHARACTERS.items():
        if character[0] in data:  # looking for one byte is far quicker than replacing nothing
            data = data.replace(character, reference)
    return data


def _allowed_reference(match: re.Match[bytes]) -> bytes:
    code = int(match["hex"], 16) if match["hex"] else int(match["decimal"])
    if code in _CONTROLS:
        return _RAW_CHARACTERS[bytes([code])]
    if 0xD800 <= code <= 0xDFFF:  # half of an emoji, which some Java runners write on its own
        return b"\\u%04x" % code
    return _REPLACEMENT if code in (0xFFFE, 0xFFFF) else match[0]
