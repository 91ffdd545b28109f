"""Queries: `count` gives a query's number, and `rows.rows` gives the rows that it counts.

A query asks either what was true at an instant, or what changed in a date range. A range includes
its end and not its start, so that the changes in it explain the difference between the two
instants.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from tracker.conventions.platforms import ALL
from tracker.conventions.rules import NO_OWNER
from tracker.errors import UsageError
from tracker.filters import (
    NOBODY,
    Filter,
    Parameters,
    every_value,
    instant_parameter,
    instant_value,
    last_value,
    yes_or_no,
)
from tracker.history.columns import Bools, Column, Ints
from tracker.history.periods import State
from tracker.history.state import Change
from tracker.history.timeline import NEVER, TimelineView, seconds
from tracker.history.waves import FEWEST_TO_FOLD
from tracker.parsing import Kind
from tracker.reports.choices import platform_groups
from tracker.reports.evidence.results import verdicts_by_id
from tracker.reports.matching import Matches, matches_of, with_status
from tracker.reports.reader import Reader
from tracker.reports.wave_index import wave_index
from tracker.times import DAY, WEEK, iso

# A row is on every "platform" where it is disabled, and "listed" under those that its issues name.
By = Literal[
    "platform", "listed", "suite", "owner", "assignee", "verdict", "change", "reason", "wave"
]

_SECONDS_IN_A_DAY = int(DAY.total_seconds())
_MOST_DAYS = 99_999


class What(StrEnum):
    """What a query counts.

    It counts tests, or jobs if the filter asks for jobs. Those marked "both" count both by default.
    """

    # Tests or jobs, at the end of the range.
    LISTED = "listed"  # both; those with one of the filter's statuses, or else with an open issue
    NOT_RUNNING = "not_running"  # BY_ISSUE plus IN_SOURCE; for jobs, the disabled ones
    BY_ISSUE = "by_issue"  # for jobs, the disabled and the unstable ones
    IN_SOURCE = "in_source"
    UNSTABLE = "unstable"
    OVERDUE = "overdue"  # disabled or unstable for more than `days`

    # Transitions in the range.
    CHANGES = "changes"  # both; every transition
    DIFFERENCES = "differences"  # both; how the end of the range differs from its start
    CAME_IN = "came_in"  # transitions that raised the total
    WENT_OUT = "went_out"  # transitions that lowered the total
    DISABLED = "disabled"  # for the first time, or again
    CLOSED = "closed"  # its last issue ended, whatever the outcome
    NOT_BACK = "not_back"  # closed, but not running again by the end of the range
    REENABLED = "reenabled"

    # Re-enables in the range, selected by what had happened to them by the end of the data.
    COULD_RELAPSE = "could_relapse"  # at least `days` old, so there was time to relapse
    RELAPSED = "relapsed"  # disabled again; with `days`, COULD_RELAPSE and within that time
    HELD = "held"  # not disabled again

    @property
    def is_instant(self) -> bool:
        return self in _AT_AN_INSTANT


_AT_AN_INSTANT = frozenset(
    {What.LISTED, What.NOT_RUNNING, What.BY_ISSUE, What.IN_SOURCE, What.UNSTABLE, What.OVERDUE}
)


@dataclass(frozen=True, slots=True)
class Query:
    """A set of tests, of jobs or of their transitions."""

    filters: Filter
    what: What = What.LISTED
    # A part of the filter's date range, such as one point or one bar of a chart.
    start: datetime | None = None
    end: datetime | None = None
    days: int = 0
    groups: tuple[tuple[By, str], ...] = ()  # only rows that are in all these groups of `count_by`
    once_each: bool = False  # only the last transition of each test or job
    among: frozenset[int] | None = None  # only the targets with these ids; never in a URL
    without_waves: bool = False  # leave out the rows of `waves.waves_in`; never in a URL

    @classmethod
    def read(cls, parameters: Parameters) -> Self:
        """The query with these URL parameters. Raises UsageError for a value that is wrong."""
        what = last_value(parameters, "what") or What.LISTED
        if what not in list(What):
            raise UsageError(f"what must be one of: {', '.join(What)}.")
        days = last_value(parameters, "days") or "0"
        if not days.isdecimal() or len(days) > len(str(_MOST_DAYS)):
            raise UsageError(f"days must be a whole number up to {_MOST_DAYS:,}.")
        return cls(
            Filter.read(parameters),
            What(what),
            start=instant_value(parameters, "start"),
            end=instant_value(parameters, "end"),
            days=int(days),
            groups=tuple(map(_read_group, every_value(parameters, "group"))),
            once_each=bool(yes_or_no(parameters, "once_each")),
        )

    def parameters(self) -> dict[str, list[str]]:
        """The query as URL parameters. `read` turns them back into this query."""
        own = {
            "what": [str(self.what)],
            "start": instant_parameter(self.start),
            "end": instant_parameter(self.end),
            "days": [str(self.days)] if self.days else [],
            "group": [f"{by}:{name}" for by, name in self.groups],
            "once_each": ["true"] if self.once_each else [],
        }
        return self.filters.parameters() | {key: values for key, values in own.items() if values}

    def at(self, instant: datetime) -> Self:
        return replace(self, end=instant)

    def in_group(self, by: By, name: str) -> Self:
        return replace(self, groups=(*self.groups, (by, name)))

    def in_week(self, monday: datetime) -> Self:
        """The query, limited to the part of its range that is in that week."""
        start, end = self.start or self.filters.since or monday, self.end or monday + WEEK
        return replace(self, start=max(start, monday), end=min(end, monday + WEEK))


@dataclass(frozen=True, slots=True)
class Selection:
    """The rows of a query, as positions in the timeline."""

    matches: Matches
    start: datetime | None
    end: datetime
    periods: Ints  # for a transition, the period that it starts
    subjects: Ints  # the periods whose issues describe the rows
    changes: Column[Change | None]

    def __len__(self) -> int:
        return len(self.periods)

    @property
    def view(self) -> TimelineView:
        return self.matches.view

    @property
    def targets(self) -> Ints:
        return self.view.timeline.target[self.periods]

    @property
    def times(self) -> Ints:
        """When each transition happened."""
        return self.view.timeline.start[self.periods]

    @property
    def disabled_days(self) -> NDArray[np.float64]:
        """For rows at an instant: how long each has been disabled, over all issues and skips.

        It is rounded as in the rows, so that a total agrees with them.
        """
        return np.round(self.view.time_disabled(self.periods, self.end) / _SECONDS_IN_A_DAY, 1)

    def take(self, rows: Ints | Bools) -> "Selection":
        return replace(
            self,
            periods=self.periods[rows],
            subjects=self.subjects[rows],
            changes=self.changes.take(rows),
        )


def count(reader: Reader, query: Query) -> int:
    return len(select(reader, query))


def count_by(reader: Reader, query: Query, by: By) -> dict[str, int]:
    """The count of each non-empty group, the largest first. A row can be in several groups."""
    parts = split(reader, query, by) if by == "platform" else positions_by(reader, query, by)
    counts = {name: len(part) for name, part in parts.items()}
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def count_over_time(
    reader: Reader, query: Query, times: list[datetime], by: By | None = None
) -> dict[str, list[int]]:
    """For each group, `count(query.at(time))` at each of these times, which must be in order."""
    ticks = np.fromiter(map(datetime.timestamp, times), dtype=np.float64)
    counts = {}
    for name, part in split(reader, query, by, at_any_time=True).items():
        timeline = part.view.timeline
        begun = np.searchsorted(np.sort(timeline.start[part.periods]), ticks, side="right")
        ended = np.searchsorted(np.sort(timeline.end[part.periods]), ticks, side="right")
        counts[name] = (begun - ended).tolist()
    return counts


def select(reader: Reader, query: Query, *, at_any_time: bool = False) -> Selection:
    """Find the query's rows.

    With `at_any_time`, a query about an instant selects every period that it would count at some
    instant up to its end.
    """
    # A page counts a query and then lists it.
    key = ("selection", query, at_any_time)
    return reader.remember_briefly(key, lambda: _select(reader, query, at_any_time=at_any_time))


def _select(reader: Reader, query: Query, *, at_any_time: bool) -> Selection:
    filters = query.filters
    if query.what not in (What.LISTED, What.CHANGES, What.DIFFERENCES):
        filters = replace(filters, kind=filters.kind or Kind.TEST)
    platform = dict(query.groups).get("platform")
    matches = matches_of(reader, filters, platform)

    now = reader.now(filters)
    end = min(query.end or now, now)
    start = query.start or filters.since
    if query.what.is_instant:
        selection = _at_an_instant(matches, query, end, at_any_time=at_any_time)
    elif query.what is What.DIFFERENCES:
        selection = _differences(matches, start or end, end)
    else:
        selection = _in_a_date_range(reader, matches, query, start, end)

    if query.among is not None:
        selection = selection.take(np.isin(selection.targets, list(query.among)))
    for by, name in query.groups:
        if by != "platform":
            rows = _groups(reader, filters, selection, by).get(name)
            selection = selection.take(np.arange(0) if rows is None else rows)
    if query.without_waves:
        is_kept = np.ones(len(selection), dtype=np.bool_)
        for rows in _groups(reader, filters, selection, "wave").values():
            is_kept[rows] = len(rows) < FEWEST_TO_FOLD
        selection = selection.take(is_kept)
    if query.once_each:
        selection = selection.take(np.argsort(selection.periods))  # by target, and then by time
        selection = selection.take(np.diff(selection.targets, append=NEVER) != 0)
    return selection


def split(
    reader: Reader, query: Query, by: By | None, *, at_any_time: bool = False
) -> dict[str, Selection]:
    """The rows of each non-empty group, by its name. With no `by`, the only group is ""."""
    if by == "platform":
        # A test can be re-enabled on one platform and not on another, so each has its own rows.
        parts = {}
        for name in platform_groups(reader, query.filters):
            parts[name] = select(reader, query.in_group(by, name), at_any_time=at_any_time)
    else:
        whole = select(reader, query, at_any_time=at_any_time)
        parts = {"": whole}
        if by:
            groups = _groups(reader, query.filters, whole, by)
            parts = {name: whole.take(rows) for name, rows in groups.items()}
    return {name: parts[name] for name in sorted(parts) if len(parts[name])}


def positions_by(reader: Reader, query: Query, by: By) -> dict[str, Ints]:
    """The positions of each group's rows in the query's selection. `by` cannot be "platform".

    With thousands of groups, this is much quicker than `split`.
    """
    return reader.remember_briefly(
        ("positions", query, by), lambda: _groups(reader, query.filters, select(reader, query), by)
    )


def known_until(reader: Reader, selection: Selection) -> Ints:
    """For each row, the end of its repository's data."""
    as_of = {repo.name: seconds(repo.as_of) for repo in reader.all_repos if repo.as_of}
    repos = selection.view.timeline.repo.take(selection.periods)
    return repos.numbers(lambda name: as_of.get(name, 0))


