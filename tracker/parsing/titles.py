"""Reads the parts of a title: its prefix, and the name of a test or a job.

People write these names in many ways. The lines of a MULTIPLE issue and search text use them too.
"""

import re
from dataclasses import dataclass
from functools import cache

from tracker.conventions import Convention, generator
from tracker.conventions.identity import TestIdentity, is_script, is_source_file
from tracker.conventions.node_ids import read_node_id
from tracker.conventions.rules import Action, Rules
from tracker.parsing.model import ParsedJob, ParsedTest

_MAX_NAME_LENGTH = 600  # bounds the cost of the patterns; GitHub allows 256 in a title

_BRACKETED = re.compile(r"(?P<space>\s*)\(\s*(?P<path>[\w<>-]+(?:\s?\.\s*[\w<>-]+)*)\s*(?:\)|$)")
_DOTTED = re.compile(r"(?:(?P<module>[\w.]+)\.)?(?P<suite>[A-Z]\w*)\.(?P<name>\w\S*)")
_BARE = re.compile(r"[^\s\[]+(?:\[.*\])?")
_PATH = re.compile(r"[\w./\\-]+")
_STYLE_OF_A_TEST = re.compile(
    r"""
      (?:Test|Benchmark|Example|Fuzz)[A-Z0-9_]\w*(?:/\S+)?  # Go, with any subtest
    | [A-Z]\w+Tests?                                        # a class of JUnit's
    | [a-z]{2,}[A-Z][a-z]\w*   (?:\(\))? | \w+\(\)         # a method of JUnit's
    | \[\d+\][ ].+                                          # one of its parameterized tests
    """,
    re.VERBOSE,
)
_XDIST_GROUP = re.compile(r"@[^\]@]*$")  # as pytest-xdist's `loadgroup` ends a node id
_TEST_NAME = re.compile(r"test[_A-Z0-9]")
_TEST_WORD = re.compile(r"__main__|Test|(?<![A-Za-z])test")

_CONFIG = re.compile(r"(?P<job>.*?)\s*\((?P<words>[^()]*)\)?")
_WORKFLOW = re.compile(r"\w[\w-]*(?:\.\d[\w-]*)*")
_SUITE_OR_FILE = re.compile(r"Test[A-Z0-9_]\w*|[A-Z]\w+Test\w*|(?:[\w-]+/)*test_\w+|tests?/[\w/]+")
_MAX_WORKFLOW_WORDS = 3


# The prefix


@dataclass(frozen=True, slots=True)
class Prefixed:
    """A title that starts with a prefix."""

    action: Action
    rest: str


def read_prefix(title: str, rules: Rules) -> Prefixed | None:
    """The title's action and the text after its prefix, or None for an ordinary issue."""
    for action, prefix in rules.prefixes.items():
        lookalike = _lookalike(prefix).match(title)
        if lookalike is None:
            continue
        if title == prefix or title.startswith(f"{prefix} "):
            return Prefixed(action, title[len(prefix) + 1 :])
        # Ordinary titles start with "Disabled" too, so a test with a suite must follow.
        rest = title[lookalike.end() :]
        test = read_test(rest)
        if test and test.suite:
            return Prefixed(action, rest)
    return None


def is_tracked(title: str, rules: Rules) -> bool:
    """Whether an issue with this title is meant to disable a test or job, or mark it unstable."""
    return read_prefix(title, rules) is not None


@cache
def _lookalike(prefix: str) -> re.Pattern[str]:
    """The prefix in any case, perhaps in brackets or with a colon."""
    return re.compile(rf"\s*[\[(]?{re.escape(prefix)}[\])]?\s*:?", re.IGNORECASE)


# Test names


def read_test(text: str, *, any_runner: bool = False) -> ParsedTest | None:
    """The test that the author meant, whether or not CI would understand.

    `any_runner` adds the forms that only other runners have: a whole file, Go's names and so on.
    """
    text = text.strip()
    if len(text) > _MAX_NAME_LENGTH:
        return None
    forms = [_as_listed, _with_brackets, _node_id, _dotted, _bare]
    if any_runner:
        text = _without_backticks(text)
        forms = [_any_node_id, _in_script, _whole_file, *forms, _named_as_a_test]
    for form in forms:
        if test := form(text):
            return test
    return None


def _without_backticks(text: str) -> str:
    if text.startswith("`") and text.endswith("`"):
        return text.strip("` ")
    return text


def _as_listed(text: str) -> ParsedTest | None:
    """`test_name (module.Suite)`, exactly."""
    entry = generator.accept_test(text).entry
    if not entry:
        return None
    name, path = entry.split()
    return _in_suite(name, path.strip("()"))


def _in_suite(name: str, path: str) -> ParsedTest:
    if generator.repeats_name(name, path):
        path = path.removesuffix(f".{name}")
    module, _, suite = path.rpartition(".")
    return ParsedTest(name, suite, module)


def _with_brackets(text: str) -> ParsedTest | None:
    """A name followed by its suite in brackets, with any spacing."""
    brackets = [match for match in _BRACKETED.finditer(text) if _may_hold_a_suite(match)]
    if not brackets:
        return None
    bracket = max(brackets, key=_suite_score)
    name = text[: bracket.start()]
    path = "".join(bracket["path"].split())
    if " / " in name and "__main__" not in path:
        return None  # a job and its config
    if node := _node_id(name):
        return node

    is_one_word = len(name.split()) == 1
    mentions_a_test = "Test" in name or _TEST_WORD.search(path)
    if not _TEST_NAME.match(name) and not (is_one_word and mentions_a_test):
        return None
    test = _in_suite(name, path)
    return ParsedTest(name.removeprefix(f"{test.suite}."), test.suite, test.module)


