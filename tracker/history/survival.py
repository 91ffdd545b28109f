"""The Kaplan-Meier estimate of how long a target stays off."""

from collections.abc import Iterable
from dataclasses import dataclass

_ROUNDING = 1e-12  # a product of fractions that should be a half may lie just above it


@dataclass(frozen=True, slots=True, order=True)
class Tally:
    """The episodes of one length: those that ended in a re-enable, and the censored rest."""

    days: float
    reenabled: int
    censored: int


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """A point of the curve."""

    days: float
    still_off: float  # a share, from 1 down
    at_risk: int


@dataclass(frozen=True, slots=True)
class Curve:
    """The share of episodes that are still off, by their length."""

    steps: list[CurvePoint]
    reenabled: int
    censored: int

    @property
    def episodes(self) -> int:
        return self.reenabled + self.censored

    @property
    def median_days(self) -> float | None:
        """None if the curve never falls to a half."""
        for step in self.steps:
            if step.still_off <= 0.5 + _ROUNDING:
                return step.days
        return None


def kaplan_meier(tallies: Iterable[Tally]) -> Curve:
    """The curve of these episodes. Each length must have one tally."""
    ordered = sorted(tallies)
    if not ordered:
        return Curve(steps=[], reenabled=0, censored=0)
    reenabled = sum(tally.reenabled for tally in ordered)
    censored = sum(tally.censored for tally in ordered)

    at_risk = reenabled + censored
    still_off = 1.0
    steps = [CurvePoint(0, still_off, at_risk)]
    for tally in ordered:
        still_off *= 1 - tally.reenabled / at_risk
        # The last tally draws the curve on to the longest episode, even if that is still open.
        if tally.reenabled or tally is ordered[-1]:
            steps.append(CurvePoint(tally.days, still_off, at_risk))
        at_risk -= tally.reenabled + tally.censored
    return Curve(steps, reenabled, censored)
