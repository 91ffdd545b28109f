"""What a skip looks like in Python."""

import ast
import re
from collections.abc import Sequence

_SKIP_WORD = re.compile(r"skip|xfail|expected_?fail|^TestFailure$|block_?list", re.IGNORECASE)
_NOT_A_SKIP = re.compile(r"(?:^|_)(?:no|not|un|dont|never)_?skip", re.IGNORECASE)
_WRAPPER = re.compile("decorat|param", re.IGNORECASE)
_SKIP_CALLS = frozenset({"skipTest", "SkipTest", "skip", "xfail"})
_MARK_ARGUMENTS = frozenset({"marks", "decorator", "decorators"})

SEQUENCES = (ast.List, ast.Tuple, ast.Set)
Node = ast.expr | ast.stmt | ast.keyword


def skips_at(node: ast.AST, *, in_table: bool) -> Sequence[Node]:
    """The skips that this node is, or holds directly. `in_table` is true in a table of skips.

    Helpers have "skip" in their names too, so such a name counts only where a skip can appear.
    """
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return list(filter(_is_skip, node.decorator_list))
        case ast.If(body=[ast.Expr(value=call) | ast.Raise(exc=ast.Call() as call)], orelse=[]):
            return [node] if name_of(call) in _SKIP_CALLS else []
        case ast.Call(func=function):
            is_applied = isinstance(function, ast.Call) and _is_skip(function)  # skip("why")(test)
            return [node] if is_applied or name_of(node) in _SKIP_CALLS else []
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [item for item in items if _is_entry(item, in_table=in_table)]
        case ast.Dict(keys=keys, values=values):
            entries = zip(keys, values, strict=True)
            return [key for key, value in entries if key and _is_entry(value, in_table=in_table)]
    return []


def names_a_table(node: ast.AST) -> bool:
    """Whether the node gives its value a name such as `SKIPLIST`, or adds to one of that name."""
    match node:
        case ast.Call(func=ast.Attribute(value=table, attr="update" | "extend")):
            return _says_skip(name_of(table))
    return any(map(_says_skip, names_given(node)))


def is_whole_table(node: ast.AST) -> bool:
    """Whether the node sets up, or adds to, a table that holds nothing but skips."""
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=table, attr="add" | "append"))):
            return _says_skip(name_of(table))
        case ast.Expr(value=call):
            return names_a_table(call)
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.keyword() if node.value:
            entries = _entries(node.value)
            in_table = names_a_table(node)
            return bool(entries) and all(_is_entry(item, in_table=in_table) for item in entries)
    return False


def names_given(node: ast.AST) -> list[str]:
    """The names that an assignment or a keyword gives to its value."""
    match node:
        case ast.Assign(targets=targets):
            return [name_of(target) for target in targets]
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return [name_of(target)]
        case ast.keyword(arg=str(name)):
            return [name]
    return []


def name_of(node: ast.AST) -> str:
    """The last word of what an expression refers to: `skip` for `unittest.skip("why")`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return name_of(inner)
    return ""


def wrapped_skips(node: ast.expr) -> list[ast.expr]:
    """The skips that a wrapper such as `DecorateInfo` or `pytest.param` applies."""
    if not isinstance(node, ast.Call) or not _WRAPPER.search(name_of(node)):
        return []
    marks = node.args[:1] + [word.value for word in node.keywords if word.arg in _MARK_ARGUMENTS]
    skips: list[ast.expr] = []
    for mark in marks:
        skips += filter(_is_skip, mark.elts if isinstance(mark, SEQUENCES) else [mark])
    return skips


def _entries(value: ast.expr) -> list[ast.expr]:
    """What a table holds, in every branch of the expression that builds it."""
    match value:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return items
        case ast.Dict(values=items):
            return items
        case ast.IfExp(body=left, orelse=right) | ast.BinOp(left=left, right=right):
            return _entries(left) + _entries(right)
        case ast.Call(func=ast.Name(id="set" | "frozenset" | "list" | "tuple"), args=[inner]):
            return _entries(inner)
    return []


def _is_entry(item: ast.expr, *, in_table: bool) -> bool:
    """Whether a table's item is a skip. Any item but a call counts if the table is of skips."""
    return _is_skip(item) if isinstance(item, ast.Call) else in_table


def _is_skip(node: ast.expr) -> bool:
    """`skipIf(...)`, or a wrapper of one, such as `DecorateInfo(unittest.skip, ...)`."""
    return _says_skip(name_of(node)) or bool(wrapped_skips(node))


def _says_skip(name: str) -> bool:
    return bool(_SKIP_WORD.search(name)) and not _NOT_A_SKIP.search(name)