def _at_an_instant(matches: Matches, query: Query, at: datetime, *, at_any_time: bool) -> Selection:
    view = matches.view
    timeline = view.timeline
    in_time = timeline.start <= seconds(at) if at_any_time else timeline.holding(at)
    candidates = matches.period & in_time

    match query.what:
        case What.NOT_RUNNING:
            wanted = view.state >= State.SKIPPED
        case What.BY_ISSUE:
            wanted = view.in_episode
        case What.IN_SOURCE:
            wanted = view.state == State.SKIPPED
        case What.UNSTABLE:
            wanted = view.state == State.UNSTABLE
        case What.OVERDUE:
            is_old = seconds(at) - view.since > query.days * _SECONDS_IN_A_DAY
            wanted = is_old & (view.in_episode | (view.state == State.UNSTABLE))
        case _:
            wanted = with_status(view, query.filters, candidates)

    periods = np.flatnonzero(candidates & wanted)
    no_changes: Column[Change | None] = Column([None], np.zeros(len(periods), dtype=np.int8))
    return Selection(matches, None, at, periods, view.subject[periods], no_changes)


def _in_a_date_range(
    reader: Reader, matches: Matches, query: Query, start: datetime | None, end: datetime
) -> Selection:
    view = matches.view
    timeline = view.timeline
    times = timeline.start[matches.transitions]
    in_time = (times > (seconds(start) if start else 0)) & (times <= seconds(end))
    periods = matches.transitions[in_time]
    changes = matches.change.take(periods)
    every = Selection(matches, start, end, periods, matches.subject[periods], changes)

    was_counted = matches.counted[timeline.previous[periods]]
    closed = view.ends_episode[periods] & ~changes.is_in(Change.ENTERED_FILTER, Change.LEFT_FILTER)
    match query.what:
        case What.CHANGES:
            return every
        case What.CAME_IN:
            return every.take(matches.counted[periods] & ~was_counted)
        case What.WENT_OUT:
            return every.take(was_counted & ~matches.counted[periods])
        case What.DISABLED:
            return every.take(changes.is_in(Change.NEW, Change.AGAIN))
        case What.CLOSED:
            # The issues that closed describe the row, and not a skip that took over from them.
            return replace(every, subjects=view.subject[timeline.previous[periods]]).take(closed)
        case What.NOT_BACK:
            is_back = timeline.start[view.reenable[view.episode_start[periods]]] <= seconds(end)
            return every.take(closed & ~is_back)
        case _:
            return _reenables(reader, every.take(changes.is_in(Change.REENABLED)), query)


