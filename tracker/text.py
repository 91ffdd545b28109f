"""Wording, and the escapes that keep a stranger's text as text."""

import re
from datetime import timedelta

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
# Markdown's own marks, and what starts a formula, a directive or an automatic link in its dialects.
# An underscore between two letters or digits is never emphasis.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~$&@!]|:(?! )|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|^[+=-]|#(?!\d)|-(?=-)"
)
_UNITS = {"day": 86400, "hour": 3600, "minute": 60}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spaced(word: str) -> str:
    """A status, reason or outcome as a person would write it."""
    return word.replace("_", " ").replace("reenabled", "re-enabled")


def duration(span: timedelta) -> str:
    seconds = max(0, int(span.total_seconds()))
    for unit, size in _UNITS.items():
        if seconds >= 2 * size:
            return plural(seconds // size, unit)
    return plural(seconds, "second")


def shorten(text: str, width: int) -> str:
    """Cut the middle, because test names differ most at their ends."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 3
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def storable(text: str) -> str:
    """Replace what a database cannot hold: NUL and lone surrogates."""
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Safe for a terminal or a header: no line breaks, escape codes or direction overrides."""
    return _CONTROL.sub(" ", text)


def markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def web_link(url: str) -> str:
    """The URL if it is plain HTTP that no markup can break out of, else nothing."""
    return url if re.fullmatch(r"https?://[\w.:/#?&=%~+,@-]+", url, re.ASCII) else ""
