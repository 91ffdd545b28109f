"""Estimates the chance that a test would soon be disabled again if it were re-enabled now.

The estimate is the share of similar past re-enables that relapsed. docs/risk.md says how accurate
it is.

The model is simple on purpose. On PyTorch's history, weighting recent re-enables more made the
forecasts worse. These gave no steady gain: how soon the test relapsed last time, a separate rate
for the 4th disable, and more bands for the time that it has been disabled.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from tracker.history.state import TargetState
from tracker.times import DAY

HORIZON = 30 * DAY  # a test that is disabled again within this time has relapsed
LONG_DISABLED = 30 * DAY
LAST_NUMBER = 3  # later episodes are grouped with this one
FEWEST_REENABLES = 30
WIDER_WEIGHT = 5  # the rate of the wider group weighs as much as this many re-enables

_EPISODE_NAMES = {1: "1st", 2: "2nd", 3: "3rd or later"}


@dataclass(frozen=True, slots=True)
class Risk:
    """A chance, and the sentence that says where it comes from."""

    chance: float
    explanation: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Situation:
    """The facts about a disabled test that the model uses."""

    episode: int  # from 1 to LAST_NUMBER
    is_long: bool  # whether it has been disabled for at least LONG_DISABLED


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """Some re-enables, and how many of them relapsed within the horizon."""

    reenables: int = 0
    relapses: int = 0

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            reenables=self.reenables + other.reenables, relapses=self.relapses + other.relapses
        )

    @property
    def rate(self) -> float:
        return self.relapses / self.reenables


@dataclass(frozen=True, slots=True)
class RiskModel:
    """A repository's re-enables whose outcome is known, grouped by the test's situation."""

    samples: Mapping[Situation, Sample]

    @property
    def overall(self) -> Sample:
        return sum(self.samples.values(), Sample())

    def risk(self, situation: Situation) -> Risk | None:
        """The risk in this situation, or None if the repository has too few re-enables."""
        overall = self.overall
        if overall.reenables < FEWEST_REENABLES:
            return None
        risk = Risk(round(overall.rate, 3), f"{_finding(overall, 'in this repository')}.")

        # An episode that is short so far may yet be long, so it is compared with both kinds.
        short = self.samples.get(Situation(episode=situation.episode, is_long=False), Sample())
        long = self.samples.get(Situation(episode=situation.episode, is_long=True), Sample())
        group = f"of tests disabled for the {_EPISODE_NAMES[situation.episode]} time"
        risk = _narrowed(risk, short + long, group)
        if situation.is_long:
            risk = _narrowed(risk, long, f"{group} and for {LONG_DISABLED.days} days or more")
        return risk


def situation_of(state: TargetState, now: datetime) -> Situation:
    """The situation of a test that is not running at that instant."""
    episode = min(max(state.episodes, 1), LAST_NUMBER)
    return Situation(episode=episode, is_long=now - state.stopped_running_at >= LONG_DISABLED)


def _narrowed(wider: Risk, sample: Sample, group: str) -> Risk:
    """The risk in a subgroup. The smaller its sample, the closer it stays to the wider risk."""
    if not sample.reenables:
        return wider
    relapses = sample.relapses + WIDER_WEIGHT * wider.chance
    chance = round(relapses / (sample.reenables + WIDER_WEIGHT), 3)

    sentence = _finding(sample, group)
    if f"{chance:.0%}" != f"{sample.rate:.0%}":
        sentence += f"; blended with the wider rate of {wider.chance:.0%}, that gives {chance:.0%}"
    return Risk(chance, f"{sentence}.")


def _finding(sample: Sample, group: str) -> str:
    noun = "re-enable" if sample.reenables == 1 else "re-enables"
    return (
        f"Of {sample.reenables:,} {noun} {group}, "
        f"{sample.rate:.0%} were disabled again within {HORIZON.days} days"
    )