def _reenables(reader: Reader, reenables: Selection, query: Query) -> Selection:
    """The re-enables that the query asks for, by whether they relapsed."""
    view = reenables.view
    data_end = known_until(reader, reenables)
    disabled_again_at = view.timeline.start[view.next_episode[reenables.periods]]
    deadline = reenables.times + query.days * _SECONDS_IN_A_DAY
    had_the_time = deadline <= data_end
    match query.what:
        case What.COULD_RELAPSE:
            return reenables.take(had_the_time)
        case What.RELAPSED if query.days:
            return reenables.take(had_the_time & (disabled_again_at <= deadline))
        case What.RELAPSED:
            return reenables.take(disabled_again_at <= data_end)
        case What.HELD:
            return reenables.take(disabled_again_at > data_end)
        case _:
            return reenables


def _differences(matches: Matches, start: datetime, end: datetime) -> Selection:
    """How `end` differs from `start`. Each row is the last transition that caused a difference."""
    if start > end:
        raise UsageError(f"{iso(start)} is after the end, {iso(end)}. Give the earlier date first.")
    view = matches.view
    timeline = view.timeline
    after = np.flatnonzero(timeline.holding(end) & (timeline.start > seconds(start)))
    before = timeline.latest(timeline.start <= seconds(start))[after]

    # A period that does not match the filter counts as running.
    state = np.where(matches.period & (view.state >= State.UNSTABLE), view.state, State.RUNNING)
    last_move = timeline.latest(state != state[timeline.previous])[after]
    last_change = matches.change.take(last_move)
    differs = state[after] != state[before]
    runs = state[after] == State.RUNNING
    entered = differs & last_change.is_in(Change.ENTERED_FILTER)
    came_and_went = ~differs & runs & (last_move > before)
    came_back = last_change.is_in(Change.REENABLED, Change.SKIP_REMOVED, Change.NO_LONGER_UNSTABLE)
    is_gone = last_change.is_in(Change.REMOVED, Change.RENAMED)

    platforms = view.platforms.codes
    last_edit = timeline.latest(platforms != platforms[timeline.previous])[after]
    widened, narrowed = view.platform_changes(before, after)
    found: dict[Change | None, Ints] = {
        Change.DISABLED: last_move[differs & ~entered & (state[after] == State.DISABLED)],
        Change.UNSTABLE: last_move[differs & ~entered & (state[after] == State.UNSTABLE)],
        Change.REENABLED: last_move[differs & runs & came_back],
        Change.REMOVED: last_move[differs & runs & last_change.is_in(Change.REMOVED)],
        Change.RENAMED: last_move[differs & runs & last_change.is_in(Change.RENAMED)],
        Change.SKIPPED_IN_SOURCE: last_move[differs & ~entered & (state[after] == State.SKIPPED)],
        Change.WIDENED: last_edit[widened & ~differs & ~runs],
        Change.NARROWED: last_edit[narrowed & ~differs & ~runs],
        Change.ENTERED_FILTER: last_move[entered],
        Change.LEFT_FILTER: last_move[differs & runs & ~came_back & ~is_gone],
        Change.CAME_AND_WENT: last_move[came_and_went],
    }
    periods = np.concatenate(list(found.values()))
    codes = np.repeat(np.arange(len(found)), [len(each) for each in found.values()])
    changes = Column(list(found), codes)
    return Selection(matches, start, end, periods, matches.subject[periods], changes)


