"""The interface of a convention, and the behaviour that all conventions share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import ClassVar

from tracker.conventions import platforms
from tracker.conventions.generator import Acceptance, ListLine, split_words
from tracker.conventions.identity import Identity, JobIdentity, TestIdentity
from tracker.conventions.rules import NOT_OWNERS, OWNER_PREFIXES, Rules
from tracker.text import plain_spaces

_RERUN_FLAG = "rerun_disabled_tests"
_LEAK_FLAG = "mem_leak_check"
_COVERED_TESTS_KEPT = 10_000
_CUT_WORD = re.compile(r", (\w{3,})\.\.\.$")  # a shorter prefix would be ambiguous
# Machine descriptions from Python's `platform` module. Their versions change at every upgrade.
_MACHINE = re.compile(r"^darwin$|\d\.\d+\.\d|-\d\dbit")


class Convention(ABC):
    """How one repository's CI acts on its issues.

    An issue *covers* a test or a job if CI applies the issue to it. For example, under PyTorch's
    rules an issue for `test_x` also covers `test_x_cuda_float32`. Only a convention decides this.
    """

    # Whether CI ignores issues that are not in its exact format, and a bot closes the issues of
    # untrusted users.
    is_strict: ClassVar[bool]
    # Whether to store the results of tests that fail and have no issue.
    keeps_failures: ClassVar[bool]
    # Whether an issue can cover a test whose name and class only start like those in its title.
    covers_longer_names: ClassVar[bool] = False
    # The instants at which CI changed how it reads an issue.
    rule_changes: ClassVar[tuple[datetime, ...]] = ()
    # Calls, decorators and base classes of the project that create no tests other than those that
    # `generates` and `instantiates` predict. Each is a glob for the end of a dotted name.
    harmless_names: ClassVar[tuple[str, ...]] = ()

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        # If this is false, `platforms` is only a guess at the words that a job's name may have.
        self.lists_platforms = self.is_strict or rules.platforms is not None
        self.platforms = platforms.KNOWN
        if rules.platforms is not None:
            self.platforms = platforms.normalise(rules.platforms)
        configured = {word.strip().lower() for word in rules.platforms or ()}
        self.platform_words = platforms.spellings(self.platforms) | configured
        self.owner_prefixes = OWNER_PREFIXES
        if rules.owner_labels is not None:
            self.owner_prefixes = tuple(map(plain_spaces, rules.owner_labels))

    # Reading an issue

    @abstractmethod
    def honours(self, acceptance: Acceptance) -> bool:
        """Whether CI skips a test that we could parse from a title or a list."""

    @abstractmethod
    def lines_that_count(self, lines: list[ListLine]) -> list[ListLine]:
        """The lines of a MULTIPLE issue's list that CI uses."""

    @abstractmethod
    def reads_platform(self, word: str, at: datetime | None) -> bool:
        """Whether CI accepts this platform word at that instant. None means today."""

    def rule_changes_for(self, text: str) -> tuple[datetime, ...]:
        """Those of `rule_changes` that could change what this text disables."""
        return self.rule_changes

    def predates_platform(self, word: str, at: datetime | None) -> bool:
        """Whether that instant is before CI began to accept this platform word."""
        return False

    def platforms_in(self, text: str) -> tuple[str, ...]:
        """The platforms that free text names, such as a job's `linux-jammy-rocm6.0`."""
        lowered = text.lower()
        words = re.findall("[a-z]+", lowered) + re.findall("[a-z0-9_]+", lowered)
        return platforms.normalise(self.platform_words.intersection(words))

    def owners(self, names: Iterable[str]) -> tuple[str, ...]:
        """The labels among these that name an owner."""
        owning = {name for name in names if name.startswith(self.owner_prefixes)}
        return tuple(sorted(owning - NOT_OWNERS))

    # Matching

    @abstractmethod
    def identify(self, test: TestIdentity) -> TestIdentity:
        """The test, reduced to the parts that CI uses to distinguish it from other tests."""

    @abstractmethod
    def covering_names(self, full_name: str) -> set[str]:
        """Every name under which an issue can disable a test of this name."""

    @abstractmethod
    def covering_tests(self, test: TestIdentity) -> set[TestIdentity]:
        """Every identity under which an issue disables this test."""

    @abstractmethod
    def covering_jobs(self, job: JobIdentity) -> set[JobIdentity]:
        """Every identity under which an issue disables this job."""

    @abstractmethod
    def covering_platforms(self, platform: str) -> set[str]:
        """Every word with which an issue disables a test on this platform."""

    def covering(self, subject: Identity) -> set[Identity]:
        """Every identity under which an issue disables this test or job."""
        if isinstance(subject, JobIdentity):
            return set(self.covering_jobs(subject))
        return set(self.covering_tests(self.identify(subject)))

    def covers(self, target: Identity, subject: Identity) -> bool:
        """Whether an issue that names `target` disables `subject`."""
        return target in self.covering(subject)

    def covered_platforms(self, words: Iterable[str], among: Iterable[str] = ()) -> set[str]:
        """The platforms on which an issue with these words disables a test.

        The candidates are CI's own platforms, the words themselves, and those in `among`.
        """
        named = set(words)
        candidates = {*self.platforms, *among, *named} - {platforms.ALL}
        return {platform for platform in candidates if self.covering_platforms(platform) & named}

    def generates(self, function: str, test: TestIdentity) -> bool:
        """Whether the function could generate the test, as `test_add` does `test_add_cuda`."""
        return test.name == function or test.name.startswith(f"{function}_")

    def instantiates(self, suite: str, test: TestIdentity) -> bool:
        """Whether the class could generate the test's class, as `TestNN` does `TestNNCUDA`."""
        return test.suite.startswith(suite)

    # Results

    def platforms_of_job(self, name: str) -> tuple[str, ...]:
        """The platforms that a job with this name runs on."""
        words = re.findall("[a-z]+", name.lower())
        systems = [platforms.SYSTEMS[word] for word in words if word in platforms.SYSTEMS]
        return platforms.normalise([*self.platforms_in(name), *systems])

    def platforms_of_report(self, stated: str) -> tuple[str, ...]:
        """The platforms that a report states for itself, such as `Windows 11` or `linux, gpu`."""
        names: list[str] = []
        for word in split_words(stated):
            inside = self.platforms_of_job(word)
            names += inside
            # `linux-arm64` counts as linux, and also as a platform of its own.
            describes_a_machine = inside and _MACHINE.search(word)
            if self.reads_platform(word, at=None) and not describes_a_machine:
                names.append(word)
        return platforms.normalise(names)

    def narrowest(self, words: Iterable[str]) -> set[str]:
        """Drop each platform that covers another in the list: linux and rocm give `rocm`."""
        narrowest = set(words)
        for word in list(narrowest):
            narrowest -= self.covering_platforms(word) - {word}
        return narrowest

    def counts_for(self, platform: str, ran_on: Iterable[str], *, passed: bool) -> bool:
        """Whether a pass or a failure in a job that ran on `ran_on` counts for `platform`."""
        if passed and not platforms.OWN_HARDWARE.get(platform, set()).isdisjoint(ran_on):
            return False
        return any(platform in self.covering_platforms(word) for word in ran_on)

    def is_extra_job(self, name: str) -> bool:
        """Whether a job runs its tests in a special mode, so that it is not an ordinary run."""
        return not _flags_of(name).isdisjoint([_RERUN_FLAG, _LEAK_FLAG])

    def is_rerun_job(self, name: str) -> bool:
        """Whether a job runs the disabled tests repeatedly."""
        return _RERUN_FLAG in _flags_of(name)

    def may_hide_a_flag(self, name: str) -> bool:
        """Whether GitHub truncated a job's name too early to show if it is an extra job."""
        return name.endswith("...") and not self.is_extra_job(name)

    @abstractmethod
    def spelling(self, test: TestIdentity) -> str | None:
        """The test as it must be written in a title. None if no title could disable it."""


