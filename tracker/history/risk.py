"""The chance that a test, if it were re-enabled now, would soon be disabled again.

It is the share of like re-enables that were. docs/risk.md says how well that forecasts.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from tracker.history.episodes import SHORTEST_GAP, Episode
from tracker.history.target import TargetHistory
from tracker.history.spans import View
from tracker.times import DAY

HORIZON = 30 * DAY  # a new episode this soon after a re-enable is the relapse that is forecast
LONG_OFF = 30 * DAY
LAST_NUMBER = 3  # later episodes count with this one
FEWEST_REENABLES = 30
WIDER_WEIGHT = 5  # the wider rate counts as this many re-enables of a group

_EPISODE_NAMES = {1: "1st", 2: "2nd", 3: "3rd or later"}


@dataclass(frozen=True, slots=True)
class Risk:
    """A chance, and the sentence that says where it comes from."""

    chance: float
    explanation: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Situation:
    """All that the model asks about a test that is off."""

    episode: int  # from 1 to LAST_NUMBER
    is_long: bool  # whether it has been off for LONG_OFF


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
    """A repository's re-enables of known outcome, by the situation that each one ended."""

    samples: Mapping[Situation, Sample]

    @property
    def overall(self) -> Sample:
        return sum(self.samples.values(), Sample())

    def risk(self, situation: Situation) -> Risk | None:
        """None with too little history."""
        overall = self.overall
        if overall.reenables < FEWEST_REENABLES:
            return None
        risk = Risk(round(overall.rate, 3), f"{_finding(overall, 'in this repository')}.")

        # An episode that is short so far may yet be long, so it is compared with both kinds.
        short = self.samples.get(Situation(episode=situation.episode, is_long=False), Sample())
        long = self.samples.get(Situation(episode=situation.episode, is_long=True), Sample())
        group = f"after a {_EPISODE_NAMES[situation.episode]} episode"
        risk = _narrowed(risk, short + long, group)
        if situation.is_long:
            risk = _narrowed(risk, long, f"{group} and {LONG_OFF.days} or more days off")
        return risk


def situation_of(history: TargetHistory, now: datetime) -> Situation:
    """Of a test that is not running, from nothing later than that instant."""
    begun = [episode for episode in history.episodes() if episode.start <= now]
    latest = begun[-1] if begun else None
    number = latest.number if latest else 1
    time_off = now - _off_since(history, latest, now)
    return Situation(episode=min(number, LAST_NUMBER), is_long=time_off >= LONG_OFF)


def _off_since(history: TargetHistory, latest: Episode | None, now: datetime) -> datetime:
    """When the test last ran. A skip that took over from an episode continues it."""
    if latest:
        # Until the shortest gap has passed, a new issue could still continue the episode.
        has_run_since = latest.resumed_at and latest.resumed_at + SHORTEST_GAP <= now
        if not has_run_since:
            return latest.start
    for stretch in history.in_source(View()):
        if stretch.holds(now):
            return stretch.start
    return now


def _narrowed(wider: Risk, sample: Sample, group: str) -> Risk:
    """The risk in one part of a wider group. The thinner the part, the less it moves the risk."""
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
