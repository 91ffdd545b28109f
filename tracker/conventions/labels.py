"""What an issue's labels say."""

from collections.abc import Iterable

TRIAGED = "triaged"
HIGH_PRIORITY = "high priority"
NO_OWNER = "(no owner)"
OWNER_PREFIXES = ("module: ", "oncall: ")
_NOT_OWNERS = frozenset({"module: flaky-tests", "module: unknown"})


def owners(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({x for x in labels if x.startswith(OWNER_PREFIXES)} - _NOT_OWNERS))
