"""The waves of disables and closes: which of them a query's rows belong to, and what they were."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice

import numpy as np
from sqlalchemy import select as sql_select

from tracker.filters import Filter
from tracker.history.columns import Ints
from tracker.history.timeline import seconds
from tracker.history.waves import FEWEST_TO_FOLD, WaveKind
from tracker.parsing import Kind
from tracker.records import INTERNAL, EventKind
from tracker.reports.query import (
    Query,
    Selection,
    What,
    count,
    count_by,
    positions_by,
    select,
    split,
)
from tracker.reports.reader import Reader
from tracker.reports.wave_index import Member, wave_index
from tracker.store.tables import events, issues

_WHAT: dict[WaveKind, What] = {"disabled": What.DISABLED, "closed": What.CLOSED}


@dataclass(frozen=True, slots=True, kw_only=True)
class WaveRow:
    """One wave, or the part of it that matches a filter."""

    repo: str
    kind: WaveKind
    label: str  # with no date, such as "359 tests closed across 167 suites"
    start: datetime
    end: datetime
    count: int  # of distinct tests or jobs
    shared: str
    value: str
    issues: tuple[int, ...] = field(repr=False)
    # Such as "359 tests closed within one minute on 26 May 2026".
    line: str = field(metadata=INTERNAL)
    key: str = field(metadata=INTERNAL)  # its page is `rows?wave=KEY`
    query: Query = field(repr=False, metadata=INTERNAL)  # the tests or jobs that `count` counts


@dataclass(frozen=True, slots=True)
class WavePart:
    """Those of a query's rows that belong to one wave."""

    wave: WaveRow
    query: Query
    rows: int


@dataclass(frozen=True, slots=True, kw_only=True)
class WaveFacts:
    """What a wave's page says. The counts are parts of `wave.query`, the largest first."""

    people: dict[str, int]  # who opened or closed the issues; "" if that is not known
    reasons: dict[str, int]  # empty for disables
    platforms: dict[str, int]  # as the issues list them
    owners: dict[str, int]
    # How long the tests had been disabled by then, over all their issues and skips.
    median_age: timedelta
    longest_age: timedelta
    outcomes: dict[str, int]  # by change; empty for disables
    relapsed: int  # of those that were re-enabled
    still_disabled: int  # for disables: the tests whose issue has not closed since
    linked: list[tuple[int, WaveRow]]  # the waves that closed it or disabled it, with a count


def find_waves(reader: Reader, filters: Filter) -> list[WaveRow]:
    """The waves of tests, newest first. If the filter asks for jobs, the waves of jobs."""
    waves = []
    for what in _WHAT.values():
        for key, own in split(reader, Query(filters, what), "wave").items():
            if len(np.unique(own.targets)) >= FEWEST_TO_FOLD:
                waves.append(_row(reader, filters, key, own))
    return sorted(waves, key=lambda wave: (wave.start, wave.label), reverse=True)


def largest_waves(reader: Reader, filters: Filter, most: int) -> list[WaveRow]:
    """The waves with the most tests that match the filter."""
    sizes = Counter[str]()
    for what in _WHAT.values():
        sizes.update(count_by(reader, Query(filters, what), "wave"))
    waves = [find_wave(reader, filters, key) for key, _ in sizes.most_common(most)]
    return [wave for wave in waves if wave]


def find_wave(reader: Reader, filters: Filter, key: str) -> WaveRow | None:
    """The part of one wave that matches the filter. None if there is no such wave or part."""
    if not is_wave(reader, key):
        return None
    query = _alike(reader, filters, key)
    own = positions_by(reader, query, "wave").get(key)
    return None if own is None else _row(reader, filters, key, select(reader, query).take(own))


def is_wave(reader: Reader, key: str) -> bool:
    return key in wave_index(reader).waves


def wave_sizes(reader: Reader, query: Query, fewest: int = FEWEST_TO_FOLD) -> dict[str, int]:
    """How many of the query's rows each wave of `waves_in` has, by the wave's key."""
    return {key: rows for key, rows in count_by(reader, query, "wave").items() if rows >= fewest}


def waves_in(
    reader: Reader, query: Query, most: int | None = None, *, fewest: int = FEWEST_TO_FOLD
) -> list[WavePart]:
    """The waves that would flood a query about a date range, the one with the most rows first.

    By default, the same query with `without_waves` gives the other rows.
    """
    parts = []
    for key, rows in islice(wave_sizes(reader, query, fewest).items(), most):
        # The rows can be other changes, such as leaving the filter, so no close may match.
        wave = find_wave(reader, query.filters, key) or _whole(reader, query.filters, key)
        parts.append(WavePart(wave, query.in_group("wave", key), rows))
    return parts


