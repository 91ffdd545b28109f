"""The faulty rows of a file, told in a few lines however many they are."""

from collections import Counter

from tracker.text import plural

_KINDS_SHOWN = 5
_ROWS_NAMED = 20


class Faults:
    """Counts every faulty row, and remembers the first few."""

    def __init__(self) -> None:
        self.count = 0
        self._first_places: dict[str, str] = {}  # by fault
        self._repeats: Counter[str] = Counter()
        self._named_rows: list[str] = []

    def add(self, fault: str, *, place: str, number: int | None) -> None:
        self.count += 1
        if fault in self._first_places:
            self._repeats[fault] += 1
        elif len(self._first_places) < _KINDS_SHOWN:
            self._first_places[fault] = place
        if len(self._named_rows) < _ROWS_NAMED:
            name = f"#{number} ({place})" if number else place
            self._named_rows.append(f"{name} was left out: {fault}")

    def refusal(self) -> str:
        """The first few faults, each with the first row that has it."""
        lines = []
        for fault, place in self._first_places.items():
            if self._repeats[fault]:
                lines.append(f"{place} and {self._repeats[fault]:,} more: {fault}")
            else:
                lines.append(f"{place}: {fault}")
        untold = self.count - len(self._first_places) - self._repeats.total()
        if untold:
            lines.append(f"and {untold:,} more")
        return ";\n  ".join(lines)

    def warnings(self) -> list[str]:
        """A line for each of the first rows, for an import that goes on without them."""
        untold = self.count - len(self._named_rows)
        if not untold:
            return self._named_rows
        return [*self._named_rows, f"it has {plural(untold, 'more faulty row')}, also left out"]
