"""The timeline: the periods of all tests and jobs, and the transitions between them.

Every count and every row of every report comes from here, so they cannot disagree.

The periods are held as arrays, sorted by target and then by time, so that a question about all of
them takes milliseconds. A period is identified by its position in the arrays, and a transition by
the position of the period that it starts. Times are Unix seconds.
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

import numpy as np

from tracker.conventions import Convention
from tracker.conventions.identity import Kind
from tracker.conventions.platforms import ALL
from tracker.history.columns import Bools, Column, Ints
from tracker.history.periods import Effect, State, View, platforms_named, state_of_span
from tracker.history.reasons import PRECEDENCE, Ending, Outcome, Reason
from tracker.history.skips import Skip
from tracker.history.spans import Span
from tracker.history.state import Change, Status, TargetState
from tracker.history.target import TargetHistory

# Every array ends with a blank row, so that NOWHERE ("no such period") is a valid index.
NOWHERE = -1
NEVER = 2**40  # the end of a period that has not ended, and the start of the blank row

_HOUR = 3600
_SHORTEST_GAP = _HOUR  # a test that is disabled again sooner is treated as never re-enabled
_VIEWS_KEPT = 16  # enough for a chart with a line for each platform

_STATUSES = {
    State.DISABLED: Status.DISABLED,
    State.SKIPPED: Status.SKIPPED_IN_SOURCE,
    State.UNSTABLE: Status.UNSTABLE,
    State.INEFFECTIVE: Status.INEFFECTIVE,
    State.RUNNING: Status.NEVER_DISABLED,
}

Names = tuple[str, ...]


def seconds(instant: datetime) -> int:
    return int(instant.timestamp())


def instant(unix_seconds: int) -> datetime:
    return datetime.fromtimestamp(unix_seconds, UTC)


@dataclass(frozen=True, slots=True)
class Effects:
    """The effects of one period, with the convention and kind that decide where they apply."""

    convention: Convention
    kind: Kind
    items: tuple[Effect, ...]

    def seen_in(self, view: View) -> list[Effect]:
        kind = self.kind
        return [item for item in self.items if view.includes(item.platform, kind, self.convention)]

    def state(self, view: View) -> State:
        return max((effect.state for effect in self.seen_in(view)), default=State.RUNNING)

    def ending(self, view: View) -> tuple[Reason | None, Outcome | None]:
        """The reason and the outcome, if the issues in force end with this period."""
        ended = [effect for effect in self.seen_in(view) if effect.reason]
        if not ended:
            return None, None
        last = min(ended, key=lambda effect: _weight(effect.state, effect.reason, effect.outcome))
        return last.reason, last.outcome

    def platforms(self, view: View) -> Names:
        """Every platform that has this view's state, including platforms outside the view."""
        state = self.state(view)
        counted = {State.DISABLED, State.UNSTABLE, state}
        return platforms_named(item.platform for item in self.items if item.state in counted)


