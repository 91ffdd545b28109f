"""Decides whether a skip is conditional. A skip is conditional unless it clearly always applies."""

import ast

from tracker.sources.skips import syntax
from tracker.sources.skips.python import dotted_name, outside_functions

# Every other name, such as `skipIfRocm` or `skipCUDAIf`, has a condition built in.
_PLAIN_SKIPS = frozenset({"skip", "skipTest", "SkipTest", "xfail", "skip_but_pass_in_sandcastle"})
_SKIPS_IF = frozenset({"skipIf", "skipif", "xfailIf", "skip_but_pass_in_sandcastle_if"})
_PLAIN_WRAPPERS = frozenset({"DecorateInfo", "decorate", "param"})
# The arguments that narrow a skip, each with the value at which it does not.
_NARROWING = {"condition": True, "active_if": True, "device_type": None, "dtypes": None}

_SET_UPS = frozenset({"setUp", "setUpClass", "setUpModule", "setup_method", "setup_class"})
_BRANCHES = (
    ast.If,
    ast.IfExp,
    ast.BoolOp,
    ast.Match,
    ast.For,
    ast.AsyncFor,
    ast.While,
    ast.Lambda,
    ast.ListComp,
    ast.SetComp,
    ast.GeneratorExp,
    ast.DictComp,
    ast.Dict,  # its keys are often devices
)


def is_conditional(skip: ast.AST) -> bool:
    """Whether the skip has a condition of its own. The code around it may add one."""
    match skip:
        case ast.If(test=test):
            return not _is_constant(test, value=True)
        case ast.keyword(value=table) | ast.Assign(value=table):
            if _is_stored_table(skip) or not isinstance(table, syntax.SEQUENCES):
                return True
            return any(map(is_conditional, table.elts))
        case ast.Call(func=ast.Call() as applied):  # skip("why")(test)
            return is_conditional(applied)
        case ast.Call():
            return _is_narrowed(skip) or not _always_skips(skip)
    return syntax.name_of(skip) not in {*_PLAIN_SKIPS, "expectedFailure"}


def guarded_children(node: ast.AST, *, in_test: bool) -> set[ast.AST]:
    """The node's children whose skips may not apply. `in_test` is true inside a test's body."""
    children = set(ast.iter_child_nodes(node))
    match node:
        case ast.If(test=ast.Constant(value=True), orelse=orelse):
            return set(orelse)
        case ast.Try() | ast.TryStar():
            return {*node.handlers, *node.orelse}
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            is_test = node.name.startswith("test") or node.name in _SET_UPS
            # A helper may never be called.
            return _after_a_return(node.body) if is_test and not in_test else children
        case ast.Call() if syntax.wrapped_skips(node):
            return children if is_conditional(node) else set()
    return children if isinstance(node, _BRANCHES) or _is_stored_table(node) else set()


def _always_skips(call: ast.Call) -> bool:
    name = syntax.name_of(call)
    conditions = call.args[:1] or [word.value for word in call.keywords if word.arg == "condition"]
    # The first argument of pytest's mark is a condition, but that of other `xfail`s is not.
    if name in _SKIPS_IF or dotted_name(call).endswith("mark.xfail"):
        return all(_is_constant(condition, value=True) for condition in conditions)
    if name == "skipUnless":
        return any(_is_constant(condition, value=False) for condition in conditions)
    if name in _PLAIN_WRAPPERS:
        skips = [skip for skip in syntax.wrapped_skips(call) if not syntax.wrapped_skips(skip)]
        return not all(map(is_conditional, skips))
    return name in _PLAIN_SKIPS


def _is_narrowed(call: ast.Call) -> bool:
    """Whether an argument limits it to some devices or dtypes, or to a condition."""
    for word in call.keywords:
        if word.arg is None:  # `**options` could hold anything
            return True
        if word.arg in _NARROWING and not _is_constant(word.value, _NARROWING[word.arg]):
            return True
    return False


def _is_stored_table(node: ast.AST) -> bool:
    """Code elsewhere decides when a table in a variable applies, as with `ROCM_SKIPS`."""
    if not isinstance(node, ast.stmt) or syntax.names_given(node) == ["pytestmark"]:
        return False
    return syntax.names_a_table(node) or syntax.is_whole_table(node)


def _after_a_return(body: list[ast.stmt]) -> set[ast.AST]:
    """The statements that an early `return` can bypass."""
    for index, statement in enumerate(body):
        if any(isinstance(node, ast.Return) for node in outside_functions([statement])):
            return set(body[index + 1 :])
    return set()


def _is_constant(node: ast.expr, value: bool | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is value
