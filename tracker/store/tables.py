"""The tables of the issue history. Issues, revisions and events are raw; the rest is derived."""

from datetime import datetime

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from tracker.conventions import Convention, convention_of
from tracker.conventions.rules import CiRules
from tracker.parsing import Rules
from tracker.store.columns import Names, instant, owned_by, table_of


class Repository(SQLModel, table=True):
    """A tracked repository: its rules, and how far it has been polled."""

    __tablename__ = "repositories"

    id: int = Field(primary_key=True)
    name: str = Field(unique=True)
    ci_rules: str
    disabled_prefix: str
    unstable_prefix: str
    owner_labels: tuple[str, ...] | None = Field(default=None, sa_type=Names)
    platforms: tuple[str, ...] | None = Field(default=None, sa_type=Names)
    # None after an upgrade from a format that did not store them, until the settings are read.
    trusted_authors: tuple[str, ...] | None = Field(default=None, sa_type=Names)
    has_new_prefixes: bool = False  # the prefixes changed, and their issues are not fetched yet
    parser_version: int
    version: int = 0  # incremented by every change that a report could show
    periods_version: int = 0  # goes up only when its periods change, which an idle poll does not
    sample: bool = False  # made up by `demo`
    access: str = ""  # how it was last scanned: "token" or "anonymous"

    # These times come from GitHub's clock.
    as_of: datetime | None = instant(default=None)
    watermark: datetime | None = instant(default=None)
    checked_at: datetime | None = instant(default=None)
    scanned_at: datetime | None = instant(default=None)
    scan_started_at: datetime | None = instant(default=None)  # set while a scan is unfinished
    scan_cursor: str | None = None
    scan_done: int = 0
    scan_total: int = 0
    has_unlisted_issues: bool = False  # the scan has null entries that REST has yet to resolve
    source_scanned_at: datetime | None = instant(default=None)

    # These times come from this machine's clock.
    polled_at: datetime | None = instant(default=None)
    attempted_at: datetime | None = instant(default=None)
    waiting_until: datetime | None = instant(default=None)
    budget_remaining: int | None = None
    budget_limit: int | None = None
    error: str = ""  # the error of the last poll

    @property
    def in_first_sync(self) -> bool:
        return self.scan_started_at is not None and self.scanned_at is None

    @property
    def rules(self) -> Rules:
        ci_rules: CiRules = "pytorch" if self.ci_rules == "pytorch" else "none"
        return Rules(
            ci_rules=ci_rules,
            disabled_prefix=self.disabled_prefix,
            unstable_prefix=self.unstable_prefix,
            owner_labels=self.owner_labels,
            platforms=self.platforms,
        )

    @property
    def convention(self) -> Convention:
        return convention_of(self.rules)


class IssueRow(SQLModel, table=True):
    """An issue whose title has, or once had, a prefix."""

    __tablename__ = "issues"
    __table_args__ = (
        UniqueConstraint("repo_id", "number", name="uq_issues_number"),
        Index("ix_issues_closed_at", "closed_at", "repo_id"),
        Index("ix_issues_fetched_at", "fetched_at", "repo_id"),
        Index("ix_issues_gap", "gap", "repo_id"),
    )

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    number: int
    node_id: str
    url: str
    author: str
    association: str
    labels: tuple[str, ...] = Field(sa_type=Names)
    assignees: tuple[str, ...] = Field(sa_type=Names)
    created_at: datetime = instant()
    updated_at: datetime = instant()
    closed_at: datetime | None = instant()
    deleted_at: datetime | None = instant()
    fetched_at: datetime | None = instant()
    gap: str
    # These fields are derived from the issue's text.
    error_signature: str
    error_key: str  # the key of the target that the sample error belongs to
    only_key: str  # the key of the target that the title last named; empty for a list


class RevisionRow(SQLModel, table=True):
    """An issue's title and body from one instant on."""

    __tablename__ = "revisions"

    issue_id: int = owned_by("issues", primary_key=True)
    position: int = Field(primary_key=True)
    at: datetime = instant()
    title: str
    body: str | None