class Timeline:
    """The stored periods. Each column must end with a value for the blank row."""

    def __init__(
        self,
        *,
        target: Ints,
        start: Ints,
        repo: Column[str],
        suite: Column[str],
        effects: Column[Effects],
        labels: Column[Names],
        owners: Column[Names],
        assignees: Column[Names],
    ) -> None:
        self.target = np.append(target, NEVER)
        self.start = np.append(start, NEVER)
        self.repo = repo
        self.suite = suite
        self.effects = effects
        self.labels = labels
        self.owners = owners
        self.assignees = assignees
        self.is_job = effects.where(lambda each: each.kind is Kind.JOB)

        self.position = np.arange(len(self.target), dtype=np.int32)
        self.is_first = np.diff(self.target, prepend=0) != 0
        is_last = np.roll(self.is_first, -1)
        self.previous = np.where(self.is_first, NOWHERE, self.position - 1)
        self.end = np.where(is_last, NEVER, np.roll(self.start, -1))
        self._first = np.maximum.accumulate(np.where(self.is_first, self.position, 0))
        self.view = lru_cache(_VIEWS_KEPT)(self._view)

    def _view(self, view: View) -> "TimelineView":
        return TimelineView(self, view)

    def holding(self, at: datetime) -> Bools:
        """Marks the periods that contain this instant: at most one for each target."""
        return (self.start <= seconds(at)) & (self.end > seconds(at))

    def periods_of(self, target: int) -> range:
        first, after = np.searchsorted(self.target, [target, target + 1])
        return range(first, after)

    def period_at(self, target: int, at: datetime) -> int:
        own = self.periods_of(target)
        begun = int(np.searchsorted(self.start[own.start : own.stop], seconds(at), side="right"))
        return own[begun - 1] if begun else NOWHERE

    def latest(self, wanted: Bools) -> Ints:
        """For each period, its target's last wanted period up to and including it, or NOWHERE."""
        found = np.maximum.accumulate(np.where(wanted, self.position, NOWHERE))
        return np.where(found >= self._first, found, NOWHERE)

    def upcoming(self, wanted: Bools) -> Ints:
        """For each period, its target's first wanted period after it, or NOWHERE."""
        blank = self.position[-1]
        from_here = np.minimum.accumulate(np.where(wanted, self.position, blank)[::-1])[::-1]
        found = np.append(from_here[1:], blank)
        return np.where(self.target[found] == self.target, found, NOWHERE)

    def count_so_far(self, wanted: Bools) -> Ints:
        """For each period, how many wanted periods its target has had, this one included."""
        total = np.cumsum(wanted, dtype=np.int32)
        return total - (total - wanted)[self._first]

    def time_before(self, wanted: Bools) -> Ints:
        """For each period, the total length of its target's wanted periods before it."""
        lengths = np.where(wanted & (self.end != NEVER), self.end - self.start, 0)
        total: Ints = np.cumsum(lengths) - lengths
        return total - total[self._first]


