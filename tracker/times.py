"""Instants: always UTC, in whole seconds."""

from datetime import UTC, datetime, timedelta

from tracker.errors import UsageError

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)


def wall_clock() -> datetime:
    """This machine's time. Reports never use it: their "now" is the data's."""
    return datetime.now(UTC).replace(microsecond=0)


def in_utc(moment: datetime) -> datetime:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.astimezone(UTC).replace(microsecond=0)


def parse_instant(text: str) -> datetime:
    """Read an ISO date or time. A date alone means 00:00, and no zone means UTC."""
    try:
        moment = in_utc(datetime.fromisoformat(text.strip()))
    except (ValueError, OverflowError):
        moment = None
    if moment is None or not 1971 <= moment.year < 9000:
        raise UsageError(f"{text!r} is not a date. Write 2026-05-20 or 2026-05-20T07:00:00Z.")
    return moment


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def readable(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0)
