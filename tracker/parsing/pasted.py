"""Finds the tests in text that was copied from a log of pytest or unittest, or from a command."""

import ast
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from tracker.conventions.identity import TestIdentity
from tracker.parsing.titles import read_test

# An escape character may be spelled out, or lost, on its way through a log viewer.
_COLOUR = re.compile(r"(?:\x1b|␛|\ufffd|\^\[|\\(?:x1b|u001b|033|e))\[[0-9;]*[mK]")
_COLOUR_WITHOUT_ESCAPE = re.compile(r"\[[0-9;]+m")

_OUTCOME = r"\b(?:FAILED|FAIL|ERROR|PASSED|RERUN|SKIPPED|XFAIL|XPASS)\b"
_NAME = r"""[^\s\['"`]+"""
_NAME_WITH_PARAMETERS = re.compile(r"[^\s\[]+\[.*\]")
# A search box joins the lines of a summary into one.
_NEXT_LINE = re.compile(r"[\r\n]+|\s(?=(?:FAILED|ERROR) (?:\[[\d.]+s\] )?\S+\.py::)")
_NODE_ID = re.compile(rf"""(?<![^\s'"`(\[\]=:,])[^\s'"`(\[\]=:,]+\.py::{_NAME}""")
_UNITTEST = re.compile(r"(?<![^\s\]])(?P<name>test\S+|\w+Class) \((?P<path>\w+(?:\.[\w.-]+)?)\)")
_HEADING = re.compile(r"(?<!\S)_+ (?:ERROR (?:at \w+ of|collecting) )?(?P<name>\S.*?) _+(?!\S)")
_AFTER_OUTCOME = re.compile(rf"{_OUTCOME}:?(?: +\[[\d.]+s\]:?)? +:*(?P<name>{_NAME})")
_FRAME = re.compile(
    r"""(?<![^\s"])(?P<file>[^\s"]+\.py)(?:", line \d+,|:\d+:) in (?P<name>test\w+)"""
)
_DEFINITION = re.compile(r"\bdef (?P<name>test\w+)\(")

_PROGRAM = re.compile(
    r"(?<![^\s/\\`])(?:py\.?test|python[\d.]*|py|tox|nox|coverage)(?:\.exe)?(?=\s)|^(?=-k\s)"
)
_END_OF_COMMAND = re.compile(r"&&|\|\|?|;|\d?>.*|#")
# The options whose values look like tests, but do not say which tests to run.
_OTHER_OPTIONS = {"--deselect", "--ignore", "--ignore-glob", "--cov", "--exclude", "-m", "-p"}
_RUNNERS = ("run_test.py", "runtests.py", "manage.py", "setup.py")
_KEYWORD = re.compile(r"(?<![^\s(])(?!(?:and|or|not)(?![^\s(]))[^\s()]+")
# After its class, a generated name can have dots and dashes, as in `Suite.test_x_0.5`.
_GENERATED_NAME = re.compile(r"(?P<path>(?:\w+\.)*?[A-Z]\w*)\.(?P<name>test[\w.-]*)")
_TEST_MODULE = re.compile(r"test|.*_tests?$")
_LONGEST_EXPRESSION = 500


@dataclass(frozen=True, slots=True)
class Selector:
    """What some text says about the tests that it means."""

    test: TestIdentity  # the parts that are known, which may be only a file or a class, or none
    module: str = ""  # replaces the file, if the folder that it is relative to is not known
    keywords: str = ""  # an expression for `-k`
    is_command: bool = False  # a command runs a test with each of its parameters

    @property
    def is_one_test(self) -> bool:
        """Whether it has a test's whole name, and is not a file, a class or some keywords."""
        in_python = self.module or self.test.file.endswith(".py") or self.is_command
        is_class = in_python and self.test.name[:1].isupper()
        return bool(self.test.name) and not is_class

    @property
    def names(self) -> list[TestIdentity]:
        """Its test, and each keyword that could be the whole name of a test."""
        words = [_selector(word) for word in _KEYWORD.findall(self.keywords)]
        names = [self.test, *(word.test for word in words if word)]
        return [name for name in names if name.full_name]

    def admits(self, test: TestIdentity) -> bool:
        """Whether the test fits the file and the keywords, as far as its parts are known."""
        if test.file and not self.may_be_in(test.file):
            return False
        text = ".".join([test.file, *test.classes, test.full_name]).lower()

        def has(keyword: str) -> bool:
            parts = re.split(r"[*.]|::", keyword)
            return all(part.lower() in text or _is_template(test, part) for part in parts)

        return not self.keywords or not test.name or _evaluate(self.keywords, has)

    def contains(self, test: TestIdentity) -> bool:
        """Whether the test is admitted, and is in the class or is a case of the function."""
        own = (*self.test.classes, self.test.name) if self.test.name else ()
        is_inside = (*test.classes, test.name)[: len(own)] == own and not self.test.parameters
        return (is_inside or _is_template(test, self.test.name)) and self.admits(test)

    def may_be_in(self, file: str) -> bool:
        """Whether this file, as the repository's issues and results spell it, could be meant."""
        if self.module:
            shorter, longer = sorted([f".{self.module}", f".{_module_of(file)}"], key=len)
            return longer.endswith(shorter)
        return self.test.file in ("", file)


