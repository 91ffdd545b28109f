"""Where a target stands at one instant."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from tracker.conventions.platforms import KNOWN, covered, covering
from tracker.history.episodes import Episode, Skip, episodes_of
from tracker.history.reasons import Ending
from tracker.history.spans import Span
from tracker.history.views import View, platforms_named
from tracker.parsing import Action, Kind
from tracker.times import HOUR


class Status(StrEnum):
    DISABLED = "disabled"
    PARTLY_REENABLED = "partly_reenabled"
    UNSTABLE = "unstable"
    INEFFECTIVE = "ineffective"
    SKIPPED_IN_SOURCE = "skipped_in_source"
    REENABLED = "reenabled"
    NEVER_DISABLED = "never_disabled"


OFF = (Status.DISABLED, Status.PARTLY_REENABLED, Status.UNSTABLE)
COVERED = (*OFF, Status.INEFFECTIVE)


@dataclass(frozen=True, slots=True)
class TargetState:
    status: Status
    since: datetime
    platforms: tuple[str, ...]
    issues: tuple[int, ...]
    episodes: int
    ending: Ending | None = None
    skip: Skip | None = None


def state_of(
    kind: Kind, spans: Sequence[Span], skips: Sequence[Skip], at: datetime, view: View
) -> TargetState | None:
    """None if no issue had named the target in this view by then."""
    seen = view.select(spans, kind)
    begun = [span for span in seen if span.start <= at]
    if not begun:
        return None
    episodes = [episode for episode in episodes_of(seen, skips) if episode.start <= at]
    if episodes and episodes[-1].holds(at):
        return _off(kind, spans, begun, episodes[-1], at, view)
    return _on(begun, episodes, skips, at)


def _off(
    kind: Kind, spans: Sequence[Span], begun: list[Span], episode: Episode, at: datetime, view: View
) -> TargetState:
    effective = [span for span in begun if span.effective]
    current = _latest(effective, at)
    if all(span.action is Action.UNSTABLE for span in current):
        status = Status.UNSTABLE
    elif kind is Kind.TEST and _has_narrowed(effective, current, episode.start, at, view):
        status = Status.PARTLY_REENABLED
    else:
        status = Status.DISABLED
    platforms, issues = platforms_off(spans, begun, at), issues_off(begun, at)
    return TargetState(status, episode.start, platforms, issues, episode.number)


def platforms_off(spans: Sequence[Span], seen: Sequence[Span], at: datetime) -> tuple[str, ...]:
    """All that are named at an instant in an episode of the `seen` spans, in any view."""
    everywhere = [span for span in spans if span.effective and span.holds(at)]
    return platforms_named(everywhere + _in_force(seen, at))


def issues_off(seen: Sequence[Span], at: datetime) -> tuple[int, ...]:
    """The issues that are open at an instant in an episode; in a short gap, the last ones."""
    return _issues([span for span in seen if span.holds(at)] or _in_force(seen, at))


def _in_force(spans: Sequence[Span], at: datetime) -> list[Span]:
    return _latest([span for span in spans if span.effective and span.start <= at], at)


def _on(
    begun: list[Span], episodes: list[Episode], skips: Sequence[Skip], at: datetime
) -> TargetState:
    latest = _latest(begun, at)
    last = episodes[-1] if episodes else None
    issues, since = _issues(latest), min(span.start for span in latest)
    skip = next((skip for skip in skips if skip.holds(at)), None)
    if latest[0].holds(at):
        status = Status.INEFFECTIVE
    elif skip:
        status, issues, since = Status.SKIPPED_IN_SOURCE, (skip.issue,), skip.start
    elif last and last.end and last.end_issue:
        status, issues, since = Status.REENABLED, (last.end_issue,), last.back or last.end
    else:
        status, issues, since = Status.NEVER_DISABLED, issues[-1:], latest[0].end or since
    ending = last.ending if last else None
    return TargetState(status, since, platforms_named(latest), issues, len(episodes), ending, skip)


def _latest(spans: list[Span], at: datetime) -> list[Span]:
    """The spans that hold, or else those that ended last."""
    if holding := [span for span in spans if span.holds(at)]:
        return holding
    end = max(span.end for span in spans if span.end)
    return [span for span in spans if span.end == end]


def _issues(spans: list[Span]) -> tuple[int, ...]:
    return tuple(sorted({span.issue for span in spans}))


def _has_narrowed(
    spans: list[Span], current: list[Span], start: datetime, at: datetime, view: View
) -> bool:
    within = [span for span in spans if span.start >= start]
    if len(within) == len(current):
        return False
    ever = covered((span.platform for span in within if span.platform), KNOWN + view.platforms)
    lost = ever - covered((span.platform for span in current if span.platform), ever)
    if view.platforms:
        lost &= set(view.platforms)
    return any(_time_covered(within, platform, at) > HOUR for platform in lost)


def _time_covered(spans: list[Span], platform: str, at: datetime) -> timedelta:
    words = covering(platform)
    total, reached = timedelta(), min(span.start for span in spans)
    for start, end in sorted((s.start, min(s.end or at, at)) for s in spans if s.platform in words):
        total += max(timedelta(), end - max(start, reached))
        reached = max(reached, end)
    return total
