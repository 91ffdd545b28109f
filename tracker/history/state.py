"""Where a target stands at one instant."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from tracker.history.episodes import Episode
from tracker.history.reasons import Ending
from tracker.history.skips import Skip, skip_at
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.history.spans import View, platforms_named
from tracker.parsing import Action, Kind
from tracker.times import HOUR


class Status(StrEnum):
    """Where a target stands. docs/concepts.md defines each."""

    DISABLED = "disabled"
    PARTLY_REENABLED = "partly_reenabled"
    UNSTABLE = "unstable"
    INEFFECTIVE = "ineffective"
    SKIPPED_IN_SOURCE = "skipped_in_source"
    REENABLED = "reenabled"
    NEVER_DISABLED = "never_disabled"


DISABLED_OR_UNSTABLE = (Status.DISABLED, Status.PARTLY_REENABLED, Status.UNSTABLE)
WITH_OPEN_ISSUE = (*DISABLED_OR_UNSTABLE, Status.INEFFECTIVE)  # an issue is open
NOT_RUNNING = (Status.DISABLED, Status.PARTLY_REENABLED, Status.SKIPPED_IN_SOURCE)


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetState:
    """A target's status at one instant, with what it rests on."""

    status: Status
    since: datetime
    platforms: tuple[str, ...]
    issues: tuple[int, ...]  # the open ones, or else the last
    episode: Episode | None  # the latest that had begun
    ending: Ending | None = None  # of that episode
    skip: Skip | None = None

    @property
    def episodes(self) -> int:
        return self.episode.number if self.episode else 0

    @property
    def stopped_running_at(self) -> datetime:
        """For one that is not running. A skip that takes over from an episode continues it."""
        if self.episode and self.episode.end == self.since:
            return self.episode.start
        return self.since


def state_of(history: TargetHistory, at: datetime, view: View) -> TargetState | None:
    """None if no issue had named the target in this view by then."""
    begun = [span for span in history.spans_in(view) if span.start <= at]
    if not begun:
        return None
    episodes = [episode for episode in history.episodes(view) if episode.start <= at]
    latest = episodes[-1] if episodes else None
    if latest and latest.holds(at):
        return _during_episode(history, begun, latest, at, view)
    return _outside_episodes(history, begun, latest, at, view)


def _during_episode(
    history: TargetHistory, begun: list[Span], episode: Episode, at: datetime, view: View
) -> TargetState:
    effective = [span for span in begun if span.effective]
    current = _current(effective, at)
    in_episode = [span for span in effective if span.start >= episode.start]
    if all(span.action is Action.UNSTABLE for span in current):
        status = Status.UNSTABLE
    elif history.kind is Kind.TEST and _has_narrowed(history, in_episode, current, at, view):
        status = Status.PARTLY_REENABLED
    else:
        status = Status.DISABLED

    # The row names all the platforms on which it is off, not only those that were asked about.
    in_any_view = [span for span in history.spans if span.is_in_force(at)]
    still_open = [span for span in begun if span.holds(at)]
    return TargetState(
        status=status,
        since=episode.start,
        platforms=platforms_named(in_any_view + current),
        issues=_issues(still_open or current),
        episode=episode,
    )


def _outside_episodes(
    history: TargetHistory, begun: list[Span], last: Episode | None, at: datetime, view: View
) -> TargetState:
    current = _current(begun, at)
    skip = skip_at(history.skips, at)
    in_source = [stretch for stretch in history.in_source(view) if stretch.start <= at]
    if skip:
        status = Status.SKIPPED_IN_SOURCE
        issues: tuple[int, ...] = (skip.issue,)
        since = in_source[-1].start
    elif current[0].holds(at):
        status = Status.INEFFECTIVE
        issues = _issues(current)
        since = min(span.start for span in current)
    elif last and last.end and last.end_issue:
        status = Status.REENABLED
        issues = (last.end_issue,)
        since = max([last.end, *(stretch.end for stretch in in_source if stretch.end)])
    else:
        status = Status.NEVER_DISABLED
        issues = _issues(current)[-1:]
        since = current[0].end or current[0].start
    return TargetState(
        status=status,
        since=since,
        platforms=platforms_named(current),
        issues=issues,
        episode=last,
        ending=last.resolution(at) if last else None,
        skip=skip,
    )


def _current(spans: Sequence[Span], at: datetime) -> list[Span]:
    """Of spans that have begun, those that hold, or else those that ended last."""
    if holding := [span for span in spans if span.holds(at)]:
        return holding
    last_end = max(span.end for span in spans if span.end)
    return [span for span in spans if span.end == last_end]


def _issues(spans: list[Span]) -> tuple[int, ...]:
    return tuple(sorted({span.issue for span in spans}))


def _has_narrowed(
    history: TargetHistory, in_episode: list[Span], current: list[Span], at: datetime, view: View
) -> bool:
    """Whether the test runs again on a platform that was off for over an hour of this episode."""
    if len(in_episode) == len(current):
        return False
    convention = history.convention
    ever_off = convention.covered_platforms(_words(in_episode), among=view.platforms)
    regained = ever_off - convention.covered_platforms(_words(current), among=ever_off)
    if view.platforms:
        regained &= set(view.platforms)

    for platform in regained:
        words = convention.covering_platforms(platform)
        if _time_covered([span for span in in_episode if span.platform in words], at) > HOUR:
            return True
    return False


def _words(spans: list[Span]) -> set[str]:
    return {span.platform for span in spans if span.platform}


def _time_covered(spans: list[Span], at: datetime) -> timedelta:
    """For how long, up to that instant, at least one of the spans held."""
    total = timedelta()
    counted_to = min(span.start for span in spans)
    for span in sorted(spans, key=lambda span: span.start):
        start = max(span.start, counted_to)
        counted_to = max(span.end_by(at) or at, counted_to)
        total += counted_to - start
    return total
