"""Which periods and transitions of the timeline match a filter."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tracker.conventions.platforms import ALL
from tracker.conventions.rules import NO_OWNER, TRIAGED
from tracker.filters import Filter, label_key
from tracker.history.columns import Bools, Column, Ints
from tracker.history.periods import State, View
from tracker.history.state import WITH_OPEN_ISSUE, WITH_VERDICT, Change, Status
from tracker.history.timeline import NOWHERE, Effects, Names, Timeline, TimelineView
from tracker.parsing import Kind
from tracker.reports.choices import owner_prefixes
from tracker.reports.evidence.results import verdicts_by_id
from tracker.reports.reader import Reader
from tracker.reports.search import ids_found_by


@dataclass(frozen=True)
class Matches:
    """The timeline as one filter sees it. Each array has a value for each period."""

    view: TimelineView
    period: Bools  # whether the period matches the filter

    @cached_property
    def counted(self) -> Bools:
        """Whether the filter's total counts the period."""
        return self.period & self.view.counted

    @cached_property
    def change(self) -> Column[Change | None]:
        """What happened at the start of the period, or None if that is outside the filter."""
        view = self.view
        previous = view.timeline.previous
        matched = self.period[previous]
        concerns = np.where(self._is_an_end, matched, self.period)
        stays_unstable = (view.state == State.UNSTABLE) & (view.state[previous] == State.UNSTABLE)
        continues = (view.counted & view.counted[previous]) | stays_unstable

        change = view.change.replace(~concerns, None)
        change = change.replace(continues & self.period & ~matched, Change.ENTERED_FILTER)
        return change.replace(continues & matched & ~self.period, Change.LEFT_FILTER)

    @cached_property
    def transitions(self) -> Ints:
        """The periods that start with such a change."""
        return np.flatnonzero(~self.change.is_in(None))

    @cached_property
    def subject(self) -> Ints:
        """The period whose issues describe the change."""
        view = self.view
        looks_back = self._is_an_end | self.change.is_in(Change.LEFT_FILTER)
        return np.where(looks_back, view.subject[view.timeline.previous], view.subject)

    @cached_property
    def _is_an_end(self) -> Bools:
        """Marks the ends. An end is matched by the issues that were open before it."""
        view = self.view
        was = view.state[view.timeline.previous]
        return (view.state < was) & ~view.counted


def matches_of(reader: Reader, filters: Filter, platform: str | None = None) -> Matches:
    """Match the timeline against a filter. `platform` narrows the view to that one platform."""
    view = replace(filters.view, platforms=(platform,)) if platform else filters.view
    timeline_view = reader.view(view)
    # Only statuses and verdicts depend on the instant, so other filters share a cached result.
    depends_on_time = filters.statuses or filters.verdicts
    filters = filters.between(None, filters.until if depends_on_time else None)

    def find() -> Bools:
        matching = _by_issues(reader, filters, view) & _by_standing(reader, filters)
        return matching[timeline_view.subject]

    key = ("matches", filters, view)
    return reader.remember_briefly(key, lambda: Matches(timeline_view, reader.remember(key, find)))


def with_status(view: TimelineView, filters: Filter, candidates: Bools) -> Bools:
    """The candidates that have one of the filter's statuses, or by default an open issue."""
    by_default = WITH_VERDICT if filters.verdicts else WITH_OPEN_ISSUE
    of_tests = filters.statuses_of(Kind.TEST) if filters.statuses else set(by_default)
    of_jobs = filters.statuses_of(Kind.JOB) if filters.statuses else set(by_default)
    is_job = view.timeline.is_job
    wanted = candidates & np.where(
        is_job, view.status.is_in(*of_jobs), view.status.is_in(*of_tests)
    )

    # Separating DISABLED from PARTLY_REENABLED is slow, so do it only when it matters.
    if (Status.DISABLED in of_tests) != (Status.PARTLY_REENABLED in of_tests):
        for period in np.flatnonzero(candidates & ~is_job & (view.state == State.DISABLED)):
            wanted[period] = view.status_of(int(period)) in of_tests
    return wanted


def _by_issues(reader: Reader, filters: Filter, view: View) -> Bools:
    """Match the parts of the filter that can differ from one period to the next."""
    timeline = reader.timeline
    repos = {repo.name for repo in reader.repos(filters)}
    # The blank row has no repository, so a period in which nothing has applied yet never matches.
    matching = timeline.repo.where(lambda name: name in repos)
    if filters.kind:
        matching &= timeline.is_job == (filters.kind == Kind.JOB)
    if filters.only and filters.platforms:
        matching &= timeline.effects.where(lambda each: _is_only_on(each, view, filters.platforms))
    if filters.everywhere:
        matching &= timeline.effects.where(_is_everywhere)
    if filters.suites:
        suites = {name.lower() for name in filters.suites}
        matching &= ~timeline.is_job & timeline.suite.where(lambda name: name.lower() in suites)
    if filters.owners:
        matching &= _owned_by(timeline, filters.owner_labels(owner_prefixes(reader)))
    if filters.labels:
        labels = [label_key(name) for name in filters.labels]
        matching &= _has_any(timeline.labels, labels) | _owned_by(timeline, labels)
    if filters.triaged is not None:
        matching &= _has_any(timeline.labels, [TRIAGED]) == filters.triaged
    if filters.assignees:
        theirs = _has_any(timeline.assignees, list(filters.assignee_logins))
        matching &= theirs | (timeline.assignees.is_in(()) & filters.wants_unassigned)
    if filters.search.strip():
        matching &= np.isin(timeline.target, ids_found_by(reader, filters.search))
    return matching


def _by_standing(reader: Reader, filters: Filter) -> Bools:
    """Match the statuses and verdicts, which select whole targets by their state at `until`."""
    timeline = reader.timeline
    matching = np.ones(len(timeline.target), dtype=np.bool_)
    if filters.verdicts:
        verdicts = verdicts_by_id(reader, filters)
        ids = [target for target, verdict in verdicts.items() if verdict in filters.verdicts]
        matching &= np.isin(timeline.target, ids)
    if filters.statuses and "all" not in filters.statuses:
        view = reader.view(filters.view)
        named = timeline.holding(reader.now(filters)) & (view.subject != NOWHERE)
        matching &= np.isin(timeline.target, timeline.target[with_status(view, filters, named)])
    return matching


def _is_only_on(effects: Effects, view: View, platforms: Names) -> bool:
    named = set(effects.platforms(view))
    if effects.kind is Kind.JOB:
        # A job runs on one machine, whatever else its name says: `linux-jammy-rocm` is on rocm.
        return not effects.convention.narrowest(named).isdisjoint(platforms)
    return bool(named) and named <= set(platforms)


def _is_everywhere(effects: Effects) -> bool:
    return any(item.platform == ALL and item.state > State.INEFFECTIVE for item in effects.items)


def _owned_by(timeline: Timeline, wanted: list[str]) -> Bools:
    return _has_any(timeline.owners, wanted) | (timeline.owners.is_in(()) & (NO_OWNER in wanted))


def _has_any(column: Column[Names], wanted: list[str]) -> Bools:
    return column.where(lambda names: any(name.lower() in wanted for name in names))