def without_colours(text: str) -> str:
    """Remove a terminal's colour codes."""
    text = _COLOUR.sub("", text)
    return _COLOUR_WITHOUT_ESCAPE.sub("", text) if "[0m" in text else text


def read_pasted(text: str) -> list[Selector]:
    """The tests that the lines of a log or a command mean. Empty for any other text."""
    if _NAME_WITH_PARAMETERS.fullmatch(text) and not re.search(_OUTCOME, text):
        return []  # parameters can hold anything, so do not look for a log inside them

    found: list[Selector] = []
    for line in _NEXT_LINE.split(text.replace("\\\n", " ")):
        for reader in (_command, _node_ids, _unittest, _heading, _after_outcome, _dotted_name):
            if selectors := [selector for selector in reader(line) if selector]:
                found += selectors
                break
    return list(dict.fromkeys(found or _traceback(text)))


# Logs


def _node_ids(line: str) -> Iterator[Selector | None]:
    position = 0
    while match := _NODE_ID.search(line, position):
        name, position = _with_parameters(match)
        yield _selector(name)
        if line.startswith(" - ", position):
            return  # the failure's message may mention other tests


def _unittest(line: str) -> Iterator[Selector | None]:
    """`FAIL: test_x (module.Suite)`. Since Python 3.11 the brackets repeat the test's name."""
    if " / " in line.partition("(")[0]:
        return  # a job and its config
    for match in _UNITTEST.finditer(line):
        name = match["name"]
        *modules, suite = match["path"].removesuffix(f".{name}").split(".")
        if suite == "_FailedTest":  # unittest could not import the module of this name
            yield Selector(TestIdentity(), name)
        elif name.endswith("Class") and not name.startswith("test"):  # such as setUpClass
            yield Selector(TestIdentity(name=suite), _test_module(modules), is_command=True)
        else:
            yield Selector(TestIdentity.of(name, (suite,)), _test_module(modules))


def _heading(line: str) -> Iterator[Selector | None]:
    """`____ Suite.test_x ____`, above a failure of pytest's."""
    for match in _HEADING.finditer(line):
        name = match["name"]
        yield _selector(name) or _selector(name.split()[0])  # a subtest's values may follow


def _after_outcome(line: str) -> Iterator[Selector | None]:
    """A name that is not a whole node id, as in `ERROR tests/test_a.py - ImportError`."""
    if match := _AFTER_OUTCOME.search(line):
        yield _selector(_with_parameters(match, "name")[0])


def _dotted_name(line: str) -> Iterator[Selector | None]:
    """A file or `module.Suite.test_x`, with nothing else."""
    if "." in line and len(line.split()) == 1:
        yield _selector(line.strip())


def _traceback(text: str) -> Iterator[Selector]:
    """A frame has the test's function, but not its class or the name that was generated for it."""
    for match in _FRAME.finditer(text):
        yield Selector(TestIdentity(), _module_of(match["file"]), keywords=match["name"])
    for match in _DEFINITION.finditer(text):
        yield Selector(TestIdentity(), keywords=match["name"])


def _with_parameters(match: re.Match[str], group: str | int = 0) -> tuple[str, int]:
    """The name that was matched, with any parameters that follow it, and where those end."""
    line, start, end = match.string, match.start(group), match.end(group)
    if not line.startswith("[", end):
        name = match[group].rstrip(".,:;")
        return name if "(" in name else name.rstrip(")]"), end
    depth = 0
    for position in range(end, len(line)):
        depth += {"[": 1, "]": -1}.get(line[position], 0)
        if (
            depth <= 0
            and line[position] == "]"
            and line[position + 1 : position + 2] in " '\"`,.)@"
        ):
            return line[start : position + 1], position + 1
    return line[start:].partition(" - ")[0].rstrip(), len(line)


# Commands


