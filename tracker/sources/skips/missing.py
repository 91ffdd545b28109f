"""Finds the tests that open issues name but that their files no longer contain.

Tests are often generated, so a test counts as missing only when that is certain.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.records import MissingTest
from tracker.sources.skips.python import (
    Function,
    UnreadableError,
    bound_name,
    dotted_name,
    last_name,
    outside_functions,
    parse_python,
    run_on_import,
)

# Calls, decorators and bases that make no tests. Each is a glob for the end of a dotted name.
_HARMLESS = (
    "TestCase",
    "IsolatedAsyncioTestCase",
    "object",
    "ABC",
    "skip*",
    "xfail*",
    "expectedFailure*",
    "pytest.mark.*",
    "mock.patch*",
    "dataclass",
    "unittest.main",
    "pytest.main",
    "print",
    "sys.exit",
    "sys.path.*",
    "os.environ.*",
    "logging.*",
    "warnings.*",
)
# With any of these, a file can give any test to any class.
_REFLECTION = {"setattr", "globals", "locals", "vars", "exec", "eval"}
_INTERNALS = {"__dict__", "__setattr__", "__subclasses__", "_getframe", "currentframe", "new_class"}
_HOOKS = {"load_tests", "__init_subclass__"}


def find_missing(
    tests_by_file: Mapping[str, list[TestIdentity]],
    paths: Mapping[str, str],
    read: Callable[[str], bytes],
    convention: Convention,
) -> list[MissingTest]:
    """The tests that are certainly missing. `paths` is the result of `locate` for their files."""
    missing = []
    for file, path in paths.items():
        tests = tests_by_file[file]
        try:
            tree = parse_python(read(path)).tree
            verdicts = {test: candidates_if_missing(tree, test, convention) for test in tests}
        except (UnreadableError, RecursionError):
            continue
        for test, candidates in verdicts.items():
            if candidates is not None:
                missing.append(
                    MissingTest(key=test.key, file=file, path=path, candidates=candidates)
                )
    return missing


def locate(files: Iterable[str], paths: Collection[str]) -> dict[str, str]:
    """For each file that issues name, its path in the source, if exactly one path matches.

    Issues give a file from the root, from `test/`, or from some other folder of tests.
    """
    located = {}
    for file in files:
        tail = file.replace("\\", "/")
        candidates = [path for path in (tail, f"test/{tail}") if path in paths]
        if not candidates:
            candidates = [path for path in paths if path.endswith(f"/{tail}")]
        if len(candidates) == 1:
            located[file] = candidates[0]
    return located


def candidates_if_missing(
    tree: ast.Module, test: TestIdentity, convention: Convention
) -> tuple[str, ...] | None:
    """The classes with a test of the same name, or None if the file may still have the test."""
    if not test.name and not test.suite:
        return None  # the issue names the whole file, which exists
    if test.name and not test.name.startswith("test"):
        return None  # a doctest, or a test that a plugin collects by its own rules

    outline = _Outline(tree, convention)
    if outline.uses_reflection or outline.has_test(outline.top_level_names, test):
        return None
    if any(outline.may_be_class_of(name, test) for name in outline.foreign_names):
        return None

    own_classes = [name for name in outline.classes if outline.may_be_class_of(name, test)]
    if own_classes and not test.name:
        return None
    for name in own_classes:
        if outline.may_gain_tests(name) or outline.has_test(outline.members(name), test):
            return None

    candidates = [name for name in outline.classes if outline.has_test(outline.members(name), test)]
    if outline.may_make_classes:
        # The test's class may be one that we cannot see, or a copy of a candidate.
        is_written_out = any(_is_same_class(name, test.suite) for name in own_classes)
        if candidates or not is_written_out:
            return None
    matching = [name for name in candidates if outline.has_same_name(name, test)]
    return tuple(sorted(matching))


def _is_same_class(name: str, suite: str) -> bool:
    """Whether the suite is this class, as it is or for a device: `TestNN` or `TestNNCUDA`."""
    return suite == name or (suite.startswith(name) and suite.removeprefix(name).isupper())


class _Outline:
    """The classes of a file, and the ways in which it may make tests that are not written out."""

    def __init__(self, tree: ast.Module, convention: Convention) -> None:
        self._convention = convention
        self._harmless = (*_HARMLESS, *convention.harmless_names)
        self.top_level_names = _names_bound_in(tree.body)
        self.classes: dict[str, list[ast.ClassDef]] = defaultdict(list)
        self._imported_as: dict[str, str] = {}
        for node in outside_functions(tree.body):
            if isinstance(node, ast.ClassDef):
                self.classes[node.name].append(node)
            elif isinstance(node, ast.alias) and node.asname:
                self._imported_as[node.asname] = node.name

        nodes = run_on_import(tree)
        explained = self._explained(nodes)
        unexplained = [node for node in nodes if node not in explained]
        self.uses_reflection = any(map(_is_reflection, unexplained))
        self.foreign_names = self._foreign_names(nodes)
        # Classes that are handed to code that could do anything with them.
        self._passed_as_values = {last_name(node) for node in unexplained}.intersection(
            self.classes
        )
        self.may_make_classes = any(map(self._may_make_a_class, nodes)) or any(
            map(self._is_test_class, self._passed_as_values)
        )

    def may_be_class_of(self, name: str, test: TestIdentity) -> bool:
        """Whether the test may come from a class of this name. With no class given, any will do."""
        if not test.suite:
            return name in self.classes or "Test" in name
        in_that_class = replace(test, classes=(*test.classes[:-1], name))
        convention = self._convention
        return convention.instantiates(name, test) or convention.covers(test, in_that_class)

    def has_test(self, names: set[str], test: TestIdentity) -> bool:
        """Whether any of these functions is the test, makes it, or is disabled with it."""
        for name in names:
            if self._convention.generates(name, test):
                return True
            is_longer = bool(test.name) and name.startswith(test.name)
            if is_longer and self._convention.covers(test, replace(test, name=name)):
                return True
        return False

    def has_same_name(self, name: str, test: TestIdentity) -> bool:
        """Whether a class has the test's own name, give or take a device and a dtype.

        `test_profiler` might generate `test_profiler_for_loop`, but is not worth suggesting.
        """
        for member in self.members(name):
            if member in (test.name, test.name.rpartition("_")[0]):
                return True
            if self._convention.covers(replace(test, name=member, parameters=""), test):
                return True
        return False

    def members(self, name: str) -> set[str]:
        """The names in a class and in those of its bases that the file defines."""
        names: set[str] = set()
        for definition in self._with_bases(name):
            names |= _names_bound_in(definition.body)
        return names

    def may_gain_tests(self, name: str) -> bool:
        """Whether a class may have tests that are not among its members."""
        for definition in self._with_bases(name):
            if definition.name in self._passed_as_values or definition.name in self.foreign_names:
                return True
            if self._may_be_modified(definition):
                return True
            if any(map(self._is_unknown_call, outside_functions(definition.body))):
                return True
            if not all(map(self._is_known_base, definition.bases)):
                return True
        return False

    def _with_bases(self, name: str) -> list[ast.ClassDef]:
        """Every definition of a class and of its bases."""
        definitions = list(self.classes.get(name, []))
        for definition in definitions:  # it grows as we go
            for base in definition.bases:
                inherited = self.classes.get(last_name(base), [])
                definitions += [parent for parent in inherited if parent not in definitions]
        return definitions

    def _explained(self, nodes: list[ast.AST]) -> set[ast.AST]:
        """The nodes whose effect we know, though they may name a class or `globals`."""
        explained: set[ast.AST] = set()
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                explained.update(node.bases)
            elif isinstance(node, ast.Call) and self._is_harmless(node):
                for argument in ast.iter_child_nodes(node):
                    explained.update(ast.walk(argument))
        return explained

    def _foreign_names(self, nodes: list[ast.AST]) -> set[str]:
        """The names that may be those of classes from another file or from a factory."""
        names = set()
        for node in nodes:
            if isinstance(node, ast.ClassDef) and node in self.classes.get(node.name, []):
                continue
            names.add(bound_name(node))
            if isinstance(node, ast.alias):
                names.add(node.name)
            elif isinstance(node, ast.Attribute):
                names.add(node.attr)
        return names - {""}

    def _may_make_a_class(self, node: ast.AST) -> bool:
        if isinstance(node, ast.ClassDef):
            return self._may_be_modified(node) and self._is_test_class(node.name)
        return self._is_unknown_call(node)

    def _is_test_class(self, name: str) -> bool:
        return "Test" in name or any(member.startswith("test") for member in self.members(name))

    def _may_be_modified(self, definition: ast.ClassDef) -> bool:
        """Whether it has a metaclass or a decorator that we do not know."""
        return bool(definition.keywords) or not all(
            map(self._is_harmless, definition.decorator_list)
        )

    def _is_unknown_call(self, node: ast.AST) -> bool:
        """Whether it is a call that is made only for its effect, which we do not know."""
        if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Call):
            return False
        return not self._is_harmless(node.value)

    def _is_known_base(self, base: ast.expr) -> bool:
        if isinstance(base, ast.Name) and base.id in self.classes:
            return True
        return not isinstance(base, ast.Call) and self._is_harmless(base)

    def _is_harmless(self, node: ast.expr) -> bool:
        first, dot, rest = dotted_name(node).partition(".")
        name = self._imported_as.get(first, first) + dot + rest
        return any(fnmatchcase(f".{name}", f"*.{pattern}") for pattern in self._harmless)


def _names_bound_in(body: list[ast.stmt]) -> set[str]:
    names = {bound_name(node) for node in outside_functions(body, into_classes=False)}
    return names - {""}


def _is_reflection(node: ast.AST) -> bool:
    """Whether this can make a test or a class under a name that the file does not show."""
    if isinstance(node, ast.alias):
        return node.name == "*"
    if isinstance(node, Function):
        return node.name in _HOOKS
    if isinstance(node, ast.Name):
        return node.id in _REFLECTION or node.id in _INTERNALS
    if isinstance(node, ast.Call):
        return last_name(node.func) == "type" and len(node.args) > 1
    if isinstance(node, ast.keyword):
        return node.arg in {"name_func", "testcase_func_name"}  # of `parameterized.expand`
    if isinstance(node, ast.Attribute):
        if isinstance(node.ctx, ast.Store):
            return node.attr.startswith("test") or node.attr in {"__name__", "__qualname__"}
        return node.attr in _INTERNALS or dotted_name(node) == "sys.modules"
    return False
