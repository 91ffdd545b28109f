"""Helpers for times, which are always in UTC and in whole seconds."""

from datetime import UTC, datetime, timedelta

from tracker.errors import UsageError

SECOND = timedelta(seconds=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
_YEARS = range(1971, 9000)  # leaves room to add or subtract a period without overflow


def wall_clock() -> datetime:
    """This machine's time. Reports never use it: their "now" is the end of the data."""
    return datetime.now(UTC).replace(microsecond=0)


def in_utc(moment: datetime) -> datetime:
    """The same instant in UTC and whole seconds. A time with no zone is taken as UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    moment = moment.astimezone(UTC)
    return moment.replace(microsecond=0) if moment.microsecond else moment  # `replace` is slow


def from_iso(text: str) -> datetime:
    """Read an ISO time that a program wrote. Raises ValueError."""
    return in_utc(datetime.fromisoformat(text))


def parse_instant(text: str) -> datetime:
    """Read an ISO date or time that a person typed. A date alone means 00:00."""
    error = UsageError(f"{text!r} is not a date. Write 2026-05-20 or 2026-05-20T07:00:00Z.")
    try:
        moment = from_iso(text.strip())
    except (ValueError, OverflowError):
        raise error from None
    if moment.year not in _YEARS:
        raise error
    return moment


def iso(moment: datetime) -> str:
    """Write an instant for a program, as 2026-05-20T07:00:00Z."""
    return in_utc(moment).strftime("%Y-%m-%dT%H:%M:%SZ")


def readable(moment: datetime) -> str:
    """Write an instant for a person, as 2026-05-20 07:00 UTC."""
    return in_utc(moment).strftime("%Y-%m-%d %H:%M UTC")


def midnight(moment: datetime) -> datetime:
    """The start of that day."""
    return moment.replace(hour=0, minute=0, second=0)


def monday_of(moment: datetime) -> datetime:
    """The start of that week."""
    return midnight(moment) - moment.weekday() * DAY