class EventRow(SQLModel, table=True):
    """A close, a reopen or a bot's comment."""

    __tablename__ = "events"

    issue_id: int = owned_by("issues", primary_key=True)
    position: int = Field(primary_key=True)
    at: datetime = instant()
    kind: str
    actor: str
    url: str
    text: str
    state_reason: str
    inferred: bool


class TestOrJobRow(SQLModel, table=True):
    """A test or a job that an issue has named. `tests` and `jobs` hold the details of each kind."""

    __tablename__ = "targets"
    __table_args__ = (
        UniqueConstraint("repo_id", "key", name="uq_targets_key"),
        {"sqlite_autoincrement": True},  # digests store these ids, so never reuse one
    )

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    kind: str
    key: str
    name: str = Field(index=True)
    search_text: str


class SuiteRow(SQLModel, table=True):
    """A test class, without its module."""

    __tablename__ = "suites"
    __table_args__ = (UniqueConstraint("repo_id", "name", name="uq_suites_name"),)

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    name: str


class TestRow(SQLModel, table=True):
    """The details of a target that is a test."""

    __tablename__ = "tests"

    target_id: int = owned_by("targets", primary_key=True)
    suite_id: int = owned_by("suites", index=True)
    module: str
    file: str


class JobRow(SQLModel, table=True):
    """The details of a target that is a job."""

    __tablename__ = "jobs"

    target_id: int = owned_by("targets", primary_key=True)
    workflow: str
    platform: str
    job: str
    config: str


class PlatformRow(SQLModel, table=True):
    """A platform word that some issue has used."""

    __tablename__ = "platforms"

    name: str = Field(primary_key=True)


class SpanRow(SQLModel, table=True):
    """An interval in which one issue names one target on one platform."""

    __tablename__ = "spans"

    id: int = Field(primary_key=True)
    issue_id: int = owned_by("issues", index=True)
    target_id: int = owned_by("targets", index=True)
    platform: str | None = Field(foreign_key="platforms.name")
    action: str
    effective: bool
    start: datetime = instant()
    end: datetime | None = instant(index=True)
    reason: str | None
    outcome: str | None
    evidence_url: str | None
    evidence: str | None
    # How this issue spells the target.
    job_name: str | None
    module: str | None
    file: str | None


class PeriodRow(SQLModel, table=True):
    """A stored `Period`.

    It repeats a few columns of other tables, so that loading needs no join.
    """

    __tablename__ = "periods"
    __table_args__ = ({"sqlite_with_rowid": False},)

    target_id: int = owned_by("targets", primary_key=True)
    start: datetime = instant(primary_key=True)
    repo_id: int
    kind: str
    suite: str
    effects: str  # a JSON list
    labels: tuple[str, ...] = Field(sa_type=Names)
    owners: tuple[str, ...] = Field(sa_type=Names)
    assignees: tuple[str, ...] = Field(sa_type=Names)


class QueueRow(SQLModel, table=True):
    """An issue that is still to be fetched."""

    __tablename__ = "queue"

    repo_id: int = owned_by("repositories", primary_key=True)
    number: int = Field(primary_key=True)
    node_id: str


class LeaseRow(SQLModel, table=True):
    """Records which worker is doing a piece of work, so that no other worker starts it."""

    __tablename__ = "leases"

    name: str = Field(primary_key=True)
    holder: str
    expires_at: datetime = instant()


class FailedPollRow(SQLModel, table=True):
    """A poll that failed."""

    __tablename__ = "failures"

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    at: datetime = instant()
    message: str


repositories = table_of(Repository)
issues = table_of(IssueRow)
revisions = table_of(RevisionRow)
events = table_of(EventRow)
targets = table_of(TestOrJobRow)
suites = table_of(SuiteRow)
tests = table_of(TestRow)
jobs = table_of(JobRow)
platforms = table_of(PlatformRow)
spans = table_of(SpanRow)
periods = table_of(PeriodRow)
queue = table_of(QueueRow)
leases = table_of(LeaseRow)
failures = table_of(FailedPollRow)
