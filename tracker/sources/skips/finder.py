"""Finds the skips in one file that cite an issue, given the file's path and bytes."""

import ast
import io
import re
import tokenize
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from tracker.records import Citation
from tracker.sources.skips import conditions, syntax
from tracker.sources.skips.python import UTF_16_MARKS, PythonFile, UnreadableError, parse_python
from tracker.sources.skips.syntax import Node

# Separate patterns, because a pattern that starts with fixed text is searched many times faster.
_MENTIONS = [
    re.compile(rb"#([0-9]{1,9})"),
    re.compile(rb"ssues?[/ ]([0-9]{1,9})"),
    re.compile(rb"SSUES?[/ ]([0-9]{1,9})"),
    re.compile(rb"gh[- ]([0-9]{1,9})"),
    re.compile(rb"GH[- ]([0-9]{1,9})"),
]
_MENTION = re.compile(r"[#/ -]([0-9]{1,9})\b")
_NAMED_TEST = re.compile(r"(?:.*?(?P<suite>\w+)(?:\.|::))?(?P<function>test_\w{1,300})")
_LONGEST_NAME = 600
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True, slots=True)
class SourceText:
    """A comment or a string, and its line."""

    line: int
    words: str


class SourceLines:
    """A file's comments, and which lines mention an issue. Lines count from 1, as in `ast`."""

    def __init__(self, text: str, marked_offsets: Iterable[int]) -> None:
        """Mark the lines of these offsets. A comment on a line of its own marks the code below."""
        self._lines = ["", *text.split("\n"), ""]
        marked = set()
        line = 1
        counted_to = 0
        for offset in sorted(marked_offsets):
            line += text.count("\n", counted_to, offset)
            counted_to = offset
            below = line
            while below not in marked and self._is_comment(below):
                marked.add(below)
                below += 1
            marked.add(below)
        self._marked = sorted(marked)

    def has_mention_between(self, first: int, last: int) -> bool:
        """Whether any of these lines is marked."""
        index = bisect_left(self._marked, first)
        return index < len(self._marked) and self._marked[index] <= last

    def comments_above(self, node: Node) -> list[SourceText]:
        """The unbroken run of comment lines above the node."""
        first = node.lineno
        while self._is_comment(first - 1):
            first -= 1
        return [
            SourceText(line, self._lines[line].strip()[1:]) for line in range(first, node.lineno)
        ]

    def comments_on(self, node: Node, last: int) -> Iterator[SourceText]:
        """The comments from the node's start to the end of that line."""
        # Columns count bytes. The bracket keeps the tokenizer from checking indentation.
        first_line = self._lines[node.lineno].encode(errors="replace")[node.col_offset :].decode()
        snippet = "\n".join([f"({first_line}", *self._lines[node.lineno + 1 : last + 1], ""])
        with suppress(tokenize.TokenError, SyntaxError):  # the snippet ends with brackets open
            for token in tokenize.generate_tokens(io.StringIO(snippet).readline):
                if token.type == tokenize.COMMENT:
                    yield SourceText(node.lineno + token.start[0] - 1, token.string[1:])

    def _is_comment(self, line: int) -> bool:
        return self._lines[line].lstrip().startswith("#")


def mentioned_numbers(data: bytes) -> set[int]:
    """Every number that might be a cited issue, found quickly without parsing the file."""
    if data.startswith(UTF_16_MARKS):
        data = data.replace(b"\0", b"")
    numbers: set[int] = set()
    for pattern in _MENTIONS:
        numbers.update(map(int, pattern.findall(data)))
    return numbers


def find_citations(path: str, data: bytes, repo: str, wanted: Container[int]) -> list[Citation]:
    """The skips that cite one of the wanted issues of this repository.

    Raises UnreadableError if the file cannot be parsed.
    """
    try:
        return _Finder(path, parse_python(data), repo, wanted).find()
    except RecursionError:
        raise UnreadableError("it is nested too deeply") from None


