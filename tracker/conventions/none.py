"""The convention for repositories that do not use PyTorch's CI rules."""

import re
from dataclasses import replace
from datetime import datetime

from tracker.conventions.base import Convention
from tracker.conventions.generator import Acceptance, ListLine, split_words
from tracker.conventions.identity import JobIdentity, TestIdentity
from tracker.conventions.platforms import ALL

_PLATFORM_WORD = re.compile(r"[a-z0-9][a-z0-9_.+-]{0,39}")
_ONE_NAME = re.compile(r"[^\s\[]+(?:\[.*\])?")


class NoRules(Convention):
    """Every title and platform word that we can parse counts, and names must match exactly."""

    is_strict = False
    keeps_failures = True

    def honours(self, acceptance: Acceptance) -> bool:
        return True

    def lines_that_count(self, lines: list[ListLine]) -> list[ListLine]:
        return [_split_after_any_name(line) for line in lines]

    def reads_platform(self, word: str, at: datetime | None) -> bool:
        return _PLATFORM_WORD.fullmatch(word) is not None

    def identify(self, test: TestIdentity) -> TestIdentity:
        return test

    def covering_names(self, full_name: str) -> set[str]:
        """A name matches with its parameters, or without any."""
        return {full_name, full_name.partition("[")[0]}

    def covering_tests(self, test: TestIdentity) -> set[TestIdentity]:
        """A target covers every test whose node id extends it at `::` or `[`.

        A target with no file covers such tests in any file.
        """
        starts = {test, replace(test, parameters="")}
        for depth, name in enumerate(test.classes):
            starts.add(TestIdentity(file=test.file, classes=test.classes[:depth], name=name))

        covering = starts | {replace(start, file="") for start in starts}
        if test.file:
            covering.add(TestIdentity(file=test.file))
        for name in self.covering_names(test.name + test.parameters):
            covering.add(TestIdentity.of(name))
            covering.add(TestIdentity.of(name, test.classes[-1:]))
        return covering

    def covering_jobs(self, job: JobIdentity) -> set[JobIdentity]:
        return {job}

    def covering_platforms(self, platform: str) -> set[str]:
        return {ALL, platform}

    def spelling(self, test: TestIdentity) -> str | None:
        path = "::".join([*test.classes, test.name + test.parameters])
        if test.file.endswith(".py"):
            return f"{test.file}::{path}"
        return f"{test.file} {path}".strip()


def _split_after_any_name(line: ListLine) -> ListLine:
    """Split off the platforms that follow a node id. A colon in its parameters is not a split."""
    test, _, words = line.whole.rpartition(":")
    if test.count("[") > test.count("]") and "]" in words:
        return ListLine(line.whole, line.whole, [])
    if _ONE_NAME.fullmatch(test) and words.startswith(" "):
        return ListLine(line.whole, test, split_words(words))
    return line
