"""An edit changes one test's line, and no other character."""

import pytest

from tracker.parsing import Rules, parse
from tracker.parsing.editing import with_platforms

SINGLE = "DISABLED test_a (__main__.TestA)"
LIST = "DISABLED MULTIPLE two tests"
A, B = "test_a (__main__.TestA)", "test_b (__main__.TestA)"


def edited(title, body, platforms, rules="pytorch"):
    key = parse(SINGLE, "", Rules(ci_rules=rules)).targets[0].key
    return with_platforms(title, body, Rules(ci_rules=rules), key, platforms)


def listing(*lines):
    return f"{A} is one.\r\nDisable the following tests:\r\n```text\r\n{''.join(lines)}```\r\n{A}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Hi\r\n  platforms: linux, macos \r\nBye", "Hi\r\n  Platforms: rocm \r\nBye"),
        ("Platforms: linux\nText\nPlatforms: mac\n", "Platforms: rocm\nText\n"),
        ("It fails.", "Platforms: rocm\n\nIt fails."),
    ],
)
def test_the_platform_line(before, after):
    assert edited(SINGLE, before, ("rocm",)) == after


@pytest.mark.parametrize("rules", ["pytorch", "none"])
def test_a_line_of_a_list(rules):
    body = listing(f"{A}: linux, mac\r\n", f"{B}: win\r\n")

    assert edited(LIST, body, ("mac",), rules) == listing(f"{A}: mac\r\n", f"{B}: win\r\n")
    assert edited(LIST, body, None, rules) == listing(f"{B}: win\r\n")


def test_a_test_that_is_listed_twice_loses_both_lines():
    body = listing(f"{A}: linux\n", f"{B}\n", f"{A}: mac\n")

    assert edited(LIST, body, None) == listing(f"{B}\n")


def test_an_edit_that_ci_would_misread_is_refused():
    assert edited(SINGLE, "Platforms: linux", ("solaris",)) is None
