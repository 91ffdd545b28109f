"""What a skip looks like in Python, and which words belong to it."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Sequence

_SKIP_WORD = re.compile(r"skip|xfail|expected_?fail|^TestFailure$|block_?list", re.IGNORECASE)
_NOT_A_SKIP = re.compile(r"(?:^|_)(?:no|not|un|dont|never)_?skip", re.IGNORECASE)
_SKIP_CALLS = frozenset({"skipTest", "SkipTest", "skip", "xfail"})
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COLLECTIONS = (ast.List, ast.Tuple, ast.Set)

Node = ast.expr | ast.stmt


def skip_texts(tree: ast.Module, source: str) -> Iterator[tuple[str, int, str]]:
    """Each comment and string of each skip, after the test that it skips and its line."""
    comments, constants = _Comments(source), _constants(tree)
    for skip, function in _skips(tree, "", listed=False):
        for line, text in [*comments.around(skip), *_strings(skip, constants)]:
            yield function, line, text


class _Comments:
    def __init__(self, source: str) -> None:
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        found = [token for token in tokens if token.type == tokenize.COMMENT]
        self._text = {token.start[0]: token.string[1:] for token in found}
        self._alone = {token.start[0] for token in found if token.line.lstrip().startswith("#")}

    def around(self, node: Node) -> list[tuple[int, str]]:
        """Those on the node's lines, and the unbroken run of comment lines above it."""
        first = node.lineno
        while first - 1 in self._alone:
            first -= 1
        lines = range(first, (node.end_lineno or node.lineno) + 1)
        return [(line, self._text[line]) for line in lines if line in self._text]


def _skips(node: ast.AST, function: str, *, listed: bool) -> Iterator[tuple[Node, str]]:
    """Each skip below the node, with its test. `listed` is true inside a table of skips."""
    if isinstance(node, _DEFINITIONS) and node.name.startswith("test"):
        function = node.name
    yield from ((skip, function) for skip in _own_skips(node, listed=listed))
    is_table = any(map(_says_skip, _names_given(node)))
    inherits = listed and isinstance(node, ast.expr) and not isinstance(node, _COLLECTIONS)
    for child in ast.iter_child_nodes(node):
        yield from _skips(child, function, listed=is_table or inherits)


def _own_skips(node: ast.AST, *, listed: bool) -> Sequence[Node]:
    """Helpers have "skip" in their names too, so such a name counts only where a skip stands."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return list(filter(_is_skip, node.decorator_list))
        case ast.If(body=[ast.Expr(value=call) | ast.Raise(exc=ast.Call() as call)], orelse=[]):
            return [node] if _name(call) in _SKIP_CALLS else []
        case ast.Call(func=func):
            is_applied = isinstance(func, ast.Call) and _is_skip(func)  # skip("why")(test)
            return [node] if is_applied or _name(node) in _SKIP_CALLS else []
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [item for item in items if _is_entry(item, listed=listed)]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return [key for key, value in pairs if key and _is_entry(value, listed=listed)]
    return []


def _is_entry(item: ast.expr, *, listed: bool) -> bool:
    """A call must be a skip itself. Anything else is one by standing in a table of skips."""
    return _is_skip(item) if isinstance(item, ast.Call) else listed


def _names_given(node: ast.AST) -> list[str]:
    """The names that an assignment or a keyword gives to its value."""
    match node:
        case ast.Assign(targets=targets):
            return [_name(target) for target in targets]
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return [_name(target)]
        case ast.keyword(arg=str(name)):
            return [name]
    return []


def _is_skip(node: ast.expr) -> bool:
    """`skipIf(...)`, or a wrapper of one, such as `DecorateInfo(unittest.skip, ...)`."""
    if _says_skip(_name(node)):
        return True
    if not isinstance(node, ast.Call):
        return False
    marks = [k.value for k in node.keywords if k.arg in ("marks", "decorator", "decorators")]
    wraps = re.search("decorat|param", _name(node), re.IGNORECASE)
    inner = [e for mark in node.args[:1] + marks for e in getattr(mark, "elts", [mark])]
    return bool(wraps and any(map(_is_skip, inner)))


def _says_skip(name: str) -> bool:
    return bool(_SKIP_WORD.search(name)) and not _NOT_A_SKIP.search(name)


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return _name(inner)
    return ""


def _constants(tree: ast.Module) -> dict[str, str]:
    """Strings at the top of the file, since a reason is sometimes given by name."""
    return {
        name: node.value.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Constant)
        for name in _names_given(node)
        if isinstance(node.value.value, str)
    }


def _strings(skip: Node, constants: dict[str, str]) -> Iterator[tuple[int, str]]:
    for node in ast.walk(skip):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.lineno, node.value
        elif isinstance(node, ast.Name) and node.id in constants:
            yield node.lineno, constants[node.id]
