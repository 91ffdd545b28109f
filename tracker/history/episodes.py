"""Episodes: the stretches in which at least one effective span covers a target."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

from tracker.history.reasons import PRECEDENCE, Ending, Outcome
from tracker.history.spans import Span
from tracker.times import HOUR

SHORTEST_GAP = HOUR


class Skip(NamedTuple):
    """A skip in source, from its issue's close until a scan no longer found it."""

    issue: int
    path: str
    line: int
    start: datetime
    end: datetime | None

    def holds(self, at: datetime) -> bool:
        return self.start <= at and (self.end is None or at < self.end)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class Episode(NamedTuple):
    number: int  # from 1; any later one is a relapse
    issue: int
    start: datetime
    end: datetime | None = None
    end_issue: int | None = None
    ending: Ending | None = None
    back: datetime | None = None  # when the target really ran again
    next_start: datetime | None = None

    def holds(self, at: datetime) -> bool:
        return self.start <= at and (self.end is None or at < self.end)


def episodes_of(spans: Iterable[Span], skips: Sequence[Skip] = ()) -> list[Episode]:
    stretches = _stretches(span for span in spans if span.effective)
    following = [first.start for first, _ in stretches[1:]]
    return [
        _episode(number, first, last, next_start, skips)
        for number, ((first, last), next_start) in enumerate(zip_longest(stretches, following), 1)
    ]


def _stretches(spans: Iterable[Span]) -> list[tuple[Span, Span]]:
    """The span that opens and the span that closes each stretch."""
    stretches: list[tuple[Span, Span]] = []
    for span in sorted(spans, key=attrgetter("start", "issue")):
        if stretches and _reaches(stretches[-1][1], span.start):
            first, last = stretches[-1]
            stretches[-1] = first, span if _outlasts(span, last) else last
        else:
            stretches.append((span, span))
    return stretches


def _reaches(span: Span, at: datetime) -> bool:
    return span.end is None or at - span.end < SHORTEST_GAP


def _outlasts(span: Span, other: Span) -> bool:
    if not (span.end and span.ending and other.end and other.ending):
        return other.end is not None
    if span.end != other.end:
        return span.end > other.end
    return PRECEDENCE[span.ending.reason] < PRECEDENCE[other.ending.reason]


def _episode(
    number: int, first: Span, last: Span, next_start: datetime | None, skips: Sequence[Skip]
) -> Episode:
    if last.end is None or last.ending is None:
        return Episode(number, first.issue, first.start)
    ending, back = last.ending, _unskipped(last.end, skips)
    if back != last.end:
        place = next(skip.place for skip in skips if skip.holds(last.end))
        ending = ending._replace(outcome=Outcome.SKIPPED_IN_SOURCE, skip=place)
    if ending.outcome in (Outcome.REMOVED, Outcome.RENAMED) or (
        back and next_start and back >= next_start
    ):
        back = None
    return Episode(number, first.issue, first.start, last.end, last.issue, ending, back, next_start)


def _unskipped(at: datetime, skips: Sequence[Skip]) -> datetime | None:
    """The first instant from `at` on when no skip holds."""
    for skip in sorted(skips, key=lambda skip: skip.start):
        if skip.holds(at):
            if skip.end is None:
                return None
            at = skip.end
    return at