class TimelineView:
    """The timeline as seen from some platforms. Each array has one value for each period.

    An episode is a run of periods in which issues disable a test, or in which they disable a job or
    mark it unstable. A gap of under an hour does not end an episode.
    """

    def __init__(self, timeline: Timeline, view: View) -> None:
        self.timeline = timeline
        self.view = view
        previous = timeline.previous

        stored = timeline.effects.numbers(lambda each: each.state(view)).astype(np.int8)
        by_issue = (stored == State.DISABLED) | (timeline.is_job & (stored == State.UNSTABLE))
        before = timeline.latest(by_issue)
        gap = timeline.start[timeline.upcoming(by_issue)] - timeline.end[before]
        in_short_gap = (before != NOWHERE) & (gap < _SHORTEST_GAP) & ~by_issue
        shown = np.where(in_short_gap, before, timeline.position)

        self.state: Ints = stored[shown]
        self.in_episode: Bools = by_issue[shown]
        self.starts_episode: Bools = self.in_episode & ~self.in_episode[previous]
        self.ends_episode: Bools = ~self.in_episode & self.in_episode[previous]
        # What the totals count: tests that are not running, and jobs that are disabled or unstable.
        self.counted: Bools = self.in_episode | (self.state == State.SKIPPED)

        # The period whose issues describe this period. A re-enabled test keeps its last issues.
        last_in_force = timeline.latest(stored > State.INEFFECTIVE)
        last_named = timeline.latest(stored > State.RUNNING)
        last = np.where(last_in_force != NOWHERE, last_in_force, last_named)
        self.subject: Ints = np.where(self.state == State.RUNNING, last, shown)

    # Episodes

    @cached_property
    def number(self) -> Ints:
        """How many episodes of the target have begun so far."""
        return self.timeline.count_so_far(self.starts_episode)

    @cached_property
    def episode_start(self) -> Ints:
        """The first period of the latest episode."""
        return self.timeline.latest(self.starts_episode)

    @cached_property
    def episode_end(self) -> Ints:
        """For a period of an episode, the transition that ends the episode."""
        return self.timeline.upcoming(self.ends_episode)

    @cached_property
    def next_episode(self) -> Ints:
        """The first period of the next episode."""
        return self.timeline.upcoming(self.starts_episode)

    @cached_property
    def state_start(self) -> Ints:
        """The period in which the current state began."""
        differs = self.state != self.state[self.timeline.previous]
        return self.timeline.latest(differs | self.timeline.is_first)

    @cached_property
    def last_close(self) -> Ints:
        """The latest transition at which the last issue in force ended."""
        was_unstable = self.state[self.timeline.previous] == State.UNSTABLE
        stops_being_unstable = was_unstable & (self.state < State.UNSTABLE)
        return self.timeline.latest(self.ends_episode | stops_being_unstable)

    @cached_property
    def ending(self) -> Column[tuple[Reason | None, Outcome | None]]:
        """The reason and the outcome of `last_close`."""
        endings = self.timeline.effects.map(lambda each: each.ending(self.view))
        return endings.take(self.timeline.previous[self.last_close])

    @cached_property
    def skip_took_over(self) -> Bools:
        """The test is skipped in source, and has not run since its last episode ended."""
        is_skipped: Bools = self.state == State.SKIPPED
        return is_skipped & self.ends_episode[self.state_start]

    # Statuses

    @cached_property
    def platforms(self) -> Column[Names]:
        return self.timeline.effects.map(lambda each: each.platforms(self.view)).take(self.subject)

    @cached_property
    def status(self) -> Column[Status]:
        """The status, where DISABLED includes PARTLY_REENABLED. `status_of` distinguishes them."""
        statuses = Column([_STATUSES[state] for state in State], self.state)
        came_back = (self.state == State.RUNNING) & (self.last_close != NOWHERE)
        return statuses.replace(came_back, Status.REENABLED)

    @cached_property
    def since(self) -> Ints:
        """When the episode began. Outside an episode, when the status began."""
        previous = self.timeline.previous
        began_running = (self.state < State.UNSTABLE) & (self.state[previous] >= State.UNSTABLE)
        first = np.select(
            [self.in_episode, self.status.is_in(Status.REENABLED)],
            [self.episode_start, self.timeline.latest(began_running)],
            default=self.state_start,
        )
        return self.timeline.start[first]

    def time_disabled(self, periods: Ints, at: datetime) -> Ints:
        """For periods that contain this instant: the seconds counted so far, over all episodes."""
        current = (seconds(at) - self.timeline.start[periods]) * self.counted[periods]
        total: Ints = self.time_disabled_before[periods] + current
        return total

    @cached_property
    def time_disabled_before(self) -> Ints:
        """The same at the start of each period."""
        return self.timeline.time_before(self.counted)

    def status_of(self, period: int) -> Status:
        status = self.status[period]
        if status is Status.DISABLED and self._runs_again_somewhere(period):
            return Status.PARTLY_REENABLED
        return status

    def _runs_again_somewhere(self, period: int) -> bool:
        """Whether the test runs again on a platform where this episode disabled it over an hour."""
        timeline = self.timeline
        first = int(self.episode_start[period])
        if period == first or timeline.is_job[period]:
            return False

        words = {}
        for each in range(first, self.subject[period] + 1):
            effects = timeline.effects[each].seen_in(self.view)
            words[each] = {effect.platform for effect in effects if effect.state is State.DISABLED}
        convention = timeline.effects[period].convention
        among = set(self.view.platforms).union(*words.values())

        seconds_disabled: Counter[str] = Counter()
        still_disabled = convention.covered_platforms(words.pop(self.subject[period]), among)
        for each, named in words.items():
            for platform in convention.covered_platforms(named, among) - still_disabled:
                seconds_disabled[platform] += timeline.end[each] - timeline.start[each]
        asked = self.view.platforms or seconds_disabled
        return any(seconds_disabled[platform] > _HOUR for platform in asked)

    # Transitions

    @cached_property
    def change(self) -> Column[Change | None]:
        """What happened at the start of each period. The first rule that matches wins."""
        state = self.state
        was = state[self.timeline.previous]
        ends = self.ends_episode
        outcome = self.ending.map(lambda ending: ending[1])
        skip_went = (was == State.SKIPPED) & ~self.counted
        widened, narrowed = self.platform_changes(self.timeline.previous, self.timeline.position)

        rules = {
            Change.NEW: self.starts_episode & (self.number == 1),
            Change.AGAIN: self.starts_episode,
            Change.SKIPPED_IN_SOURCE: ends & (state == State.SKIPPED),
            Change.REMOVED: ends & outcome.is_in(Outcome.REMOVED),
            Change.RENAMED: ends & outcome.is_in(Outcome.RENAMED),
            Change.REENABLED: ends | (skip_went & self.skip_took_over[self.timeline.previous]),
            Change.SKIP_REMOVED: skip_went,
            Change.SKIP_ADDED: (state == State.SKIPPED) & (was != State.SKIPPED),
            Change.DISABLED: (state == State.DISABLED) & (was == State.UNSTABLE),
            Change.UNSTABLE: (state == State.UNSTABLE) & (was != State.UNSTABLE),
            Change.NO_LONGER_UNSTABLE: (state < State.UNSTABLE) & (was == State.UNSTABLE),
            Change.WIDENED: widened,
            Change.NARROWED: narrowed,
        }
        codes = np.select(list(rules.values()), list(range(len(rules))), default=len(rules))
        return Column([*rules, None], codes.astype(np.int8))

    @cached_property
    def reenable(self) -> Ints:
        """For the first period of an episode, the transition at which the target ran again."""
        found = self.timeline.upcoming(self.change.is_in(Change.REENABLED))
        return np.where(self.number[found] == self.number, found, NOWHERE)

    def platform_changes(self, before: Ints, after: Ints) -> tuple[Bools, Bools]:
        """For pairs of periods: did a disabled test gain platforms, and did it lose any?"""
        stayed = (self.state[before] == State.DISABLED) & (self.state[after] == State.DISABLED)
        differs = self.platforms.codes[before] != self.platforms.codes[after]
        edited = stayed & differs & ~self.timeline.is_job[after]
        was, now = self.platforms.take(before[edited]), self.platforms.take(after[edited])
        conventions = (each.convention for each in self.timeline.effects.take(after[edited]))
        changes = Column.of(map(platform_changes, was, now, conventions))

        widened, narrowed = np.zeros((2, len(after)), dtype=np.bool_)
        widened[edited] = changes.where(lambda each: Change.WIDENED in each)
        narrowed[edited] = changes.where(lambda each: Change.NARROWED in each)
        return widened, narrowed

    # One target

    def state_at(self, history: TargetHistory, at: datetime) -> TargetState | None:
        """The target's state, or None if no issue or skip had applied to it in this view yet."""
        return self.state_in(history, self.timeline.period_at(history.id, at), at)

    def state_in(self, history: TargetHistory, period: int, at: datetime) -> TargetState | None:
        """Like `state_at`, for a caller that already knows the period at that instant."""
        timeline = self.timeline
        subject = int(self.subject[period])
        if subject == NOWHERE:
            return None

        state = State(self.state[period])
        subject_start = instant(timeline.start[subject])
        spans = [span for span in self._spans(history) if span.holds(subject_start)]
        skip = self.skip_in(history, period)
        issues = sorted({span.issue for span in spans})
        platforms = self.platforms[period]
        closed, ending = None, None
        if state not in (State.DISABLED, State.UNSTABLE):
            closed, ending = self.close_before(history, period)
        if skip:
            issues = [skip.issue]
        elif state is State.RUNNING:
            last_skip = self.skip_in(history, subject)
            issues = [closed or (last_skip.issue if last_skip else issues[-1])]
            seen = timeline.effects[subject].seen_in(self.view)
            platforms = platforms_named(effect.platform for effect in seen)

        since = instant(self.since[period])
        stopped_running_at = since
        if self.skip_took_over[period]:
            stopped_running_at = instant(timeline.start[self.episode_start[period]])
        return TargetState(
            status=self.status_of(period),
            since=since,
            platforms=platforms,
            issues=tuple(issues),
            episodes=int(self.number[period]),
            stopped_running_at=stopped_running_at,
            time_disabled=timedelta(seconds=int(self.time_disabled(np.array(period), at))),
            ending=ending,
            skip=skip,
            labels=timeline.labels[subject],
            owners=timeline.owners[subject],
            assignees=timeline.assignees[subject],
        )

    def skip_in(self, history: TargetHistory, period: int) -> Skip | None:
        """The skip that keeps the test from running in that period, if no issue does."""
        if self.state[period] != State.SKIPPED:
            return None
        at = instant(self.timeline.start[period])
        for skip in history.skips:
            words = history.platforms_of(skip) if skip.holds(at) else ()
            if any(self.view.includes(word, history.kind, history.convention) for word in words):
                return skip
        return None

    def close_before(self, history: TargetHistory, period: int) -> tuple[int | None, Ending | None]:
        """The issue that ended at `last_close`, and its ending as known in this period."""
        close = int(self.last_close[period])
        if close == NOWHERE:
            return None, None
        at = instant(self.timeline.start[close])
        ended = [span for span in self._spans(history) if span.end == at]
        span = min(ended, key=_weight_of_span)
        assert span.ending is not None
        skip = self.skip_in(history, close)
        if skip is None:
            return span.issue, span.ending
        if self.state_start[period] == close:
            ending = replace(span.ending, outcome=Outcome.SKIPPED_IN_SOURCE, skip=skip.place)
            return span.issue, ending
        return span.issue, replace(span.ending, outcome=Outcome.REENABLED)

    def issue_behind(self, history: TargetHistory, transition: int) -> int:
        """The issue that began or ended at that transition. An effective issue is preferred."""
        at = instant(self.timeline.start[transition])
        in_view = self._spans(history)

        def rank(span: Span) -> tuple[object, ...]:
            is_at_edge = at in (span.start, span.end)
            return (
                not is_at_edge,
                not span.effective,
                span.end == at,
                span not in in_view,
                span.issue,
            )

        return min(history.spans, key=rank).issue

    def _spans(self, history: TargetHistory) -> list[Span]:
        if not self.view.platforms:
            return history.spans
        words = self.view.words(history.kind, history.convention)
        return [span for span in history.spans if span.platform in words]


@lru_cache(maxsize=4096)
def platform_changes(before: Names, after: Names, convention: Convention) -> tuple[Change, ...]:
    """Whether a disabled test gained or lost platforms.

    This compares where CI skips the test, so adding a platform that was already covered, such as
    rocm to linux, is no change.
    """
    named = (*before, *after)
    was_disabled = convention.covered_platforms(before or [ALL], among=named)
    is_disabled = convention.covered_platforms(after or [ALL], among=named)
    changes = []
    if is_disabled - was_disabled:
        changes.append(Change.WIDENED)
    if was_disabled - is_disabled:
        changes.append(Change.NARROWED)
    return tuple(changes)


def _weight(state: State, reason: Reason | None, outcome: Outcome | None) -> tuple[int, int, str]:
    """Of several issues that end together, the one with the lowest weight gives the reason."""
    return -state, PRECEDENCE[reason or Reason.UNKNOWN], outcome or ""


def _weight_of_span(span: Span) -> tuple[object, ...]:
    assert span.ending is not None
    return _weight(state_of_span(span), span.ending.reason, span.ending.outcome), span.issue
