"""A saved row: which field each column is, how cells are read, and the `Snapshot` that results."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from tracker.conventions import generator
from tracker.conventions.rules import ASSOCIATIONS
from tracker.errors import SourceError
from tracker.history.snapshots import stand_in_body
from tracker.parsing import Rules, parse
from tracker.records import Snapshot
from tracker.sources.saved.dates import DateReader
from tracker.text import plain_spaces, shorten, storable, web_link
from tracker.times import DAY

DATE_FIELDS = ("created", "updated", "closed")
# The names that each field can have, best first, in lower case and without punctuation.
_FIELD_NAMES = {
    "title": "title summary subject name",
    "number": "number no num nr # issue",
    "id": "id",
    "url": "htmlurl url link",
    "repo": "repository repo repositoryurl",
    "body": "body description text content",
    "platforms": "platforms platform",
    "state": "state status",
    "state_reason": "statereason reason closereason",
    "created": "createdat created createdon createddate creationdate datecreated opened openedat",
    "updated": "updatedat updated updatedon updateddate lastupdated dateupdated modified",
    "closed": "closedat closedon closeddate dateclosed closed",
    "author": "author user authorlogin userlogin creator createdby reporter",
    "association": "authorassociation",
    "labels": "labels label tags",
    "assignees": "assignees assignee assignedto",
    "pull_request": "pullrequest ispullrequest pullrequesturl",
}
_BRACKETS_OR_PUNCTUATION = re.compile(r"\(.*\)|[^a-z0-9#]")

_EMPTY_VALUES = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "-", "false"})
_OPEN_STATES = ("open", "opened", "reopened")
_SCIENTIFIC = re.compile(r"[1-9][.,](?P<decimals>[0-9]+)[eE]\+?0?(?P<exponent>[0-8])")
_IN_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[,.'\s][0-9]{3}){1,2}")
_ESCAPED_NO_BREAK_SPACE = re.compile(r"\\(?:xa0|u00a0|u202f)")
# A repository, an issue or a pull request, on the site or in the API.
_URL = re.compile(
    r"https?://[^/]+/(?:api/v3/)?(?P<api>repos/)?(?P<repo>[\w.-]+/[\w.-]+)"
    r"(?:/(?P<kind>issues|pulls?)/(?P<number>\d+))?/?"
)
_MAX_NAME_LENGTH = 200
# GitHub's internal ids passed this in its first years, and issue numbers are still far below it.
_MIN_INTERNAL_ID = 1_000_000
_MIN_TIME_OPEN = timedelta(seconds=1)
_GH_COMMAND = "gh issue list --json number,title,body,state,createdAt,updatedAt,closedAt,url,labels"


@dataclass(frozen=True, slots=True)
class SavedRow:
    """A row of a table, or an issue in JSON, with its values as they were saved."""

    location: str  # such as "row 7", for messages
    values: dict[str, Any]  # by field
    is_note: bool = False  # a total or a remark among a table's rows
    possible_titles: tuple[str, ...] = ()  # the start of every cell, in case the cells have shifted
    error: str = ""  # why its cells cannot be matched to the columns
    may_be_cut: bool = False  # the file ends before its last cell, which may just be empty

    @property
    def number(self) -> int | None:
        """The issue's number, or None if it cannot be read."""
        try:
            return _number(self.values)
        except SourceError:
            return None

    @property
    def repository(self) -> str | None:
        return _parse_url(self.values.get("url")).repo or _repository(self.values.get("repo"))

    @property
    def is_pull_request(self) -> bool:
        url = _URL.match(str(self.values.get("url")))
        if url and url["kind"] in ("pull", "pulls"):
            return True
        flag = self.values.get("pull_request")
        return not _is_empty(flag) and str(flag).lower() not in ("0", "no")


@dataclass(frozen=True, slots=True)
class FieldMatch:
    """The field that a JSON key or a column name stands for."""

    name: str
    rank: int  # 0 for the field's best name


@dataclass(frozen=True, slots=True)
class _IssueUrl:
    """The parts of a row's URL."""

    repo: str | None = None
    number: str | None = None
    page: str | None = None  # the URL itself, if it leads to the issue's web page


