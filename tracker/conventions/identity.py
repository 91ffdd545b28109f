"""The identity of a test or a job, whether it comes from a title, a node id or source code."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar


class Kind(StrEnum):
    """What an issue names. In this code, a *target* is a test or a job that an issue names."""

    TEST = "test"
    JOB = "job"
    UNREADABLE = "unreadable"
    OTHER = "other"


@dataclass(frozen=True, slots=True, kw_only=True, order=True)
class TestIdentity:
    """A test, with as many parts as are known. A file alone stands for all tests in that file."""

    kind: ClassVar[Kind] = Kind.TEST

    file: str = ""  # or the binary of a Rust test
    classes: tuple[str, ...] = ()  # or modules, outermost first
    name: str = ""
    parameters: str = ""  # with their brackets

    @classmethod
    def of(cls, full_name: str, classes: tuple[str, ...] = (), file: str = "") -> "TestIdentity":
        """Build an identity from a name that may end in parameters, such as `test_x[1]`."""
        name, bracket, rest = full_name.partition("[")
        return cls(file=file, classes=classes, name=name, parameters=bracket + rest)

    @property
    def full_name(self) -> str:
        """The name to show in a list."""
        return self.name + self.parameters or self.file

    @property
    def suite(self) -> str:
        """The innermost class."""
        return self.classes[-1] if self.classes else ""

    @property
    def key(self) -> str:
        """The identity as text, for the database."""
        head = f"test {self.file}" if self.file else "test"
        return "\n".join([head, "::".join(self.classes), self.name + self.parameters])


@dataclass(frozen=True, slots=True, kw_only=True, order=True)
class JobIdentity:
    """`workflow / platform / job (config)`. Trailing parts may be empty. Shards are left out."""

    kind: ClassVar[Kind] = Kind.JOB

    workflow: str
    platform: str = ""
    job: str = ""
    config: str = ""

    @property
    def full_name(self) -> str:
        """The name as it is written in a title."""
        name = " / ".join(filter(None, (self.workflow, self.platform, self.job)))
        return f"{name} ({self.config})" if self.config else name

    @property
    def key(self) -> str:
        """The identity as text, for the database."""
        return "\n".join(["job", self.workflow, self.platform, self.job, self.config])


Identity = TestIdentity | JobIdentity


def identity_of(key: str) -> Identity:
    """The identity that has this key."""
    head, _, rest = key.partition("\n")
    if head == "job":
        workflow, platform, job, config = rest.split("\n")
        return JobIdentity(workflow=workflow, platform=platform, job=job, config=config)
    file = head.removeprefix("test").strip()
    suite, _, full_name = rest.partition("\n")
    classes = tuple(suite.split("::")) if suite else ()
    return TestIdentity.of(full_name, classes, file)
