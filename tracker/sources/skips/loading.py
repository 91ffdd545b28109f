"""The code that runs when a file is imported, since only that can make tests."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef


def run_on_import(tree: ast.Module) -> list[ast.AST]:
    """The nodes outside functions, and those of every function that they may lead to."""
    nodes = list(outside_functions(tree.body))
    unreached: dict[str, list[Function]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, Function):
            unreached[node.name].append(node)

    # The list grows as we go, so a helper's helpers are reached too.
    for node in nodes:
        name = last_name(node)
        if name.startswith("test_"):  # to mention a test is not to run it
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
