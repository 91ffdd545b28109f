"""The Kaplan-Meier estimate of how long a target stays off."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Tally(NamedTuple):
    """The episodes of one length: those that ended in a re-enable, and the censored rest."""

    days: float
    reenabled: int
    censored: int


class Step(NamedTuple):
    days: float
    still_off: float
    at_risk: int


@dataclass(frozen=True, slots=True)
class Curve:
    steps: list[Step]
    reenabled: int
    censored: int

    @property
    def episodes(self) -> int:
        return self.reenabled + self.censored

    @property
    def median_days(self) -> float | None:
        """None if the curve never falls to a half."""
        return next((step.days for step in self.steps if step.still_off <= 0.5 + 1e-12), None)


def kaplan_meier(tallies: Iterable[Tally]) -> Curve:
    """Each length must have one tally."""
    ordered = sorted(tallies)
    reenabled = sum(tally.reenabled for tally in ordered)
    censored = sum(tally.censored for tally in ordered)
    at_risk, still_off = reenabled + censored, 1.0
    steps = [Step(0, still_off, at_risk)] if ordered else []
    for tally in ordered:
        still_off *= 1 - tally.reenabled / at_risk
        if tally.reenabled or tally is ordered[-1]:
            steps.append(Step(tally.days, still_off, at_risk))
        at_risk -= tally.reenabled + tally.censored
    return Curve(steps, reenabled, censored)
