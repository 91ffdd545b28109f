"""Prints each report as text for a person.

This module imports all the reports, so commands import it only when they run.
"""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from jobs.cli.output import print_stderr, say, table
from tracker.history.reasons import Outcome
from tracker.history.state import Change, Status
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.presentation.answers import statements
from tracker.reports.detail import Detail
from tracker.reports.events import TimelineEvent
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.days import PlatformResults
from tracker.reports.evidence.failures import BrokenTest, OutageRow, by_run
from tracker.reports.evidence.triage import Cause, TriageRow
from tracker.reports.findings.audit import CODES, Finding
from tracker.reports.lookup import Answer, SkipStatus
from tracker.reports.rows import TargetRow, Transition
from tracker.reports.stats import RELAPSE_DAYS, Stats, by_group
from tracker.reports.today import Advice
from tracker.reports.trend import Point
from tracker.reports.waves import WavePart, WaveRow
from tracker.text import plural, spaced
from tracker.times import readable

_MOST_ROWS_OF_STATS = 10
_MOST_WAVES_OF_STATS = 3

_MOST_ISSUES = 5  # of an action of today, unless everything is printed
_MOST_STATEMENTS = 5
_MOST_DAYS = 14
_LINES_OF_AN_ERROR = 12


def targets(rows: list[TargetRow], now: datetime) -> None:
    """Print the answer of `list`."""
    has_several_repos = len({row.repo for row in rows}) > 1
    lines = []
    for row in rows:
        repo = row.repo if has_several_repos else ""
        line = {
            "status": _status(row),
            "verdict": row.verdict,
            "priority": "high" if row.high_priority else "",
            "since": row.since.date(),
            "days in all": f"{int(row.disabled_days or 0):,}",
            "issues": [f"{repo}#{number}" for number in row.issues],
            "platforms": row.where,
            "suite": _suite(row),
            "name": row.name,
        }
        lines.append(line)
    unused = {name for name in ("verdict", "priority") if not any(line[name] for line in lines)}
    header = [name for name in lines[0] if name not in unused] if lines else []
    table(header, ([line[name] for name in header] for line in lines))

    counts = Counter(f"{spaced(row.status)} {row.kind}" for row in rows)
    summary = ", ".join(plural(count, noun) for noun, count in counts.items())
    print_stderr(f"{wording.as_of(now)}: {summary or 'nothing matches'}.")


def differences(counts: dict[str, int], folded: list[WavePart], others: list[Transition]) -> None:
    """Print the answer of `compare`: a line for each wave, and then the other rows."""
    for part in folded:
        say(f"{plural(part.rows, 'row')} from one wave: {part.wave.line}")
    if folded and others:
        say("")

    cells = []
    for row in others:
        day = row.at.date()
        issue = f"#{row.issue}"
        cells.append([row.change, day, issue, row.where, row.reason, _suite(row), row.name])
    table(["change", "when", "issue", "platforms", "reason", "suite", "name"], cells)

    parts = [f"{counts[change]:,} {spaced(change)}" for change in Change if change in counts]
    print_stderr(", ".join(parts) or "No change.")
    if folded:
        print_stderr("To list the rows of the waves too, add `--format csv`.")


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


def waves(rows: list[WaveRow], closed_in: dict[str, list[tuple[int, WaveRow]]]) -> None:
    """Print the answer of `waves`. `closed_in` has the waves that closed each wave of disables."""
    has_several_repos = len({row.repo for row in rows}) > 1
    cells = []
    for row in rows:
        line = f"{row.repo}: {row.line}" if has_several_repos else row.line
        for count, close in closed_in.get(row.key, []):
            line += f"; {count:,} closed in the wave of {close.start:%Y-%m-%d %H:%M}"
        cells.append([row.start, line])
    table(["from (utc)", "wave"], cells)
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
    _mass_closes(figures)
    say(f"Not back:       {ends.all_not_back:,}{_breakdown(ends.not_back)}")

    time = figures.time_to_reenable
    how_soon = wording.time_to_reenable(
        time.median_days, disables=time.episodes, reenabled=time.reenabled
    )
    say(f"How soon:       {how_soon}")

    ages = figures.open_age
    say(f"Still disabled: {ages.count:,}{_breakdown(ages.bands)}")
    if ages.count:
        say(f"Their age:      median {ages.median_days} days since they were last disabled")
        say(f"Oldest:         disabled for {ages.most_disabled_days} days in all")


