"""Did the tests come back, how soon, and did they stay?"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Literal

from sqlalchemy import ColumnElement, Subquery, case, func, select

from tracker.history.reasons import Outcome
from tracker.history.state import NOT_RUNNING, DISABLED_OR_UNSTABLE, state_of
from tracker.history.survival import Curve, Tally, kaplan_meier
from tracker.reports.query.conditions import in_period
from tracker.reports.query.episodes import By, count_if, episode_table, resolution, seconds
from tracker.filters import Filter
from tracker.reports.query.periods import Condition
from tracker.reports.reader import Reader
from tracker.times import DAY, HOUR

Split = Literal[By, "reason"]  # the ways to group relapse rates

RELAPSE_DAYS = (7, 30)
_AGE_BANDS = {
    "under 7 days": 7 * DAY,
    "7 to 30 days": 30 * DAY,
    "30 to 90 days": 90 * DAY,
    "90 to 365 days": 365 * DAY,
    "over a year": timedelta.max,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Ends:
    """The episodes that were settled in a period."""

    reenabled: int
    reasons: dict[str, int]  # of the re-enables
    not_back: dict[str, int]  # the others, by outcome
    tests: int  # the distinct tests behind the re-enables
    disabled_again: int  # the re-enables that a new episode followed, to the end of the data

    @property
    def all_not_back(self) -> int:
        return sum(self.not_back.values())


@dataclass(frozen=True, slots=True)
class Relapse:
    """How many of a group's re-enables were undone within so many days."""

    group: str
    days: int
    relapsed: int
    sample: int  # re-enables at least `days` old
    rate: float | None

    @property
    def text(self) -> str:
        return "no sample" if self.rate is None else f"{self.rate:.0%} of {self.sample:,}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Offender:
    """A test that was disabled more than once."""

    repo: str
    name: str
    suite: str
    episodes: int
    days_off: float
    off_now: bool  # by an issue, or by a skip in source


@dataclass(frozen=True, slots=True, kw_only=True)
class Ages:
    """How long the open episodes have lasted."""

    count: int
    median_days: float | None
    oldest_days: float | None
    bands: dict[str, int]


def count_ends(reader: Reader, filters: Filter) -> Ends:
    rows = episode_table(reader, filters)
    settled = resolution(rows, reader.now(filters))
    keys = (settled.outcome.label("settled_as"), rows.c.reason)
    query = (
        select(*keys, func.count())
        .where(in_period(reader, filters, settled.at))
        .group_by(*keys)
        .order_by(rows.c.reason)
    )
    reasons: Counter[str] = Counter()
    not_back = {str(outcome): 0 for outcome in Outcome if outcome is not Outcome.REENABLED}
    for outcome, reason, count in reader.rows(query):
        if outcome == Outcome.REENABLED:
            reasons[reason] += count
        else:
            not_back[outcome] += count

    came_back = select(
        func.count(rows.c.target_id.distinct()).label("tests"),
        func.count(rows.c.next_start).label("disabled_again"),
    )
    (back,) = reader.rows(came_back.where(in_period(reader, filters, rows.c.resumed_at)))
    return Ends(
        reenabled=reasons.total(),
        reasons=dict(reasons.most_common()),
        not_back=not_back,
        tests=back.tests,
        disabled_again=back.disabled_again,
    )


def count_undone(reader: Reader, filters: Filter) -> int:
    """How many of the period's re-enables a new episode had followed by the period's own end."""
    rows = episode_table(reader, filters)
    undone = count_if(is_undone(rows, reader.now(filters)))
    query = select(undone).where(in_period(reader, filters, rows.c.resumed_at))
    return reader.connection.scalars(query).one()


def is_undone(rows: Subquery, now: datetime) -> Condition:
    """A new episode had followed by then. Never null, so that it can be negated."""
    return rows.c.next_start.is_not(None) & (rows.c.next_start <= now)


def had_the_chance(rows: Subquery, now: datetime, days: int) -> Condition:
    """The test came back at least so many days ago."""
    return rows.c.resumed_at <= now - days * DAY


def relapsed_within(rows: Subquery, now: datetime, days: int) -> Condition:
    """The test had the chance, and was disabled again within so many days."""
    stayed_for = seconds(rows.c.next_start) - seconds(rows.c.resumed_at)
    return had_the_chance(rows, now, days) & (stayed_for <= int((days * DAY).total_seconds()))