def waves_of(reader: Reader, filters: Filter, target: int) -> list[WaveRow]:
    """The whole waves that one test or job was part of, oldest first."""
    index = wave_index(reader)
    keys = dict.fromkeys(index.keys[period] for period in reader.timeline.periods_of(target))
    waves = [find_wave(reader, filters.unfiltered, key) for key in keys]
    return [wave for wave in waves if wave]


def linked_waves(reader: Reader, wave: WaveRow) -> list[tuple[int, WaveRow]]:
    """The waves that closed a wave's disables, or that disabled what it closed.

    Each comes with the number of tests that the two have in common, the largest first.
    """
    own = select(reader, wave.query)
    view = own.view
    if wave.kind == "disabled":
        other_ends = view.episode_end[own.periods]
    else:
        other_ends = view.episode_start[own.periods]

    # What became of a wave is read to the end of the data.
    filters = Filter(repos=wave.query.filters.repos)
    linked = []
    for key, rows in wave_index(reader).keys.take(other_ends).groups(_unless_empty).items():
        if len(rows) >= min(FEWEST_TO_FOLD, wave.count / 2):
            linked.append((len(rows), _whole(reader, filters, key)))
    return sorted(linked, key=lambda pair: -pair[0])


def wave_facts(reader: Reader, wave: WaveRow) -> WaveFacts:
    query = wave.query
    own = select(reader, query)
    view = own.view
    is_close = wave.kind == "closed"
    ages = view.time_disabled_before[own.periods]
    closed_at = view.timeline.start[view.episode_end[own.periods]]
    return WaveFacts(
        people=_people(reader, wave, own.periods),
        reasons=count_by(reader, query, "reason") if is_close else {},
        platforms=count_by(reader, query, "listed"),
        owners=count_by(reader, query, "owner"),
        median_age=timedelta(seconds=int(np.median(ages))),
        longest_age=timedelta(seconds=int(ages.max())),
        outcomes=count_by(reader, query, "change") if is_close else {},
        relapsed=count(reader, replace(query, what=What.RELAPSED)),
        still_disabled=0 if is_close else int((closed_at > seconds(own.end)).sum()),
        linked=linked_waves(reader, wave),
    )


def _alike(reader: Reader, filters: Filter, key: str) -> Query:
    """The filter's disables or closes, of tests or of jobs: whichever this wave is made of."""
    wave = wave_index(reader).waves[key]
    is_job = reader.timeline.is_job[wave.members[0].period]
    return Query(filters.jobs if is_job else filters.tests, _WHAT[wave.kind])


def _whole(reader: Reader, filters: Filter, key: str) -> WaveRow:
    whole = find_wave(reader, filters.unfiltered, key)
    assert whole is not None
    return whole


def _row(reader: Reader, filters: Filter, key: str, own: Selection) -> WaveRow:
    whole = wave_index(reader).waves[key]
    wave = replace(whole, members=_members(reader, key, own.periods))
    query = replace(_alike(reader, filters, key).in_group("wave", key), once_each=True)
    kind = query.filters.kind or Kind.TEST
    label, line = wave.label_for(kind), wave.line_for(kind)
    if wave.size < whole.size:
        label = f"{wave.size:,} of {whole.label_for(kind)}"
        line += f", in a wave of {whole.size:,}"
    return WaveRow(
        repo=wave.members[0].repo,
        kind=wave.kind,
        label=label,
        start=wave.start,
        end=wave.end,
        count=wave.size,
        shared="workflow" if kind is Kind.JOB and wave.shared else wave.shared,
        value=wave.value,
        issues=tuple(sorted({member.issue for member in wave.members})),
        line=line,
        key=key,
        query=query,
    )


def _members(reader: Reader, key: str, periods: Ints) -> list[Member]:
    wanted = set(periods.tolist())
    return [member for member in wave_index(reader).waves[key].members if member.period in wanted]


def _people(reader: Reader, wave: WaveRow, periods: Ints) -> dict[str, int]:
    """How many of the wave's tests each person disabled or closed. An edit names nobody."""
    of_wave = (issues.c.repo_id == reader.repo_named(wave.repo).id) & issues.c.number.in_(
        wave.issues
    )
    kind = EventKind.CLOSED if wave.kind == "closed" else EventKind.REOPENED
    acts = sql_select(issues.c.number, events.c.at, events.c.actor).join_from(events, issues)
    found = reader.rows(acts.where(of_wave, events.c.kind == kind))
    if wave.kind == "disabled":
        found += reader.rows(sql_select(*issues.c["number", "created_at", "author"]).where(of_wave))

    person = {(number, at): login for number, at, login in found}
    members = _members(reader, wave.key, periods)
    return dict(Counter(person.get((each.issue, each.at), "") for each in members).most_common())


def _unless_empty(key: str) -> list[str]:
    return [key] if key else []
