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


class ResultRow(SQLModel, table=True):
    """The passes and failures of one test in one job of one run."""

    __tablename__ = "results"

    run_id: int = owned_by("runs", primary_key=True)
    job: str = Field(primary_key=True)
    test_key: str = Field(primary_key=True, index=True)
    platforms: tuple[str, ...] = Field(sa_type=Names)
    at: datetime = instant()
    url: str
    passed: int
    failed: int
    error: str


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
results = table_of(ResultRow)
job_results = table_of(JobResultRow)
