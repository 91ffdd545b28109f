"""Many targets, arranged to say quickly which of them cover a test."""

from collections.abc import Iterable

from tracker.conventions.base import Convention
from tracker.conventions.identity import Identity, TestIdentity


class CoverIndex:
    """Finds which of many targets cover a test.

    Most tests in a report have no issue, so the index first rules them out by name, which is fast.
    """

    def __init__(self, convention: Convention, targets: Iterable[Identity]) -> None:
        self._convention = convention
        self._targets = set(targets)
        self._names = {target.full_name for target in self._targets}

    def may_cover_all_in(self, place: TestIdentity) -> bool:
        """Whether a target has the name of this file or of one of these classes."""
        return not self._names.isdisjoint([place.file, *place.classes])

    def may_cover_name(self, full_name: str) -> bool:
        """Whether a target has a name that would cover a test of this name."""
        return not self._names.isdisjoint(self._convention.covering_names(full_name))

    def covering(self, test: TestIdentity) -> set[Identity]:
        """The targets that cover the test."""
        if not (self.may_cover_name(test.full_name) or self.may_cover_all_in(test)):
            return set()
        return self._convention.covering(test) & self._targets
