"""Each report as text for a person."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from jobs.cli.output import print_stderr, say, table
from tracker.text import plural, spaced
from tracker.times import readable

if TYPE_CHECKING:
    from tracker.reports.change.compare import Difference
    from tracker.reports.change.trend import Point
    from tracker.reports.change.waves import WaveRow
    from tracker.reports.findings.audit import Finding
    from tracker.reports.reenables.summary import Stats
    from tracker.reports.state.targets import TargetRow

_MOST_GROUPS = 10


def targets(rows: list[TargetRow], now: datetime) -> None:
    several = len({row.repo for row in rows}) > 1
    table(
        ["status", "since", "issues", "platforms", "suite", "name"],
        (
            [
                f"{row.status} ({_why(row)})"
                if row.reason and row.status != "ineffective"
                else row.status,
                row.since.date(),
                [f"{row.repo if several else ''}#{number}" for number in row.issues],
                row.where,
                row.suite or f"({row.kind})",
                row.name,
            ]
            for row in rows
        ),
    )
    counts = Counter((row.status, row.kind) for row in rows)
    found = (plural(n, f"{spaced(status)} {kind}") for (status, kind), n in counts.items())
    print_stderr(f"As of {readable(now)}: {', '.join(found) or 'nothing matches'}.")


def _why(row: TargetRow) -> str:
    return row.skip or str("renamed" if row.outcome == "renamed" else row.reason)


def differences(rows: list[Difference]) -> None:
    table(
        ["change", "when", "issue", "platforms", "reason", "suite", "name"],
        (
            [
                r.change,
                r.at.date(),
                f"#{r.issue}",
                r.where,
                r.reason,
                r.suite or f"({r.kind})",
                r.name,
            ]
            for r in rows
        ),
    )
    counts = Counter(row.change for row in rows)
    print_stderr(
        ", ".join(f"{n:,} {spaced(change)}" for change, n in counts.items()) or "No change."
    )


def points(rows: list[Point], by: str | None) -> None:
    if by:
        table(["when (utc)", "count", by], ([p.at, p.count, p.group] for p in rows))
    else:
        table(["when (utc)", "count"], ([p.at, p.count] for p in rows))
    if not rows:
        print_stderr("Nothing matches.")


def waves(rows: list[WaveRow]) -> None:
    several = len({row.repo for row in rows}) > 1
    table(
        ["from (utc)", "to", "wave"],
        ([w.start, w.end, f"{w.repo}: {w.label}" if several else w.label] for w in rows),
    )
    print_stderr(f"{plural(len(rows), 'wave')}.")


def findings(rows: list[Finding]) -> None:
    from tracker.reports.findings.audit import CODES

    for code, group in groupby(rows, key=lambda row: row.code):
        found = list(group)
        say(f"{CODES[code]} ({code}): {len(found):,}")
        for row in found:
            say(*([f"  {row.url}  {row.title}"] if row.url else []), f"    {row.message}")
            say(*(f"    {line}" for line in f"Fix: {row.fix}".splitlines()))
        say("")
    print_stderr(f"{plural(len(rows), 'finding')}.")


def stats(found: Stats) -> None:
    from tracker.reports.reenables.stats import RELAPSE_DAYS, by_group

    ends, time, ages = found.ends, found.time_to_reenable, found.open_age
    half = "not reached" if time.median_days is None else f"{time.median_days:.1f} days"
    say(
        f"As of {readable(found.as_of)}",
        "",
        f"Re-enabled:     {ends.reenabled:,}{_parts(ends.reasons)}",
        f"Not back:       {ends.all_not_back:,}{_parts(ends.not_back)}",
        f"Median time:    {half} to re-enable (Kaplan-Meier, {plural(time.episodes, 'episode')}, "
        f"{time.censored:,} censored)",
        f"Off now:        {ages.count:,}{_parts(ages.bands)}",
    )
    if ages.count:
        say(f"Their age:      median {ages.median_days} days, oldest {ages.oldest_days}")
    for by, rows in found.relapse.items():
        say("")
        groups = list(by_group(rows).items())[:_MOST_GROUPS]
        header = [f"relapse by {by}" if by != "overall" else "relapse"]
        header += [f"within {days} days" for days in RELAPSE_DAYS]
        table(header, ([name or "all", *(r.text for r in rates)] for name, rates in groups))
    say("")
    table(
        ["episodes", "days off", "now", "suite", "repeat offender"],
        (
            [o.episodes, o.days_off, "off" if o.off_now else "closed", o.suite, o.name]
            for o in found.repeat_offenders[:_MOST_GROUPS]
        ),
    )


def _parts(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{spaced(name)}: {count:,}" for name, count in counts.items() if count)
    return f" ({parts})" if parts else ""
