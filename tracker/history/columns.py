"""The arrays that the timeline is made of."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.signedinteger]

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Column(Generic[T]):
    """A long list with few distinct values, like a categorical column in pandas.

    Methods that take a `rule` call it once for each distinct value instead of once for each row.
    """

    values: list[T]
    codes: Ints  # for each row, the index of its value in `values`

    @staticmethod
    def of(items: Iterable[U]) -> "Column[U]":
        positions: dict[U, int] = {}
        codes = [positions.setdefault(item, len(positions)) for item in items]
        return Column(list(positions), np.array(codes, dtype=np.int32))

    def __getitem__(self, row: int) -> T:
        return self.values[int(self.codes[row])]

    def __iter__(self) -> Iterator[T]:
        return map(self.values.__getitem__, self.codes.tolist())

    def take(self, rows: Ints | Bools) -> "Column[T]":
        return Column(self.values, self.codes[rows])

    def map(self, rule: Callable[[T], U]) -> "Column[U]":
        results = Column.of(map(rule, self.values))
        return results.take(self.codes)

    def numbers(self, rule: Callable[[T], int]) -> Ints:
        return np.array([rule(value) for value in self.values], dtype=np.int64)[self.codes]

    def where(self, rule: Callable[[T], object]) -> Bools:
        return np.array([bool(rule(value)) for value in self.values], dtype=np.bool_)[self.codes]

    def is_in(self, *wanted: T) -> Bools:
        return self.where(lambda value: value in wanted)

    def replace(self, rows: Bools, value: T) -> "Column[T]":
        """A copy in which these rows have this value."""
        values = self.values if value in self.values else [*self.values, value]
        return Column(values, np.where(rows, values.index(value), self.codes))

    def groups(self, names_of: Callable[[T], Iterable[str]]) -> dict[str, Ints]:
        """The rows of each group, in order. `names_of` gives the groups that a value belongs to."""
        by_code = np.argsort(self.codes, kind="stable")
        parts: dict[str, list[Ints]] = {}
        start = 0
        for value, size in zip(self.values, np.bincount(self.codes).tolist(), strict=False):
            for name in names_of(value) if size else ():
                parts.setdefault(name, []).append(by_code[start : start + size])
            start += size
        return {
            name: rows[0] if len(rows) == 1 else np.sort(np.concatenate(rows))
            for name, rows in parts.items()
        }


def in_any_row(cells: Bools) -> Bools:
    """For each column of a table, whether any of its cells is set."""
    return np.asarray(cells.any(axis=0))


def in_any_column(cells: Bools) -> Bools:
    """For each row of a table, whether any of its cells is set."""
    return np.asarray(cells.any(axis=1))