class CoverIndex:
    """Finds which of many targets cover a test.

    Most tests in a report have no issue, so the index first rules them out by name, which is fast.
    """

    def __init__(self, convention: Convention, targets: Iterable[Identity]) -> None:
        self.convention = convention
        self._targets = set(targets)
        self._names = {target.full_name for target in self._targets}
        self._files = {target.file for target in self._targets if isinstance(target, TestIdentity)}
        # Every run of a job asks about the same tests.
        self._look_up = lru_cache(_COVERED_TESTS_KEPT)(self._targets_covering)

    def may_cover_file(self, file: str) -> bool:
        """Whether a target is in this file, or names no file and so applies to any."""
        return file in self._files or "" in self._files

    def may_cover_all_in(self, place: TestIdentity) -> bool:
        """Whether a target has the name of this file or of one of these classes."""
        return not self._names.isdisjoint([place.file, *place.classes])

    def may_cover_name(self, full_name: str) -> bool:
        """Whether a target has a name that would cover a test of this name."""
        return not self._names.isdisjoint(self.convention.covering_names(full_name))

    def covering(self, test: TestIdentity) -> frozenset[Identity]:
        """The targets that cover the test."""
        if not (self.may_cover_name(test.full_name) or self.may_cover_all_in(test)):
            return frozenset()
        return self._look_up(test)

    def _targets_covering(self, test: TestIdentity) -> frozenset[Identity]:
        return frozenset(self.convention.covering(test) & self._targets)


def _flags_of(job_name: str) -> set[str]:
    """The words in the brackets of a job's name. A flag that GitHub truncated is completed."""
    words = set(re.findall(r"\w+", job_name.partition("(")[2]))
    if cut := _CUT_WORD.search(job_name):
        words.update(flag for flag in (_RERUN_FLAG, _LEAK_FLAG) if flag.startswith(cut[1]))
    return words
