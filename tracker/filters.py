"""The filter that all reports share. Flags, URLs and subscriptions are all read into it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from urllib.parse import urlencode

from tracker.conventions.platforms import normalise
from tracker.conventions.rules import NO_OWNER, OWNER_PREFIXES
from tracker.errors import UsageError
from tracker.history.periods import View
from tracker.history.state import NOT_RUNNING, Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.text import plain_spaces
from tracker.times import iso, midnight, parse_instant

Parameters = Mapping[str, Sequence[str]]  # a parsed query string

NOBODY = "none"  # as an owner or an assignee
STATUS_NAMES: dict[str, tuple[Status, ...]] = {
    "all": tuple(Status),
    "not_running": NOT_RUNNING,
    **{status.value: (status,) for status in Status},
}
# How a test or a job must match the platforms. The dashboard shows these words as they are.
DISABLED_ON_IT, LISTED_IN_THE_ISSUE, ONLY_THERE = PLATFORM_MATCHES = (
    "disabled on it",
    "listed in the issue",
    "only there",
)
KEYS = (
    "repo",
    "kind",
    "platform",
    "match",
    "named_only",
    "only",
    "everywhere",
    "suite",
    "owner",
    "assignee",
    "label",
    "triaged",
    "status",
    "verdict",
    "search",
    "from",
    "to",
    "at",
)
_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Selects tests and jobs. They must match every field that is set, and any value of a tuple.

    The filter is matched against the issues that were open at each instant. The exceptions are
    `statuses` and `verdicts`, which select by the status and verdict at `until`.
    """

    repos: tuple[str, ...] = ()
    kind: Kind | None = None
    platforms: tuple[str, ...] = ()
    named_only: bool = False  # the issue itself lists the platform
    only: bool = False  # on those platforms, and no other
    everywhere: bool = False  # an issue names no platform, or a skip has no condition
    suites: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    triaged: bool | None = None
    statuses: tuple[str, ...] = ()  # keys of STATUS_NAMES
    verdicts: tuple[Verdict, ...] = ()
    search: str = ""
    since: datetime | None = None
    until: datetime | None = None  # the report's "now", if earlier than the end of the data

    @classmethod
    def read(cls, parameters: Parameters) -> Self:
        """The filter with these URL parameters. Raises UsageError for a value that is wrong."""
        kinds = _choices(parameters, "kind", (Kind.TEST, Kind.JOB))
        matches = _choices(parameters, "match", PLATFORM_MATCHES)
        return cls(
            repos=tuple(name.lower() for name in every_value(parameters, "repo")),
            kind=Kind(kinds[-1]) if kinds else None,
            platforms=normalise(every_value(parameters, "platform")),
            named_only=LISTED_IN_THE_ISSUE in matches or bool(yes_or_no(parameters, "named_only")),
            only=ONLY_THERE in matches or bool(yes_or_no(parameters, "only")),
            everywhere=bool(yes_or_no(parameters, "everywhere")),
            suites=every_value(parameters, "suite"),
            owners=every_value(parameters, "owner"),
            assignees=every_value(parameters, "assignee"),
            labels=every_value(parameters, "label"),
            triaged=yes_or_no(parameters, "triaged"),
            statuses=_choices(parameters, "status", STATUS_NAMES),
            verdicts=tuple(map(Verdict, _choices(parameters, "verdict", list(Verdict)))),
            search=last_value(parameters, "search"),
            since=instant_value(parameters, "from"),
            until=instant_value(parameters, "at") or instant_value(parameters, "to"),
        )

    def parameters(self) -> dict[str, list[str]]:
        """The URL parameters of everything that is set. `read` turns them back into this filter."""
        matches = {LISTED_IN_THE_ISSUE: self.named_only, ONLY_THERE: self.only}
        values: dict[str, Sequence[str]] = {
            "repo": self.repos,
            "kind": [self.kind] if self.kind else [],
            "platform": self.platforms,
            "match": [match for match, is_set in matches.items() if is_set],
            "everywhere": ["true"] if self.everywhere else [],
            "suite": self.suites,
            "owner": self.owners,
            "assignee": self.assignees,
            "label": self.labels,
            "triaged": {None: [], True: ["yes"], False: ["no"]}[self.triaged],
            "status": self.statuses,
            "verdict": self.verdicts,
            "search": [self.search] if self.search else [],
            "from": instant_parameter(self.since),
            "to": instant_parameter(self.until),
        }
        return {key: list(map(str, texts)) for key, texts in values.items() if texts}

    def flags(self) -> list[str]:
        """The same filter as options of `list` or `act`, without its dates."""
        values: dict[str, Sequence[str]] = {
            "--repo": self.repos,
            "--kind": [self.kind] if self.kind else [],
            "--platform": self.platforms,
            "--suite": self.suites,
            "--owner": self.owners,
            "--assignee": self.assignees,
            "--label": self.labels,
            "--status": self.statuses,
            "--verdict": self.verdicts,
            "--search": [self.search] if self.search else [],
        }
        switches = {
            "--named-only": self.named_only,
            "--only": self.only,
            "--everywhere": self.everywhere,
            "--triaged": self.triaged is True,
            "--untriaged": self.triaged is False,
        }
        flags = [str(word) for flag, own in values.items() for text in own for word in (flag, text)]
        return flags + [flag for flag, is_set in switches.items() if is_set]

    def link(self, root: str, page: str, **extra: str) -> str:
        """The address of a page of the dashboard, with this filter."""
        query = urlencode({**self.parameters(), **extra}, doseq=True)
        return f"{root}/{page}?{query}" if query else f"{root}/{page}"

    @property
    def view(self) -> View:
        return View(self.platforms, self.named_only)

    def statuses_of(self, kind: Kind) -> set[Status]:
        """The statuses that the filter selects for tests, or for jobs."""
        statuses: set[Status] = set()
        for name in self.statuses:
            # The headline counts tests that are not running, and this list must agree with it.
            if name != "not_running" or kind == (self.kind or Kind.TEST):
                statuses.update(STATUS_NAMES[name])
        return statuses

    def owner_labels(self, prefixes: Sequence[str] = OWNER_PREFIXES) -> list[str]:
        """The labels, in lower case, that `owners` can refer to: `nn` can mean `module: nn`."""
        labels = []
        for owner in self.owners:
            name = label_key(owner)
            if name == NOBODY:
                name = NO_OWNER
            labels += [prefix.lower() + name for prefix in ("", *prefixes)]
        return labels

    @property
    def assignee_logins(self) -> set[str]:
        return {name.lower().removeprefix("@") for name in self.assignees} - {NOBODY}

    @property
    def wants_unassigned(self) -> bool:
        return NOBODY in map(str.lower, self.assignees)

    @property
    def tests(self) -> Self:
        return replace(self, kind=Kind.TEST)

    @property
    def jobs(self) -> Self:
        return replace(self, kind=Kind.JOB)

    @property
    def unfiltered(self) -> "Filter":
        """Every test and job of the same repositories, at the same instant."""
        return Filter(repos=self.repos, until=self.until)

    def at(self, instant: datetime | None) -> Self:
        return replace(self, until=instant)

    def between(self, since: datetime | None, until: datetime | None) -> Self:
        return replace(self, since=since, until=until)

    def check_period(self) -> None:
        """Raise UsageError if the period ends before it starts."""
        if self.since and self.until and self.since > self.until:
            raise UsageError(
                f"{iso(self.since)} is after {iso(self.until)}. Give the earlier date first."
            )


