"""Finds the test's file and a sample error in an issue's body."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from tracker.conventions.generator import FENCE, first_block
from tracker.parsing.model import ParsedTest

_PATH = r"[\w./\\-]{1,300}"
_STATED_FILE = re.compile(rf"Test file path: {{0,4}}`?({_PATH}\.\w{{1,5}})")
_NODE_ID = re.compile(rf"(?<![\w./\\-])(?P<file>{_PATH}\.py)::(?P<test>[\w:]{{1,600}})")
_FILE_IN_QUERY = re.compile(rf"[?&]file=({_PATH}\.py)\b")
_LINKED_FILE = re.compile(rf"/blob/[\w.-]{{1,100}}/({_PATH}\.py)\b")
_TEST_FILE = re.compile(r"(?:^|/)test_[^/]*$|_test\.py$")

_ERROR_HEADING = "Sample error message"
_TRACEBACK = "Traceback (most recent call last)"
_EXCEPTION = re.compile(r"[\w.]{0,100}(?:Error|Exception|Failure|Failed|Expired|Unsupported)\b")
_VARYING = re.compile(
    r"0x[0-9a-f]+|/tmp/\S+|\b[0-9a-f]{12,}\b|\d+(?:\.\d+)?(?:e[-+]?\d+)?", re.IGNORECASE
)
_MAX_LINE_LENGTH = 300
_MAX_SIGNATURE_LENGTH = 160


def stated_file(body: str) -> str:
    """The file on the bot's line `Test file path:`."""
    match = _STATED_FILE.search(body)
    return match[1] if match else ""


def file_of(test: ParsedTest, body: str) -> str:
    """The test's file, as the bot states it or as people give it: in a node id or a link."""
    if stated := stated_file(body):
        return stated
    text = unquote(body)
    for node in _NODE_ID.finditer(text):
        if {test.name, test.suite}.intersection(filter(None, node["test"].split("::"))):
            return node["file"]
    if in_query := _FILE_IN_QUERY.search(text):
        return in_query[1]
    for link in _LINKED_FILE.finditer(text):
        if _TEST_FILE.search(link[1]):  # other links lead to the code that fails
            return link[1]
    return ""


def sample_error(body: str) -> str:
    """The block under the bot's heading, or else the first fenced block with a traceback."""
    _, heading, below = body.partition(_ERROR_HEADING)
    if heading:
        return _tidy(first_block(below))
    for block in body.split(FENCE)[1::2]:
        if _TRACEBACK in block:
            return _tidy(first_block(FENCE + block))
    return ""


def source_of_error(tests: Sequence[ParsedTest], body: str) -> ParsedTest | None:
    """The test in a list that the sample error belongs to, which is named just above it."""
    above, heading, _ = body.partition(_ERROR_HEADING)
    if not heading:
        above = body.partition(_TRACEBACK)[0].rpartition(FENCE)[0]
    since_the_list = above.rpartition(FENCE)[2]
    words = set(re.findall(r"[\w-]+", since_the_list))

    named = [test for test in tests if test.name in words]
    if len(named) > 1:
        named = [test for test in named if test.suite in words]
    if len(named) == 1:
        return named[0]
    names_another = any(word.startswith("test_") for word in words)
    if len(tests) == 1 and not names_another:
        return tests[0]
    return None


def error_signature(error: str) -> str:
    """The first exception of a traceback, with numbers and addresses masked."""
    headline = ""
    for line in error.splitlines():
        headline = line.strip()[:_MAX_LINE_LENGTH] or headline
        if _EXCEPTION.match(headline):
            break
    return _VARYING.sub("N", headline)[:_MAX_SIGNATURE_LENGTH]


def _tidy(block: str) -> str:
    return block.replace("\r\n", "\n").strip()
