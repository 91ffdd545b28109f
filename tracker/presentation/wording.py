"""The phrases that pages, digests and commands share, so that each fact reads the same in all."""

from datetime import datetime

from tracker.reports.change.moves import Change, Move
from tracker.reports.stats import Ends
from tracker.text import plural, spaced
from tracker.times import readable

MAY_HAVE_MOVED = "some may only have moved"  # to stand beside a number of re-enables
SOURCE_UNREAD = (
    "The source has not been read, so some re-enabled tests may only have moved into it, "
    "as skips. Run `flaky-tracker collect`."
)

NOT_RUNNING = "Not running"
BY_ISSUE = "off by an issue"
IN_SOURCE = "skipped in source"


def in_source_count(count: int, *, source_read: bool) -> str:
    """How many tests are skipped in source. Of several repositories, some may have been read."""
    if source_read:
        return f"{count:,}"
    return f"at least {count:,}" if count else "unknown"


def two_parts(*, by_issue: int, in_source: int, source_read: bool) -> str:
    """The parts of "not running", such as `12 off by an issue, 3 skipped in source`."""
    count = in_source_count(in_source, source_read=source_read)
    if source_read or in_source:
        return f"{by_issue:,} {BY_ISSUE}, {count} {IN_SOURCE}"
    return f"{by_issue:,} {BY_ISSUE}, an {count} number {IN_SOURCE}"


def came_back(ends: Ends) -> str:
    """How many tests came back in a period, and how many of the re-enables have held."""
    held = ends.reenabled - ends.disabled_again
    return (
        f"{plural(ends.tests, 'test')} came back, in {plural(ends.reenabled, 're-enable')}. "
        f"Of those re-enables, {ends.disabled_again:,} ended in another disable "
        f"and {held:,} did not, to the end of the data."
    )


def as_of(instant: datetime) -> str:
    """The words that say which instant a report shows."""
    return f"As of {readable(instant)}"


def median_time(days: float | None) -> str:
    """The median time to re-enable. There is none until half of the tests are back."""
    if days is None:
        return "not reached"
    return f"{days:.1f} days"


def how_to_fix(fix: str) -> str:
    """The cure for a problem or a finding. Empty if its message holds the advice."""
    return f"Fix: {fix}" if fix else ""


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