def label_key(text: str) -> str:
    """A label in the form used for comparing. A pasted label may contain a no-break space."""
    return plain_spaces(text).strip().lower()


def every_value(parameters: Parameters, key: str) -> tuple[str, ...]:
    return tuple(filter(None, parameters.get(key, ())))


def last_value(parameters: Parameters, key: str) -> str:
    values = every_value(parameters, key)
    return values[-1] if values else ""


def instant_value(parameters: Parameters, key: str) -> datetime | None:
    text = last_value(parameters, key)
    return parse_instant(text) if text else None


def instant_parameter(instant: datetime | None) -> list[str]:
    """An instant as a URL parameter. Midnight is written as a date alone."""
    if instant is None:
        return []
    return [f"{instant:%Y-%m-%d}" if instant == midnight(instant) else iso(instant)]


def _choices(parameters: Parameters, key: str, valid: Collection[str]) -> tuple[str, ...]:
    """The values in lower case, each of which must be valid."""
    names = every_value(parameters, key)
    for name in names:
        if name.lower() not in valid:
            raise UsageError(f"{name!r} is not a {key}. Choose from: {', '.join(valid)}.")
    return tuple(dict.fromkeys(name.lower() for name in names))


def yes_or_no(parameters: Parameters, key: str) -> bool | None:
    text = last_value(parameters, key).lower()
    if text and text not in _YES_OR_NO:
        raise UsageError(f"{key} must be yes or no.")
    return _YES_OR_NO.get(text)
