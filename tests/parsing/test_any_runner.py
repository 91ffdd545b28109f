"""Under `none` rules, a title can name a test of any runner."""

from random import Random

import pytest

from tracker.conventions import convention_of
from tracker.parsing import Kind, Rules, parse
from tracker.sources.junit.names import identity_of_case

RULES = Rules(ci_rules="none")
CONVENTION = convention_of(RULES)

# The `classname` and the `file` that each runner writes.
PYTEST = [
    ("tests.test_a", ""),
    ("tests.test_a.TestB", ""),
    ("my tests.test_a", "my tests/test_a.py"),
]
JAVA = [("farm.SortTest", ""), ("mill.SortTest", ""), ("farm.SortTest$Inner", "")]
OTHERS = [
    ("example.org/ranch/barn", ""),
    ("example.org/ranch/well", ""),
    ("kiln::door", ""),
    ("MULTIPLE choice", ""),
    ("", "src/pear.test.js"),
    ("Door", "src/pear.test.js"),
    ("A::b (c)", "app/[id]/plum.test.tsx"),
    ("e2e\\cider.spec.ts", ""),
    ("tree.js", "spec/no suffix"),
    ("Farm\\Tree", "spec/no suffix"),
]
PIECES = [
    *[
        "Door",
        "TestDoor",
        "test_a",
        "MULTIPLE",
        "[JOB_NAME]",
        "__main__",
        "a.py",
        "b.js",
        "é",
        "🍐",
    ],
    *[" ", "  ", " / ", " \u203a ", "/", "::", ": ", ".", "@", "#", "`", '"', "'", "\\", "\\n"],
    *["[", "]", "[0]", "(", ")", "()", " (a.TestB)", "\n", "\t", "\u00a0", "\u202e", "\x7f"],
]


def named_by(title, body=""):
    (target,) = parse(title, body, RULES).targets
    return target


def random_case(random):
    place = random.choice(PYTEST + JAVA + OTHERS)
    text = "".join(random.choices(PIECES, k=random.randint(1, 4)))
    if place in PYTEST:
        return *place, random.choice(["test_plain", f"test_with[{text}]"])
    if place in JAVA:
        return *place, random.choice(["plain()", f"[1] {text}", f"with(int)[{text}]", f"a {text}"])
    if not place[1].endswith(".js"):
        text = text.replace("[", " [")  # `a` is meant to cover `a[0]`, except in a script
    return *place, text


@pytest.mark.parametrize("seed", range(3))
def test_every_case_has_a_title_that_reads_back_as_that_test_alone(seed):
    random = Random(seed)
    tests = {identity_of_case(*random_case(random)) for _ in range(1500)}
    covered_by = {}
    for test in tests:
        for target in CONVENTION.covering(test):
            covered_by.setdefault(target.key, []).append(test)

    for test in tests:
        spelling = CONVENTION.spelling(test)
        listed = f"disable the following tests:\n```\n{spelling}: mac\n```"

        assert spelling.isprintable()
        assert named_by(f"DISABLED {spelling}").identity == test
        assert covered_by[test.key] == [test]
        if "```" not in spelling:
            line = named_by("DISABLED MULTIPLE tests", listed)
            assert (line.identity, line.platforms) == (test, ("mac",))


@pytest.mark.parametrize(
    ("classname", "file", "name", "spelling"),
    [
        ("tests.test_a.TestB", "", "test_c[x y]", "tests/test_a.py::TestB::test_c[x y]"),
        ("example.org/barn", "", "TestDoor/left", "example.org/barn::TestDoor/left"),
        ("", "src/pear.test.js", "ripens", "src/pear.test.js::ripens"),
        ("cider.spec.ts", "", "press \u203a loads", 'cider.spec.ts::"press \u203a loads"'),
        ("farm.SortTest", "", "[1] small", 'farm SortTest::"[1] small"'),
        ("picker", "", "basket::overflows", "picker basket::overflows"),
        ("kiln::door", "", "opens", "kiln::door opens"),
        ("Jar is full", "", "Jar is full", '"Jar is full"'),
        ("", "", "lint", '"lint"'),
    ],
)
def test_how_each_runners_test_is_spelled(classname, file, name, spelling):
    test = identity_of_case(classname, file, name)

    assert CONVENTION.spelling(test) == spelling
    assert named_by(f"DISABLED {spelling}").identity == test


def test_a_name_that_is_too_long_for_a_title_has_a_short_form():
    one, other = (identity_of_case("a.spec.ts", "", "it is long " * 30 + end) for end in "12")

    title = f"DISABLED {CONVENTION.spelling(one)}"

    assert len(title) <= 256
    assert CONVENTION.covers(named_by(title).identity, one)
    assert not CONVENTION.covers(named_by(title).identity, other)


@pytest.mark.parametrize(
    ("text", "classname", "name"),
    [
        ("TestLoft", "example.org/barn", "TestLoft"),
        ("TestDoor/left_(wide)#01", "example.org/barn", "TestDoor/left_(wide)#01"),
        ("TestDoor/v1.Test", "example.org/barn", "TestDoor/v1.Test"),
        ("ExampleOpen", "example.org/barn", "ExampleOpen"),
        ("sortsApples", "farm.SortTest", "sortsApples()"),
        ("sorts()", "farm.SortTest", "sorts()"),
        ("SortTest", "farm.SortTest", "sorts()"),
        ("farm.SortTest.sorts", "farm.SortTest", "sorts()"),
        ('"tests/test_a.py::test_b[1]"', "tests.test_a", "test_b[1]"),
        ("[1] small", "farm.SortTest", "[1] small"),
        ("e2e/a.spec.ts", "e2e/a.spec.ts", "loads"),
        ("./e2e/a.spec.ts::loads / saves (test)", "e2e/a.spec.ts", "loads / saves (test)"),
    ],
)
def test_shorter_titles_that_people_write(text, classname, name):
    target = named_by(f"DISABLED {text}")

    assert CONVENTION.covers(target.identity, identity_of_case(classname, "", name))


@pytest.mark.parametrize(
    "text", ["lint", "Tests", "macOS", "pull/linux", "build_wheels", "TestSuite / linux / unit"]
)
@pytest.mark.parametrize("prefix", ["DISABLED", "UNSTABLE"])
def test_jobs_stay_jobs(prefix, text):
    assert parse(f"{prefix} {text}", "", RULES).kind is Kind.JOB


@pytest.mark.parametrize("text", ['""', r'"a\nb"::c', r'"a\x"', '"open', "my dir/a.py::test_b"])
def test_what_is_nearly_a_node_id_is_unreadable(text):
    assert parse(f"DISABLED {text}", "", RULES).kind is Kind.UNREADABLE
