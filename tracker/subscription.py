"""A `[[digests]]` entry of the settings, and its schedule."""

import calendar
import re
from dataclasses import fields
from datetime import UTC, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize
from zoneinfo import ZoneInfo, available_timezones

from dateutil import rrule
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    field_validator,
    model_validator,
)

from tracker.conventions.platforms import canonical
from tracker.filters import Filter
from tracker.times import DAY, WEEK, in_utc

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = tuple(name[:3] for name in _WEEKDAYS)
_MONDAY_TO_FRIDAY = (rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR)
_LAST_OF_THE_MONTH = -1
_LONGER_THAN_ANY_PERIOD = 40 * DAY
_TIME_OF_DAY = re.compile(r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(:00)?")


def _address(text: str) -> str:
    if not re.fullmatch(r"[\w.!#$%&'*+/=?^{|}~-]+@[\w.-]+", text, re.ASCII):
        raise ValueError(f"{text!r} is not an address such as ci@example.org")
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise ValueError("give the name of the environment variable that holds the URL")
    return text


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [value]
    return value


Address = Annotated[str, AfterValidator(_address)]
LowerCase = Annotated[str, AfterValidator(str.lower)]
Platform = Annotated[str, AfterValidator(canonical)]
Variable = Annotated[str, AfterValidator(_variable)]
OneOrMany = BeforeValidator(_as_list)  # "rocm" may stand for ["rocm"]


class Subscription(BaseModel):
    """One digest: when it is due, what it covers and where it goes."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    every: Literal["day", "weekday", "week", "month"] = "week"
    day: str | int | None = None
    at: time = time(9)
    timezone: str = "UTC"
    repos: Annotated[tuple[LowerCase, ...], OneOrMany] = ()
    platforms: Annotated[tuple[Platform, ...], OneOrMany] = ()
    named_only: bool = False
    only: bool = False
    everywhere: bool = False
    suites: Annotated[tuple[str, ...], OneOrMany] = ()
    owners: Annotated[tuple[str, ...], OneOrMany] = ()
    assignees: Annotated[tuple[str, ...], OneOrMany] = ()
    labels: Annotated[tuple[str, ...], OneOrMany] = ()
    when_quiet: Literal["one_line", "nothing"] = "one_line"
    email: Annotated[tuple[Address, ...], OneOrMany] = ()
    slack_webhook_env: Variable | None = None
    apprise_env: Annotated[tuple[Variable, ...], OneOrMany] = ()
    folder: Path | None = None

    @field_validator("name")
    @classmethod
    def _fits_a_file_name(cls, name: str) -> str:
        name = normalize("NFC", name)
        if not re.fullmatch(r"\w[\w .-]{0,59}", name):
            raise ValueError("use up to 60 letters, digits, spaces, '.', '-' and '_'")
        return name

    @field_validator("at", mode="plain")
    @classmethod
    def _local_time(cls, value: Any) -> time:
        match = _TIME_OF_DAY.fullmatch(str(value).strip())
        if not match:
            raise ValueError(f"{value!r} is not a time from 00:00 to 23:59")
        return time(hour=int(match["hour"]), minute=int(match["minute"]))

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            near = get_close_matches(name, available_timezones()) or ["UTC", "Europe/Berlin"]
            raise ValueError(
                f"{name!r} is not an IANA time zone, such as {', '.join(near)}"
            ) from None
        return name

    @model_validator(mode="after")
    def _only_has_platforms(self) -> Self:
        if self.only and not self.platforms:
            raise ValueError("only narrows a platform filter; give platforms too")
        return self

    @model_validator(mode="after")
    def _day_fits(self) -> Self:
        if self.day is None:
            return self
        day = str(self.day).lower()
        if self.every == "week" and day not in _DAYS + _WEEKDAYS:
            raise ValueError(f"day is {self.day!r}; a weekly digest takes {', '.join(_DAYS)}")
        if self.every == "month" and not (day.isdecimal() and 1 <= int(day) <= 31):
            raise ValueError(f"day is {self.day!r}; a monthly digest takes 1 to 31")
        if self.every in ("day", "weekday"):
            raise ValueError(f"day has no meaning with every = {self.every!r}; remove it")
        return self

    @property
    def filters(self) -> Filter:
        """The filter that selects the digest's tests and jobs."""
        return Filter(**self.model_dump(include={field.name for field in fields(Filter)}))

    def latest_slot(self, now: datetime) -> datetime:
        """The latest scheduled time that is not after now."""
        slot = self._schedule(around=now).before(in_utc(now), inc=True)
        assert slot, "the schedule starts more than a period ago"
        return slot.astimezone(UTC)

    def next_slot(self, now: datetime) -> datetime:
        """The first scheduled time after now."""
        slot = self._schedule(around=now).after(in_utc(now))
        assert slot, "the schedule has no end"
        return slot.astimezone(UTC)

    def local(self, instant: datetime) -> datetime:
        """The same instant in the subscription's time zone."""
        return instant.astimezone(ZoneInfo(self.timezone))

    def period_before(self, end: datetime) -> datetime:
        """The start of the day, week or month that ends at `end`."""
        if self.every == "month":
            end_of_last_month = end.replace(day=1) - DAY
            return end_of_last_month.replace(day=min(end.day, end_of_last_month.day))
        if self.every == "week":
            return end - WEEK
        if self.every == "weekday" and end.weekday() == calendar.MONDAY:
            return end - 3 * DAY
        return end - DAY

    def _schedule(self, around: datetime) -> rrule.rrule:
        """The scheduled times, in local time. A clock change never gives one date two of them."""
        first_date = self.local(around).date() - _LONGER_THAN_ANY_PERIOD
        start = datetime.combine(first_date, self.at, tzinfo=ZoneInfo(self.timezone))
        match self.every:
            case "day":
                return rrule.rrule(rrule.DAILY, dtstart=start)
            case "weekday":
                return rrule.rrule(rrule.DAILY, dtstart=start, byweekday=_MONDAY_TO_FRIDAY)
            case "week":
                day_name = str(self.day or "mon").lower()
                return rrule.rrule(rrule.WEEKLY, dtstart=start, byweekday=_DAYS.index(day_name[:3]))
            case "month":
                # Take the earlier of the two, so that day 31 means the last day of a short month.
                days = (int(self.day or 1), _LAST_OF_THE_MONTH)
                return rrule.rrule(rrule.MONTHLY, dtstart=start, bymonthday=days, bysetpos=1)
