"""All the statistics in one report, nested for JSON and flat for CSV."""

from dataclasses import dataclass
from datetime import datetime

from tracker.history.survival import Step, kaplan_meier
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.reenables import stats
from tracker.reports.reenables.stats import Ages, Ends, Offender, Relapse


@dataclass(frozen=True, slots=True, kw_only=True)
class TimeToReenable:
    """The survival curve of all episodes together."""

    median_days: float | None
    episodes: int
    reenabled: int
    censored: int
    curve: list[Step]


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """What `stats` prints."""

    as_of: datetime
    ends: Ends
    time_to_reenable: TimeToReenable
    relapse: dict[str, list[Relapse]]  # by what the groups are
    repeat_offenders: list[Offender]
    open_age: Ages
    source_read: bool  # if not, some re-enables may only have moved into the source


@dataclass(frozen=True, slots=True)
class Measure:
    """One statistic, as a row of CSV."""

    measure: str
    group: str
    value: int | float | None
    sample: int | None = None


def all_stats(reader: Reader, where: Filter) -> Stats:
    return Stats(
        as_of=reader.now(where),
        ends=stats.count_ends(reader, where),
        time_to_reenable=_time_to_reenable(reader, where),
        relapse={
            "overall": stats.relapses(reader, where),
            "reason": stats.relapses(reader, where, "reason"),
            "platform": stats.relapses(reader, where, "platform"),
            "suite": stats.relapses(reader, where, "suite"),
            "owner": stats.relapses(reader, where, "owner"),
        },
        repeat_offenders=stats.repeat_offenders(reader, where),
        open_age=stats.open_ages(reader, where),
        source_read=reader.knows_skips(where),
    )


def _time_to_reenable(reader: Reader, where: Filter) -> TimeToReenable:
    curve = stats.survival(reader, where).get("") or kaplan_meier([])
    median = curve.median_days
    return TimeToReenable(
        median_days=None if median is None else round(median, 2),
        episodes=curve.episodes,
        reenabled=curve.reenabled,
        censored=curve.censored,
        curve=curve.steps,
    )


def measures(report: Stats) -> list[Measure]:
    """The statistics as flat rows, without the curve."""
    rows = [Measure("reenabled", "", report.ends.reenabled)]
    for reason, count in report.ends.reasons.items():
        rows.append(Measure("reenabled", reason, count))
    rows.append(Measure("reenabled_tests", "", report.ends.tests))
    rows.append(Measure("disabled_again", "", report.ends.disabled_again, report.ends.reenabled))
    for outcome, count in report.ends.not_back.items():
        rows.append(Measure("not_back", outcome, count))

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
    for band, count in ages.bands.items():
        rows.append(Measure("open", band, count))
    return rows
