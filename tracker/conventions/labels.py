"""The labels that every convention starts from."""

TRIAGED = "triaged"
HIGH_PRIORITY = "high priority"

NO_OWNER = "(no owner)"  # shown as the owner of a test or a job that has none
OWNER_PREFIXES: tuple[str, ...] = ("module: ", "oncall: ")
NOT_OWNERS = frozenset({"module: flaky-tests", "module: unknown"})
