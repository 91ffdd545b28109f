"""Python source files: which ones to read, how to parse them, and how to walk their trees."""

import ast
import codecs
import io
import tokenize
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tracker.errors import SourceError
from tracker.text import one_line, shorten

LARGEST_FILE = 5 * 2**20  # bytes; a syntax tree takes over a hundred times as much memory
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_IGNORED_FOLDERS = frozenset({"node_modules", "site-packages", "third_party", "__pycache__"})
# A coding line can name any codec, and the parser has several ways to run out of room.
_PARSE_ERRORS = (SyntaxError, ValueError, LookupError, RecursionError, MemoryError)

Function = ast.FunctionDef | ast.AsyncFunctionDef


class UnreadableError(SourceError):
    """A file cannot be read or parsed, so its stored skips stay as they were."""


@dataclass(frozen=True, slots=True)
class PythonFile:
    """A file that has been parsed."""

    text: str
    tree: ast.Module


def is_own_folder(name: str) -> bool:
    """False for hidden folders and folders of third-party code, which are ignored."""
    return not name.startswith(".") and name not in _IGNORED_FOLDERS


def is_source(path: str) -> bool:
    """Whether to read the file at this path from the root."""
    *folders, name = path.split("/")
    return name.endswith(".py") and all(map(is_own_folder, folders))


def check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise UnreadableError(f"it is over {LARGEST_FILE // 2**20} MB")


def parse_python(data: bytes) -> PythonFile:
    """Parse a file. Any problem with it raises UnreadableError."""
    check_size(len(data))
    try:
        text = _decode(data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as warnings about old escape sequences
            return PythonFile(text, ast.parse(text))
    except _PARSE_ERRORS as error:
        cause = shorten(one_line(str(error) or type(error).__name__), 200)
        raise UnreadableError(f"it cannot be parsed: {cause}") from None


def _decode(data: bytes) -> str:
    """Decode by the coding line, as Python does. Windows editors also save UTF-16."""
    encoding = "utf-16"
    if not data.startswith(UTF_16_MARKS):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()


def run_on_import(tree: ast.Module) -> list[ast.AST]:
    """The nodes that may run on import: those outside functions, and in functions they name."""
    nodes = list(outside_functions(tree.body))
    unreached: dict[str, list[Function]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, Function):
            unreached[node.name].append(node)

    # The list grows as we go, so a helper's helpers are reached too.
    for node in nodes:
        name = last_name(node)
        if name.startswith("test_"):  # naming a test does not run it
            continue
        for function in unreached.pop(name, []):
            for statement in function.body:
                nodes.extend(ast.walk(statement))
    return nodes


def outside_functions(body: Iterable[ast.AST], *, into_classes: bool = True) -> Iterator[ast.AST]:
    """Every node of a block, with the decorators of its functions but not their bodies."""
    pending = list(body)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Function):
            pending.extend(node.decorator_list)
        elif into_classes or not isinstance(node, ast.ClassDef):
            pending.extend(ast.iter_child_nodes(node))


def bound_name(node: ast.AST) -> str:
    """The name that a definition, an import or an assignment gives, or else an empty string."""
    if isinstance(node, Function | ast.ClassDef):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    return ""


def last_name(node: ast.AST) -> str:
    """`b` for `b` and `a.b`, or else an empty string."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    return ""


def dotted_name(node: ast.AST) -> str:
    """`a.b` for `a.b`, `a.b(c)` and `a.b[c]`."""
    if isinstance(node, ast.Call):
        return dotted_name(node.func)
    if isinstance(node, ast.Subscript):
        return dotted_name(node.value)
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return last_name(node)
