"""Helpers for wording, and for escaping untrusted text."""

import re
from datetime import timedelta

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROLS = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # control characters, apart from tab and line feed
    "\u2028\u2029"  # the separators of lines and paragraphs
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # marks that change the direction of text
    "\ud800-\udfff"  # lone surrogates
)
_CONTROL = re.compile(f"[{_CONTROLS}]+")
_CONTROL_OR_BREAK = re.compile(f"[\t\n{_CONTROLS}]+")
# Markdown syntax, including what starts a formula, a directive or an autolink in its dialects.
_MARKUP = re.compile(
    r"""
      [\\`*\[\]<>|~$&@!]
    | :(?![ ])                    # a directive, an emoji or a URL's scheme
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore, unless it is between letters or digits
    | (?<=www)\.                  # an automatic link
    | ^[+=-]                      # a list, or a heading's underline
    | \#(?!\d)                    # a heading, but not an issue's number
    | -(?=-)                      # a dash or a rule
    """,
    re.VERBOSE,
)
_ZERO_WIDTH_SPACE = re.compile("[\u200b\u2060\ufeff]")
_PLAIN_URL = re.compile(r"https?://[\w.:/#?&=%~+,@-]+", re.ASCII)
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60}


def plural(count: int, noun: str) -> str:
    """A count with its noun, as in "1 test" and "1,200 tests"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def spaced(word: str) -> str:
    """A status, reason or outcome as a person would write it."""
    return word.replace("_", " ").replace("reenabled", "re-enabled")


def duration(length: timedelta) -> str:
    """A length of time, in the largest unit that gives a count of at least two."""
    seconds = max(0, int(length.total_seconds()))
    for unit, size in _SECONDS_IN.items():
        if seconds >= 2 * size:
            return plural(seconds // size, unit)
    return plural(seconds, "second")


def shorten(text: str, width: int) -> str:
    """Cut the middle, because test names differ most at their ends."""
    if len(text) <= width:
        return text
    tail_length = (width - 1) // 3
    head_length = width - 1 - tail_length
    tail_start = len(text) - tail_length
    return f"{text[:head_length]}…{text[tail_start:]}"


def storable(text: str) -> str:
    """Replace what a database cannot hold: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def plain_spaces(text: str) -> str:
    """Turn each run of white space, such as a no-break space, into one ordinary space."""
    return re.sub(r"\s+", " ", _ZERO_WIDTH_SPACE.sub("", text))


def one_line(text: str) -> str:
    """Make text safe for a terminal or a header: no breaks, escapes or direction overrides."""
    return _CONTROL_OR_BREAK.sub(" ", text)


def printable(text: str) -> str:
    """Make text safe for a page or a file: like `one_line`, but lines and tabs stay."""
    return _CONTROL.sub(" ", text.replace("\r\n", "\n"))


def code_span(text: str) -> str:
    """Text as inline code, in which GitHub sees no Markdown, link or @mention."""
    return "`" + one_line(text).replace("`", "'") + "`"


def markdown(text: str) -> str:
    """Escape text, so that Markdown shows it as it is, on one line."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def web_link(url: str) -> str:
    """The URL if it is a plain HTTP(S) URL that is safe in any markup, otherwise ""."""
    if _PLAIN_URL.fullmatch(url):
        return url
    return ""
