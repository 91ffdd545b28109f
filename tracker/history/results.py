"""What CI's reports say of a test or a job."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tracker.conventions.identity import TestIdentity


@dataclass(frozen=True, slots=True, kw_only=True)
class TestResult:
    """The attempts of one test in some reports."""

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
    at: datetime  # the run's
    url: str  # the run's
    conclusion: str
