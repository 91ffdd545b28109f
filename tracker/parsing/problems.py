"""What can be wrong with a title or a list, each with its fix."""

import re

from tracker.conventions import generator
from tracker.conventions.rules import Action, Rules
from tracker.parsing.model import Problem, Test
from tracker.text import shorten

PLACEHOLDER = re.compile(r"\[(?:WORKFLOW|PLATFORM|JOB)_NAME\]")
_EXAMPLE = "test_name (__main__.TestSuite)"


def title_ignored(test: Test, rules: Rules) -> Problem:
    """The title names a test, in a way that CI does not accept."""
    return _ignored(test, "title", before=f"{rules.disabled_prefix} ", after="")


def line_ignored(test: Test) -> Problem:
    """The same for a line of a list."""
    platforms = f": {', '.join(test.platforms)}" if test.platforms else ""
    return _ignored(test, "line", before="", after=platforms)


def list_title_ignored(rest: str, rules: Rules) -> Problem:
    """`rest` is the title after its prefix, and lacks the space that CI looks for."""
    subject = rest.removeprefix(generator.MULTIPLE).strip(": ") or "tests"
    start = f"{rules.disabled_prefix} {generator.MULTIPLE}"
    message = f"CI ignores this title and its tests keep running: a space must follow '{start}'."
    return Problem("title_ignored", message, f"{start} {subject}")


def line_names_nothing(line: str) -> Problem:
    message = f"The line {shorten(line, 80)!r} names no test, so CI passes over it."
    return Problem("line_ignored", message, f"Write it as '{_EXAMPLE}: linux'.")


def list_missing() -> Problem:
    message = f"The body has no fenced list of tests after '{generator.LIST_HEADING}'."
    fix = f"{generator.LIST_HEADING}\n```\n{_EXAMPLE}: linux\n```"
    return Problem("unreadable", message, fix)


def template_left(action: Action, rest: str, rules: Rules) -> Problem:
    typed = PLACEHOLDER.sub("", rest).strip(" /")
    fix = f"{rules.prefixes[action]} {typed}" if typed else _name_something(action, rules)
    return Problem("template_left", "The title still holds the template's placeholders.", fix)


def unreadable(action: Action, rules: Rules) -> Problem:
    message = "The title names no test and no job, so it switches nothing off."
    return Problem("unreadable", message, _name_something(action, rules))


def _ignored(test: Test, place: str, *, before: str, after: str) -> Problem:
    """`before` and `after` stand around the test in the corrected title or line."""
    if spelling := _accepted_spelling(test):
        why = "it is not in the exact form"
        fix = f"{before}{spelling}{after}"
    elif generator.accepts_name(test.name):
        why = "it names no suite that CI can read"
        fix = f"{before}{test.name} (__main__.<TestSuite>){after}"
    else:
        why = "a name must start with test_ and hold only letters, digits, '_', '-' and '.'"
        fix = "Rename the test to fit, or skip it in its source and close the issue."
    message = f"CI ignores this {place} and {shorten(test.name, 80)} keeps running: {why}."
    return Problem(f"{place}_ignored", message, fix)


def _accepted_spelling(test: Test) -> str | None:
    """The test as CI needs it written, if its name and suite allow that."""
    if not test.suite:
        return None
    for module in filter(None, (test.module, "__main__")):
        spelling = f"{test.name} ({module}.{test.suite})"
        if generator.accept_test(spelling).effective:
            return spelling
    return None


def _name_something(action: Action, rules: Rules) -> str:
    return (
        f"Retitle it '{rules.disabled_prefix} {_EXAMPLE}' or "
        f"'{rules.prefixes[action]} workflow / platform / job (config)'."
    )
