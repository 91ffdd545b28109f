"""The questions that a convention answers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from tracker.conventions import labels, platforms
from tracker.conventions.generator import Acceptance, ListLine, split_words
from tracker.conventions.identity import Identity, JobIdentity, TestIdentity
from tracker.conventions.rules import Rules
from tracker.text import plain_spaces

_RERUN_FLAG = "rerun_disabled_tests"
_LEAK_FLAG = "mem_leak_check"
_CUT_WORD = re.compile(r", (\w{3,})\.\.\.$")  # a shorter start could be that of any word
# Python's own words for a machine. Those with a version in them change at every upgrade.
_MACHINE = re.compile(r"^darwin$|\d\.\d+\.\d|-\d\dbit")


class Convention(ABC):
    """What one repository's CI does about its issues. Nothing else decides what covers what."""

    # Whether CI ignores what is not written exactly as it wants, and a bot turns strangers away.
    is_strict: ClassVar[bool]
    # Whether to store the results of tests that fail and have no issue.
    keeps_failures: ClassVar[bool]
    # The instants at which CI began to read the same text in another way.
    rule_changes: ClassVar[tuple[datetime, ...]] = ()
    # The project's calls, decorators and bases that make no test beyond what `generates` and
    # `instantiates` allow for. Each is a glob for the end of a dotted name.
    harmless_names: ClassVar[tuple[str, ...]] = ()

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.platforms = platforms.KNOWN
        if rules.platforms is not None:
            self.platforms = platforms.normalise(rules.platforms)
        configured = {word.strip().lower() for word in rules.platforms or ()}
        self.platform_words = platforms.spellings(self.platforms) | configured
        self.owner_prefixes = labels.OWNER_PREFIXES
        if rules.owner_labels is not None:
            self.owner_prefixes = tuple(map(plain_spaces, rules.owner_labels))

    # Reading an issue

    @abstractmethod
    def honours(self, acceptance: Acceptance) -> bool:
        """Whether CI skips a test that is written in a way that we can read."""

    @abstractmethod
    def lines_that_count(self, lines: list[ListLine]) -> list[ListLine]:
        """The lines of a MULTIPLE issue's list that CI goes by."""

    @abstractmethod
    def reads_platform(self, word: str, at: datetime | None) -> bool:
        """Whether a word on a platform line counts, at that instant or today."""

    def predates_platform(self, word: str, at: datetime | None) -> bool:
        """Whether CI had yet to learn this word."""
        return False

    def platforms_in(self, text: str) -> tuple[str, ...]:
        """The platforms that free text names, such as a job's `linux-jammy-rocm6.0`."""
        lowered = text.lower()
        words = re.findall("[a-z]+", lowered) + re.findall("[a-z0-9_]+", lowered)
        return platforms.normalise(self.platform_words.intersection(words))

    def owners(self, names: Iterable[str]) -> tuple[str, ...]:
        """The labels among these that say whose an issue is."""
        owning = {name for name in names if name.startswith(self.owner_prefixes)}
        return tuple(sorted(owning - labels.NOT_OWNERS))

    # What covers what

    @abstractmethod
    def identify(self, test: TestIdentity) -> TestIdentity:
        """The test with only the parts by which CI tells it from others."""

    @abstractmethod
    def covering_names(self, full_name: str) -> set[str]:
        """Every name under which an issue can switch off a test of this name."""

    @abstractmethod
    def covering_tests(self, test: TestIdentity) -> set[TestIdentity]:
        """Every identity under which an issue switches this test off."""

    @abstractmethod
    def covering_jobs(self, job: JobIdentity) -> set[JobIdentity]:
        """Every identity under which an issue switches this job off."""

    @abstractmethod
    def covering_platforms(self, platform: str) -> set[str]:
        """Every word with which an issue switches a test off on this platform."""

    def covering(self, subject: Identity) -> set[Identity]:
        """Every identity under which an issue switches this test or job off."""
        if isinstance(subject, JobIdentity):
            return set(self.covering_jobs(subject))
        return set(self.covering_tests(self.identify(subject)))

    def covers(self, target: Identity, subject: Identity) -> bool:
        """Whether an issue on the target switches the subject off."""
        return target in self.covering(subject)

    def covered_platforms(self, words: Iterable[str], among: Iterable[str] = ()) -> set[str]:
        """The platforms on which these words switch a test off: of CI's own, these and `among`."""
        named = set(words)
        candidates = {*self.platforms, *among, *named} - {platforms.ALL}
        return {platform for platform in candidates if self.covering_platforms(platform) & named}

    def generates(self, function: str, test: TestIdentity) -> bool:
        """Whether a test could be made from this function, as `test_add_cuda` from `test_add`."""
        return test.name == function or test.name.startswith(f"{function}_")

    def instantiates(self, suite: str, test: TestIdentity) -> bool:
        """Whether a test's class could be made from this one, as `TestNNCUDA` from `TestNN`."""
        return test.suite.startswith(suite)

    # Results

    def platforms_of_job(self, name: str) -> tuple[str, ...]:
        """The platforms of the results of a job with this name."""
        words = re.findall("[a-z]+", name.lower())
        systems = [platforms.SYSTEMS[word] for word in words if word in platforms.SYSTEMS]
        return platforms.normalise([*self.platforms_in(name), *systems])

    def platforms_of_report(self, stated: str) -> tuple[str, ...]:
        """The platforms in what a report says of itself, such as `Windows 11` or `linux, gpu`."""
        names: list[str] = []
        for word in split_words(stated):
            inside = self.platforms_of_job(word)
            names += inside
            # `linux-arm64` is linux, and also a word that an issue can name.
            describes_a_machine = inside and _MACHINE.search(word)
            if self.reads_platform(word, at=None) and not describes_a_machine:
                names.append(word)
        return platforms.normalise(names)

    def narrowest(self, words: Iterable[str]) -> set[str]:
        """The platforms without those that cover another: `rocm` alone, of linux and rocm."""
        narrowest = set(words)
        for word in list(narrowest):
            narrowest -= self.covering_platforms(word) - {word}
        return narrowest

    def counts_for(self, platform: str, ran_on: Iterable[str], *, passed: bool) -> bool:
        """Whether a pass, or a failure, in a job of these platforms says anything of this one."""
        if passed and not platforms.OWN_HARDWARE.get(platform, set()).isdisjoint(ran_on):
            return False
        return any(platform in self.covering_platforms(word) for word in ran_on)

    def is_extra_job(self, name: str) -> bool:
        """Whether a job is a special run of its tests, which says nothing of the usual job."""
        return not _flags_of(name).isdisjoint([_RERUN_FLAG, _LEAK_FLAG])

    def is_rerun_job(self, name: str) -> bool:
        """Whether a job runs the disabled tests again and again."""
        return _RERUN_FLAG in _flags_of(name)

    def may_hide_a_flag(self, name: str) -> bool:
        """Whether GitHub has cut a job's name too early to show if it is an extra job."""
        return name.endswith("...") and not self.is_extra_job(name)

    @abstractmethod
    def spelling(self, test: TestIdentity) -> str | None:
        """The test as a title must have it. None if no title could switch it off."""


def _flags_of(job_name: str) -> set[str]:
    """The words in the brackets of a job's name, with a flag that GitHub has cut made whole."""
    words = set(re.findall(r"\w+", job_name.partition("(")[2]))
    if cut := _CUT_WORD.search(job_name):
        words.update(flag for flag in (_RERUN_FLAG, _LEAK_FLAG) if flag.startswith(cut[1]))
    return words