def _groups(reader: Reader, filters: Filter, selection: Selection, by: By) -> dict[str, Ints]:
    """The positions in the selection of each group's rows."""
    view = selection.view
    timeline = view.timeline
    match by:
        case "owner":
            return timeline.owners.take(selection.subjects).groups(lambda own: own or [NO_OWNER])
        case "assignee":
            return timeline.assignees.take(selection.subjects).groups(lambda own: own or [NOBODY])
        case "suite":
            return timeline.suite.take(selection.periods).groups(lambda suite: [suite])
        case "listed":
            return view.platforms.take(selection.subjects).groups(lambda own: own or [ALL])
        case "wave":
            return wave_index(reader).keys.take(selection.periods).groups(_names_of)
        case "change":
            return selection.changes.groups(_names_of)
        case "reason":
            return view.ending.take(selection.periods).groups(lambda ending: _names_of(ending[0]))
        case _:
            verdicts = verdicts_by_id(reader, filters)
            return Column.of(map(verdicts.get, selection.targets.tolist())).groups(_names_of)


def _names_of(value: str | None) -> Iterable[str]:
    return [str(value)] if value else []


def _read_group(text: str) -> tuple[By, str]:
    by, _, name = text.partition(":")
    known: tuple[By, ...] = get_args(By)
    for each in known:
        if each == by:
            return each, name
    raise UsageError(f"A group is written as suite:NAME, or with one of: {', '.join(known)}.")
