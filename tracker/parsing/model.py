"""The result of parsing an issue, and its description in sentences."""

from dataclasses import dataclass, field
from typing import ClassVar

from tracker.conventions.identity import JobIdentity, Kind, TestIdentity
from tracker.conventions.rules import Action
from tracker.records import INTERNAL


@dataclass(frozen=True, slots=True)
class ParsedTest:
    """A test that an issue names, as the issue spells it."""

    kind: ClassVar[Kind] = Kind.TEST

    name: str
    suite: str
    module: str = ""
    file: str = ""
    platforms: tuple[str, ...] = ()  # empty means all
    effective: bool = True
    # The full identity, if it has more than the name and suite, such as a file or outer classes.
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
class ParsedJob:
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


ParsedTarget = ParsedTest | ParsedJob


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that keeps an issue from doing what its author meant."""

    code: str
    message: str
    fix: str = ""  # the corrected title or line, or what to do; empty if the message says that
    can_paste: bool = field(default=False, metadata=INTERNAL)  # the fix is complete text to paste


@dataclass(frozen=True, slots=True)
class Parsed:
    """What an issue disables, and what is wrong with it."""

    kind: Kind
    action: Action | None = None
    targets: tuple[ParsedTarget, ...] = ()
    problems: tuple[Problem, ...] = ()
    error: str = ""  # the sample error in the body
    error_key: str = field(default="", compare=False, metadata=INTERNAL)  # the test that it is from
    is_list: bool = field(default=False, compare=False, metadata=INTERNAL)  # a MULTIPLE issue


def effects(parsed: Parsed) -> list[str]:
    """What CI will do about an issue, in one sentence for each test or job."""
    if parsed.kind is Kind.OTHER:
        return ["This is an ordinary issue: it disables nothing."]
    if not parsed.targets:
        return ["CI will do nothing."]
    return [_effect(target, parsed.action) for target in parsed.targets]


def _effect(target: ParsedTarget, action: Action | None) -> str:
    subject = _subject(target)
    if not target.effective:
        return f"CI will keep running {subject}."
    if action is Action.UNSTABLE:
        return f"CI will let {subject} fail."
    if isinstance(target, ParsedJob):
        return f"CI will not run {subject}."
    return f"CI will skip {subject}."


def _subject(target: ParsedTarget) -> str:
    if isinstance(target, ParsedJob):
        return f"the job {target.name}"
    name = f"{target.name} in {target.suite}" if target.suite else target.name
    return f"{name} on {', '.join(target.platforms) or 'every platform'}"
