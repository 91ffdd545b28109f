"""The convention for repositories that do not use PyTorch's CI rules."""

import hashlib
import re
from dataclasses import replace
from datetime import datetime

from tracker.conventions.base import Convention
from tracker.conventions.generator import Acceptance, ListLine, split_words
from tracker.conventions.identity import JobIdentity, TestIdentity, is_script
from tracker.conventions.node_ids import read_node_id, write_node_id
from tracker.conventions.platforms import ALL

_PLATFORM_WORD = re.compile(r"[a-z0-9][a-z0-9_.+-]{0,39}")
_ONE_NAME = re.compile(r"[^\s\[]+(?:\[.*\])?")
_BARE_NAME = re.compile(r"test_\w+")
_LONGEST_SPELLING = 235  # GitHub allows 256 characters in a title, which also has a prefix
_LONGEST_WHOLE_NAME = 60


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
        """A name matches with its parameters, or without any. A long one has a short form too."""
        return {full_name, full_name.partition("[")[0], _short_form(full_name)}

    def covering_tests(self, test: TestIdentity) -> set[TestIdentity]:
        """A target covers what continues it at `::` or `[`. Without a file, it does so in any."""
        starts = {test, _shortened(test)}
        if not is_script(test.file):  # there, the tests `reads` and `reads[0]` are unrelated
            starts.add(replace(test, parameters=""))
            for depth, name in enumerate(test.classes):
                starts.add(TestIdentity.of(name, test.classes[:depth], test.file))

        covering = starts | {replace(start, file="") for start in starts}
        if test.file:
            covering.add(TestIdentity(file=test.file))
        for name in {test.name, test.name + test.parameters}:
            covering.add(TestIdentity.of(name))
            covering.add(TestIdentity.of(name, test.classes[-1:]))
        return covering

    def covering_jobs(self, job: JobIdentity) -> set[JobIdentity]:
        return {job}

    def covering_platforms(self, platform: str) -> set[str]:
        return {ALL, platform}

    def spelling(self, test: TestIdentity) -> str | None:
        if not test.name:
            return test.file
        if not test.file and not test.classes and _BARE_NAME.fullmatch(test.full_name):
            return test.full_name
        node_id = write_node_id(test)
        return node_id if len(node_id) <= _LONGEST_SPELLING else write_node_id(_shortened(test))


def _shortened(test: TestIdentity) -> TestIdentity:
    """The test under a name that fits in a title. The pytest plugin knows only whole names."""
    if test.file.endswith(".py") or not test.name:
        return test
    return TestIdentity.of(_short_form(test.full_name), test.classes, test.file)


def _short_form(name: str) -> str:
    """The start of a long name, and a hash that keeps it distinct."""
    if len(name) <= _LONGEST_WHOLE_NAME:
        return name
    mark = f"…{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    return name[: _LONGEST_WHOLE_NAME - len(mark)] + mark


def _split_after_any_name(line: ListLine) -> ListLine:
    """Split off the platforms that follow a node id. A colon in its parameters is not a split."""
    test, _, words = line.whole.rpartition(":")
    if read_node_id(line.whole):
        return ListLine(line.whole, line.whole, [])
    if read_node_id(test) and words.startswith(" "):
        return ListLine(line.whole, test, split_words(words))
    if test.count("[") > test.count("]") and "]" in words:
        return ListLine(line.whole, line.whole, [])
    if _ONE_NAME.fullmatch(test) and words.startswith(" "):
        return ListLine(line.whole, test, split_words(words))
    return line