def survival(
    reader: Reader, filters: Filter, by: By | None = None, step: timedelta = HOUR
) -> dict[str, Curve]:
    """Curves of the episodes begun in the period, largest first. Lengths round up to `step`."""
    now = reader.now(filters)
    rows = episode_table(reader, filters, by)
    settled_at = resolution(rows, now).at
    last_seen = case((settled_at <= now, seconds(settled_at)), else_=int(now.timestamp()))
    step_seconds = int(step.total_seconds())
    length = last_seen - seconds(rows.c.start)
    steps = ((length + step_seconds - 1) // step_seconds).label("steps")
    query = (
        select(rows.c.group, steps, count_if(rows.c.resumed_at <= now), func.count())
        .where(in_period(reader, filters, rows.c.start))
        .group_by(rows.c.group, steps)
    )

    tallies = defaultdict(list)
    for group, step_count, reenabled, count in reader.rows(query):
        tally = Tally(step_count * step / DAY, reenabled, censored=count - reenabled)
        tallies[group].append(tally)
    curves = {group: kaplan_meier(tallies[group]) for group in sorted(tallies)}
    return dict(sorted(curves.items(), key=lambda item: -item[1].episodes))


def relapses(reader: Reader, filters: Filter, by: Split | None = None) -> list[Relapse]:
    """For each group, largest first, one row for each of `RELAPSE_DAYS`."""
    now = reader.now(filters)
    rows, group = split_table(reader, filters, by)

    query = select(group.label("name"))
    for days in RELAPSE_DAYS:
        query = query.add_columns(
            count_if(relapsed_within(rows, now, days)).label(f"relapsed_{days}"),
            count_if(had_the_chance(rows, now, days)).label(f"sample_{days}"),
        )
    query = query.where(in_period(reader, filters, rows.c.resumed_at))
    query = query.group_by(group).order_by(func.count().desc(), group)

    rates = []
    for row in reader.connection.execute(query).mappings():
        for days in RELAPSE_DAYS:
            count = row[f"relapsed_{days}"]
            sample = row[f"sample_{days}"]
            rate = round(count / sample, 4) if sample else None
            rates.append(Relapse(row["name"], days, count, sample, rate))
    return rates


def split_table(
    reader: Reader, filters: Filter, by: Split | None
) -> tuple[Subquery, ColumnElement[str]]:
    """The episodes, and the column that holds each one's group."""
    if by == "reason":
        rows = episode_table(reader, filters)
        return rows, rows.c.reason
    rows = episode_table(reader, filters, by)
    return rows, rows.c.group


def by_group(rows: list[Relapse]) -> dict[str, list[Relapse]]:
    groups: dict[str, list[Relapse]] = {}
    for row in rows:
        groups.setdefault(row.group, []).append(row)
    return groups


def repeat_offenders(reader: Reader, filters: Filter, most: int = 20) -> list[Offender]:
    """The tests with the most episodes begun in the period."""
    now = reader.now(filters)
    rows = episode_table(reader, filters)
    has_ended = rows.c.end <= now
    last_seen = case((has_ended, seconds(rows.c.end)), else_=int(now.timestamp()))
    episodes = func.count().label("episodes")
    seconds_off = func.sum(last_seen - seconds(rows.c.start)).label("seconds_off")
    query = (
        select(rows.c.target_id, episodes, seconds_off)
        .where(in_period(reader, filters, rows.c.start))
        .group_by(rows.c.target_id)
        .having(func.count() > 1)
        .order_by(episodes.desc(), seconds_off.desc(), rows.c.target_id)
        .limit(most)
    )
    worst = reader.rows(query)
    histories = reader.histories(row.target_id for row in worst)
    offenders = []
    for row, history in zip(worst, histories, strict=True):
        state = state_of(history, now, filters.view)
        offender = Offender(
            repo=history.repo,
            name=history.name,
            suite=history.suite,
            episodes=row.episodes,
            days_off=_days(timedelta(seconds=int(row.seconds_off))),
            off_now=state is not None and state.status in (*DISABLED_OR_UNSTABLE, *NOT_RUNNING),
        )
        offenders.append(offender)
    return offenders


def open_ages(reader: Reader, filters: Filter) -> Ages:
    now = reader.now(filters)
    rows = episode_table(reader, filters, only_open=True)
    ages = [now - start for start in reader.connection.scalars(select(rows.c.start))]
    bands = dict.fromkeys(_AGE_BANDS, 0)
    for age in ages:
        band = next(name for name, limit in _AGE_BANDS.items() if age < limit)
        bands[band] += 1
    if not ages:
        return Ages(count=0, median_days=None, oldest_days=None, bands=bands)
    median_days = round(median(age / DAY for age in ages), 1)
    return Ages(count=len(ages), median_days=median_days, oldest_days=_days(max(ages)), bands=bands)


def _days(span: timedelta) -> float:
    return round(span / DAY, 1)
