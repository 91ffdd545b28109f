"""The one filter that all reports share."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from tracker.errors import UsageError
from tracker.history.state import NOT_RUNNING, Status
from tracker.history.verdicts import Verdict
from tracker.history.spans import View
from tracker.parsing import Kind
from tracker.times import iso

NOBODY = "none"  # as an assignee
STATUS_NAMES: dict[str, tuple[Status, ...]] = {
    "all": tuple(Status),
    "not_running": NOT_RUNNING,
    **{status.value: (status,) for status in Status},
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """A target must match every field that is set, and any one value of a tuple."""

    repos: tuple[str, ...] = ()
    kind: Kind | None = None
    platforms: tuple[str, ...] = ()
    named_only: bool = False
    only: bool = False  # on those platforms, and no other
    suites: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    triaged: bool | None = None
    statuses: tuple[Status, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    search: str = ""
    since: datetime | None = None
    until: datetime | None = None  # the report's "now", if earlier than the data's

    @property
    def view(self) -> View:
        return View(self.platforms, self.named_only)

    @property
    def assignee_logins(self) -> set[str]:
        return {name.lower().removeprefix("@") for name in self.assignees} - {NOBODY}

    @property
    def wants_unassigned(self) -> bool:
        return NOBODY in map(str.lower, self.assignees)

    @property
    def tests(self) -> "Filter":
        return replace(self, kind=Kind.TEST)

    @property
    def jobs(self) -> "Filter":
        return replace(self, kind=Kind.JOB)

    @property
    def unfiltered(self) -> "Filter":
        """Every target of the same repositories, at the same instant."""
        return Filter(repos=self.repos, until=self.until)

    def at(self, instant: datetime | None) -> "Filter":
        return replace(self, until=instant)

    def between(self, since: datetime | None, until: datetime | None) -> "Filter":
        return replace(self, since=since, until=until)

    def check_period(self) -> None:
        """Raise UsageError if the period ends before it starts."""
        if self.since and self.until and self.since > self.until:
            raise UsageError(
                f"{iso(self.since)} is after {iso(self.until)}. Give the earlier date first."
            )


def statuses_named(names: Collection[str]) -> tuple[Status, ...]:
    """The statuses that these names, in any case, stand for."""
    statuses: list[Status] = []
    for name in names:
        if name.lower() not in STATUS_NAMES:
            raise UsageError(f"{name!r} is no status. Choose from: {', '.join(STATUS_NAMES)}.")
        statuses += STATUS_NAMES[name.lower()]
    return tuple(dict.fromkeys(statuses))


def verdicts_named(names: Collection[str]) -> tuple[Verdict, ...]:
    """The verdicts with these names, in any case."""
    for name in names:
        if name.lower() not in set(Verdict):
            raise UsageError(f"{name!r} is no verdict. Choose from: {', '.join(Verdict)}.")
    return tuple(Verdict(name.lower()) for name in names)
