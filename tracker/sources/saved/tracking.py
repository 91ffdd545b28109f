"""Which rows matter. A fault in any other refuses nothing."""

from dataclasses import dataclass

from tracker.parsing import Rules, is_tracked
from tracker.sources.saved.fields import Row
from tracker.sources.saved.snapshots import readable_number, repository_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Tracking:
    """What the tracker follows, in the repositories that a file could go to."""

    rules: frozenset[Rules]
    stored_numbers: dict[str, set[int]]  # by repository
    forced_repo: str | None = None

    def is_ordinary(self, row: Row) -> bool:
        """Whether the row is surely of an issue that would be passed over."""
        title = row.values.get("title")
        if not isinstance(title, str | int | float) or not str(title).strip():
            return False
        # In a faulty row of a table, the title may have slipped into another column.
        if any(map(self._has_prefix, [str(title), *row.cells])):
            return False
        return not self._is_stored(row)  # it has been retitled, which ends what it switched off

    def _has_prefix(self, text: str) -> bool:
        title = text.replace("\xa0", " ").strip()
        return any(is_tracked(title, rules) for rules in self.rules)

    def _is_stored(self, row: Row) -> bool:
        number = readable_number(row)
        repo = self.forced_repo or repository_of(row)
        if repo:
            return number in self.stored_numbers.get(repo, ())
        return any(number in numbers for numbers in self.stored_numbers.values())
