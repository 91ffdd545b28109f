"""The phrases that pages, digests and commands share, so that each fact reads the same in all."""

from datetime import datetime

from tracker.reports.change.moves import Change, Move
from tracker.text import spaced
from tracker.times import readable

SOURCE_UNREAD = (
    "No checkout has been scanned, so a test whose skip moved into the source counts as "
    "re-enabled. Run `flaky-tracker scan-source PATH`."
)

TESTS_OFF = "Tests off"


def as_of(instant: datetime) -> str:
    """The words that say which instant a report shows."""
    return f"As of {readable(instant)}"


def median_time(days: float | None) -> str:
    """The median time to re-enable. There is none until half of the tests are back."""
    if days is None:
        return "not reached"
    return f"{days:.1f} days"


def how_to_fix(fix: str) -> str:
    """The cure for a problem or a finding."""
    return f"Fix: {fix}"


def full_name(name: str, suite: str) -> str:
    """A target as `name (Suite)`, or its name alone if it has no suite."""
    return f"{name} ({suite})" if suite else name


def what_happened(change: Change) -> str:
    """A change in a word or two, such as "disabled again"."""
    if change.is_unstable_start:
        return "marked unstable"
    if change.change is Move.NEW:
        return "disabled"
    if change.change is Move.AGAIN:
        return "disabled again"
    return spaced(change.outcome or change.change)
