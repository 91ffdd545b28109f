"""Parses an issue: its prefix decides whether it is tracked, and the rest names tests or a job."""

import re
from dataclasses import replace
from datetime import datetime

from tracker.conventions import convention_of, generator
from tracker.conventions.generator import ListLine
from tracker.conventions.identity import Kind
from tracker.conventions.rules import Action, Rules
from tracker.parsing import body as bodies
from tracker.parsing import problems
from tracker.parsing.model import Parsed, ParsedTest, Problem
from tracker.parsing.platform_lines import PlatformReader
from tracker.parsing.titles import names_tests, read_job, read_prefix, read_test

_DEFAULT_RULES = Rules()
_LIST_TITLE = re.compile(rf"{generator.MULTIPLE}(?![A-Za-z0-9])")


def parse(
    title: str, body: str | None = "", rules: Rules = _DEFAULT_RULES, *, at: datetime | None = None
) -> Parsed:
    """Find what an issue with this title and body disables, and what is wrong with it.

    Pass None for a body that is unknown. Pass `at` to apply the rules that CI had at that time.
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
        found = (problems.read_as_job(job.name, rules),) if names_tests(job) else ()
        return Parsed(Kind.JOB, action, (job,), found)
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
        self._ci_accepts_title = self.convention.honours(generator.accept_title(title, rules))

    def read_name(self, text: str) -> ParsedTest | None:
        test = read_test(text, any_runner=not self.convention.is_strict)
        if test is None:
            return None
        return replace(test, path=self.convention.identify(test.identity))

    def read_single(self, test: ParsedTest, action: Action, rest_of_title: str) -> Parsed:
        """An issue that names its test in the title."""
        platforms = self._platforms.read_body(self._body)
        test = replace(
            test,
            file=test.file or bodies.file_of(test, self._body),
            platforms=platforms.names,
            effective=self._ci_accepts_title,
        )
        found = platforms.problems
        if not test.effective:
            found = (self._title_ignored(test, rest_of_title), *found)
        error = bodies.sample_error(self._body)
        return Parsed(Kind.TEST, action, (test,), found, error, error_key=test.key)

    def read_list(self, rest_of_title: str) -> Parsed:
        """A MULTIPLE issue, which names its tests in the body."""
        tests: list[ParsedTest] = []
        found: list[Problem] = []
        if not self._ci_accepts_title:
            found.append(problems.list_title_ignored(rest_of_title, self._rules))

        file = bodies.stated_file(self._body)
        for line in self.convention.lines_that_count(generator.list_lines(self._body)):
            test, line_problems = self._read_line(line)
            found += line_problems
            if test:
                tests.append(replace(test, file=test.file or file))
        if not tests:
            return _unreadable(Action.DISABLED, problems.list_missing())

        failing = bodies.source_of_error(tests, self._body)
        return Parsed(
            kind=Kind.TEST,
            action=Action.DISABLED,
            targets=tuple(tests),
            problems=tuple(found),
            error=bodies.sample_error(self._body),
            error_key=failing.key if failing else "",
            is_list=True,
        )

    def _title_ignored(self, test: ParsedTest, rest_of_title: str) -> Problem:
        other_words = rest_of_title
        for part in (test.name, test.file, test.suite, test.module):
            other_words = other_words.replace(part, "")
        in_title = self.convention.platforms_in(other_words)
        only_in_title = [word for word in in_title if word not in test.platforms]
        return problems.title_ignored(test, rest_of_title, self._rules, only_in_title=only_in_title)

    def _read_line(self, line: ListLine) -> tuple[ParsedTest | None, list[Problem]]:
        test = self.read_name(line.test)
        if test is None:
            return None, [problems.line_names_nothing(line.whole)]
        platforms = self._platforms.read_words(line.platform_words, start=f"{line.test}:")
        ci_accepts_line = self.convention.honours(generator.accept_test(line.test))
        effective = ci_accepts_line and self._ci_accepts_title
        test = replace(test, platforms=platforms.names, effective=effective)
        if ci_accepts_line:
            return test, list(platforms.problems)
        return test, [problems.line_ignored(test), *platforms.problems]
