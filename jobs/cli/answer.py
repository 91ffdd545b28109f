"""Prints the answer of `show` as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jobs.cli.output import print_stderr, say, table
from tracker.text import plural, spaced
from tracker.times import readable

if TYPE_CHECKING:
    from tracker.reports.detail import Detail
    from tracker.reports.events import TimelineEvent
    from tracker.reports.evidence.days import PlatformResults
    from tracker.reports.lookup import Answer, SkipStatus
    from tracker.reports.rows import TargetRow

_MOST_STATEMENTS = 5
_MOST_DAYS = 14
_LINES_OF_AN_ERROR = 12


def print_answer(answer: Answer) -> None:
    """Print where CI skips the test or job, and then each history."""
    from tracker.presentation.answers import statements

    for statement in statements(answer.skipped):
        say(f"{statement.subject} in {statement.repo}, as of {readable(answer.as_of)}")
        say(*(f"  {sentence}" for sentence in statement.sentences), "")
    for detail in answer.targets:
        _print_detail(detail)
        _print_results([row for row in answer.results if row.target == detail.target.id])


def print_search_answer(statuses: list[SkipStatus]) -> None:
    """Print where CI skips what was searched for. Standard error keeps it out of piped rows."""
    from tracker.presentation.answers import statements

    for statement in statements(statuses)[:_MOST_STATEMENTS]:
        print_stderr(f"{statement.subject}: {'. '.join(map(str, statement.sentences))}.")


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
    """The verdict, the streak of passes and the relapse risk, by their labels."""
    facts = {}
    if row.verdict:
        facts["Verdict:"] = f"{spaced(row.verdict)}: {row.verdict_evidence}"
    if row.streak:
        facts["Streak:"] = row.streak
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