def _command(line: str) -> Iterator[Selector | None]:
    """`pytest`, `python test_x.py` or `python -m unittest`, with anything in front of it."""
    program = _PROGRAM.search(line)
    if program is None or "::" in line[: program.start()]:
        return
    arguments, expressions = _arguments(line[program.end() :])
    keywords = " or ".join(f"({expression})" for expression in expressions)
    if keywords and not _is_expression(keywords):
        return

    selectors: list[Selector] = []
    script = None
    for argument in arguments:
        selector = _selector(argument)
        if selector is None or selector.test.file.endswith(_RUNNERS):
            continue
        if script is None and argument.isidentifier() and argument.islower():
            selector = Selector(TestIdentity(), argument)  # a module or a folder, not a function
        if not selector.test.name:
            script = selector
        elif script and not (selector.test.file or selector.module):
            # In `python test_x.py Suite.test_y`, the name narrows the file.
            selectors = [other for other in selectors if other != script]
            test = replace(selector.test, file=script.test.file)
            selector = Selector(test, script.module)
        selectors.append(selector)
    for selector in selectors or ([Selector(TestIdentity())] if keywords else []):
        yield replace(selector, keywords=keywords, is_command=True)


def _arguments(text: str) -> tuple[list[str], list[str]]:
    """The arguments that may name tests, and the value of each `-k`."""
    lexer = shlex.shlex(text.rstrip("`"), posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""  # a backslash may be in a path on Windows
    try:
        words = list(lexer)
    except ValueError:  # a quote is not closed
        words = [word.strip("'\"") for word in text.split()]

    arguments, expressions = [], []
    remaining = iter(words)
    for word in remaining:
        if _END_OF_COMMAND.fullmatch(word):
            break
        if keyword_option := re.fullmatch(r"-[vxsq]*k=?(.*)", word):
            expressions.append(keyword_option[1] or next(remaining, ""))
        elif word in _OTHER_OPTIONS:
            next(remaining, None)
        elif word in ("-i", "--include"):  # PyTorch's run_test.py takes a file with no suffix
            arguments.append(next(remaining, "").removesuffix(".py") + ".py")
        elif not word.startswith("-"):
            arguments.append(word.rstrip(";"))
    return arguments, expressions


def _is_expression(keywords: str) -> bool:
    try:
        _evaluate(keywords, bool)
    except (SyntaxError, ValueError):
        return False
    return len(keywords) <= _LONGEST_EXPRESSION


def _evaluate(keywords: str, has: Callable[[str], bool]) -> bool:
    """The value of an expression of keywords with `and`, `or`, `not` and brackets."""
    return _value_of(_KEYWORD.sub(lambda word: str(has(word[0])), keywords[:_LONGEST_EXPRESSION]))


@lru_cache(maxsize=256)
def _value_of(truths: str) -> bool:
    """The value of an expression such as `True and not False`."""

    def value(node: ast.expr) -> bool:
        match node:
            case ast.Constant(value=bool(truth)):
                return truth
            case ast.UnaryOp(op=ast.Not()):
                return not value(node.operand)
            case ast.BoolOp():
                values = [value(each) for each in node.values]
                return all(values) if isinstance(node.op, ast.And) else any(values)
        raise ValueError(truths)

    return value(ast.parse(truths, mode="eval").body)


# Names


def _selector(name: str) -> Selector | None:
    """Read a node id, a file, or a dotted name such as `tests.test_a.Suite.test_x[1]`."""
    head, bracket, parameters = name.partition("[")
    if "::" in head or head.endswith(".py"):
        parsed = read_test(name, any_runner=True)
        if parsed is None:
            return None
        file = parsed.identity.file
        if file.startswith(("/", "../")) or file[1:2] == ":":
            return Selector(replace(parsed.identity, file=""), _module_of(file))
        return Selector(parsed.identity)

    generated = _GENERATED_NAME.fullmatch(head)
    parts = [*generated["path"].split("."), generated["name"]] if generated else head.split(".")
    if not generated and not all(part.isidentifier() for part in parts):
        return None
    first_class = next((n for n, part in enumerate(parts) if part[0].isupper()), None)
    if first_class is None:
        # With no class, `a.test_b` is a module, and `test_b` alone is a function.
        if not _TEST_MODULE.match(parts[-1]) or head in ("test", "tests"):
            return None
        if len(parts) > 1:
            return Selector(TestIdentity(), _test_module(parts))
        first_class = 0
    elif not any(part.startswith("test") or "Test" in part for part in parts[first_class:]):
        return None
    *classes, last = parts[first_class:]
    test = TestIdentity.of(last + bracket + parameters, tuple(classes))
    return Selector(test, _test_module(parts[:first_class]))


def _is_template(test: TestIdentity, suite: str) -> bool:
    """Whether the suite could be generated from the test's class, as TestNNCUDA is from TestNN."""
    return bool(test.suite) and not test.file and suite.startswith(test.suite)


def _test_module(parts: list[str]) -> str:
    """The dotted module, unless its name says nothing about the test's file, as `__main__` does."""
    return ".".join(parts) if parts and _TEST_MODULE.match(parts[-1]) else ""


def _module_of(file: str) -> str:
    return re.sub(r"[/\\]", ".", file.removesuffix(".py")).lstrip(".")
