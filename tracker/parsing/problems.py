"""The problems that a title or a list of tests can have, each with a suggested fix."""

import re
from collections.abc import Sequence

from tracker.conventions import generator
from tracker.conventions.rules import Action, Rules
from tracker.parsing.model import ParsedTest, Problem
from tracker.text import shorten

PLACEHOLDER = re.compile(r"\[(?:WORKFLOW|PLATFORM|JOB)_NAME\]")
_TEMPLATE = re.compile(r"\[WORKFLOW_NAME\] / \[PLATFORM_NAME\] / \[JOB_NAME\]")
# A test's name as a word of its own, and not as a file, a module or a parameter.
_TEST_IN_TITLE = re.compile(r"(?:^|[\s,;&+])(?:[A-Z]\w*\.|\S+::)?(test_\w+)(?![\w./])")
_ONE_FOR_EACH = f"Open one issue for each, or list them in a {generator.MULTIPLE} issue."
_EXAMPLE = "test_name (__main__.TestSuite)"


def title_ignored(
    test: ParsedTest, rest: str, rules: Rules, *, only_in_title: Sequence[str]
) -> Problem:
    """The title names a test, in a way that CI does not accept. `rest` follows its prefix.

    `only_in_title` are the platforms that the title's other words name, and the body does not.
    """
    if len(set(_TEST_IN_TITLE.findall(rest))) > 1:
        message = "CI ignores a title with several tests, and all of them keep running."
        return Problem("title_ignored", f"{message} {_ONE_FOR_EACH}")

    problem = _ignored(test, "title", before=f"{rules.disabled_prefix} ", after="")
    if only_in_title and _accepted_spelling(test):
        # The corrected title alone would disable the test on the wrong platforms.
        advice = f"Retitle it '{problem.fix}', and name its platforms on a 'Platforms:' line."
        return Problem(problem.code, f"{problem.message} {advice}")
    return problem


def read_as_job(name: str, rules: Rules) -> Problem:
    """The title names a suite or a file of tests."""
    message = f"CI reads {shorten(name, 80)} as a job, so no test is skipped."
    advice = f"Title an issue '{rules.disabled_prefix} {_EXAMPLE}'. {_ONE_FOR_EACH}"
    return Problem("title_ignored", f"{message} {advice}")


def line_ignored(test: ParsedTest) -> Problem:
    """A line of a list names a test in a way that CI does not accept."""
    platforms = f": {', '.join(test.platforms)}" if test.platforms else ""
    return _ignored(test, "line", before="", after=platforms)


def list_title_ignored(rest: str, rules: Rules) -> Problem:
    """`rest` is the title after its prefix, and lacks the space that CI looks for."""
    subject = rest.removeprefix(generator.MULTIPLE).strip(": ") or "tests"
    start = f"{rules.disabled_prefix} {generator.MULTIPLE}"
    message = f"CI ignores this title and its tests keep running: a space must follow '{start}'."
    return Problem("title_ignored", message, f"{start} {subject}", can_paste=True)


def line_names_nothing(line: str) -> Problem:
    message = f"The line {shorten(line, 80)!r} names no test, so CI ignores it."
    return Problem("line_ignored", message, f"Write it as '{_EXAMPLE}: linux'.")


def list_missing() -> Problem:
    message = f"The body has no fenced list of tests after '{generator.LIST_HEADING}'."
    fix = f"{generator.LIST_HEADING}\n```\n{_EXAMPLE}: linux\n```"
    return Problem("unreadable", message, fix)


def template_left(action: Action, rest: str, rules: Rules) -> Problem:
    message = "The title still holds the template's placeholders."
    if not PLACEHOLDER.sub("", rest).strip(" /"):
        return Problem("template_left", message, _name_something(action, rules))

    # A partial name would disable too much: a workflow's name alone disables all of its jobs.
    typed = _TEMPLATE.sub("", rest).strip(" /")
    is_whole = typed.count(" / ") >= 2 or generator.accept_test(typed).effective
    if is_whole and not PLACEHOLDER.search(typed):
        title = f"{rules.prefixes[action]} {typed}"
        return Problem("template_left", message, title, can_paste=True)
    return Problem("template_left", f"{message} Fill in each one from the job's name in CI.")


def unreadable(action: Action, rules: Rules) -> Problem:
    message = "The title names no test and no job, so it disables nothing."
    fix = _name_something(action, rules)
    if not rules.strict:
        fix += " If this is the name of a test, put the name in double quotes."
    return Problem("unreadable", message, fix)


def _ignored(test: ParsedTest, place: str, *, before: str, after: str) -> Problem:
    """`before` and `after` surround the test in the corrected title or line."""
    if spelling := _accepted_spelling(test):
        why = "it is not in the exact form"
        fix = f"{before}{spelling}{after}"
    elif generator.accepts_name(test.name):
        why = "it names no suite that CI can read"
        fix = f"{before}{test.name} (__main__.<TestSuite>){after}"
    else:
        why = "a name must start with test_ and hold only letters, digits, '_', '-' and '.'"
        fix = "Rename the test to fit, or skip it in the source and close the issue."
    message = f"CI ignores this {place} and {shorten(test.name, 80)} keeps running: {why}."
    return Problem(f"{place}_ignored", message, fix, can_paste=spelling is not None)


def _accepted_spelling(test: ParsedTest) -> str | None:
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