def _may_hold_a_suite(bracket: re.Match[str]) -> bool:
    """A bracket that touches the name is more likely part of it, as in `Offload(params)`."""
    if _is_among_parameters(bracket):
        return False
    return bool(bracket["space"] or _TEST_WORD.search(bracket["path"]))


def _is_among_parameters(bracket: re.Match[str]) -> bool:
    """Whether it is inside square brackets, as in `test_x[at noon (UTC)]`."""
    before = bracket.string[: bracket.start()]
    after = bracket.string[bracket.end() :]
    return before.count("[") > before.count("]") and after.count("]") > after.count("[")


def _suite_score(bracket: re.Match[str]) -> tuple[bool, bool]:
    path = bracket["path"]
    return "__main__" in path, _TEST_WORD.search(path) is not None


def _node_id(text: str) -> ParsedTest | None:
    """A pytest node id or a Rust path."""
    head, bracket, parameters = text.partition("[")
    *classes, name = head.split("::")
    if not classes or not name or len(head.split()) != 1:
        return None
    name += bracket + parameters
    if is_source_file(classes[0]):
        file = _tidy_path(classes.pop(0))
        name = _XDIST_GROUP.sub("", name) or name
        identity = TestIdentity.of(name, tuple(classes), file)
        return ParsedTest(name, identity.suite, file=file, path=identity)
    if _TEST_WORD.search(head):
        return ParsedTest(name, "::".join(classes))
    return None


def _whole_file(text: str) -> ParsedTest | None:
    if not (is_source_file(text) and _PATH.fullmatch(text)):
        return None
    file = _tidy_path(text)
    return ParsedTest(file, "", file=file, path=TestIdentity(file=file))


def _tidy_path(file: str) -> str:
    return file.replace("\\", "/").removeprefix("./")


def _any_node_id(text: str) -> ParsedTest | None:
    """A node id as the tracker writes it, for a test of any runner."""
    identity = read_node_id(text)
    if identity and not identity.file and not identity.classes and ".py::" in identity.name:
        return _node_id(identity.full_name)  # the quotes are around a whole node id of pytest's
    return _parsed(identity) if identity else None


def _in_script(text: str) -> ParsedTest | None:
    """`file.test.js::the name`, with no quotes around the name."""
    file, _, name = text.partition("::")
    if not (name and is_script(file) and _PATH.fullmatch(file)):
        return None
    return _parsed(TestIdentity.of(name, file=_tidy_path(file)))


def _parsed(identity: TestIdentity) -> ParsedTest:
    if is_source_file(identity.file):
        return ParsedTest(identity.full_name, identity.suite, file=identity.file, path=identity)
    suite = f"{identity.file} {'::'.join(identity.classes)}".strip()
    return ParsedTest(identity.full_name, suite, path=identity)


def _named_as_a_test(text: str) -> ParsedTest | None:
    """A name alone, in a style that tests have and workflows do not."""
    if " / " in text or not _STYLE_OF_A_TEST.fullmatch(text):
        return None
    return ParsedTest(text.removesuffix("()"), "")


def _dotted(text: str) -> ParsedTest | None:
    """`module.Suite.test_name`, with or without the module."""
    match = _DOTTED.fullmatch(text)
    if match is None or not _TEST_WORD.search(text):
        return None
    return ParsedTest(match["name"], match["suite"], match["module"] or "")


def _bare(text: str) -> ParsedTest | None:
    """A name with no suite, perhaps followed by prose."""
    match = _BARE.match(text)
    if match is None or not _TEST_NAME.match(text) or " / " in text:
        return None
    return ParsedTest(match[0], "")


# Job names


def read_job(text: str, action: Action, convention: Convention) -> ParsedJob | None:
    """The job in `workflow / platform / job (config)`, or in its first parts. None for prose."""
    name = text.strip()
    if len(name) > _MAX_NAME_LENGTH:
        return None
    segments = _segments(" ".join(name.split()), action)
    if not segments or not all(segments):
        return None

    workflow, *rest = segments
    config = ""
    if rest and (match := _CONFIG.fullmatch(rest[-1])):
        rest[-1] = match["job"]
        config = match["words"].partition(",")[0].strip()  # the shard and the runner follow
    job = rest.pop() if len(rest) > 1 else ""
    return ParsedJob(
        name=name,
        workflow=workflow,
        platform=" / ".join(rest),
        job=job,
        config=config,
        platforms=convention.platforms_in(name),
    )


def names_tests(job: ParsedJob) -> bool:
    """Whether a name that CI reads as a job is clearly a test suite or a test file."""
    return _SUITE_OR_FILE.fullmatch(job.name) is not None


def _segments(name: str, action: Action) -> list[str]:
    if " / " in name:
        return [segment.strip() for segment in name.removesuffix(" /").split(" / ")]
    if "/" in name:
        # With no spaces it could be a path or prose, so each part must look like a name.
        segments = [segment.strip() for segment in name.split("/")]
        names = [segment.partition(" (")[0] for segment in segments]
        return segments if all(map(_WORKFLOW.fullmatch, names)) else []
    return [name] if _is_a_workflow(name, action) else []


def _is_a_workflow(name: str, action: Action) -> bool:
    """Whether text with no slash is a workflow. After DISABLED, several words are prose."""
    words = name.split()
    if not all(map(_WORKFLOW.fullmatch, words)):
        return False
    if action is Action.UNSTABLE and not name.islower():
        return 1 <= len(words) <= _MAX_WORKFLOW_WORDS
    return len(words) == 1
