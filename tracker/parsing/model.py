"""What the parser answers."""

from dataclasses import dataclass, field
from typing import ClassVar

from tracker.conventions.identity import JobIdentity, Kind, TestIdentity
from tracker.conventions.rules import Action
from tracker.records import INTERNAL


@dataclass(frozen=True, slots=True)
class Test:
    """A test that an issue names, as the issue spells it."""

    kind: ClassVar[Kind] = Kind.TEST

    name: str
    suite: str
    module: str = ""
    file: str = ""
    platforms: tuple[str, ...] = ()  # empty means all
    effective: bool = True
    # The identity, where name and suite do not say it all: it may have a file and outer classes.
    path: TestIdentity | None = field(default=None, compare=False, repr=False, metadata=INTERNAL)

    @property
    def identity(self) -> TestIdentity:
        if self.path:
            return self.path
        classes = tuple(self.suite.split("::")) if self.suite else ()
        return TestIdentity.of(self.name, classes)

    @property
    def key(self) -> str:
        return self.identity.key


@dataclass(frozen=True, slots=True)
class Job:
    """A CI job that an issue names."""

    kind: ClassVar[Kind] = Kind.JOB

    name: str
    workflow: str
    platform: str
    job: str
    config: str
    platforms: tuple[str, ...]  # the platform words in its name; empty means none
    effective: bool = True

    @property
    def identity(self) -> JobIdentity:
        return JobIdentity(
            workflow=self.workflow, platform=self.platform, job=self.job, config=self.config
        )

    @property
    def key(self) -> str:
        return self.identity.key


Target = Test | Job


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that keeps an issue from doing what its author meant."""

    code: str
    message: str
    fix: str = ""  # the corrected title or line, or what to do; empty if the message says that


@dataclass(frozen=True, slots=True)
class Parsed:
    """What an issue switches off, and what is wrong with it."""

    kind: Kind
    action: Action | None = None
    targets: tuple[Target, ...] = ()
    problems: tuple[Problem, ...] = ()
    error: str = ""  # the sample error in the body
    error_key: str = field(default="", compare=False, metadata=INTERNAL)  # whose error it is
    is_list: bool = field(default=False, compare=False, metadata=INTERNAL)  # a MULTIPLE issue
