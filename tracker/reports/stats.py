"""Statistics of re-enables: how many, how soon, and how many relapsed.

The filter's date range selects the disables and the re-enables. What happened to them afterwards is
read up to the end of the data.
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import inf

import numpy as np

from tracker.filters import Filter
from tracker.history.reasons import Outcome
from tracker.history.survival import Curve, CurvePoint, LengthCount, kaplan_meier
from tracker.history.timeline import seconds
from tracker.reports.query import By, Query, What, count, count_by, known_until, select, split
from tracker.reports.reader import Reader
from tracker.reports.waves import waves_in
from tracker.times import DAY, HOUR

RELAPSE_DAYS = (7, 30)
_SECONDS_IN_A_DAY = DAY.total_seconds()
_AGE_BANDS = {  # each band's upper limit, in days
    "under 7 days": 7,
    "7 to 30 days": 30,
    "30 to 90 days": 90,
    "90 to 365 days": 365,
    "over a year": inf,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Ends:
    """The re-enables in a date range, and the closes after which the test did not run again."""

    reenabled: int
    reasons: dict[str, int]  # the re-enables by reason
    not_back: dict[str, int]  # by outcome
    tests: int  # the distinct tests behind the re-enables
    disabled_again: int  # the re-enables that relapsed

    @property
    def all_not_back(self) -> int:
        return sum(self.not_back.values())


@dataclass(frozen=True, slots=True)
class Relapse:
    """How many of a group's re-enables were followed by another disable within `days`."""

    group: str
    days: int
    relapsed: int
    sample: int  # re-enables at least `days` old
    rate: float | None

    @property
    def text(self) -> str:
        return "too recent" if self.rate is None else f"{self.rate:.0%} of {self.sample:,}"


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
    """How long the tests that are disabled by an issue have been disabled."""

    count: int
    median_days: float | None
    oldest_days: float | None
    bands: dict[str, int]
    most_disabled_days: float | None  # the others count only the time since the last disable


@dataclass(frozen=True, slots=True)
class MassClose:
    """A wave of closes, and how many of the re-enables came from it."""

    label: str
    start: datetime
    reenabled: int


@dataclass(frozen=True, slots=True, kw_only=True)
class TimeToReenable:
    """The survival curve of all disables in the date range."""

    median_days: float | None
    episodes: int
    reenabled: int
    censored: int
    curve: list[CurvePoint]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """What `stats` prints."""

    as_of: datetime
    ends: Ends
    mass_closes: list[MassClose]  # the largest first
    time_to_reenable: TimeToReenable
    relapse: dict[str, list[Relapse]]  # by the kind of grouping, such as "platform"
    repeat_offenders: list[Offender]
    open_age: Ages
    source_read: bool


@dataclass(frozen=True, slots=True)
class Measure:
    """One statistic, as a row of CSV."""

    measure: str
    group: str
    value: int | float | None
    sample: int | None = None


def all_stats(reader: Reader, filters: Filter) -> Stats:
    curve = survival(reader, filters).get("") or kaplan_meier([])
    median = curve.median_days
    return Stats(
        as_of=reader.now(filters),
        ends=count_ends(reader, filters),
        mass_closes=[
            MassClose(part.wave.line, part.wave.start, part.rows)
            for part in waves_in(reader, Query(filters, What.REENABLED))
        ],
        time_to_reenable=TimeToReenable(
            median_days=None if median is None else round(median, 2),
            episodes=curve.episodes,
            reenabled=curve.reenabled,
            censored=curve.censored,
            curve=curve.steps,
        ),
        relapse={
            "overall": relapses(reader, filters),
            "reason": relapses(reader, filters, "reason"),
            "platform": relapses(reader, filters, "platform"),
            "suite": relapses(reader, filters, "suite"),
            "owner": relapses(reader, filters, "owner"),
        },
        repeat_offenders=repeat_offenders(reader, filters),
        open_age=open_ages(reader, filters),
        source_read=reader.knows_skips(filters),
    )


def count_ends(reader: Reader, filters: Filter) -> Ends:
    reenabled = Query(filters, What.REENABLED)
    not_back = {str(outcome): 0 for outcome in Outcome if outcome is not Outcome.REENABLED}
    return Ends(
        reenabled=count(reader, reenabled),
        reasons=count_by(reader, reenabled, "reason"),
        not_back=not_back | count_by(reader, Query(filters, What.NOT_BACK), "change"),
        tests=count(reader, replace(reenabled, once_each=True)),
        disabled_again=count(reader, Query(filters, What.RELAPSED)),
    )


def relapses(reader: Reader, filters: Filter, by: By | None = None) -> list[Relapse]:
    """For each group, the largest first, one row for each of `RELAPSE_DAYS`."""

    def counts(what: What, days: int = 0) -> Counter[str]:
        parts = split(reader, Query(filters, what, days=days), by)
        return Counter({group: len(part) for group, part in parts.items()})

    relapsed = {days: counts(What.RELAPSED, days) for days in RELAPSE_DAYS}
    samples = {days: counts(What.COULD_RELAPSE, days) for days in RELAPSE_DAYS}
    rates = []
    for group, _ in counts(What.REENABLED).most_common():
        for days in RELAPSE_DAYS:
            sample = samples[days][group]
            rate = round(relapsed[days][group] / sample, 4) if sample else None
            rates.append(Relapse(group, days, relapsed[days][group], sample, rate))
    return rates


