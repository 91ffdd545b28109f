"""From one saved row, under any of the names that its fields go by, to a `Snapshot`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from tracker.errors import SourceError
from tracker.records import Snapshot
from tracker.sources.saved.dates import DateReader
from tracker.text import shorten, storable, web_link
from tracker.times import DAY

# Spellings, the most trusted first, in lower case and with only letters and digits.
_SPELLINGS = {
    "title": "title summary subject name",
    "number": "number no num nr # issue",
    "id": "id",
    "url": "htmlurl url link",
    "repo": "repository repo repositoryurl",
    "body": "body description text content",
    "state": "state status",
    "state_reason": "statereason reason closereason",
    "created": "createdat created createdon createddate creationdate datecreated opened openedat",
    "updated": "updatedat updated updatedon updateddate lastupdated dateupdated modified",
    "closed": "closedat closedon closeddate dateclosed closed",
    "author": "author user authorlogin userlogin creator createdby reporter",
    "labels": "labels label tags",
    "assignees": "assignees assignee assignedto",
    "pull_request": "pullrequest ispullrequest pullrequesturl",
}
_FIELDS = {
    spelling: (name, rank)
    for name, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
DATE_FIELDS = ("created", "updated", "closed")
_URL = re.compile(
    r"https?://[^/]+/(?:api/v3/)?(repos/)?([\w.-]+/[\w.-]+)(?:/(issues|pulls?)/(\d+))?/?"
)
_EMPTY = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "-", "false"})
_GH_FIELDS = "gh issue list --json number,title,body,state,createdAt,updatedAt,closedAt,url,labels"


@dataclass(frozen=True, slots=True)
class Row:
    place: str  # such as "row 7", for messages
    values: dict[str, Any]  # by field
    is_note: bool = False  # a total or a remark among a table's rows


@lru_cache(maxsize=1024)
def field_of(spelling: str) -> tuple[str, int] | None:
    """The field that a key or a header stands for, and how good a match it is."""
    key = re.sub(r"\(.*\)|[^a-z0-9#]", "", spelling.lower())
    return _FIELDS.get(key) or _FIELDS.get(key.removeprefix("issue").removesuffix("utc"))


def by_field(values: Mapping[str, Any]) -> dict[str, Any]:
    known = [(found, value) for key, value in values.items() if (found := field_of(key))]
    return {name: value for (name, _), value in sorted(known, key=lambda item: -item[0][1])}


def is_pull_request(row: Row) -> bool:
    url = _URL.match(str(row.values.get("url")))
    flag = row.values.get("pull_request")
    by_url = bool(url and (url[3] or "").startswith("pull"))
    return by_url or not (_is_empty(flag) or str(flag).lower() in ("0", "no"))


def to_snapshot(row: Row, dates: DateReader) -> Snapshot:
    values = row.values
    url = _URL.fullmatch(str(values.get("url") or "").strip())
    title, number = _title(values), _number(values, url)
    created, updated, closed = _times(values, dates)
    return Snapshot(
        number=number,
        title=title,
        created_at=created,
        updated_at=updated,
        closed_at=closed,
        repo=url[2].lower() if url else _repo(values.get("repo")),
        url=(web_link(url[0]) or None) if url and url[4] and not url[1] else None,
        body=storable(str(values["body"] or "")) if "body" in values else None,
        author=_author(values.get("author")),
        state_reason=_word(values.get("state_reason")).replace(" ", "_") or None,
        labels=_names(values, "labels"),
        assignees=_names(values, "assignees"),
    )


def _is_empty(value: Any) -> bool:
    return value is None or str(value).strip().lower() in _EMPTY


def _word(value: Any) -> str:
    return (
        "" if _is_empty(value) else storable(normalize("NFKC", str(value)).strip(" .\t\n").lower())
    )


def _missing(what: str) -> SourceError:
    return SourceError(f"{what} is missing; add it, as with `{_GH_FIELDS}`")


def _title(values: dict[str, Any]) -> str:
    title = values.get("title")
    if not isinstance(title, str | int | float) or not str(title).strip():
        raise _missing("the title")
    return storable(str(title).replace("\xa0", " ").strip())


def _number(values: dict[str, Any], url: re.Match[str] | None) -> int:
    given = (values.get("number"), url and url[4], values.get("id"))
    value = next((x for x in given if not _is_empty(x)), None)
    if value is None:
        raise _missing("the issue's number")
    text = normalize("NFKC", str(value)).strip().strip("#='\"")
    if scientific := re.fullmatch(r"[1-9][.,]([0-9]+)[eE]\+?0?([0-8])", text):
        if len(scientific[1]) < int(scientific[2]):
            raise SourceError(f"the number {text} may be rounded; format the column as text")
        text = f"{float(text.replace(',', '.')):.2f}"
    grouped = re.fullmatch(r"[0-9]{1,3}(?:[,.'\s][0-9]{3}){1,2}", text)
    digits = re.sub(r"\D", "", text) if grouped else re.sub(r"[.,]00?$", "", text)
    if not re.fullmatch(r"[0-9]{1,9}", digits) or not int(digits):
        raise SourceError(f"{shorten(text, 40)!r} is not an issue's number; write it as 1234")
    if url and url[4] and url[4].lstrip("0") != digits.lstrip("0"):
        raise SourceError(f"the number {text} is not the one in the URL; correct one of them")
    return int(digits)


def _times(values: dict[str, Any], dates: DateReader) -> tuple[datetime, datetime, datetime | None]:
    flagged = _word(values.get("closed")) == "true"
    created, updated, closed = (
        None if _word(values.get(name)) in ("", "true") else dates.read(values[name])
        for name in DATE_FIELDS
    )
    if created is None:
        raise _missing("the time of creation")
    if not _is_closed(values, has_closed=flagged or closed is not None):
        closed = None
    elif not (closed := closed or updated):
        raise _missing("the time of the close")
    if closed and closed < created - DAY:
        raise SourceError("it was closed before it was created; correct the dates")
    closed = closed and max(closed, created)  # a date alone means 00:00
    return created, max(filter(None, (created, updated, closed))), closed


def _is_closed(values: dict[str, Any], *, has_closed: bool) -> bool:
    state = _word(values.get("state"))
    if not state and "closed" not in values:
        raise _missing("the state")
    if state not in ("", "open", "opened", "reopened", "closed"):
        raise SourceError(f"the state is {shorten(state, 40)!r}; write open or closed")
    return state == "closed" if state else has_closed


def _repo(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("nameWithOwner") or value.get("full_name")
    match = re.search(r"[\w.-]+/[\w.-]+$", str(value or "").strip()[-200:], re.ASCII)
    return match[0].lower() if match else None


def _author(value: Any) -> str | None:
    """A bot is `x[bot]` in REST, and `app/x` in `gh`."""
    login = _name(value)
    return f"{login.removeprefix('app/')}[bot]" if login.startswith("app/") else login or None


def _name(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("login") or value.get("name")
    return "" if _is_empty(value) else storable(str(value).strip()[:200])


def _names(values: dict[str, Any], name: str) -> tuple[str, ...] | None:
    if name not in values:
        return None
    value = values[name]
    if isinstance(value, dict):
        value = value.get("nodes", [value])
    if not isinstance(value, list):
        value = [part.strip(" []'\"") for part in re.split(r"[,;|\n]", str(value or ""))]
    return tuple(dict.fromkeys(filter(None, map(_name, value))))
