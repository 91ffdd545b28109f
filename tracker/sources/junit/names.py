"""Turns a JUnit case into a test identity. Each runner fills `classname` in its own way."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tracker.conventions.base import CoverIndex
from tracker.conventions.identity import TestIdentity, is_script, is_source_file

# In bytes. Together they keep a test's key under 2,000, which is about what PostgreSQL can index.
LONGEST_NAME = 1000
LONGEST_LOCATION = 350  # a `classname` or a `file`

# The bracket that closes the parameters, with any attempt number of pytest-repeat before it.
_ENDING = re.compile(r"(?:[\[-]\d{1,6}-\d{1,6})?\]$")
_LONGEST_ENDING = 15
_DOTTED = re.compile(r"[\w$-]+(?:\.[\w$-]+)*")
_PYTHON_MODULE = re.compile(r"test|.*_tests?$")
_PLAIN_NAME = re.compile(r"\w+\[[\w.,=-]+\]")
_RUST_PATH = re.compile(r"\w+(?:::\w+)+")


def fit(text: str, limit: int) -> str:
    """The text if it is within the limit, or else its start and a hash that keeps it distinct."""
    if len(text) * 4 <= limit:  # a character has at most four bytes
        return text
    match = _ENDING.search(text[-_LONGEST_ENDING:])
    ending = match[0] if match else ""
    stem = text.removesuffix(ending).encode()
    if len(stem) <= limit:
        return text
    mark = f"…{hashlib.sha256(stem).hexdigest()[:16]}"
    start = stem[: limit - len(mark.encode())].decode(errors="ignore")
    return start + mark + ending


def identity_of_case(classname: str, file: str, name: str) -> TestIdentity:
    """From the attributes of a `<testcase>`."""
    if classname == name and " " in name:
        classname = ""  # jest-junit writes the whole name twice
    place = location_of(classname, file)
    if _RUST_PATH.fullmatch(name) and not is_source_file(place.file):
        *modules, name = name.split("::")  # cargo-nextest, whose classname is the binary
        return TestIdentity(file=_tidy(classname), classes=tuple(modules), name=name)
    if name.endswith("()") and _DOTTED.fullmatch(classname) and not is_script(place.file):
        name = name.removesuffix("()")  # JUnit 5 adds the brackets
    return TestIdentity.of(name or "(no name)", place.classes, place.file)


def covered_cases(
    index: CoverIndex, classname: str, file: str, names: Iterable[str]
) -> Iterator[tuple[int, TestIdentity]]:
    """The position and the test of each name that something in the index covers."""
    place = location_of(classname, file)
    # Without a source file, a case's own name can decide what its file is.
    if is_source_file(place.file) and not index.may_cover_file(place.file):
        return
    may_cover_all = index.may_cover_all_in(place)
    for position, name in enumerate(names):
        # Most tests can be ruled out by name alone, if the case spells it as a title would.
        is_plain = name.isidentifier() or _PLAIN_NAME.fullmatch(name)
        if may_cover_all or not is_plain or index.may_cover_name(name):
            test = index.convention.identify(identity_of_case(classname, file, name))
            if index.covering(test):
                yield position, test


@lru_cache(maxsize=10_000)
def location_of(classname: str, file: str) -> TestIdentity:
    """The file and the classes of a case."""
    classname = _tidy(classname)
    file = _tidy_path(file)
    if is_source_file(classname) and (not file or file.endswith(_tidy_path(classname))):
        return TestIdentity(file=file or _tidy_path(classname))  # Playwright and Vitest
    if "::" in classname and not file:
        return TestIdentity(file=classname)  # a binary of cargo-nextest

    module = file.removesuffix(".py").replace("/", ".")
    prefix, found, rest = f".{classname}.".partition(f".{module}.")
    if file and found and (not prefix or file.endswith(".py")):  # pytest has `--junit-prefix`
        return TestIdentity(file=file, classes=tuple(rest.split(".")[:-1]))
    if is_script(file) or not _DOTTED.fullmatch(classname):
        return TestIdentity(file=file, classes=tuple(classname.split("::")) if classname else ())

    # pytest gives the dotted path and then the classes, which start with a capital letter.
    parts = classname.split(".")
    first_class = len(parts)
    while first_class and parts[first_class - 1].lstrip("_")[:1].isupper():
        first_class -= 1
    if first_class and _PYTHON_MODULE.match(parts[first_class - 1]):
        file = "/".join(parts[:first_class]) + ".py"
    elif first_class == len(parts):
        first_class -= 1  # no module of tests and no capital, so its last part is the class
    package = ".".join(parts[:first_class])  # tells Java's classes of one name apart
    return TestIdentity(file=file or package, classes=tuple(parts[first_class:]))


def _tidy(location: str) -> str:
    """Line breaks separate the parts of a test's key."""
    return location.replace("\n", " ").strip()


def _tidy_path(file: str) -> str:
    return _tidy(file.replace("\\", "/").removeprefix("./"))
