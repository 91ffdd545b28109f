"""pytest's node ids, extended so that they can name a test of any runner.

    tests/test_a.py::TestB::test_c[1]     a file, any classes, and a name
    example.org/barn::TestDoor/left       with no file
    farm SortTest::"[1] small"            a Java package or a Rust binary, and then a space

Any part that is not a plain word is quoted as a JSON string.
"""

import json
import re

from tracker.conventions.generator import MULTIPLE
from tracker.conventions.identity import TestIdentity, is_source_file
from tracker.text import storable

_WORD = r"[\w$][\w$./+=#-]*"
_QUOTED = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_PART = rf"{_WORD}|{_QUOTED}"
_NAME = rf"{_WORD}(?:\[.*\])?"
_PACKAGE = rf"[\w/-]+(?:::[\w-]+)+|{_WORD}"
_NODE_ID = re.compile(
    rf"(?:(?P<package>{_PACKAGE}|{_QUOTED}) )?(?P<path>(?:(?:{_PART})::)*)"
    rf"(?P<name>{_NAME}|{_QUOTED})"
)
# Titles reserve these for a list of tests, and for a template that was not filled in.
_RESERVED = re.compile(rf"^{MULTIPLE}|_NAME\]")


def read_node_id(text: str) -> TestIdentity | None:
    """The test that the whole text names. With no `::` and no quotes, it is not a node id."""
    match = _NODE_ID.fullmatch(text)
    if match is None:
        return None
    if not (match["path"] or match["name"].startswith('"') or "::" in (match["package"] or "")):
        return None

    parts = re.findall(_PART, match["path"])
    if match["package"] and any(map(is_source_file, parts)):
        return None  # a word of prose before a node id, or a path with a space in it

    file = _unquote(match["package"] or "").strip()
    classes = [_unquote(part) for part in parts]
    if not file and classes and is_source_file(classes[0]):
        file = classes.pop(0).strip()
    name = _unquote(match["name"])
    if not name or "\n" in file + "".join(classes):  # line breaks separate the parts of a key
        return None
    return TestIdentity.of(name, tuple(classes), file)


def write_node_id(test: TestIdentity) -> str:
    """The text that `read_node_id` reads as this test."""
    classes = [
        _quote(name) if is_source_file(name) else _quote_unless(_WORD, name)
        for name in test.classes
    ]
    name = _quote_unless(_NAME, test.full_name)
    if is_source_file(test.file):
        return "::".join([_quote_unless(_WORD, test.file), *classes, name])

    package = _quote_unless(_PACKAGE, test.file) if test.file else ""
    if not classes and "::" not in package:
        name = _quote(test.full_name)
    return f"{package} {'::'.join([*classes, name])}".lstrip()


def _quote_unless(plain: str, text: str) -> str:
    is_plain = re.fullmatch(plain, text) and text.isprintable() and not _RESERVED.search(text)
    return text if is_plain else _quote(text)


def _quote(text: str) -> str:
    escaped = (json.dumps(char, ensure_ascii=not char.isprintable())[1:-1] for char in text)
    return '"' + "".join(escaped).replace("_NAME]", r"_NAME\u005d") + '"'


def _unquote(part: str) -> str:
    return storable(json.loads(part)) if part.startswith('"') else part
