"""Reads a whole issue: the prefix decides whether it is ours, and the rest what it names."""

import re
from dataclasses import replace
from datetime import datetime

from tracker.conventions import convention_of, generator
from tracker.conventions.generator import ListLine
from tracker.conventions.identity import Kind
from tracker.conventions.rules import Action, Rules
from tracker.parsing import body as bodies
from tracker.parsing import problems
from tracker.parsing.jobs import names_tests, read_job
from tracker.parsing.model import Parsed, Problem, Test
from tracker.parsing.platform_lines import PlatformReader
from tracker.parsing.prefixes import read_prefix
from tracker.parsing.tests import read_test

_DEFAULT_RULES = Rules()
_LIST_TITLE = re.compile(rf"{generator.MULTIPLE}(?![A-Za-z0-9])")


def parse(
    title: str, body: str | None = "", rules: Rules = _DEFAULT_RULES, *, at: datetime | None = None
) -> Parsed:
    """Say what an issue with this title and body switches off, and what is wrong with it.

    A body of None is one that is not known. With `at`, CI's rules are those of that instant.
    """
    prefixed = read_prefix(title, rules)
    if prefixed is None:
        return Parsed(Kind.OTHER)
    action = prefixed.action
    reader = _IssueReader(title, body or "", rules, at)

    if action is Action.DISABLED and _LIST_TITLE.match(prefixed.rest):
        if body is None:
            return Parsed(Kind.TEST, action, is_list=True)
        return reader.read_list(prefixed.rest)
    if problems.PLACEHOLDER.search(prefixed.rest):
        return _unreadable(action, problems.template_left(action, prefixed.rest, rules))
    if test := reader.read_name(prefixed.rest):
        return reader.read_single(test, action, prefixed.rest)
    if job := read_job(prefixed.rest, action, reader.convention):
        faults = (problems.taken_for_a_job(job.name, rules),) if names_tests(job) else ()
        return Parsed(Kind.JOB, action, (job,), faults)
    return _unreadable(action, problems.unreadable(action, rules))


def _unreadable(action: Action, problem: Problem) -> Parsed:
    return Parsed(Kind.UNREADABLE, action, problems=(problem,))


class _IssueReader:
    """Reads the tests of one issue, and asks the convention which of them CI skips."""

    def __init__(self, title: str, body: str, rules: Rules, at: datetime | None) -> None:
        self.convention = convention_of(rules)
        self._body = body
        self._rules = rules
        self._platforms = PlatformReader(self.convention, at)
        self._title_counts = self.convention.honours(generator.accept_title(title, rules))

    def read_name(self, text: str) -> Test | None:
        test = read_test(text, any_runner=not self.convention.is_strict)
        if test is None:
            return None
        return replace(test, path=self.convention.identify(test.identity))

    def read_single(self, test: Test, action: Action, rest_of_title: str) -> Parsed:
        """An issue that names its test in the title."""
        platforms = self._platforms.read_body(self._body)
        test = replace(
            test,
            file=test.file or bodies.file_of(test, self._body),
            platforms=platforms.names,
            effective=self._title_counts,
        )
        faults = platforms.problems
        if not test.effective:
            faults = (self._title_ignored(test, rest_of_title), *faults)
        error = bodies.sample_error(self._body)
        return Parsed(Kind.TEST, action, (test,), faults, error, error_key=test.key)

    def read_list(self, rest_of_title: str) -> Parsed:
        """A MULTIPLE issue, which names its tests in the body."""
        tests: list[Test] = []
        faults: list[Problem] = []
        if not self._title_counts:
            faults.append(problems.list_title_ignored(rest_of_title, self._rules))

        file = bodies.stated_file(self._body)
        for line in self.convention.lines_that_count(generator.list_lines(self._body)):
            test, line_faults = self._read_line(line)
            faults += line_faults
            if test:
                tests.append(replace(test, file=test.file or file))
        if not tests:
            return _unreadable(Action.DISABLED, problems.list_missing())

        failing = bodies.owner_of_error(tests, self._body)
        return Parsed(
            kind=Kind.TEST,
            action=Action.DISABLED,
            targets=tuple(tests),
            problems=tuple(faults),
            error=bodies.sample_error(self._body),
            error_key=failing.key if failing else "",
            is_list=True,
        )

    def _title_ignored(self, test: Test, rest_of_title: str) -> Problem:
        other_words = rest_of_title
        for part in (test.name, test.file, test.suite, test.module):
            other_words = other_words.replace(part, "")
        in_title = self.convention.platforms_in(other_words)
        only_in_title = [word for word in in_title if word not in test.platforms]
        return problems.title_ignored(test, rest_of_title, self._rules, only_in_title=only_in_title)

    def _read_line(self, line: ListLine) -> tuple[Test | None, list[Problem]]:
        test = self.read_name(line.test)
        if test is None:
            return None, [problems.line_names_nothing(line.whole)]
        platforms = self._platforms.read_words(line.platform_words, start=f"{line.test}:")
        line_counts = self.convention.honours(generator.accept_test(line.test))
        effective = line_counts and self._title_counts
        test = replace(test, platforms=platforms.names, effective=effective)
        if line_counts:
            return test, list(platforms.problems)
        return test, [problems.line_ignored(test), *platforms.problems]
