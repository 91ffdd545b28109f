"""The tables that `collect` and `scan-source` fill from the source, and `collect`'s status."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from tracker.store.columns import Names, instant, owned_by, table_of


class SkipRow(SQLModel, table=True):
    """A skip in source that cites an issue, for as long as it was there."""

    __tablename__ = "skips"

    id: int = Field(primary_key=True)
    repo_id: int = owned_by("repositories")
    issue: int = Field(index=True)
    path: str
    line: int
    function: str
    suite: str
    conditional: bool
    rivals: tuple[str, ...] = Field(sa_type=Names)
    start: datetime = instant()
    end: datetime | None = instant()
    added_in: str  # a commit; empty if it was found in a folder
    removed_in: str


class MissingTestRow(SQLModel, table=True):
    """The test of an open issue, which its file no longer has."""

    __tablename__ = "missing_tests"

    repo_id: int = owned_by("repositories", primary_key=True)
    key: str = Field(primary_key=True)
    file: str  # as the issue gives it
    path: str  # in the source
    candidates: tuple[str, ...] = Field(sa_type=Names)  # the classes there with such a test
    since: datetime = instant()


class CollectionRow(SQLModel, table=True):
    """The status of one part of `collect` for one repository. Times use this machine's clock."""

    __tablename__ = "collections"

    repo_id: int = owned_by("repositories", primary_key=True)
    part: str = Field(primary_key=True)
    state: str  # running, done or failed
    message: str  # the current step, the result, or the error
    done: int
    total: int
    attempted_at: datetime | None = instant()
    finished_at: datetime | None = instant()  # the last success
    cursor: dict[str, Any] | None = Field(sa_type=JSON)  # where the next run resumes


skips = table_of(SkipRow)
missing_tests = table_of(MissingTestRow)
collections = table_of(CollectionRow)
