"""The results of tests and jobs, as read from CI's reports."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tracker.conventions.identity import TestIdentity


@dataclass(frozen=True, slots=True, kw_only=True)
class TestResult:
    """How often one test passed and failed in a set of reports."""

    identity: TestIdentity
    passed: int
    failed: int
    error: str  # the signature of a failure


class Result(NamedTuple):
    """The passes and failures of one test in one job of one run."""

    run: int
    job: str
    platforms: tuple[str, ...]
    at: datetime
    url: str
    passed: int
    failed: int
    error: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Shard:
    """How one shard of a job ended, in one attempt of a run."""

    run: int
    name: str
    attempt: int
    at: datetime  # the time of the run
    url: str  # the URL of the run
    conclusion: str
