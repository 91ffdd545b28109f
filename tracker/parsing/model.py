"""What the parser is told, and what it answers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from tracker.conventions.rules import Action as Action
from tracker.conventions.rules import Rules as Rules


class Kind(StrEnum):
    TEST = "test"
    JOB = "job"
    UNREADABLE = "unreadable"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Test:
    kind: ClassVar[Kind] = Kind.TEST

    name: str
    suite: str
    module: str = ""
    file: str = ""
    platforms: tuple[str, ...] = ()  # empty means all
    effective: bool = True

    @property
    def key(self) -> str:
        return f"test\n{self.suite}\n{self.name}"


@dataclass(frozen=True, slots=True)
class Job:
    kind: ClassVar[Kind] = Kind.JOB

    name: str
    workflow: str
    platform: str
    job: str
    config: str
    platforms: tuple[str, ...]  # empty means none
    effective: bool = True

    @property
    def key(self) -> str:
        return f"job\n{self.workflow}\n{self.platform}\n{self.job}\n{self.config}"


Target = Test | Job


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    message: str
    fix: str  # the corrected title or line where there is one, else what to do


@dataclass(frozen=True, slots=True)
class Parsed:
    kind: Kind
    action: Action | None = None
    targets: tuple[Target, ...] = ()
    problems: tuple[Problem, ...] = ()
    error: str = ""  # the sample error in the body
