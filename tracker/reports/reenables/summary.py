"""All the statistics in one report, nested for JSON and flat for CSV."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tracker.history.survival import kaplan_meier
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.reenables.stats import (
    Ages,
    Ends,
    Offender,
    Relapse,
    count_ends,
    open_ages,
    relapses,
    repeat_offenders,
    survival,
)


@dataclass(frozen=True, slots=True)
class TimeToReenable:
    median_days: float | None
    episodes: int
    reenabled: int
    censored: int
    curve: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Stats:
    as_of: datetime
    ends: Ends
    time_to_reenable: TimeToReenable
    relapse: dict[str, list[Relapse]]
    repeat_offenders: list[Offender]
    open_age: Ages


def all_stats(reader: Reader, where: Filter) -> Stats:
    curve = survival(reader, where).get("") or kaplan_meier([])
    half = None if curve.median_days is None else round(curve.median_days, 2)
    steps = [step._asdict() for step in curve.steps]
    return Stats(
        reader.now(where),
        count_ends(reader, where),
        TimeToReenable(half, curve.episodes, curve.reenabled, curve.censored, steps),
        {
            by or "overall": relapses(reader, where, by)
            for by in (None, "reason", "platform", "suite", "owner")
        },
        repeat_offenders(reader, where),
        open_ages(reader, where),
    )


@dataclass(frozen=True, slots=True)
class Measure:
    measure: str
    group: str
    value: float | None
    sample: int | None = None


def measures(stats: Stats) -> list[Measure]:
    """The statistics as flat rows, without the curve."""
    time, ages = stats.time_to_reenable, stats.open_age
    return [
        Measure("reenabled", "", stats.ends.reenabled),
        *(Measure("reenabled", name, count) for name, count in stats.ends.reasons.items()),
        *(Measure("not_back", name, count) for name, count in stats.ends.not_back.items()),
        Measure("median_days_to_reenable", "", time.median_days, time.episodes),
        *(
            Measure(f"relapse_{row.days}_days_{by}", row.group, row.rate, row.sample)
            for by, rows in stats.relapse.items()
            for row in rows
        ),
        *(Measure("episodes", f"{o.name} ({o.suite})", o.episodes) for o in stats.repeat_offenders),
        Measure("median_days_open", "", ages.median_days, ages.count),
        *(Measure("open", band, count) for band, count in ages.bands.items()),
    ]
