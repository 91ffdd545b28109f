"""A measured figure, whether it meets its target, and the table that reports it."""

from collections.abc import Iterable
from dataclasses import dataclass

_HEADER = "| What | Measured | Floor | Ratio | Target | |\n|---|---|---|---|---|---|"


@dataclass(frozen=True, kw_only=True)
class Figure:
    """One measurement.

    Its target limits the ratio to its floor, or the value if it has no floor.
    """

    what: str
    value: float
    unit: str = ""
    floor: float | None = None
    target: float | None = None

    @property
    def ratio(self) -> float | None:
        if self.floor is None:
            return None
        return self.value / self.floor

    @property
    def missed(self) -> bool:
        """Whether the figure exceeds its target.

        A figure with no target is only for information.
        """
        if self.target is None:
            return False
        if self.ratio is None:
            return self.value > self.target
        return self.ratio > self.target


def report(figures: Iterable[Figure]) -> int:
    """Print a Markdown table as the figures come, and return the exit status: 1 for any miss."""
    print(_HEADER, flush=True)
    exit_status = 0
    for figure in figures:
        print(_row(figure), flush=True)
        if figure.missed:
            exit_status = 1
    return exit_status


def _row(figure: Figure) -> str:
    floor = ratio = target = verdict = ""
    if figure.floor is not None:
        floor = _amount(figure.floor, figure.unit)
        ratio = f"{figure.ratio:.2f}"
    if figure.target is not None:
        target = f"{figure.target:g}"
        verdict = "**missed**" if figure.missed else "met"
    cells = [figure.what, _amount(figure.value, figure.unit), floor, ratio, target, verdict]
    return f"| {' | '.join(cells)} |"


def _amount(value: float, unit: str) -> str:
    """Format a count as it is. A measurement gets a decimal if it is in seconds or is small."""
    if not unit:
        return f"{value:,.0f}"
    if unit == "s" or value < 3:
        return f"{value:,.1f} {unit}"
    return f"{value:,.0f} {unit}"
