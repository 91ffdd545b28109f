"""The plain records that sources return and the store keeps."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from tracker.text import plain_spaces

# The metadata of a dataclass field that JSON and CSV leave out. The key is pydantic's.
INTERNAL = {"exclude": True}


class Revision(NamedTuple):
    """An issue's title and body from one instant on. `body` is None if the source lacked it."""

    at: datetime
    title: str
    body: str | None


class EventKind(StrEnum):
    """What can happen to an issue besides an edit."""

    CLOSED = "closed"
    REOPENED = "reopened"
    COMMENTED = "commented"


class Event(NamedTuple):
    """A close, a reopen, or a comment by a bot or by the tracker."""

    at: datetime
    kind: EventKind
    actor: str = ""
    url: str = ""  # the comment, or the commit or pull request that closed the issue
    text: str = ""  # the comment's text, or the headline of the commit or pull request
    state_reason: str = ""
    inferred: bool = False  # worked out from the issue's state, not read from its timeline


class Gap(StrEnum):
    """Why the past of an issue is approximate even though its timeline was read."""

    NONE = ""
    NULL_ENTRIES = "null_entries"
    UNREADABLE_EDITS = "unreadable_edits"


@dataclass(frozen=True, slots=True, kw_only=True)
class Issue:
    """An issue with its whole known history. Revisions and events are oldest first."""

    number: int
    url: str
    updated_at: datetime
    revisions: tuple[Revision, ...]
    events: tuple[Event, ...] = ()
    node_id: str = ""
    author: str = ""
    association: str = ""  # GitHub's `authorAssociation`, such as MEMBER; empty if unknown
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    fetched_at: datetime | None = None  # when its timeline was read; None if approximate
    gap: Gap = Gap.NONE
    deleted_at: datetime | None = None

    def __post_init__(self) -> None:
        # Labels from every source pass through here. A pasted "module: nn" can have a no-break
        # space, and must still name the same owner.
        labels = (plain_spaces(label).strip() for label in self.labels)
        object.__setattr__(self, "labels", tuple(dict.fromkeys(filter(None, labels))))

    @property
    def created_at(self) -> datetime:
        return self.revisions[0].at

    @property
    def title(self) -> str:
        return self.revisions[-1].title

    @property
    def closed_at(self) -> datetime | None:
        close = self.close_in_force()
        return close.at if close else None

    def close_in_force(self, at: datetime | None = None) -> Event | None:
        """The event that closed the issue, if it was closed at that instant. None means today."""
        for event in reversed(self.events):
            if at is not None and event.at > at:
                continue
            if event.kind is EventKind.CLOSED:
                return event
            if event.kind is EventKind.REOPENED:
                return None
        return None

    def is_deleted(self, at: datetime) -> bool:
        return self.deleted_at is not None and self.deleted_at <= at

    def is_open(self, at: datetime) -> bool:
        return self.created_at <= at and not self.is_deleted(at) and not self.close_in_force(at)

    def revision_at(self, at: datetime) -> Revision:
        """The title and body at that instant. Before the issue was created, the first revision."""
        for revision in reversed(self.revisions):
            if revision.at <= at:
                return revision
        return self.revisions[0]


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    """An issue's state at one time, with no timeline. A field is None if the source lacked it."""

    number: int
    title: str
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None
    repo: str | None = None
    url: str | None = None
    body: str | None = None
    node_id: str | None = None
    author: str | None = None
    association: str | None = None
    state_reason: str | None = None
    labels: tuple[str, ...] | None = None
    assignees: tuple[str, ...] | None = None
    is_live: bool = False  # it has just come from GitHub, whereas a file can be of any age


class Stub(NamedTuple):
    """An issue as a listing shows it: enough to decide whether to fetch it."""

    node_id: str
    number: int
    title: str
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class Citation:
    """A skip in source code that cites an issue."""

    issue: int
    path: str
    line: int
    function: str = ""  # the test function that the skip decorates, is inside, or names
    suite: str = ""  # the class that the skip decorates, is inside, or names
    conditional: bool = False  # whether the test may still run on some platform, device or dtype
    # The file's other functions, as `Class.function`, whose names start with this function's name.
    rivals: tuple[str, ...] = field(default=(), metadata=INTERNAL)

    @property
    def identity(self) -> tuple[int, str, str, str]:
        """The fields that identify the same skip in another version of its file."""
        return self.issue, self.path, self.suite, self.function


@dataclass(frozen=True, slots=True)
class Commit:
    """A commit of the default branch, at its committer date."""

    id: str
    at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class DatedSkip:
    """A citation, from the commit that added it to the commit that removed it."""

    citation: Citation
    start: datetime
    end: datetime | None = None
    added_in: str = ""
    removed_in: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class MissingTest:
    """A test that is certainly not in the file that its issue gives."""

    key: str
    file: str  # as the issue gives it
    path: str  # in the source
    candidates: tuple[str, ...]  # the classes in that file that have a test of this name


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """One workflow run with all its attempts, or one run that was imported."""

    key: str  # identifies the run, so that reading it again adds no duplicate
    name: str
    at: datetime
    url: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class JobRun:
    """One job of a run, in which some tests ran."""

    name: str  # the same in every run; empty if it is not known
    platforms: tuple[str, ...]
    at: datetime
    url: str = ""
    commit: str = ""
    is_repeats: bool = False  # it ran a few tests many times each, and not the suite


class Attempts(NamedTuple):
    """The passes and failures of a test in one job of one run."""

    passed: int
    failed: int
    error: str = ""  # the signature of a failure
    is_expected: bool = False  # the test is marked as one that fails

    def plus(self, other: "Attempts") -> "Attempts":
        # Take the first error in sort order, so that the order of the reports does not matter.
        error = min(filter(None, (self.error, other.error)), default="")
        is_expected = self.is_expected or other.is_expected
        return Attempts(self.passed + other.passed, self.failed + other.failed, error, is_expected)


@dataclass(frozen=True, slots=True, kw_only=True)
class ShardResult:
    """How one shard of a job ended, in one attempt of a run."""

    name: str  # as Actions shows it, without the workflow
    job_key: str  # the key of the job's identity, which includes the workflow
    attempt: int
    conclusion: str  # as Actions reports it: success, failure, timed_out, cancelled and so on
    url: str