def _reference_pattern(repo: str) -> re.Pattern[str]:
    """The ways to cite an issue of this repository, and of no other."""
    name = repo.rpartition("/")[2]
    starts = [
        rf"(?<![\w.-]){re.escape(repo)}(?:#|/issues/)",
        rf"(?<![\w./-]){re.escape(name)}(?:#|/issues/)",  # after a slash, it has another owner
        r"(?<![\w/-])(?-i:gh|GH)[-# ]",  # with no separator, GH200 is a processor
        r"(?<![\w/])#",
        r"\bissue[ #]",
    ]
    return re.compile(rf"(?:{'|'.join(starts)})(\d{{1,9}})\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Scope:
    """The class and the test function that a node is in."""

    suite: str = ""
    function: str = ""

    def inside(self, node: ast.AST) -> "_Scope":
        if self.function:
            return self  # a definition inside a test belongs to that test
        if isinstance(node, ast.ClassDef):
            return _Scope(suite=node.name)
        if isinstance(node, _FUNCTIONS) and node.name.startswith("test"):
            return replace(self, function=node.name)
        return self


class _Finder:
    """One walk through a file, which enters only the nodes whose lines mention a wanted issue."""

    def __init__(self, path: str, file: PythonFile, repo: str, wanted: Container[int]) -> None:
        self._path = path
        self._file = file
        self._wanted = wanted
        self._reference = _reference_pattern(repo)
        self._reasons = self._named_reasons()
        self._lines = SourceLines(file.text, self._mention_offsets())
        self._citations: dict[tuple[int, _Scope], Citation] = {}

    def find(self) -> list[Citation]:
        self._visit(self._file.tree, _Scope(), in_table=False, guarded=False)
        return list(self._citations.values())

    def _visit(self, node: ast.AST, scope: _Scope, *, in_table: bool, guarded: bool) -> None:
        """`guarded` says that the code around the node puts a condition on its skips."""
        guarded_children = conditions.guarded_children(node, in_test=bool(scope.function))
        scope = scope.inside(node)
        for skip in filter(self._has_mention, syntax.skips_at(node, in_table=in_table)):
            last_line = skip.end_lineno or skip.lineno
            comments = [
                *self._lines.comments_above(skip),
                *self._lines.comments_on(skip, last_line),
            ]
            is_guarded = guarded or skip in guarded_children
            self._cite(skip, scope, [*comments, *self._strings(skip)], guarded=is_guarded)

        # Inside a test, a list such as `skip_dims` is data.
        if isinstance(node, Node) and not scope.function and syntax.is_whole_table(node):
            comments = [
                *self._lines.comments_above(node),
                *self._lines.comments_on(node, node.lineno),
            ]
            self._cite(node, scope, comments, guarded=guarded)

        # The values of a table's dict are tables too, but an entry's own tuple is not.
        is_nested = isinstance(node, ast.expr) and not isinstance(node, syntax.SEQUENCES)
        holds_entries = syntax.names_a_table(node) or (in_table and is_nested)
        for child in filter(self._has_mention, ast.iter_child_nodes(node)):
            is_guarded = guarded or child in guarded_children
            self._visit(child, scope, in_table=holds_entries, guarded=is_guarded)

    def _has_mention(self, node: ast.AST) -> bool:
        if not isinstance(node, Node):
            return True  # it has no lines of its own, though its children may
        first = node.lineno
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.decorator_list:
            first = node.decorator_list[0].lineno
        return self._lines.has_mention_between(first, node.end_lineno or first)

    def _cite(
        self, skip: Node, scope: _Scope, texts: Iterable[SourceText], *, guarded: bool
    ) -> None:
        conditional = guarded or conditions.is_conditional(skip)
        for text in texts:
            for number in self._cited_in(text.words):
                for test in _tests_of(skip, scope):
                    citation = Citation(
                        issue=number,
                        path=self._path,
                        line=text.line,
                        function=test.function,
                        suite=test.suite,
                        conditional=conditional,
                        rivals=self._rivals_of(test),
                    )
                    first = self._citations.setdefault((number, test), citation)
                    if first.conditional and not conditional:
                        self._citations[number, test] = citation

    def _cited_in(self, words: str) -> list[int]:
        numbers = map(int, self._reference.findall(words))
        return [number for number in numbers if number in self._wanted]

    def _strings(self, skip: Node) -> Iterator[SourceText]:
        for node in ast.walk(skip):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield SourceText(node.lineno, node.value)
            elif isinstance(node, ast.Name) and node.id in self._reasons:
                yield SourceText(node.lineno, self._reasons[node.id])

    def _named_reasons(self) -> dict[str, str]:
        """The top-level strings that cite an issue, which a skip may use as its reason."""
        reasons = {}
        for node in self._file.tree.body:
            match node:
                case (
                    ast.Assign(value=ast.Constant(value=str(words)))
                    | ast.AnnAssign(value=ast.Constant(value=str(words)))
                ) if self._cited_in(words):
                    reasons.update(dict.fromkeys(syntax.names_given(node), words))
        return reasons

    def _mention_offsets(self) -> list[int]:
        text = self._file.text
        offsets = [
            match.start() for match in _MENTION.finditer(text) if int(match[1]) in self._wanted
        ]
        if self._reasons:
            words = re.finditer(r"\w+", text)
            offsets += [word.start() for word in words if word[0] in self._reasons]
        return offsets

    def _rivals_of(self, test: _Scope) -> tuple[str, ...]:
        if not test.function:
            return ()
        rivals = [
            f"{other.suite}.{other.function}"
            for other in self._functions
            if other.function.startswith(test.function) and other != test
        ]
        return tuple(sorted(set(rivals)))

    @cached_property
    def _functions(self) -> list[_Scope]:
        return list(_test_functions(self._file.tree, _Scope()))


def _test_functions(node: ast.AST, scope: _Scope) -> Iterator[_Scope]:
    for child in ast.iter_child_nodes(node):
        inner = scope.inside(child)
        if inner.function:
            yield inner
        elif isinstance(child, ast.ClassDef | ast.If | ast.Try | ast.With):
            yield from _test_functions(child, inner)


def _tests_of(skip: Node, scope: _Scope) -> list[_Scope]:
    """The test that contains the skip, or else the tests that it names, as in a table of skips."""
    if scope.function:
        return [scope]
    named = []
    for node in ast.walk(skip):
        words = node.value if isinstance(node, ast.Constant) else syntax.name_of(node)
        if not isinstance(words, str) or len(words) > _LONGEST_NAME:
            continue
        if match := _NAMED_TEST.fullmatch(words):
            named.append(_Scope(match["suite"] or scope.suite, match["function"]))
    return named or [scope]
