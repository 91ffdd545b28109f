"""Prints each report as text."""

from collections import Counter
from datetime import datetime
from itertools import groupby

from jobs.cli.output import print_stderr, say, table
from tracker.history.reasons import Outcome
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.findings.audit import CODES, Finding
from tracker.reports.rows import TargetRow, Transition
from tracker.reports.stats import RELAPSE_DAYS, Stats, by_group
from tracker.reports.trend import Point
from tracker.reports.waves import WaveRow
from tracker.text import plural, spaced

_MOST_ROWS_OF_STATS = 10


def targets(rows: list[TargetRow], now: datetime) -> None:
    """Print the answer of `list`."""
    has_several_repos = len({row.repo for row in rows}) > 1
    has_verdicts = any(row.verdict for row in rows)
    cells = []
    for row in rows:
        repo = row.repo if has_several_repos else ""
        issues = [f"{repo}#{number}" for number in row.issues]
        verdict = [row.verdict or ""] if has_verdicts else []
        since = row.since.date()
        cells.append([_status(row), *verdict, since, issues, row.where, _suite(row), row.name])
    verdict_title = ["verdict"] if has_verdicts else []
    table(["status", *verdict_title, "since", "issues", "platforms", "suite", "name"], cells)

    counts = Counter(f"{spaced(row.status)} {row.kind}" for row in rows)
    summary = ", ".join(plural(count, noun) for noun, count in counts.items())
    print_stderr(f"{wording.as_of(now)}: {summary or 'nothing matches'}.")


def differences(rows: list[Transition]) -> None:
    """Print the answer of `compare`."""
    cells = []
    for row in rows:
        day = row.at.date()
        issue = f"#{row.issue}"
        cells.append([row.change, day, issue, row.where, row.reason, _suite(row), row.name])
    table(["change", "when", "issue", "platforms", "reason", "suite", "name"], cells)

    counts = Counter(row.change for row in rows)
    summary = ", ".join(f"{count:,} {spaced(change)}" for change, count in counts.items())
    print_stderr(summary or "No change.")


def points(rows: list[Point], by: str | None, kind: Kind) -> None:
    """Print the answer of `trend`. The total has two parts only if some test is skipped."""
    if not rows:
        print_stderr("Nothing matches.")
    elif any(row.in_source for row in rows):
        cells = [[row.at, row.not_running, row.count, row.in_source, row.group] for row in rows]
        table(["when (utc)", "not running", "by issue", "in source", by or ""], cells)
    else:
        title = "disabled or unstable" if kind is Kind.JOB else "disabled"
        table(["when (utc)", title, by or ""], [[row.at, row.count, row.group] for row in rows])


def waves(rows: list[WaveRow]) -> None:
    """Print the answer of `waves`."""
    has_several_repos = len({row.repo for row in rows}) > 1
    cells = []
    for row in rows:
        label = f"{row.repo}: {row.label}" if has_several_repos else row.label
        cells.append([row.start, row.end, label])
    table(["from (utc)", "to", "wave"], cells)
    print_stderr(f"{plural(len(rows), 'wave')}.")


def findings(rows: list[Finding]) -> None:
    """Print the answer of `audit`. The rows must be sorted by code."""
    for code, group in groupby(rows, key=lambda row: row.code):
        alike = list(group)
        say(f"{CODES[code]} ({code}): {len(alike):,}")
        for finding in alike:
            if finding.url:
                say(f"  {finding.url}  {finding.title}")
            say(f"    {finding.message}")
            for line in wording.how_to_fix(finding.fix).splitlines():
                say(f"    {line}")
        say("")
    print_stderr(f"{plural(len(rows), 'finding')}.")


def stats(figures: Stats) -> None:
    """Print the answer of `stats`."""
    say(wording.as_of(figures.as_of), "")
    _headlines(figures)
    _relapse_rates(figures)
    _repeat_offenders(figures)


def _headlines(figures: Stats) -> None:
    ends = figures.ends
    say(f"Re-enabled:     {ends.reenabled:,}{_breakdown(ends.reasons)}")
    if ends.reenabled:
        say(f"{'':<16}{wording.came_back(ends)}")
    say(f"Not back:       {ends.all_not_back:,}{_breakdown(ends.not_back)}")

    time = figures.time_to_reenable
    how_soon = wording.time_to_reenable(
        time.median_days, disables=time.episodes, reenabled=time.reenabled
    )
    say(f"How soon:       {how_soon}")

    ages = figures.open_age
    say(f"Disabled now:   {ages.count:,}{_breakdown(ages.bands)}")
    if ages.count:
        say(f"Their age:      median {ages.median_days} days, oldest {ages.oldest_days}")


def _relapse_rates(figures: Stats) -> None:
    windows = [f"within {days} days" for days in RELAPSE_DAYS]
    for grouping, rates in figures.relapse.items():
        title = "relapse" if grouping == "overall" else f"relapse by {grouping}"
        cells = []
        for group, group_rates in by_group(rates).items():
            texts = [rate.text for rate in group_rates]
            cells.append([group or "all", *texts])
        say("")
        table([title, *windows], cells[:_MOST_ROWS_OF_STATS])


def _repeat_offenders(figures: Stats) -> None:
    cells = []
    for test in figures.repeat_offenders[:_MOST_ROWS_OF_STATS]:
        state = "not running" if test.off_now else "running"
        cells.append([test.episodes, test.days_off, state, test.suite, test.name])
    say("")
    table(["times", "days disabled", "now", "suite", "repeat offender"], cells)


def _breakdown(counts: dict[str, int]) -> str:
    """The parts of a total, in brackets, to follow it."""
    parts = [f"{spaced(name)}: {count:,}" for name, count in counts.items() if count]
    if not parts:
        return ""
    return f" ({', '.join(parts)})"


def _status(row: TargetRow) -> str:
    """The status and, if the last issue has ended, why."""
    if not row.reason or row.status is Status.INEFFECTIVE:
        return row.status
    if row.skip:
        return f"{row.status} ({row.skip})"
    if row.outcome is Outcome.RENAMED:
        return f"{row.status} ({row.outcome})"
    return f"{row.status} ({row.reason})"


def _suite(row: TargetRow | Transition) -> str:
    """The suite, or "(test)" or "(job)" if there is none."""
    return row.suite or f"({row.kind})"
