"""Did the tests come back, how soon, and did they stay?"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from statistics import median
from typing import Literal

from sqlalchemy import case, func, select

from tracker.history.reasons import Outcome
from tracker.history.survival import Curve, Tally, kaplan_meier
from tracker.reports.change.trend import resolution, within
from tracker.reports.query.episodes import By, count_if, episode_table, seconds
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.store import histories
from tracker.times import DAY, HOUR

RELAPSE_DAYS = (7, 30)
_AGE_BANDS = {"under 7 days": 7, "7 to 30 days": 30, "30 to 90 days": 90, "90 to 365 days": 365}


@dataclass(frozen=True, slots=True)
class Ends:
    reenabled: int
    reasons: dict[str, int]
    not_back: dict[str, int]

    @property
    def all_not_back(self) -> int:
        return sum(self.not_back.values())


@dataclass(frozen=True, slots=True)
class Relapse:
    group: str
    days: int
    relapsed: int
    sample: int  # re-enables at least `days` old
    rate: float | None

    @property
    def text(self) -> str:
        return "no sample" if self.rate is None else f"{self.rate:.0%} of {self.sample:,}"


@dataclass(frozen=True, slots=True)
class Offender:
    repo: str
    name: str
    suite: str
    episodes: int
    days_off: float
    off_now: bool


@dataclass(frozen=True, slots=True)
class Ages:
    count: int
    median_days: float | None
    oldest_days: float | None
    bands: dict[str, int]


def count_ends(reader: Reader, where: Filter) -> Ends:
    rows = episode_table(reader, where)
    at, outcome = resolution(rows, reader.now(where))
    keys = (outcome.label("fate"), rows.c.reason)
    query = select(*keys, func.count()).where(within(reader, where, at)).group_by(*keys)
    reasons: Counter[str] = Counter()
    not_back = {str(other): 0 for other in Outcome if other is not Outcome.REENABLED}
    for name, reason, count in reader.rows(query.order_by(rows.c.reason)):
        if name == Outcome.REENABLED:
            reasons[reason] += count
        else:
            not_back[name] += count
    return Ends(reasons.total(), dict(reasons.most_common()), not_back)


def survival(
    reader: Reader, where: Filter, by: By | None = None, step: timedelta = HOUR
) -> dict[str, Curve]:
    """Curves of the episodes begun in the period, largest first. Lengths round up to `step`."""
    now, rows = reader.now(where), episode_table(reader, where, by)
    at, _ = resolution(rows, now)
    size = int(step.total_seconds())
    stop = case((at <= now, seconds(at)), else_=int(now.timestamp()))
    steps = ((stop - seconds(rows.c.start) + size - 1) // size).label("steps")
    query = select(rows.c.group, steps, count_if(rows.c.back <= now), func.count())
    query = query.where(within(reader, where, rows.c.start)).group_by(rows.c.group, steps)
    tallies = defaultdict(list)
    for group, length, back, count in reader.rows(query):
        tallies[group].append(Tally(length * step / DAY, back, count - back))
    curves = {group: kaplan_meier(found) for group, found in tallies.items()}
    return dict(sorted(curves.items(), key=lambda item: (-item[1].episodes, item[0])))


def relapses(
    reader: Reader, where: Filter, by: By | Literal["reason"] | None = None
) -> list[Relapse]:
    """For each group, largest first, one row for each of `RELAPSE_DAYS`."""
    now, rows = reader.now(where), episode_table(reader, where, None if by == "reason" else by)
    group = rows.c.reason if by == "reason" else rows.c.group
    lasted = seconds(rows.c.next_start) - seconds(rows.c.back)
    counts = []
    for days in RELAPSE_DAYS:
        had_the_chance = rows.c.back <= now - days * DAY
        relapsed = had_the_chance & (lasted <= int((days * DAY).total_seconds()))
        counts += [count_if(relapsed), count_if(had_the_chance)]
    query = select(group, *counts).where(within(reader, where, rows.c.back)).group_by(group)
    return [
        Relapse(name, days, relapsed, sample, round(relapsed / sample, 4) if sample else None)
        for name, *found in reader.rows(query.order_by(func.count().desc(), group))
        for days, relapsed, sample in zip(RELAPSE_DAYS, found[::2], found[1::2], strict=True)
    ]


def by_group(rows: list[Relapse]) -> dict[str, list[Relapse]]:
    return {group: list(found) for group, found in groupby(rows, key=lambda row: row.group)}


def repeat_offenders(reader: Reader, where: Filter, most: int = 20) -> list[Offender]:
    now, rows = reader.now(where), episode_table(reader, where)
    ended = rows.c.end <= now
    length = case((ended, seconds(rows.c.end)), else_=int(now.timestamp())) - seconds(rows.c.start)
    query = (
        select(rows.c.target_id, func.count(), func.sum(length), count_if(ended))
        .where(within(reader, where, rows.c.start))
        .group_by(rows.c.target_id)
        .having(func.count() > 1)
        .order_by(func.count().desc(), func.sum(length).desc(), rows.c.target_id)
    )
    found = reader.rows(query.limit(most))
    named = {h.id: h for h in histories.load(reader.connection, [row[0] for row in found])}
    return [
        Offender(h.repo, h.name, h.suite, count, _days(timedelta(seconds=int(off))), over < count)
        for target, count, off, over in found
        if (h := named[target])
    ]


def open_ages(reader: Reader, where: Filter) -> Ages:
    now, rows = reader.now(where), episode_table(reader, where, only_open=True)
    query = select(rows.c.start)
    ages = sorted(now - start for start in reader.connection.scalars(query))
    bands = dict.fromkeys([*_AGE_BANDS, "over a year"], 0)
    for age in ages:
        bands[next((b for b, days in _AGE_BANDS.items() if age < days * DAY), "over a year")] += 1
    if not ages:
        return Ages(0, None, None, bands)
    return Ages(len(ages), round(median(age / DAY for age in ages), 1), _days(ages[-1]), bands)


def _days(span: timedelta) -> float:
    return round(span / DAY, 1)
