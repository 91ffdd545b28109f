"""Whether a file surely lacks a test."""

import ast

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity


def candidates_if_missing(
    tree: ast.Module, test: TestIdentity, convention: Convention
) -> tuple[str, ...] | None:
    """If the file surely lacks the test, the classes that have one of its name; or else None."""
    return None
