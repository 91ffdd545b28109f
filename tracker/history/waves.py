"""Waves: bursts of disables or closes that belong to one incident."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Generic, Literal, Protocol, TypeVar

from tracker.text import duration, plural, shorten

FEWEST_DISABLES = 10
FEWEST_CLOSES = 20
FEWEST_TO_FOLD = 10  # under a filter, fewer rows of a wave do not flood a list
_LONGEST_PAUSE_IN_DISABLES = timedelta(hours=24)
_LONGEST_PAUSE_IN_CLOSES = timedelta(minutes=30)
_LONGEST_WAVE = timedelta(days=3)

WaveKind = Literal["disabled", "closed"]


class Moment(Protocol):
    """A disable or a close. `key` identifies its test or job."""

    @property
    def key(self) -> Hashable: ...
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
    """Many disables, or many closes, that belong together."""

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
    def size(self) -> int:
        """The number of distinct tests or jobs. A test can be disabled twice in one wave."""
        return _distinct(self.members)

    def label_for(self, noun: str) -> str:
        """A short description. `noun` is "test" or "job"."""
        members = plural(self.size, noun)
        if self.kind == "disabled":
            link = "with" if self.shared == "error" else "in"
            return f"{members} disabled {link} {shorten(self.value, 80)}"
        suites = {member.suite for member in self.members}
        if len(suites) > 1:
            groups = "workflows" if noun == "job" else "suites"
            return f"{members} closed across {len(suites)} {groups}"
        return f"{members} closed in {shorten(suites.pop(), 77)}"

    def line_for(self, noun: str) -> str:
        """The wave in one line, such as `359 tests closed within one minute on 26 May 2026`."""
        members = plural(self.size, noun)
        if self.kind == "closed":
            what = f"{members} closed"
        elif self.shared == "error":
            what = f"{members} disabled with “{shorten(self.value, 80)}”"
        else:
            what = self.label_for(noun)

        first, last = (f"{at.day} {at:%B %Y}" for at in (self.start, self.end))
        if first != last:
            if self.start.year == self.end.year:
                first = first.removesuffix(f" {self.start.year}")
            return f"{what} from {first} to {last}"

        length = self.end - self.start
        if length <= timedelta(minutes=1):
            return f"{what} within one minute on {first}"
        return f"{what} over {duration(length)} on {first}"

    @property
    def label(self) -> str:
        return self.label_for("test")


def disable_waves(starts: Sequence[M]) -> list[Wave[M]]:
    """The waves among these disables. Each disable joins only the largest wave that it fits."""
    candidates = sorted(_candidates(starts), key=lambda wave: -wave.size)
    waves = []
    taken: set[int] = set()  # by id(), since two starts can be equal
    for candidate in candidates:
        members = [start for start in candidate.members if id(start) not in taken]
        if _distinct(members) >= FEWEST_DISABLES:
            taken.update(map(id, members))
            waves.append(replace(candidate, members=members))
    return waves


def close_waves(ends: Iterable[M]) -> list[Wave[M]]:
    """The waves among these closes. The closes of a wave only need to be close in time."""
    by_repo: dict[str, list[M]] = defaultdict(list)
    for end in sorted(ends, key=lambda end: end.at):
        by_repo[end.repo].append(end)
    waves = []
    for group in by_repo.values():
        for burst in _bursts(group, _LONGEST_PAUSE_IN_CLOSES, FEWEST_CLOSES):
            waves.append(Wave("closed", shared="", value="", members=burst))
    return waves


def _distinct(moments: Iterable[Moment]) -> int:
    return len({moment.key for moment in moments})


def _candidates(starts: Sequence[M]) -> Iterator[Wave[M]]:
    """Every burst of disables that share a suite, a file or an error. The bursts can overlap."""
    groups: dict[tuple[str, str, str], list[M]] = defaultdict(list)
    for start in sorted(starts, key=lambda start: start.at):
        traits = {"suite": start.suite, "file": start.file, "error": start.error}
        for shared, value in traits.items():
            if value:
                groups[start.repo, shared, value].append(start)
    for (_, shared, value), group in groups.items():
        for burst in _bursts(group, _LONGEST_PAUSE_IN_DISABLES, FEWEST_DISABLES):
            yield Wave("disabled", shared, value, burst)


def _bursts(moments: list[M], pause: timedelta, fewest: int) -> Iterator[list[M]]:
    """Split at every long pause. A burst that lasts too long is split at its longest pause."""
    if _distinct(moments) < fewest:
        return
    gaps = [later.at - earlier.at for earlier, later in pairwise(moments)]
    cuts = [index for index, gap in enumerate(gaps, start=1) if gap > pause]
    if not cuts:
        if moments[-1].at - moments[0].at <= _LONGEST_WAVE:
            yield moments
            return
        longest = max(gaps)
        cuts = [index for index, gap in enumerate(gaps, start=1) if gap == longest]
    for low, high in pairwise([0, *cuts, len(moments)]):
        yield from _bursts(moments[low:high], pause, fewest)