def _mass_closes(figures: Stats) -> None:
    closes = figures.mass_closes
    if not closes:
        return
    total = sum(close.reenabled for close in closes)
    say(f"In waves:       {total:,} of those re-enables came from {plural(len(closes), 'wave')}:")
    say(*(f"{'':<16}{close.label}" for close in closes[:_MOST_WAVES_OF_STATS]))
    if more := closes[_MOST_WAVES_OF_STATS:]:
        say(f"{'':<16}and {len(more):,} smaller, which `waves` lists")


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


# The answer of `show`


def show(answer: Answer) -> None:
    """Print where CI skips the test or job, and then each history."""
    for statement in statements(answer.skipped):
        say(f"{statement.subject} in {statement.repo}, as of {readable(answer.as_of)}")
        say(*(f"  {sentence}" for sentence in statement.sentences), "")
    for detail in answer.targets:
        _print_detail(detail)
        _print_results([row for row in answer.results if row.target == detail.target.id])

    for test in answer.tests:
        say(f"Results of {wording.node_id(test.file, test.suite, test.name)} in {test.repo}")
        facts = wording.result_facts(test, has_issue=bool(answer.targets))
        say(*(f"  {name + ':':<11}{fact}" for name, fact in facts.items()), "")
    if answer.more_tests:
        say(
            f"The name covers {plural(answer.more_tests, 'more test')}. Ask for one by its node id."
        )
    if len(answer.tests) == 1:
        _print_results([row for row in answer.results if row.target is None])


def search_answer(statuses: list[SkipStatus]) -> None:
    """Print where CI skips what was searched for. Standard error keeps it out of piped rows."""
    answers = statements(statuses)
    for statement in answers[:_MOST_STATEMENTS]:
        print_stderr(f"{statement.subject}: {'. '.join(map(str, statement.sentences))}.")
    if others := answers[_MOST_STATEMENTS:]:
        print_stderr(f"`flaky-tracker show` also answers for {plural(len(others), 'other test')}.")


def _print_detail(detail: Detail) -> None:
    row = detail.target
    say(f"History of {row.name} ({row.suite or row.kind}) in {row.repo}")
    facts = {
        "Status:": f"{spaced(row.status)} since {readable(row.since)}",
        "Platforms:": row.where,
        **_outlook(row),
        "Disabled:": _time_disabled(row),
        "Issues:": " ".join(row.urls),
        "File:": row.file,
        "Owners:": ", ".join(row.owners),
        "Assignees:": ", ".join(row.assignees),
    }
    for name, value in facts.items():
        if value:
            say(f"  {name:<11}{value}")
    say("")

    header = ["when (utc)", "issue", "event", "detail", "evidence"]
    table(header, map(_event_cells, detail.events), indent="  ")
    if detail.sample_error:
        lines = detail.sample_error.splitlines()[-_LINES_OF_AN_ERROR:]
        say("", "  Sample error:", *(f"    {line}" for line in lines))
    say("")


def _time_disabled(row: TargetRow) -> str:
    if not row.episodes:
        return ""
    return f"{plural(row.episodes, 'time')}, for {row.disabled_days} days in all"


def _outlook(row: TargetRow) -> dict[str, str]:
    """The verdict, the recent failures and the relapse risk, by their labels."""
    facts = {}
    if row.verdict:
        facts["Verdict:"] = f"{spaced(row.verdict)}: {row.verdict_evidence}"
    facts["30 days:"] = wording.cost(row.failure_rate, row.red_runs)
    if row.relapse_risk is not None:
        facts["Relapse:"] = f"{row.relapse_risk:.0%}. {row.relapse_risk_explanation}"
    return facts


def _print_results(rows: list[PlatformResults]) -> None:
    cells = []
    for row in rows:
        for day in row.days[:_MOST_DAYS]:
            cells.append([row.platform, day.date, day.passed, day.failed, " ".join(day.urls)])
    if cells:
        table(["platform", "day (utc)", "passed", "failed", "runs"], cells, indent="  ")
        say("")


def _event_cells(event: TimelineEvent) -> list[object]:
    is_the_issue_itself = event.url.endswith(f"/{event.issue}")
    evidence = "" if is_the_issue_itself else event.url
    return [event.at, f"#{event.issue}", event.event, event.detail, evidence]


