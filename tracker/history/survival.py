"""The Kaplan-Meier estimate of how long a test or a job stays disabled."""

from collections.abc import Iterable
from dataclasses import dataclass

_ROUNDING = 1e-12  # a product of fractions that should be 0.5 can be slightly above it


@dataclass(frozen=True, slots=True, order=True)
class LengthCount:
    """The episodes of one length. Those that did not end in a re-enable are censored."""

    days: float
    reenabled: int
    censored: int


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """A point of the survival curve."""

    days: float
    still_off: float  # the share of episodes that lasted longer, from 1 down to 0
    at_risk: int


@dataclass(frozen=True, slots=True)
class Curve:
    """The share of episodes that have not ended in a re-enable, by their length."""

    steps: list[CurvePoint]
    reenabled: int
    censored: int

    @property
    def episodes(self) -> int:
        return self.reenabled + self.censored

    @property
    def median_days(self) -> float | None:
        """The median length, or None if the curve never falls to 0.5."""
        for step in self.steps:
            if step.still_off <= 0.5 + _ROUNDING:
                return step.days
        return None


def kaplan_meier(lengths: Iterable[LengthCount]) -> Curve:
    """The survival curve of these episodes. Each length must occur only once."""
    ordered = sorted(lengths)
    if not ordered:
        return Curve(steps=[], reenabled=0, censored=0)
    reenabled = sum(length.reenabled for length in ordered)
    censored = sum(length.censored for length in ordered)

    at_risk = reenabled + censored
    still_off = 1.0
    steps = [CurvePoint(0, still_off, at_risk)]
    for length in ordered:
        still_off *= 1 - length.reenabled / at_risk
        # The last length extends the curve to the longest episode, even if that is still open.
        if length.reenabled or length is ordered[-1]:
            steps.append(CurvePoint(length.days, still_off, at_risk))
        at_risk -= length.reenabled + length.censored
    return Curve(steps, reenabled, censored)
