"""How the script that generates PyTorch's lists reads an issue. All conventions use its syntax."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from tracker.conventions.rules import Rules

MULTIPLE = "MULTIPLE"
LIST_HEADING = "disable the following tests:"
PLATFORM_LINE = "platforms:"
FENCE = "```"

_TEST_NAME = r"test_[\w.-]+"
_TEST = re.compile(rf"\s*(?a:({_TEST_NAME}))\s+\((?a:([\w.-]+))\)\s*")
_LIST_HEADING = re.compile(LIST_HEADING, re.IGNORECASE)


class Listed(Enum):
    """How the generator classifies a title."""

    NOTHING = auto()
    TEST = auto()
    TESTS_IN_BODY = auto()
    DISABLED_JOB = auto()
    UNSTABLE_JOB = auto()


@dataclass(frozen=True, slots=True)
class Acceptance:
    """How CI interprets a title, or a line of a list.

    An entry can be listed without being effective: it is published, but it skips no test.
    """

    listed: Listed
    entry: str = ""  # its key in the published list
    effective: bool = False  # whether CI skips the tests that it names


@dataclass(frozen=True, slots=True)
class ListLine:
    """A line of the list in a MULTIPLE issue."""

    whole: str
    test: str
    platform_words: list[str]


def accept_title(title: str, rules: Rules) -> Acceptance:
    """Whether a title is listed, and whether it is effective."""
    unstable = f"{rules.unstable_prefix} "
    if title.startswith(unstable):
        return Acceptance(Listed.UNSTABLE_JOB, title.removeprefix(unstable).strip())

    disabled = f"{rules.disabled_prefix} "
    if not title.startswith(disabled):
        return Acceptance(Listed.NOTHING)

    rest = title.removeprefix(disabled)
    if rest.startswith(f"{MULTIPLE} "):
        return Acceptance(Listed.TESTS_IN_BODY, effective=True)
    as_test = accept_test(rest)
    if as_test.listed is Listed.TEST:
        return as_test
    return Acceptance(Listed.DISABLED_JOB, rest.strip())


def accept_test(text: str) -> Acceptance:
    """Whether `test_name (module.Suite)`, from a title or a list, is listed and effective."""
    match = _TEST.fullmatch(text)
    if match is None:
        return Acceptance(Listed.NOTHING)
    name, suite = match.groups()
    # Python 3.11 prints `test_x (module.Suite.test_x)`. CI lists that, takes the last part for
    # the class, and so never finds the test.
    return Acceptance(Listed.TEST, f"{name} ({suite})", effective=not repeats_name(name, suite))


def repeats_name(name: str, suite: str) -> bool:
    """Whether a dotted suite ends in the test's own name, as in `module.Suite.test_x`."""
    return suite.endswith(f".{name}") and suite.count(".") > 1


def accepts_name(name: str) -> bool:
    """Whether any title could disable a test of this name."""
    return re.fullmatch(_TEST_NAME, name, re.ASCII) is not None


def platform_words(body: str) -> list[str]:
    """Everything between commas on the `Platforms:` lines, valid or not."""
    words = []
    for line in body.lower().splitlines():
        line = line.strip()
        if line.startswith(PLATFORM_LINE):
            words += split_words(line.removeprefix(PLATFORM_LINE))
    return words


def split_words(text: str) -> list[str]:
    """The parts between commas, trimmed and in lower case."""
    parts = (part.strip() for part in text.lower().split(","))
    return [part for part in parts if part]


def list_lines(body: str) -> list[ListLine]:
    """The lines of the first fenced block after the list's heading."""
    start, end = list_extent(body)
    lines = (line.strip() for line in body[start:end].splitlines())
    return [_split_line(line) for line in lines if line]


def list_extent(body: str) -> tuple[int, int]:
    """Where those lines start and end in the body."""
    heading = _LIST_HEADING.search(body)
    return _block_extent(body, heading.end()) if heading else (0, 0)


def first_block(text: str) -> str:
    """The content of the first fenced block."""
    start, end = _block_extent(text, 0)
    return text[start:end]


def _block_extent(text: str, after: int) -> tuple[int, int]:
    """An unclosed block runs to the end of the text."""
    before, fence, rest = text[after:].partition(FENCE)
    block = rest.partition(FENCE)[0]
    end = after + len(before) + len(fence) + len(block)
    first_line, _, other_lines = block.partition("\n")
    names_a_language = other_lines and first_line.strip().isalpha()
    return end - len(other_lines if names_a_language else block), end


def _split_line(line: str) -> ListLine:
    test, colon, words = line.rpartition(":")
    test = test.rstrip()
    if colon and test.endswith(")"):
        return ListLine(line, test, split_words(words))
    return ListLine(line, line, [])