# The answer of `triage`


def triage(report: Advice, *, in_full: bool) -> None:
    """Print today's actions, and then each list: in one line, or in full."""
    say(f"What to do, as of {readable(report.as_of)}", "")
    for number, todo in enumerate(report.today, start=1):
        issues = _numbers(todo.issues) if in_full or len(todo.issues) <= _MOST_ISSUES else ""
        about = " ".join(filter(None, [wording.owners_in_brief(todo.owners), todo.url or issues]))
        say(f"{number:>2}. {todo.title}")
        say(*(f"    {line}" for line in (todo.reason, about, todo.command) if line))
    if not report.today:
        say(wording.NOTHING_TO_DO)
    say("")

    lists = _triage_lists(report)
    for name, heading in wording.TRIAGE_HEADINGS.items():
        say(f"{heading} ({name}): {len(lists[name]):,}")
        if in_full and lists[name]:
            _print_outline(lists[name], indent="  ")
            say("")
    if not in_full:
        say("", "`triage --all` prints these lists, and `audit` gives the fix for each issue.")


class _Entry(NamedTuple):
    """An entry of one of triage's lists."""

    shared: list[str]  # sentences that many entries may have in common, the most general first
    lines: list[str]


def _print_outline(entries: list[_Entry], indent: str) -> None:
    """Print each shared sentence once, above all the entries that have it."""
    groups = defaultdict(list)
    for shared, (first, *others) in entries:
        if sentences := [sentence for sentence in shared if sentence]:
            groups[sentences[0]].append(_Entry(sentences[1:], [first, *others]))
        else:
            say(indent + first, *(f"{indent}  {line}" for line in others if line))
    for sentence, group in groups.items():
        say(f"{indent}{sentence[0].upper()}{sentence[1:]}")
        _print_outline(group, indent + "  ")


def _triage_lists(report: Advice) -> dict[str, list[_Entry]]:
    return {
        "ready": [_ready(row) for row in report.ready],
        "narrow": [_Entry([row.evidence, row.action], [_named(row)]) for row in report.narrow],
        "widen": [_Entry([row.evidence, row.action], [_named(row)]) for row in report.widen],
        "not_run": [_Entry([row.action, row.evidence], [_named(row)]) for row in report.not_run],
        "causes": [_cause(cause) for cause in report.causes],
        "candidates": [_candidate(test) for test in report.candidates],
        "broken": [
            _Entry([f"{test.action} {test.url}".strip(), test.evidence], [_named(test)])
            for test in report.broken
        ],
        "outages": [_outage(jobs) for jobs in by_run(report.outages)],
    }


def _ready(row: TriageRow) -> _Entry:
    risk = "No relapse risk is known."
    if row.relapse_risk is not None:
        risk = wording.risk_in_words(row.relapse_risk, row.relapse_risk_explanation)
        risk = f"Relapse risk {risk}"
    # The comment to paste only repeats the name and the evidence.
    return _Entry([risk, row.evidence], [f"{wording.full_name(row.name, row.suite)}: {row.steps}"])


def _cause(cause: Cause) -> _Entry:
    owners = f"Owners: {', '.join(cause.owners)}" if cause.owners else ""
    headline = f"{plural(len(cause.tests), 'test')}: {cause.error}"
    return _Entry([], [headline, owners, *map(_named, cause.tests)])


def _candidate(test: Candidate) -> _Entry:
    step = test.action.splitlines()[0].removesuffix(" Comment:")  # a title, or an issue to reopen
    platforms = f"Platforms: {', '.join(test.platforms)}" if test.platforms else ""
    return _Entry([], [f"{_named(test)}: {test.evidence}", step, platforms, test.url])


def _outage(jobs: list[OutageRow]) -> _Entry:
    first = jobs[0]
    headline = f"{wording.jobs_of_outage(jobs)}: {first.evidence}"
    return _Entry([], [headline, f"{first.error} {first.url}".strip()])


def _named(row: TriageRow | Candidate | BrokenTest) -> str:
    return f"{wording.full_name(row.name, row.suite)}  {_numbers(row.issues)}".strip()


def _numbers(issues: tuple[int, ...]) -> str:
    return ", ".join(f"#{number}" for number in issues)
