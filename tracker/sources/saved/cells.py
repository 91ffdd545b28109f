"""Single values of a saved row, as spreadsheets and scripts write them."""

import re
from typing import Any
from unicodedata import normalize

from tracker.errors import SourceError
from tracker.text import shorten, storable

_EMPTY = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "-", "false"})
_LONGEST_NAME = 200
_SCIENTIFIC = re.compile(r"[1-9][.,](?P<decimals>[0-9]+)[eE]\+?0?(?P<exponent>[0-8])")
_IN_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[,.'\s][0-9]{3}){1,2}")


def is_empty(value: Any) -> bool:
    """Whether a value is one of the ways to write "nothing"."""
    return value is None or str(value).strip().lower() in _EMPTY


def word(value: Any) -> str:
    """A value such as a state, in lower case. It is "" for an empty one."""
    if is_empty(value):
        return ""
    text = normalize("NFKC", str(value))
    return storable(text.strip(" .\t\n").lower())


def issue_number(value: Any) -> int:
    """Read 1234, or what a spreadsheet makes of it: #1234, 1,234, 1234.0 or 1.234E+03."""
    text = normalize("NFKC", str(value)).strip().strip("#='\"")
    scientific = _SCIENTIFIC.fullmatch(text)
    if scientific:
        if len(scientific["decimals"]) < int(scientific["exponent"]):
            raise SourceError(f"the number {text} may be rounded; format the column as text")
        text = f"{float(text.replace(',', '.')):.2f}"
    digits = re.sub(r"[.,]00?$", "", text)
    if _IN_THOUSANDS.fullmatch(text):
        digits = re.sub(r"\D", "", text)
    if not re.fullmatch(r"[0-9]{1,9}", digits) or int(digits) == 0:
        raise SourceError(f"{shorten(text, 40)!r} is not an issue's number; write it as 1234")
    return int(digits)


def repository(value: Any) -> str | None:
    """`owner/name` in lower case, from that, from a URL or from GitHub's object."""
    if isinstance(value, dict):
        value = value.get("nameWithOwner") or value.get("full_name")
    ending = str(value or "").strip()[-_LONGEST_NAME:]
    match = re.search(r"[\w.-]+/[\w.-]+$", ending, re.ASCII)
    if not match:
        return None
    return match[0].lower()


def login(value: Any) -> str | None:
    """A login as REST spells it. A bot is `x[bot]` there, and `app/x` in `gh`."""
    name = _name(value)
    if name.startswith("app/"):
        return f"{name.removeprefix('app/')}[bot]"
    return name or None


def names(value: Any) -> tuple[str, ...]:
    """Labels or logins, each once, from a list, GitHub's objects or one cell."""
    if isinstance(value, dict):
        value = value.get("nodes", [value])
    if not isinstance(value, list):
        parts = re.split(r"[,;|\n]", str(value or ""))
        value = [part.strip(" []'\"") for part in parts]  # pandas writes a list as ['a', 'b']
    all_names = [_name(item) for item in value]
    return tuple(name for name in dict.fromkeys(all_names) if name)


def _name(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("login") or value.get("name")
    if is_empty(value):
        return ""
    return storable(str(value).strip()[:_LONGEST_NAME])