@dataclass(frozen=True, slots=True)
class _IssueTimes:
    """An issue's times, in a possible order."""

    created: datetime
    updated: datetime
    closed: datetime | None


# From column names to fields


@lru_cache(maxsize=1024)  # every row of a file has the same keys
def field_of(key: str) -> FieldMatch | None:
    """The field that a JSON key or a column name stands for, if any."""
    plain = _BRACKETS_OR_PUNCTUATION.sub("", key.lower())
    bare = plain.removeprefix("issue").removesuffix("utc")  # "Issue title", "Created UTC"
    for candidate in (plain, bare):
        for field, names in _FIELD_NAMES.items():
            ranked = names.split()
            if candidate in ranked:
                return FieldMatch(name=field, rank=ranked.index(candidate))
    return None


def by_field(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the known keys, by field. If two keys name one field, the better name wins."""
    fields = {}
    ranks: dict[str, int] = {}
    for key, value in values.items():
        match = field_of(key)
        if match is None:
            continue
        if match.name not in ranks or match.rank <= ranks[match.name]:
            fields[match.name] = value
            ranks[match.name] = match.rank
    return fields


# From fields to a snapshot


def to_snapshot(row: SavedRow, dates: DateReader) -> Snapshot:
    """Read a row. A field that the file lacks is None, which is not the same as empty."""
    if row.error:
        raise SourceError(row.error)
    values = row.values
    title = clean_title(values.get("title"))
    if not title:
        raise _missing("the title")
    number = _number(values)
    times = _times(values, dates)
    return Snapshot(
        number=number,
        title=title,
        created_at=times.created,
        updated_at=times.updated,
        closed_at=times.closed,
        repo=row.repository,
        url=_parse_url(values.get("url")).page,
        body=_body(values, title),
        author=_login(values.get("author")),
        association=_association(values.get("association")),
        state_reason=_word(values.get("state_reason")).replace(" ", "_") or None,
        labels=_names(values["labels"]) if "labels" in values else None,
        assignees=_names(values["assignees"]) if "assignees" in values else None,
    )


def warning_for(row: SavedRow, snapshot: Snapshot) -> str | None:
    """A warning if the row's test may count as disabled on more platforms than the user expects."""
    if "platforms" not in row.values:
        if snapshot.body is None:
            return "it has no bodies, so its tests count as disabled on every platform"
        return None
    has_platforms = _names(row.values["platforms"])
    if has_platforms and snapshot.body and not generator.platform_words(snapshot.body):
        return "some bodies name no platform, and CI reads the body, not the platforms field"
    return None


def _missing(what: str) -> SourceError:
    return SourceError(f"{what} is missing; add it, or save the issues with `{_GH_COMMAND}`")


def _body(values: dict[str, Any], title: str) -> str | None:
    """The body, or else a placeholder made from the platforms field."""
    platforms = _names(values.get("platforms"))
    # The body of a MULTIPLE issue lists its tests, so a placeholder cannot replace it.
    if platforms and _is_empty(values.get("body")) and not parse(title, None, Rules()).is_list:
        return stand_in_body(platforms)
    if "body" not in values:
        return None
    return storable(str(values["body"] or ""))


def _number(values: dict[str, Any]) -> int:
    """The issue's number: from its own column, or else the URL, or else an `id` column."""
    in_url = _parse_url(values.get("url")).number
    given = [value for value in (values.get("number"), in_url) if not _is_empty(value)]
    if not given:
        return _number_from_id(values.get("id"))
    number = _issue_number(given[0])
    if in_url and in_url.lstrip("0") != str(number):
        raise SourceError(f"the number {number} is not the one in the URL; correct one of them")
    return number


def _number_from_id(value: Any) -> int:
    """People often call the number column "ID", but in an API dump `id` is an internal id."""
    if _is_empty(value):
        raise _missing("the issue's number")
    with suppress(SourceError):
        number = _issue_number(value)
        if number < _MIN_INTERNAL_ID:
            return number
    raise SourceError(
        "`id` is GitHub's internal id, and no column has the issue's number; "
        "add a `number` or `url` column"
    )


def _times(values: dict[str, Any], dates: DateReader) -> _IssueTimes:
    created = _date(values.get("created"), dates)
    updated = _date(values.get("updated"), dates)
    closed = _date(values.get("closed"), dates)
    if created is None:
        raise _missing("the creation time")
    updated_or_created = max(updated or created, created)
    if not _is_closed(values, has_close_time=closed is not None):
        return _IssueTimes(created=created, updated=updated_or_created, closed=None)

    closed = closed or updated
    if closed is None:
        raise _missing("the closing time")
    if closed < created - DAY:
        raise SourceError("it was closed before it was created; correct the dates")
    # A date without a time means 00:00, and a time may be rounded. The issue was still open.
    closed = max(closed, created + _MIN_TIME_OPEN)
    return _IssueTimes(created=created, updated=max(updated_or_created, closed), closed=closed)


def _is_closed(values: dict[str, Any], *, has_close_time: bool) -> bool:
    """Use the state if there is one, and otherwise the `closed` field."""
    state = _word(values.get("state"))
    if state == "closed":
        return True
    if state in _OPEN_STATES:
        return False
    if state:
        raise SourceError(f"the state is {shorten(state, 40)!r}; write open or closed")
    if "closed" not in values:
        raise _missing("the state")
    return has_close_time or _word(values["closed"]) == "true"


# Single values, as spreadsheets and scripts write them


def clean_title(value: Any) -> str:
    """The title in a cell, or "" if it has none."""
    if not isinstance(value, str | int | float):
        return ""
    # Text that is copied from a web page can have no-break spaces.
    return storable(str(value).replace("\xa0", " ").strip())


def _is_empty(value: Any) -> bool:
    return value is None or str(value).strip().lower() in _EMPTY_VALUES


def _word(value: Any) -> str:
    """A value such as a state, in lower case, or "" if it is empty."""
    if _is_empty(value):
        return ""
    text = normalize("NFKC", str(value))
    return storable(text.strip(" .\t\n").lower())


def _date(value: Any, dates: DateReader) -> datetime | None:
    # `gh` has a field "closed" that is true or false, not a date.
    if _word(value) in ("", "true"):
        return None
    return dates.read(value)


def _issue_number(value: Any) -> int:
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


def _parse_url(value: Any) -> _IssueUrl:
    text = str(value or "").strip()
    url = _URL.fullmatch(text)
    if not url:
        return _IssueUrl()
    page = None
    if url["number"] and not url["api"]:
        page = web_link(text) or None
    return _IssueUrl(repo=url["repo"].lower(), number=url["number"], page=page)


def _repository(value: Any) -> str | None:
    """`owner/name` in lower case, from such a name, a URL or GitHub's repository object."""
    if isinstance(value, dict):
        value = value.get("nameWithOwner") or value.get("full_name")
    ending = str(value or "").strip()[-_MAX_NAME_LENGTH:]
    match = re.search(r"[\w.-]+/[\w.-]+$", ending, re.ASCII)
    if not match:
        return None
    return match[0].lower()


def _association(value: Any) -> str | None:
    """The author's association, such as MEMBER. Here NONE is a value, not an empty cell."""
    word = str(value or "").strip().upper()
    return word if word in ASSOCIATIONS else None


def _login(value: Any) -> str | None:
    """A login as REST spells it. A bot is `x[bot]` there, and `app/x` in `gh`."""
    name = _name(value)
    if name.startswith("app/"):
        return f"{name.removeprefix('app/')}[bot]"
    return name or None


def _names(value: Any) -> tuple[str, ...]:
    """Labels or logins without duplicates, from a list, GitHub's objects or one cell."""
    if isinstance(value, dict):
        value = value.get("nodes", [value])
    if not isinstance(value, list):
        # pandas writes a list as ['a', 'b'], and a no-break space in it as an escape.
        parts = re.split(r"[,;|\n]", _ESCAPED_NO_BREAK_SPACE.sub(" ", str(value or "")))
        value = [plain_spaces(part).strip(" []'\"") for part in parts]
    all_names = [_name(item) for item in value]
    return tuple(name for name in dict.fromkeys(all_names) if name)


def _name(value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("login") or value.get("name")
    if _is_empty(value):
        return ""
    return storable(str(value).strip()[:_MAX_NAME_LENGTH])