def by_group(rows: list[Relapse]) -> dict[str, list[Relapse]]:
    groups: dict[str, list[Relapse]] = {}
    for row in rows:
        groups.setdefault(row.group, []).append(row)
    return groups


def survival(
    reader: Reader, filters: Filter, by: By | None = None, step: timedelta = HOUR
) -> dict[str, Curve]:
    """Each group's survival curve, the largest group first. Lengths are rounded up to `step`."""
    curves = {}
    for group, disables in split(reader, Query(filters, What.DISABLED), by).items():
        view = disables.view
        start = view.timeline.start
        data_end = known_until(reader, disables)
        reenabled_at = start[view.reenable[disables.periods]]
        came_back = reenabled_at <= data_end
        # A test that is not re-enabled is followed until its issue closed or the data ends.
        closed_at = start[view.episode_end[disables.periods]]
        last_seen = np.where(came_back, reenabled_at, np.minimum(closed_at, data_end))
        steps = np.ceil((last_seen - disables.times) / step.total_seconds()).astype(int)

        reenabled = Counter(steps[came_back].tolist())
        lengths = []
        for length, total in Counter(steps.tolist()).items():
            lengths.append(
                LengthCount(length * step / DAY, reenabled[length], total - reenabled[length])
            )
        curves[group] = kaplan_meier(lengths)
    return dict(sorted(curves.items(), key=lambda item: -item[1].episodes))


def repeat_offenders(reader: Reader, filters: Filter, most: int = 20) -> list[Offender]:
    """The tests that were disabled most often in the date range."""
    disables = select(reader, Query(filters, What.DISABLED))
    view = disables.view
    timeline = view.timeline
    closed_at = timeline.start[view.episode_end[disables.periods]]
    lengths = np.minimum(closed_at, seconds(disables.end)) - disables.times

    ids, position, times = np.unique(disables.targets, return_inverse=True, return_counts=True)
    days = np.bincount(position, weights=lengths) / _SECONDS_IN_A_DAY
    worst = [each for each in np.lexsort([-days, -times])[:most] if times[each] > 1]

    offenders = []
    for each, history in zip(worst, reader.histories(ids[worst].tolist()), strict=True):
        is_counted = view.counted[timeline.period_at(history.id, disables.end)]
        offender = Offender(
            repo=history.repo,
            name=history.name,
            suite=history.suite,
            episodes=int(times[each]),
            days_off=round(float(days[each]), 1),
            off_now=bool(is_counted),
        )
        offenders.append(offender)
    return offenders


def open_ages(reader: Reader, filters: Filter) -> Ages:
    disabled = select(reader, Query(filters, What.BY_ISSUE))
    days = (seconds(disabled.end) - disabled.view.since[disabled.periods]) / _SECONDS_IN_A_DAY
    in_bands, _ = np.histogram(days, bins=[0, *_AGE_BANDS.values()])
    return Ages(
        count=len(disabled),
        median_days=round(float(np.median(days)), 1) if len(disabled) else None,
        oldest_days=round(float(days.max()), 1) if len(disabled) else None,
        bands=dict(zip(_AGE_BANDS, in_bands.tolist(), strict=True)),
        most_disabled_days=float(disabled.disabled_days.max()) if len(disabled) else None,
    )


def measures(report: Stats) -> list[Measure]:
    """The statistics as flat rows, without the curve."""
    rows = [Measure("reenabled", "", report.ends.reenabled)]
    for reason, total in report.ends.reasons.items():
        rows.append(Measure("reenabled", reason, total))
    for close in report.mass_closes:
        rows.append(Measure("reenabled_in_wave", close.label, close.reenabled))
    rows.append(Measure("reenabled_tests", "", report.ends.tests))
    rows.append(Measure("disabled_again", "", report.ends.disabled_again, report.ends.reenabled))
    for outcome, total in report.ends.not_back.items():
        rows.append(Measure("not_back", outcome, total))

    time = report.time_to_reenable
    rows.append(Measure("median_days_to_reenable", "", time.median_days, time.episodes))
    for by, rates in report.relapse.items():
        for rate in rates:
            name = f"relapse_{rate.days}_days_{by}"
            rows.append(Measure(name, rate.group, rate.rate, rate.sample))
    for offender in report.repeat_offenders:
        rows.append(Measure("episodes", f"{offender.name} ({offender.suite})", offender.episodes))

    ages = report.open_age
    rows.append(Measure("median_days_open", "", ages.median_days, ages.count))
    for band, total in ages.bands.items():
        rows.append(Measure("open", band, total))
    return rows
