"""Episodes: the stretches in which at least one effective span covers a target."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from tracker.history.intervals import Interval
from tracker.history.reasons import PRECEDENCE, Ending, Outcome
from tracker.history.skips import Skip
from tracker.history.spans import Span
from tracker.times import HOUR

SHORTEST_GAP = HOUR  # a target that is off again sooner has not run in between


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode(Interval):
    """A stretch in which issues keep a target off, and what came of it."""

    number: int  # from 1; any later one is a relapse
    issue: int  # the one that began it
    end_issue: int | None = None
    ending: Ending | None = None
    resumed_at: datetime | None = None  # when the target really ran again; None if it never did
    next_start: datetime | None = None

    def resolution(self, now: datetime) -> Ending | None:
        """How the episode stands settled at that instant. None until it has ended.

        A test that was skipped in source comes back when its skip is removed.
        """
        if self.ending is None or not self.has_ended(now):
            return None
        if self.resumed_at and self.resumed_at <= now:
            return replace(self.ending, outcome=Outcome.REENABLED, skip="")
        return self.ending


@dataclass(slots=True)
class _Run:
    """Spans that follow one another with no real gap."""

    first: Span
    last: Span  # the one that ends last


def episodes_of(spans: Iterable[Span], skips: Sequence[Skip] = ()) -> list[Episode]:
    """Oldest first."""
    runs = _runs([span for span in spans if span.effective])
    episodes = []
    for number, run in enumerate(runs, start=1):
        next_start = runs[number].first.start if number < len(runs) else None
        episodes.append(_episode(number, run, next_start, skips))
    return episodes


def _runs(spans: list[Span]) -> list[_Run]:
    runs: list[_Run] = []
    for span in sorted(spans, key=lambda span: (span.start, span.issue)):
        if not runs or not _reaches(runs[-1].last, span.start):
            runs.append(_Run(first=span, last=span))
        elif _outlasts(span, runs[-1].last):
            runs[-1].last = span
    return runs


def _reaches(span: Span, at: datetime) -> bool:
    return span.end is None or at - span.end < SHORTEST_GAP


def _outlasts(span: Span, other: Span) -> bool:
    """Of two spans that end together, the one with the weightier reason counts as the last."""
    if other.end is None or other.ending is None:
        return False
    if span.end is None or span.ending is None:
        return True
    if span.end != other.end:
        return span.end > other.end
    return PRECEDENCE[span.ending.reason] < PRECEDENCE[other.ending.reason]


def _episode(number: int, run: _Run, next_start: datetime | None, skips: Sequence[Skip]) -> Episode:
    end = run.last.end
    ending = run.last.ending
    if end is None or ending is None:
        return Episode(number=number, issue=run.first.issue, start=run.first.start)

    resumed_at: datetime | None = end
    if taking_over := _skips_from(end, skips):
        ending = replace(ending, outcome=Outcome.SKIPPED_IN_SOURCE, skip=taking_over[0].place)
        resumed_at = taking_over[-1].end
    if ending.outcome in (Outcome.REMOVED, Outcome.RENAMED):
        resumed_at = None
    if resumed_at and next_start and resumed_at >= next_start:
        resumed_at = None

    return Episode(
        number=number,
        issue=run.first.issue,
        start=run.first.start,
        end=end,
        end_issue=run.last.issue,
        ending=ending,
        resumed_at=resumed_at,
        next_start=next_start,
    )


def _skips_from(at: datetime, skips: Sequence[Skip]) -> list[Skip]:
    """The skips that keep a test off from that instant on, each outlasting the one before."""
    chain = []
    for skip in sorted(skips, key=lambda skip: skip.start):
        if skip.holds(at):
            chain.append(skip)
            if skip.end is None:
                break
            at = skip.end
    return chain
