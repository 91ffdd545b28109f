"""Test names, in the many ways that people write them."""

import re

from tracker.conventions import generator
from tracker.conventions.identity import TestIdentity
from tracker.parsing.model import Test

LONGEST = 600  # far above GitHub's 256 for a title, and it bounds what the patterns can cost

_BRACKETED = re.compile(r"(?P<space>\s*)\(\s*(?P<path>[\w<>-]+(?:\s?\.\s*[\w<>-]+)*)\s*(?:\)|$)")
_DOTTED = re.compile(r"(?:(?P<module>[\w.]+)\.)?(?P<suite>[A-Z]\w*)\.(?P<name>\w\S*)")
_BARE = re.compile(r"[^\s\[]+(?:\[.*\])?")
_FILE = re.compile(r"[\w./\\-]+\.py")
_RUST = re.compile(r"(?:(?P<binary>[\w:/-]+) )?(?P<path>\w+(?:::\w+)*)")
_XDIST_GROUP = re.compile(r"@[^\]@]*$")  # as pytest-xdist's `loadgroup` ends a node id
_TEST_NAME = re.compile(r"test[_A-Z0-9]")
_TEST_WORD = re.compile(r"__main__|Test|(?<![A-Za-z])test")


def read_test(text: str, *, any_runner: bool = False) -> Test | None:
    """The test that the author meant, whether or not CI would understand.

    `any_runner` adds the forms that only other runners have: a whole file, and a Rust binary.
    """
    text = text.strip()
    if len(text) > LONGEST:
        return None
    forms = [_as_listed, _with_brackets, _node_id, _dotted, _bare]
    if any_runner:
        text = _without_backticks(text)
        forms = [_as_listed, _whole_file, _with_brackets, _node_id, _rust_test, _dotted, _bare]
    for form in forms:
        if test := form(text):
            return test
    return None


def _without_backticks(text: str) -> str:
    if text.startswith("`") and text.endswith("`"):
        return text.strip("` ")
    return text


def _as_listed(text: str) -> Test | None:
    """`test_name (module.Suite)`, exactly."""
    entry = generator.accept_test(text).entry
    if not entry:
        return None
    name, path = entry.split()
    return _in_suite(name, path.strip("()"))


def _in_suite(name: str, path: str) -> Test:
    if generator.repeats_name(name, path):
        path = path.removesuffix(f".{name}")
    module, _, suite = path.rpartition(".")
    return Test(name, suite, module)


def _with_brackets(text: str) -> Test | None:
    """A name and then its suite in brackets, however loosely."""
    brackets = [match for match in _BRACKETED.finditer(text) if _may_hold_a_suite(match)]
    if not brackets:
        return None
    bracket = max(brackets, key=_likeness_to_a_suite)
    name = text[: bracket.start()]
    path = "".join(bracket["path"].split())
    if " / " in name and "__main__" not in path:
        return None  # a job and its config
    if node := _node_id(name):
        return node

    is_one_word = len(name.split()) == 1
    speaks_of_a_test = "Test" in name or _TEST_WORD.search(path)
    if not _TEST_NAME.match(name) and not (is_one_word and speaks_of_a_test):
        return None
    test = _in_suite(name, path)
    return Test(name.removeprefix(f"{test.suite}."), test.suite, test.module)


def _may_hold_a_suite(bracket: re.Match[str]) -> bool:
    """A bracket that touches the name is more likely part of it, as in `Offload(params)`."""
    if _is_among_parameters(bracket):
        return False
    return bool(bracket["space"] or _TEST_WORD.search(bracket["path"]))


def _is_among_parameters(bracket: re.Match[str]) -> bool:
    """Whether it stands inside square brackets, as in `test_x[at noon (UTC)]`."""
    before = bracket.string[: bracket.start()]
    after = bracket.string[bracket.end() :]
    return before.count("[") > before.count("]") and after.count("]") > after.count("[")


def _likeness_to_a_suite(bracket: re.Match[str]) -> tuple[bool, bool]:
    path = bracket["path"]
    return "__main__" in path, _TEST_WORD.search(path) is not None


def _node_id(text: str) -> Test | None:
    """A pytest node id or a Rust path."""
    head, bracket, parameters = text.partition("[")
    *classes, name = head.split("::")
    if not classes or not name or len(head.split()) != 1:
        return None
    name += bracket + parameters
    if classes[0].endswith(".py"):
        file = _tidy_path(classes.pop(0))
        name = _XDIST_GROUP.sub("", name) or name
        identity = TestIdentity.of(name, tuple(classes), file)
        return Test(name, identity.suite, file=file, path=identity)
    if _TEST_WORD.search(head):
        return Test(name, "::".join(classes))
    return None


def _whole_file(text: str) -> Test | None:
    if not _FILE.fullmatch(text):
        return None
    file = _tidy_path(text)
    return Test(file, "", file=file, path=TestIdentity(file=file))


def _tidy_path(file: str) -> str:
    return file.replace("\\", "/").removeprefix("./")


def _rust_test(text: str) -> Test | None:
    """cargo-nextest's `binary module::test`."""
    match = _RUST.fullmatch(text)
    if match is None or "::" not in text:
        return None
    binary = match["binary"] or ""
    *modules, name = match["path"].split("::")
    suite = f"{binary} {'::'.join(modules)}".strip()
    return Test(name, suite, path=TestIdentity.of(name, tuple(modules), binary))


def _dotted(text: str) -> Test | None:
    """`module.Suite.test_name`, with or without the module."""
    match = _DOTTED.fullmatch(text)
    if match is None or not _TEST_WORD.search(text):
        return None
    return Test(match["name"], match["suite"], match["module"] or "")


def _bare(text: str) -> Test | None:
    """A name with no suite, perhaps followed by prose."""
    match = _BARE.match(text)
    if match is None or not _TEST_NAME.match(text) or " / " in text:
        return None
    return Test(match[0], "")
