"""Which entries cover a test? The rules are those of the tracker's `conventions` package."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pytest_flaky_tracker._listing import ListEntry, QuarantineList

_Key = tuple[str, tuple[str, ...]]  # an entry's file and path

_DEVICE_AND_DTYPE = re.compile(
    r"(_cpu|_cuda)?_(bool|uint8|int(8|16|32|64)|bfloat16|float(16|32|64)|complex(64|128))$"
)
# GitHub's words for closing an issue, and its three ways to name one.
_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s{1,10}"
    r"(?:https?://[^/\s]{1,255}/)?(?P<repo>[\w.-]{1,100}/[\w.-]{1,100})?"
    r"(?:#|/issues/)(?P<issue>\d{1,12})\b",
    re.IGNORECASE,
)


class Address(NamedTuple):
    """The parts of a node id."""

    file: str
    classes: tuple[str, ...]
    name: str
    parameters: str  # with their brackets

    @classmethod
    def of(cls, node_id: str) -> "Address":
        # Parameters may hold `::`, and pytest-xdist's `loadgroup` adds `@group` at the end.
        file, _, rest = node_id.partition("::")
        path, bracket, inside = rest.partition("[")
        *classes, name = path.split("::")
        parameters = bracket + inside[: inside.rfind("]") + 1]
        return cls(file, tuple(classes), name.partition("@")[0], parameters)


class Quarantine:
    """A list, as it applies to one session.

    `folder` is the path to a rootdir that lies below the working folder, such as `backend/`.
    pytest prints it before each node id, so an entry may name a file with it or without it.
    """

    def __init__(
        self,
        listing: QuarantineList,
        *,
        platforms: Collection[str],
        fixes: str = "",
        folder: str = "",
    ) -> None:
        self.listing = listing
        self._folder = folder
        self._platforms = platforms
        self._fixed = _issues_closed_by(fixes, listing.repo)
        self._covering_keys = _pytorch_keys if listing.rules == "pytorch" else _plain_keys
        self._by_key: dict[_Key, list[ListEntry]] = defaultdict(list)
        for entry in listing.entries:
            self._by_key[entry.file, entry.path].append(entry)
        self._by_node_id: dict[str, Sequence[ListEntry]] = {}  # asked several times for each test

    def matching_entries(self, node_id: str) -> Sequence[ListEntry]:
        """The entries that cover this test on any platform, the oldest issue first."""
        entries = self._by_node_id.get(node_id)
        if entries is None:
            entries = self._by_node_id[node_id] = self._look_up(Address.of(node_id))
        return entries

    def active_entries(self, node_id: str) -> list[ListEntry]:
        """The entries that quarantine this test here. Empty if the pull request fixes it."""
        if not self.matching_entries(node_id) or (self._fixed and self.fixed(node_id)):
            return []
        return self._on_this_platform(node_id)

    def fixed(self, node_id: str) -> list[ListEntry]:
        """The entries that would quarantine this test, had the change not closed their issues."""
        return [entry for entry in self._on_this_platform(node_id) if entry.issue in self._fixed]

    def applies_to(self, node_id: str) -> bool:
        """Whether this test is either quarantined or fixed here."""
        return bool(self._on_this_platform(node_id))

    def reported_address(self, node_id: str) -> Address:
        """The test as pytest prints it, unless its issues leave out the rootdir's folder.

        The tracker joins a result to an issue only if both give the same path.
        """
        test = Address.of(node_id)
        printed = self._as_printed(test)
        named = {entry.file for entry in self.matching_entries(node_id)}
        return test if test.file in named and printed.file not in named else printed

    def _as_printed(self, test: Address) -> Address:
        return test._replace(file=self._folder + test.file) if self._folder else test

    def _look_up(self, test: Address) -> Sequence[ListEntry]:
        covering = self._covering_keys(test)
        if self._folder:
            covering |= self._covering_keys(self._as_printed(test))
        keys = self._by_key.keys() & covering
        if not keys:
            return ()
        entries = [entry for key in keys for entry in self._by_key[key]]
        return sorted(entries, key=lambda entry: entry.issue)

    def _on_this_platform(self, node_id: str) -> list[ListEntry]:
        return [
            entry
            for entry in self.matching_entries(node_id)
            if not entry.platforms or not entry.platforms.isdisjoint(self._platforms)
        ]


def _plain_keys(test: Address) -> set[_Key]:
    """An entry covers the node ids that extend it at `::` or `[`, in any file if it has none."""
    keys: set[_Key] = {(test.file, ())}
    for depth in range(1, len(test.classes) + 1):
        keys.add((test.file, test.classes[:depth]))
        keys.add(("", test.classes[:depth]))
    for name in {test.name, test.name + test.parameters}:
        keys.add((test.file, (*test.classes, name)))
        keys.add(("", (*test.classes, name)))
        keys.add(("", (*test.classes[-1:], name)))
        keys.add(("", (name,)))
    return keys


def _pytorch_keys(test: Address) -> set[_Key]:
    """A class matches by prefix, and a name also without device and dtype. Files are ignored."""
    suite = test.classes[-1] if test.classes else ""
    keys: set[_Key] = set()
    for name in {test.name, test.name + test.parameters, _DEVICE_AND_DTYPE.sub("", test.name)}:
        keys.add(("", (name,)))
        for length in range(1, len(suite) + 1):
            keys.add(("", (suite[:length], name)))
    return keys


def _issues_closed_by(description: str, repo: str) -> set[int]:
    """The issues of this repository that a pull request with this description would close."""
    issues = set()
    for match in _CLOSES.finditer(description):
        if (match["repo"] or repo).lower() == repo.lower():
            issues.add(int(match["issue"]))
    return issues
