"""The tables of CI's results. They refer to tests by key, and have no foreign key to targets."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field, SQLModel

from tracker.store.columns import Names, instant, owned_by, table_of


class RunRow(SQLModel, table=True):
    """One workflow run with all its attempts, or one run that was imported."""

    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("repo_id", "key", name="uq_runs_key"),)

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    key: str
    name: str  # its workflow, or what it was imported as
    at: datetime = instant()
    url: str
    cursor: dict[str, Any] | None = Field(sa_type=JSON)  # how much of it `collect` has read


class ReportRow(SQLModel, table=True):
    """A report that has been processed, and so is never fetched or counted again."""

    __tablename__ = "reports"

    run_id: int = owned_by("runs", primary_key=True)
    key: str = Field(primary_key=True)
    at: datetime = instant()
    problem: str  # why it gave no results; empty if it was read


class BatchRow(SQLModel, table=True):
    """Some reports of one job of one run, which were stored together."""

    __tablename__ = "batches"

    id: int = Field(primary_key=True)
    run_id: int = owned_by("runs", index=True)
    job: str
    platforms: tuple[str, ...] = Field(sa_type=Names)
    commit: str
    is_repeats: bool
    at: datetime = instant()
    url: str
    # Every test that passed and has no row in `attempts`, as `passes.py` packs them.
    # It is null where only some tests were stored.
    passes: bytes | None


class AttemptsRow(SQLModel, table=True):
    """The passes and failures of a test in one batch, unless they are a single pass."""

    __tablename__ = "attempts"
    __table_args__ = ({"sqlite_with_rowid": False},)

    batch_id: int = owned_by("batches", primary_key=True)
    test_key: str = Field(primary_key=True)
    passed: int
    failed: int
    error: str
    is_expected: bool


class CaseNamesRow(SQLModel, table=True):
    """Test cases that have passed, as reports spell them. They are numbered from `first`."""

    __tablename__ = "case_names"
    __table_args__ = (
        UniqueConstraint("repo_id", "first", name="uq_case_names_first"),
        {"sqlite_autoincrement": True},  # an importer remembers the ids that it has read
    )

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    first: int
    count: int
    names: bytes


class JobResultRow(SQLModel, table=True):
    """How one shard of a job ended, in one attempt of a run."""

    __tablename__ = "job_results"

    run_id: int = owned_by("runs", primary_key=True)
    name: str = Field(primary_key=True)
    attempt: int = Field(primary_key=True)
    job_key: str = Field(index=True)
    conclusion: str
    url: str


runs = table_of(RunRow)
reports = table_of(ReportRow)
batches = table_of(BatchRow)
attempts = table_of(AttemptsRow)
case_names = table_of(CaseNamesRow)
job_results = table_of(JobResultRow)
