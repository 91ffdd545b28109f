"""Dates as scripts and spreadsheets spell them. An ambiguous one is refused, never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, Literal

from dateutil import parser

from tracker.errors import SourceError
from tracker.text import shorten
from tracker.times import DAY, in_utc

DateOrder = Literal["dmy", "mdy"]

# A date such as 01/02/2026 or 1. 2. 26, whose first two numbers are the day and the month.
_NUMERIC = re.compile(
    r"\s*(?P<first>[0-9]{1,2})(?P<separator>[/.-]) ?(?P<second>[0-9]{1,2})(?P=separator)"
    r" ?[0-9]{2,4}\b"
)
# A spreadsheet's days, or Unix seconds or milliseconds. PowerShell wraps them in /Date(...)/.
_COUNT = re.compile(
    r"(?:/Date\()?(?P<whole>[0-9]{5}|[0-9]{10}|[0-9]{13})(?:[.,](?P<fraction>[0-9]{1,20}))?(?:\)/)?"
)
_DIGITS_OF_DAYS = 5
_DIGITS_OF_SECONDS = 10
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_GH_NEVER = "0001-01-01"  # how `gh` writes the close of an open issue
_FIRST_YEAR = 2007  # GitHub's
_LONGEST = 100  # characters
_MONTHS = 12
# They differ in year, month and day.
_FILLER = datetime(2004, 1, 1, tzinfo=UTC)
_OTHER_FILLER = datetime(2008, 3, 3, tzinfo=UTC)


def orders_shown_by(texts: Iterable[str]) -> set[DateOrder]:
    """The orders of day and month that some of these dates can only be in."""
    orders: set[DateOrder] = set()
    for text in texts:
        numeric = _NUMERIC.match(text)
        if not numeric:
            continue
        # Those who write dots put the day first.
        if int(numeric["first"]) > _MONTHS or numeric["separator"] == ".":
            orders.add("dmy")
        if int(numeric["second"]) > _MONTHS:
            orders.add("mdy")
    return orders


class DateReader:
    """Reads the dates of one file. With no order, one that needs it is refused."""

    def __init__(self, order: DateOrder | None, now: datetime) -> None:
        self._order = order
        self._latest = now + 2 * DAY  # a local time with no zone can be ahead of UTC

    def read(self, value: Any) -> datetime | None:
        """The instant in UTC, or None for "never"."""
        text = str(value).strip()[:_LONGEST]
        if text.startswith(_GH_NEVER):
            return None
        try:
            moment = in_utc(self._parse(text))
        except (ValueError, OverflowError):
            cure = "write it as 2026-05-20T07:00:00Z"
            raise SourceError(f"{shorten(text, 40)!r} is not a date; {cure}") from None
        if moment.year < _FIRST_YEAR or moment > self._latest:
            raise SourceError(f"{text!r} is before GitHub or in the future; correct it")
        return moment

    def _parse(self, text: str) -> datetime:
        count = _COUNT.fullmatch(text)
        if count:
            return _from_count(whole=count["whole"], fraction=count["fraction"] or "0")
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return _from_words(text, day_first=self._is_day_first(text))

    def _is_day_first(self, text: str) -> bool:
        """Whether a date is numeric with its day first. Raises if its order is in doubt."""
        numeric = _NUMERIC.match(text)
        if not numeric:
            return False
        first = int(numeric["first"])
        second = int(numeric["second"])
        if self._order is None and first != second:
            raise SourceError(f"{text!r} could be day or month first; add --date-order dmy or mdy")
        day_first = self._order == "dmy"
        month = second if day_first else first
        if month > _MONTHS:  # dateutil would silently swap the two
            raise ValueError(text)
        return day_first


def _from_count(whole: str, fraction: str) -> datetime:
    """Read a spreadsheet's days, or Unix seconds or milliseconds."""
    if len(whole) == _DIGITS_OF_DAYS:
        days = float(f"{whole}.{fraction}")
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * DAY.total_seconds()))
    return datetime.fromtimestamp(int(whole[:_DIGITS_OF_SECONDS]), UTC)


def _from_words(text: str, *, day_first: bool) -> datetime:
    """Read any other spelling that gives a year, a month and a day."""
    # dateutil reads "GMT+2" the POSIX way, as two hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text)
    # It also fills in what a date lacks, which shows when the filler is changed.
    moment = parser.parse(text, default=_FILLER, dayfirst=day_first, tzinfos=_zone)
    again = parser.parse(text, default=_OTHER_FILLER, dayfirst=day_first, tzinfos=_zone)
    if moment != again:
        raise ValueError(text)
    return moment


def _zone(name: str | None, offset: int | None) -> timezone:
    """The zone of a date. Left alone, dateutil would take this machine's for a name that it has."""
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:  # such as CST, which is in China, in Cuba and in Chicago
        raise ValueError(name)
    return UTC
