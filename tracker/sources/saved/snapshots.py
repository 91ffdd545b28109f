"""From one saved row to a `Snapshot`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from tracker.conventions import generator, trust
from tracker.errors import SourceError
from tracker.history.snapshots import stand_in_body
from tracker.parsing import Rules, parse
from tracker.records import Snapshot
from tracker.sources.saved import cells
from tracker.sources.saved.dates import DateReader
from tracker.sources.saved.fields import Row
from tracker.text import shorten, storable, web_link
from tracker.times import DAY

# A repository, an issue or a pull request, on the site or in the API.
_URL = re.compile(
    r"https?://[^/]+/(?:api/v3/)?(?P<api>repos/)?(?P<repo>[\w.-]+/[\w.-]+)"
    r"(?:/(?P<kind>issues|pulls?)/(?P<number>\d+))?/?"
)
_OPEN_STATES = ("open", "opened", "reopened")
# GitHub's internal ids passed this in its first years, and the busiest repositories are far below.
_LEAST_INTERNAL_ID = 1_000_000
_SHORTEST_LIFE = timedelta(seconds=1)
_GH_FIELDS = "gh issue list --json number,title,body,state,createdAt,updatedAt,closedAt,url,labels"


@dataclass(frozen=True, slots=True)
class _Link:
    """What a row's URL tells."""

    repo: str | None = None
    number: str | None = None
    page: str | None = None  # the URL itself, if a reader can follow it to the issue


@dataclass(frozen=True, slots=True)
class _Times:
    """An issue's times, in an order that is possible."""

    created: datetime
    updated: datetime
    closed: datetime | None


def is_pull_request(row: Row) -> bool:
    """Whether a row's URL, or a field of its own, marks it as a pull request."""
    url = _URL.match(str(row.values.get("url")))
    if url and url["kind"] in ("pull", "pulls"):
        return True
    flag = row.values.get("pull_request")
    return not cells.is_empty(flag) and str(flag).lower() not in ("0", "no")


def to_snapshot(row: Row, dates: DateReader) -> Snapshot:
    """Read a row. A field that the file lacks is None, which is not the same as empty."""
    if row.damage:
        raise SourceError(row.damage)
    values = row.values
    link = _link(values.get("url"))
    title = _title(values)
    number = _number(values, link)
    times = _times(values, dates)
    state_reason = cells.word(values.get("state_reason")).replace(" ", "_")
    return Snapshot(
        number=number,
        title=title,
        created_at=times.created,
        updated_at=times.updated,
        closed_at=times.closed,
        repo=repository_of(row),
        url=link.page,
        body=_body(values, title),
        author=cells.login(values.get("author")),
        association=_association(values.get("association")),
        state_reason=state_reason or None,
        labels=_names(values, "labels"),
        assignees=_names(values, "assignees"),
    )


def repository_of(row: Row) -> str | None:
    return _link(row.values.get("url")).repo or cells.repository(row.values.get("repo"))


def readable_number(row: Row) -> int | None:
    """The number of a row that may be faulty."""
    try:
        return _number(row.values, _link(row.values.get("url")))
    except SourceError:
        return None


def warning_about(row: Row, snapshot: Snapshot) -> str | None:
    """Why the row's test may be off on more platforms than its user expects."""
    if "platforms" not in row.values:
        if snapshot.body is None:
            return "it has no bodies, so its tests count as off on every platform"
        return None
    names_platforms = cells.names(row.values["platforms"])
    if names_platforms and snapshot.body and not generator.platform_words(snapshot.body):
        return "some bodies name no platform, and CI goes by them, not by the platforms field"
    return None


def _missing(what: str) -> SourceError:
    return SourceError(f"{what} is missing; add it, as with `{_GH_FIELDS}`")


def _link(value: Any) -> _Link:
    text = str(value or "").strip()
    url = _URL.fullmatch(text)
    if not url:
        return _Link()
    page = None
    if url["number"] and not url["api"]:
        page = web_link(text) or None
    return _Link(repo=url["repo"].lower(), number=url["number"], page=page)


def _title(values: dict[str, Any]) -> str:
    title = values.get("title")
    if not isinstance(title, str | int | float) or not str(title).strip():
        raise _missing("the title")
    # Text that is copied from a web page can have no-break spaces.
    return storable(str(title).replace("\xa0", " ").strip())


def _body(values: dict[str, Any], title: str) -> str | None:
    """The body, or else what a field of platforms tells of it."""
    platforms = cells.names(values.get("platforms"))
    # The body of a list names its tests, so no stand-in will do for it.
    if platforms and cells.is_empty(values.get("body")) and not parse(title, None, Rules()).is_list:
        return stand_in_body(platforms)
    if "body" not in values:
        return None
    return storable(str(values["body"] or ""))


def _association(value: Any) -> str | None:
    """GitHub's word for the author. Its NONE is one, though such a cell is empty elsewhere."""
    word = str(value or "").strip().upper()
    return word if word in trust.ASSOCIATIONS else None


def _names(values: dict[str, Any], field: str) -> tuple[str, ...] | None:
    if field not in values:
        return None
    return cells.names(values[field])


def _number(values: dict[str, Any], link: _Link) -> int:
    """The issue's number, from its own column, or else the URL, or else a column of ids."""
    candidates = (values.get("number"), link.number)
    given = [value for value in candidates if not cells.is_empty(value)]
    if not given:
        return _number_from_id(values.get("id"))
    number = cells.issue_number(given[0])
    if link.number and link.number.lstrip("0") != str(number):
        raise SourceError(f"the number {number} is not the one in the URL; correct one of them")
    return number


def _number_from_id(value: Any) -> int:
    """People head a column of numbers "ID", but in a dump of the API that is something else."""
    if cells.is_empty(value):
        raise _missing("the issue's number")
    with suppress(SourceError):
        number = cells.issue_number(value)
        if number < _LEAST_INTERNAL_ID:
            return number
    raise SourceError(
        "`id` is GitHub's internal id, and no column has the issue's number; "
        "add a `number` or `url` column"
    )


def _times(values: dict[str, Any], dates: DateReader) -> _Times:
    created = _date(values.get("created"), dates)
    updated = _date(values.get("updated"), dates)
    closed = _date(values.get("closed"), dates)
    if created is None:
        raise _missing("the time of creation")
    updated_or_created = max(updated or created, created)
    if not _is_closed(values, has_close_time=closed is not None):
        return _Times(created=created, updated=updated_or_created, closed=None)

    closed = closed or updated
    if closed is None:
        raise _missing("the time of the close")
    if closed < created - DAY:
        raise SourceError("it was closed before it was created; correct the dates")
    # A date alone means 00:00, and a time may be rounded. Yet the issue was open for a while.
    closed = max(closed, created + _SHORTEST_LIFE)
    return _Times(created=created, updated=max(updated_or_created, closed), closed=closed)


def _date(value: Any, dates: DateReader) -> datetime | None:
    # `gh` has a field "closed" that is true or false, and is no date.
    if cells.word(value) in ("", "true"):
        return None
    return dates.read(value)


def _is_closed(values: dict[str, Any], *, has_close_time: bool) -> bool:
    """Go by the state, or else by the column for the close."""
    state = cells.word(values.get("state"))
    if state == "closed":
        return True
    if state in _OPEN_STATES:
        return False
    if state:
        raise SourceError(f"the state is {shorten(state, 40)!r}; write open or closed")
    if "closed" not in values:
        raise _missing("the state")
    return has_close_time or cells.word(values["closed"]) == "true"
