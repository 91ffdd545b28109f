"""A `[[digests]]` entry of the settings, and the instants at which it falls due."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from unicodedata import normalize
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    field_validator,
    model_validator,
)

from tracker.conventions.platforms import canonical

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = tuple(name[:3] for name in _WEEKDAYS)


def _address(text: str) -> str:
    if not re.fullmatch(r"[\w.!#$%&'*+/=?^{|}~-]+@[\w.-]+", text, re.ASCII):
        raise ValueError(f"{text!r} is not an address such as ci@example.org")
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise ValueError("give the name of the environment variable that holds the URL")
    return text


Variable = Annotated[str, AfterValidator(_variable)]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Subscription(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    every: Literal["day", "weekday", "week", "month"] = "week"
    day: str | int | None = None
    at: time = time(9)
    timezone: str = "UTC"
    repos: Annotated[tuple[Annotated[str, AfterValidator(str.lower)], ...], _OneOrMany] = ()
    platforms: Annotated[tuple[Annotated[str, AfterValidator(canonical)], ...], _OneOrMany] = ()
    named_only: bool = False
    suites: Annotated[tuple[str, ...], _OneOrMany] = ()
    owners: Annotated[tuple[str, ...], _OneOrMany] = ()
    when_quiet: Literal["one_line", "nothing"] = "one_line"
    email: Annotated[tuple[Annotated[str, AfterValidator(_address)], ...], _OneOrMany] = ()
    slack_webhook_env: Variable | None = None
    apprise_env: Annotated[tuple[Variable, ...], _OneOrMany] = ()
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
        match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip())
        if not match:
            raise ValueError(f"{value!r} is not a time from 00:00 to 23:59")
        return time(int(match[1]), int(match[2]))

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            near = get_close_matches(name, available_timezones()) or ["UTC", "Europe/Berlin"]
            raise ValueError(f"{name!r} is no IANA zone, such as {', '.join(near)}") from None
        return name

    @model_validator(mode="after")
    def _day_fits(self) -> "Subscription":
        day = str(self.day).lower()
        if self.day is None:
            return self
        if self.every == "week" and day not in _DAYS + _WEEKDAYS:
            raise ValueError(f"day is {self.day!r}; a weekly digest takes {', '.join(_DAYS)}")
        if self.every == "month" and not (day.isdecimal() and 1 <= int(day) <= 31):
            raise ValueError(f"day is {self.day!r}; a monthly digest takes 1 to 31")
        if self.every in ("day", "weekday"):
            raise ValueError(f"day has no meaning with every = {self.every!r}; remove it")
        return self

    def latest_slot(self, now: datetime) -> datetime:
        return next(slot for slot in self._slots(now, step=-1) if slot <= now)

    def next_slot(self, now: datetime) -> datetime:
        return next(slot for slot in self._slots(now, step=1) if slot > now)

    def local(self, instant: datetime) -> datetime:
        return instant.astimezone(ZoneInfo(self.timezone))

    def period_before(self, end: datetime) -> datetime:
        """The start of one period that ends then."""
        if self.every == "month":
            last = end.replace(day=1) - timedelta(days=1)
            return last.replace(day=min(end.day, last.day))
        after_weekend = self.every == "weekday" and end.weekday() == calendar.MONDAY
        return end - timedelta(days=7 if self.every == "week" else 3 if after_weekend else 1)

    def _slots(self, now: datetime, step: int) -> Iterator[datetime]:
        """One instant for each local date, so a clock change cannot add or drop a slot."""
        zone = ZoneInfo(self.timezone)
        day = self.local(now).date() - timedelta(days=step)
        while True:
            if self._falls_on(day):
                yield datetime.combine(day, self.at, zone).astimezone(UTC)
            day += timedelta(days=step)

    def _falls_on(self, day: date) -> bool:
        match self.every:
            case "week":
                return _DAYS[day.weekday()] == str(self.day or "mon").lower()[:3]
            case "month":
                return day.day == min(
                    int(self.day or 1), calendar.monthrange(day.year, day.month)[1]
                )
            case _:
                return self.every == "day" or day.weekday() < calendar.SATURDAY
