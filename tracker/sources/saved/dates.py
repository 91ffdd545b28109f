"""Dates as scripts and spreadsheets spell them. An ambiguous one is refused, never guessed."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from dateutil import parser

from tracker.errors import SourceError
from tracker.text import shorten
from tracker.times import DAY, in_utc

DateOrder = Literal["dmy", "mdy"]

_NUMERIC = re.compile(r"\s*([0-9]{1,2})([/.-]) ?([0-9]{1,2})\2 ?[0-9]{2,4}\b")
_COUNT = re.compile(r"(?:/Date\()?([0-9]{5}|[0-9]{10}|[0-9]{13})(?:[.,]([0-9]{1,20}))?(?:\)/)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_FIRST_YEAR = 2007  # GitHub's
_TWO_FILLERS = (datetime(2004, 1, 1, tzinfo=UTC), datetime(2008, 3, 3, tzinfo=UTC))


class DateReader:
    def __init__(self, all_values: Iterable[Any], order: DateOrder | None, now: datetime) -> None:
        """Whether the day or the month comes first is settled by the file as a whole."""
        found = [match for value in all_values if (match := _NUMERIC.match(str(value)))]
        day_first = any(int(match[1]) > 12 or match[2] == "." for match in found)
        month_first = any(int(match[3]) > 12 for match in found)
        shown: DateOrder = "dmy" if day_first else "mdy"
        self._order = order or (shown if day_first != month_first else None)
        self._latest = now + 2 * DAY

    def read(self, value: Any) -> datetime | None:
        text = str(value).strip()[:100]
        if text.startswith("0001-01-01"):  # how `gh` writes "never"
            return None
        try:
            moment = in_utc(self._parse(text))
        except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
            cure = "write it as 2026-05-20T07:00:00Z"
            raise SourceError(f"{shorten(text, 40)!r} is not a date; {cure}") from None
        if moment.year < _FIRST_YEAR or moment > self._latest:
            raise SourceError(f"{text!r} is before GitHub or in the future; correct it")
        return moment

    def _parse(self, text: str) -> datetime:
        if count := _COUNT.fullmatch(text):
            return _counted(count[1], count[2] or "0")
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._spelled(text)

    def _spelled(self, text: str) -> datetime:
        numeric = _NUMERIC.match(text)
        if numeric:
            first, second = int(numeric[1]), int(numeric[3])
            if not self._order and first != second:
                raise SourceError(
                    f"{text!r} could be day or month first; add --date-order dmy or mdy"
                )
            if (second if self._order == "dmy" else first) > 12:
                raise ValueError(text)
        # dateutil reads "GMT+2" the POSIX way, as two hours behind.
        text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text)
        with warnings.catch_warnings():
            warnings.simplefilter("error", parser.UnknownTimezoneWarning)
            day_first = bool(numeric) and self._order == "dmy"
            one, other = (parser.parse(text, default=x, dayfirst=day_first) for x in _TWO_FILLERS)
        if one != other:  # the year, month or day came from the filler
            raise ValueError(text)
        return one


def _counted(whole: str, fraction: str) -> datetime:
    """A spreadsheet's days, or Unix seconds or milliseconds."""
    if len(whole) == 5:
        seconds = round(float(f"{whole}.{fraction}") * DAY.total_seconds())
        return datetime.fromtimestamp(_SPREADSHEET_EPOCH.timestamp() + seconds, UTC)
    return datetime.fromtimestamp(int(whole[:10]), UTC)
