"""Builds the three lists that PyTorch's generator publishes, with the same quirks."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from tracker.conventions import generator, platforms
from tracker.conventions.base import Convention
from tracker.conventions.generator import Listed
from tracker.records import Issue

TESTS = "disabled-tests-condensed"
DISABLED_JOBS = "disabled-jobs"
UNSTABLE_JOBS = "unstable-jobs"
LIST_NAMES = (TESTS, DISABLED_JOBS, UNSTABLE_JOBS)

_VALID_WORDS = platforms.spellings(platforms.KNOWN)

CiList = dict[str, list[Any]]


def build_lists(issues: Iterable[Issue], at: datetime, convention: Convention) -> dict[str, CiList]:
    """The three lists by name. `issues` are those that were in force at that instant."""
    lists = _Lists(at, convention)
    # The generator sorts by URL as text, which decides whose number a duplicate gets.
    for issue in sorted(issues, key=lambda issue: issue.url):
        lists.add(issue)
    return lists.by_name


class _Lists:
    """The lists while they are being filled."""

    def __init__(self, at: datetime, convention: Convention) -> None:
        self._at = at
        self._convention = convention
        self.by_name: dict[str, CiList] = {name: {} for name in LIST_NAMES}

    def add(self, issue: Issue) -> None:
        revision = issue.revision_at(self._at)
        body = revision.body or ""
        title = generator.accept_title(revision.title, self._convention.rules)
        match title.listed:
            case Listed.TEST:
                self._add_test(issue, title.entry, generator.platform_words(body))
            case Listed.TESTS_IN_BODY:
                self._add_lines(issue, body)
            case Listed.DISABLED_JOB if self._is_lenient_list(title.entry):
                self._add_lines(issue, body)
            case Listed.DISABLED_JOB:
                self._add_job(DISABLED_JOBS, issue, title.entry)
            case Listed.UNSTABLE_JOB:
                self._add_job(UNSTABLE_JOBS, issue, title.entry)

    def _is_lenient_list(self, text: str) -> bool:
        """Under `none` rules, a title such as `MULTIPLE:` also introduces a list."""
        return not self._convention.is_strict and text.startswith(generator.MULTIPLE)

    def _add_lines(self, issue: Issue, body: str) -> None:
        for line in self._convention.lines_that_count(generator.list_lines(body)):
            test = generator.accept_test(line.test)
            if test.listed is Listed.TEST:
                self._add_test(issue, test.entry, line.platform_words)

    def _add_test(self, issue: Issue, entry: str, typed_words: list[str]) -> None:
        words = {
            word
            for word in _VALID_WORDS.intersection(typed_words)
            if not self._convention.predates_platform(word, self._at)
        }
        tests = self.by_name[TESTS]
        if entry not in tests:
            tests[entry] = [str(issue.number), issue.url, sorted(words)]
            return
        # The first issue's number is kept, and the platforms add up. No platforms means all.
        number, url, earlier_words = tests[entry]
        together = sorted(words.union(earlier_words)) if words and earlier_words else []
        tests[entry] = [number, url, together]

    def _add_job(self, name: str, issue: Issue, entry: str) -> None:
        parts = [part.strip() for part in entry.split("/", 2)]
        parts += [""] * (3 - len(parts))
        author = issue.author.removesuffix("[bot]")
        self.by_name[name][entry] = [author, str(issue.number), issue.url, *parts]
