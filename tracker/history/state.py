"""The status of a test or a job at one instant, and the ways in which it can change."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from tracker.history.reasons import Ending
from tracker.history.skips import Skip


class Status(StrEnum):
    """The status of a test or a job. docs/concepts.md defines each one."""

    DISABLED = "disabled"
    PARTLY_REENABLED = "partly_reenabled"
    UNSTABLE = "unstable"
    INEFFECTIVE = "ineffective"
    SKIPPED_IN_SOURCE = "skipped_in_source"
    REENABLED = "reenabled"
    NEVER_DISABLED = "never_disabled"


DISABLED_OR_UNSTABLE = (Status.DISABLED, Status.PARTLY_REENABLED, Status.UNSTABLE)
WITH_OPEN_ISSUE = (*DISABLED_OR_UNSTABLE, Status.INEFFECTIVE)
NOT_RUNNING = (Status.DISABLED, Status.PARTLY_REENABLED, Status.SKIPPED_IN_SOURCE)
WITH_VERDICT = (*NOT_RUNNING, Status.UNSTABLE)


class Change(StrEnum):
    """What can happen to a test or a job. Reports list changes in this order."""

    NEW = "new"  # disabled for the first time; a job may also be marked unstable
    AGAIN = "again"
    DISABLED = "disabled"  # a job that was unstable is now disabled
    UNSTABLE = "unstable"  # a test, or a job that was disabled, is now marked unstable
    REENABLED = "reenabled"
    REMOVED = "removed"
    RENAMED = "renamed"
    SKIPPED_IN_SOURCE = "skipped_in_source"  # its issue ended, but a skip keeps it from running
    SKIP_ADDED = "skip_added"  # a test that was running is now skipped
    SKIP_REMOVED = "skip_removed"  # the skip had not replaced an issue; otherwise REENABLED
    NO_LONGER_UNSTABLE = "no_longer_unstable"  # only for tests; a job is REENABLED
    WIDENED = "widened"
    NARROWED = "narrowed"
    # It stayed disabled, but its issues or platforms started or stopped matching the filter.
    ENTERED_FILTER = "entered_filter"
    LEFT_FILTER = "left_filter"
    CAME_AND_WENT = "came_and_went"  # disabled and re-enabled between the two instants compared


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetState:
    """The status of a test or a job at one instant, with the issues and skip behind it."""

    status: Status
    since: datetime
    platforms: tuple[str, ...]  # for a test, empty means all
    issues: tuple[int, ...]  # the open issues, or else the one that ended last
    episodes: int  # how many times it has been disabled
    stopped_running_at: datetime  # earlier than `since` if a skip took over from an issue
    time_disabled: timedelta  # over all its issues and skips
    ending: Ending | None  # why its last issue ended, unless another is in force
    skip: Skip | None
    labels: tuple[str, ...]
    owners: tuple[str, ...]
    assignees: tuple[str, ...]
