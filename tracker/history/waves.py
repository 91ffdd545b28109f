"""Waves: floods of disables or closes that are one incident."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Generic, Literal, Protocol, TypeVar

from tracker.text import plural, shorten

FEWEST_DISABLES = 10
FEWEST_CLOSES = 20
_LONGEST_PAUSE_IN_DISABLES = timedelta(hours=24)
_LONGEST_PAUSE_IN_CLOSES = timedelta(minutes=30)
_LONGEST_WAVE = timedelta(days=3)

WaveKind = Literal["disabled", "closed"]


class Moment(Protocol):
    """The start or the end of an episode."""

    @property
    def at(self) -> datetime: ...
    @property
    def repo(self) -> str: ...
    @property
    def suite(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def error(self) -> str: ...


M = TypeVar("M", bound=Moment)


@dataclass(frozen=True)
class Wave(Generic[M]):
    kind: WaveKind
    shared: str  # "suite", "file" or "error"; empty for closes
    value: str
    members: list[M]  # oldest first

    @property
    def start(self) -> datetime:
        return self.members[0].at

    @property
    def end(self) -> datetime:
        return self.members[-1].at

    @property
    def label(self) -> str:
        tests = plural(len(self.members), "test")
        if self.kind == "disabled":
            link = "with" if self.shared == "error" else "in"
            return f"{tests} disabled {link} {shorten(self.value, 80)}"
        suites = Counter(member.suite for member in self.members)
        where = f"in {next(iter(suites))}" if len(suites) == 1 else f"across {len(suites)} suites"
        return f"{tests} closed {shorten(where, 80)}"


def disable_waves(starts: Sequence[M]) -> list[Wave[M]]:
    """Each start joins at most one wave: the largest that it could belong to."""
    groups: dict[tuple[str, str, str], list[M]] = defaultdict(list)
    for start in sorted(starts, key=lambda start: start.at):
        for shared, value in (("suite", start.suite), ("file", start.file), ("error", start.error)):
            if value:
                groups[start.repo, shared, value].append(start)
    candidates = [
        (shared, value, burst)
        for (_, shared, value), group in groups.items()
        for burst in _bursts(group, _LONGEST_PAUSE_IN_DISABLES, FEWEST_DISABLES)
    ]
    waves: list[Wave[M]] = []
    taken: set[int] = set()
    for shared, value, burst in sorted(candidates, key=lambda candidate: -len(candidate[2])):
        members = [start for start in burst if id(start) not in taken]
        if len(members) >= FEWEST_DISABLES:
            taken.update(map(id, members))
            waves.append(Wave("disabled", shared, value, members))
    return waves


def close_waves(ends: Iterable[M]) -> list[Wave[M]]:
    by_repo: dict[str, list[M]] = defaultdict(list)
    for end in sorted(ends, key=lambda end: end.at):
        by_repo[end.repo].append(end)
    return [
        Wave("closed", "", "", burst)
        for group in by_repo.values()
        for burst in _bursts(group, _LONGEST_PAUSE_IN_CLOSES, FEWEST_CLOSES)
    ]


def _bursts(moments: list[M], pause: timedelta, fewest: int) -> Iterator[list[M]]:
    """Cut at every pause, and cut a run that drags on for days at its own longest pause."""
    if len(moments) < fewest:
        return
    gaps = [later.at - earlier.at for earlier, later in pairwise(moments)]
    cuts = [index for index, gap in enumerate(gaps, start=1) if gap > pause]
    if not cuts and moments[-1].at - moments[0].at <= _LONGEST_WAVE:
        yield moments
        return
    longest = max(gaps)
    cuts = cuts or [index for index, gap in enumerate(gaps, start=1) if gap == longest]
    for low, high in pairwise([0, *cuts, len(moments)]):
        yield from _bursts(moments[low:high], pause, fewest)
