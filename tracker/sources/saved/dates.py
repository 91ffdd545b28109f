"""Dates as scripts and spreadsheets spell them. An ambiguous date is rejected, never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, Literal

from dateutil import parser

from tracker.errors import SourceError
from tracker.text import shorten
from tracker.times import DAY, in_utc

DateOrder = Literal["dmy", "mdy"]

_ISO = re.compile(
    r"\d{4}-(?:\d\d-\d\d|W\d\d-\d)(?:[T_ ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
)
# A date such as 01/02/2026 or 1. 2. 26, whose first two numbers are the day and the month.
_NUMERIC = re.compile(
    r"\s*(?P<first>[0-9]{1,2})(?P<separator>[/.-]) ?(?P<second>[0-9]{1,2})(?P=separator)"
    r" ?[0-9]{2,4}\b"
)
# A spreadsheet's day count, or Unix seconds or milliseconds. PowerShell wraps them in /Date(...)/.
_COUNT = re.compile(
    r"(?:/Date\()?(?P<whole>[0-9]{5}|[0-9]{10}|[0-9]{13})(?:[.,](?P<fraction>[0-9]{1,20}))?(?:\)/)?"
)
_DIGITS_OF_DAYS = 5
_DIGITS_OF_SECONDS = 10
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_GH_NEVER = "0001-01-01"  # how `gh` writes the closing time of an open issue
_FIRST_YEAR = 2007  # GitHub did not exist before
_MAX_LENGTH = 100
_MONTHS = 12
# Two defaults for dateutil, which differ in year, month and day.
_DEFAULT = datetime(2004, 1, 1, tzinfo=UTC)
_OTHER_DEFAULT = datetime(2008, 3, 3, tzinfo=UTC)


def orders_shown_by(texts: Iterable[str]) -> set[DateOrder]:
    """The orders of day and month that the unambiguous dates among these use."""
    orders: set[DateOrder] = set()
    for text in texts:
        numeric = _NUMERIC.match(text)
        if not numeric:
            continue
        # Dates with dots are always day first.
        if int(numeric["first"]) > _MONTHS or numeric["separator"] == ".":
            orders.add("dmy")
        if int(numeric["second"]) > _MONTHS:
            orders.add("mdy")
    return orders


class DateReader:
    """Reads the dates of one file. Without an `order`, an ambiguous date raises an error."""

    def __init__(self, order: DateOrder | None, now: datetime) -> None:
        self._order = order
        self._latest = now + 2 * DAY  # a local time with no zone can be ahead of UTC

    def read(self, value: Any) -> datetime | None:
        """The time in UTC, or None if the value means "never"."""
        text = str(value).strip()[:_MAX_LENGTH]
        if text.startswith(_GH_NEVER):
            return None
        try:
            moment = in_utc(self._parse(text))
        except (ValueError, OverflowError):
            remedy = "write it as 2026-05-20T07:00:00Z"
            raise SourceError(f"{shorten(text, 40)!r} is not a date; {remedy}") from None
        if moment.year < _FIRST_YEAR or moment > self._latest:
            raise SourceError(f"{text!r} is before {_FIRST_YEAR} or in the future; correct it")
        return moment

    def _parse(self, text: str) -> datetime:
        count = _COUNT.fullmatch(text)
        if count:
            return _from_count(whole=count["whole"], fraction=count["fraction"] or "0")
        if _ISO.fullmatch(text):  # GitHub's form, which dateutil reads far more slowly
            return datetime.fromisoformat(text)
        return _from_text(text, day_first=self._is_day_first(text))

    def _is_day_first(self, text: str) -> bool:
        """Whether a date is numeric with its day first. Raises if the order is unknown."""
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
    """Read a spreadsheet's day count, or Unix seconds or milliseconds."""
    if len(whole) == _DIGITS_OF_DAYS:
        days = float(f"{whole}.{fraction}")
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * DAY.total_seconds()))
    return datetime.fromtimestamp(int(whole[:_DIGITS_OF_SECONDS]), UTC)


def _from_text(text: str, *, day_first: bool) -> datetime:
    """Read any other spelling that gives a year, a month and a day."""
    # dateutil reads "GMT+2" the POSIX way, as two hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text)
    # It also fills in a missing day, month or year. A second default reveals that it did.
    moment = parser.parse(text, default=_DEFAULT, dayfirst=day_first, tzinfos=_zone)
    again = parser.parse(text, default=_OTHER_DEFAULT, dayfirst=day_first, tzinfos=_zone)
    if moment != again:
        raise ValueError(text)
    return moment


def _zone(name: str | None, offset: int | None) -> timezone:
    """The time zone of a date. By default, dateutil would match a name to the local zone."""
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:  # such as CST, which is in China, in Cuba and in Chicago
        raise ValueError(name)
    return UTC
