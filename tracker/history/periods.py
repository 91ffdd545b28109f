"""Periods: the history of a test or a job, split wherever an issue or a skip begins or ends.

A period records everything that applies during it, on every platform. Periods are stored, and
`timeline` answers every question about the past from them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from itertools import zip_longest
from typing import NamedTuple

from tracker.conventions import Convention
from tracker.conventions.identity import Kind
from tracker.conventions.platforms import ALL
from tracker.history.reasons import Outcome, Reason
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.parsing import Action


class State(IntEnum):
    """The state of a test or a job on one platform. If several apply, the highest wins."""

    RUNNING = 0
    INEFFECTIVE = 1  # an issue is open, but CI ignores it
    UNSTABLE = 2
    SKIPPED = 3  # in the source code
    DISABLED = 4


class Effect(NamedTuple):
    """What an issue or a skip does on one platform during a period."""

    state: State
    platform: str  # empty for a job whose name has no platform word
    # Set if an issue stops having this effect at the end of the period.
    reason: Reason | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Period:
    """An interval in which nothing changes. It lasts until the next period starts."""

    start: datetime
    effects: tuple[Effect, ...]  # empty while the test or job runs and no issue names it
    # These come from the issues that are open, or else from the issue that the skip cites.
    labels: tuple[str, ...]
    owners: tuple[str, ...]
    assignees: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class View:
    """The platforms that a question is about.

    A test that leaves `windows` and stays disabled on `mac` is re-enabled in the view of `windows`,
    but not in the view of `mac`.
    """

    platforms: tuple[str, ...] = ()  # empty for any platform
    named_only: bool = False  # count only issues that list the platform itself

    def words(self, kind: Kind, convention: Convention) -> set[str]:
        """The platform words that make an issue apply to this view's platforms."""
        words = set(self.platforms)
        if kind is Kind.TEST and not self.named_only:
            for platform in self.platforms:
                words |= convention.covering_platforms(platform)
        return words

    def includes(self, word: str | None, kind: Kind, convention: Convention) -> bool:
        return not self.platforms or word in self.words(kind, convention)


def periods_of(history: TargetHistory) -> list[Period]:
    """The periods of a test or a job, oldest first, from when an issue first named it."""
    first = min(span.start for span in history.spans)
    edges: set[datetime] = set()
    for interval in (*history.spans, *history.skips):
        edges.update(at for at in (interval.start, interval.end) if at and at >= first)
    starts = sorted(edges)

    periods = []
    owners: tuple[str, ...] = ()
    for start, end in zip_longest(starts, starts[1:]):
        spans = [span for span in history.spans if span.holds(start)]
        skips = [skip for skip in history.skips if skip.holds(start)]
        effects = {_effect_of(span, end) for span in spans}
        for skip in skips:
            effects.update(Effect(State.SKIPPED, word) for word in history.platforms_of(skip))

        numbers = {span.issue for span in spans} or {skip.issue for skip in skips}
        issues = [history.issues[number] for number in numbers]
        labels = {label for issue in issues for label in issue.labels}
        # An issue with no owner label keeps the owners of the previous period.
        owners = history.convention.owners(labels) or owners
        period = Period(
            start=start,
            effects=tuple(sorted(effects, key=str)),
            labels=tuple(sorted(labels)),
            owners=owners,
            assignees=tuple(sorted({login for issue in issues for login in issue.assignees})),
        )
        periods.append(period)
    return periods


def state_of_span(span: Span) -> State:
    if not span.effective:
        return State.INEFFECTIVE
    return State.UNSTABLE if span.action is Action.UNSTABLE else State.DISABLED


def platforms_named(words: Iterable[str | None]) -> tuple[str, ...]:
    """The platforms to list in a row. For a test, an empty result means all platforms."""
    named = set(filter(None, words))
    return () if ALL in named else tuple(sorted(named))


def _effect_of(span: Span, period_end: datetime | None) -> Effect:
    state = state_of_span(span)
    platform = span.platform or ""
    if span.ending and span.end == period_end:
        return Effect(state, platform, span.ending.reason, span.ending.outcome)
    return Effect(state, platform)
