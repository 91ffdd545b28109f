"""Reads a whole issue: the prefix decides whether it is ours, the rest what it names."""

import re
from dataclasses import replace
from functools import cache

from tracker.parsing import body as bodies
from tracker.parsing import platform_lines
from tracker.parsing.jobs import PLACEHOLDER, read_job
from tracker.parsing.model import Action, Kind, Parsed, Problem, Rules, Test
from tracker.parsing.tests import ci_spelling, has_ci_name, read_test
from tracker.text import shorten

MULTIPLE = "MULTIPLE"
_PYTORCH = Rules()
_EXAMPLE = "test_name (__main__.TestSuite)"


def parse(title: str, body: str | None = "", rules: Rules = _PYTORCH) -> Parsed:
    """Say what an issue with this title and body switches off, and what is wrong with it."""
    prefix = _read_prefix(title, rules)
    if prefix is None:
        return Parsed(Kind.OTHER)
    action, rest, exact = prefix
    body = body or ""
    if exact and action is Action.DISABLED and rest.startswith(MULTIPLE):
        return _multiple(body, rules)
    if PLACEHOLDER.search(rest):
        return _unfilled(action, rest, rules)
    if test := read_test(rest):
        honoured = exact and action is Action.DISABLED and test.effective
        return _single(test, action, body, rules, effective=honoured or not rules.strict)
    if job := read_job(rest, action):
        return Parsed(Kind.JOB, action, (job,))
    return _unreadable(action, rules)


def is_tracked(title: str, rules: Rules) -> bool:
    return _read_prefix(title, rules) is not None


def _read_prefix(title: str, rules: Rules) -> tuple[Action, str, bool] | None:
    """The action, the rest of the title, and whether the prefix is written as CI wants it."""
    if not _lookalike(rules.disabled_prefix, rules.unstable_prefix).match(title):
        return None
    for action, prefix in rules.prefixes.items():
        if title == prefix or title.startswith(f"{prefix} "):
            return action, title[len(prefix) + 1 :], True
        if match := _lookalike(prefix).match(title):
            rest = title[match.end() :]
            if (test := read_test(rest)) and test.suite:
                return action, rest, False
    return None


@cache
def _lookalike(*prefixes: str) -> re.Pattern[str]:
    """Any of these, in any case, perhaps in brackets or with a colon."""
    words = "|".join(map(re.escape, prefixes))
    return re.compile(rf"\s*[\[(]?(?:{words})[\])]?\s*:?", re.IGNORECASE)


def _single(test: Test, action: Action, body: str, rules: Rules, *, effective: bool) -> Parsed:
    found, problems = platform_lines.read_body(body, rules)
    file = bodies.test_file(body) or test.file
    test = Test(test.name, test.suite, test.module, file, found, effective)
    if not test.effective:
        problems.insert(0, _ignored(test, "title", f"{rules.disabled_prefix} {{}}"))
    return Parsed(Kind.TEST, action, (test,), tuple(problems), bodies.sample_error(body))


def _multiple(body: str, rules: Rules) -> Parsed:
    file = bodies.test_file(body)
    tests, problems = [], []
    for line in bodies.listed_lines(body):
        test, found = _listed(line, rules)
        problems += found
        if test:
            tests.append(replace(test, file=test.file or file))
    if not tests:
        message = "The body has no fenced list of tests after 'disable the following tests:'."
        fix = f"disable the following tests:\n```\n{_EXAMPLE}: linux\n```"
        return Parsed(Kind.UNREADABLE, Action.DISABLED, (), (Problem("unreadable", message, fix),))
    error = bodies.sample_error(body)
    return Parsed(Kind.TEST, Action.DISABLED, tuple(tests), tuple(problems), error)


def split_listed(line: str) -> tuple[str, list[str]]:
    """A line of a MULTIPLE list, as its test and its platform words."""
    name, colon, words = line.rpartition(":")
    if colon and name.rstrip().endswith(")"):
        return name.rstrip(), platform_lines.split(words)
    return line, []


def _listed(line: str, rules: Rules) -> tuple[Test | None, list[Problem]]:
    name, words = split_listed(line)
    test = read_test(name)
    if test is None:
        message = f"The line {shorten(line, 80)!r} names no test, so CI passes over it."
        return None, [Problem("line_ignored", message, f"Write it as '{_EXAMPLE}: linux'.")]
    found, problems = platform_lines.read_words(words, rules, start=f"{name}:")
    test = replace(test, platforms=found, effective=test.effective or not rules.strict)
    if not test.effective:
        problems.insert(0, _ignored(test, "line", f"{{}}: {', '.join(found)}".rstrip(": ")))
    return test, problems


def _ignored(test: Test, place: str, template: str) -> Problem:
    if spelling := ci_spelling(test):
        why, fix = "it is not in the exact form", template.replace("{}", spelling)
    elif has_ci_name(test):
        why = "it names no suite that CI can read"
        fix = template.replace("{}", f"{test.name} (__main__.<TestSuite>)")
    else:
        why = "a name must start with test_ and hold only letters, digits, '_', '-' and '.'"
        fix = "Rename the test to fit, or skip it in its source and close the issue."
    message = f"CI ignores this {place} and {shorten(test.name, 80)} keeps running: {why}."
    return Problem(f"{place}_ignored", message, fix)


def _unfilled(action: Action, rest: str, rules: Rules) -> Parsed:
    typed = PLACEHOLDER.sub("", rest).strip(" /")
    fix = f"{rules.prefixes[action]} {typed}" if typed else _name_something(action, rules)
    problem = Problem("template_left", "The title still holds the template's placeholders.", fix)
    return Parsed(Kind.UNREADABLE, action, (), (problem,))


def _unreadable(action: Action, rules: Rules) -> Parsed:
    message = "The title names no test and no job, so it switches nothing off."
    problem = Problem("unreadable", message, _name_something(action, rules))
    return Parsed(Kind.UNREADABLE, action, (), (problem,))


def _name_something(action: Action, rules: Rules) -> str:
    return (
        f"Retitle it '{rules.disabled_prefix} {_EXAMPLE}' or "
        f"'{rules.prefixes[action]} workflow / platform / job (config)'."
    )
