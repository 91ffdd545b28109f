"""`triage`: what to do next."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from jobs.cli.filters import with_filter
from jobs.cli.options import At, FormatOption, listed
from jobs.cli.output import Format, emit, print_stderr, say, write
from jobs.cli.session import session_of
from tracker.filters import Filter
from tracker.formats import to_json

if TYPE_CHECKING:
    from tracker.reports.evidence.triage import Triage, TriageRow

app = typer.Typer()


@app.command("triage", **listed("Ask", "triage --owner inductor"))
@with_filter
def triage_(
    context: typer.Context, filters: Filter, at: At = None, form: FormatOption = Format.TABLE
) -> None:
    """Say what can come back, what to narrow, what shares a cause, and what needs an issue."""
    from tracker.presentation.triage import NO_RESULTS
    from tracker.reports.evidence.triage import Step, steps, triage

    filters = filters.at(at)
    with session_of(context).reading(filters) as reader:
        report = triage(reader, filters)
    if not report.has_results:
        print_stderr(NO_RESULTS)
    if form is Format.JSON:
        write(to_json(report))
    else:
        emit(steps(report), Step, form, show=lambda: _print(report))


def _print(report: Triage) -> None:
    from tracker.presentation.triage import HEADINGS
    from tracker.presentation.wording import full_name

    for name, rows in (
        ("ready", report.ready),
        ("narrow", report.narrow),
        ("not_run", report.not_run),
    ):
        say(f"{HEADINGS[name]} ({name}): {len(rows):,}")
        for row in rows:
            _print_row(row, full_name(row.name, row.suite), with_risk=name == "ready")
        say("")

    say(f"{HEADINGS['causes']} (causes): {len(report.causes):,}")
    for cause in report.causes:
        say(f"  {cause.error}", *(f"    {line}" for line in cause.action.splitlines()))
    say("", f"{HEADINGS['candidates']} (candidates): {len(report.candidates):,}")
    for candidate in report.candidates:
        say(f"  {full_name(candidate.name, candidate.suite)}: {candidate.evidence}")
        say(*(f"    {line}" for line in [*candidate.action.splitlines(), candidate.url] if line))


def _print_row(row: TriageRow, name: str, *, with_risk: bool) -> None:
    issues = ", ".join(f"#{number}" for number in row.issues)
    say(f"  {name}  {issues}")
    if row.evidence not in row.action:
        say(f"    {row.evidence}")
    if with_risk and row.relapse_risk is not None:
        say(f"    Relapse risk {row.relapse_risk:.0%}. {row.relapse_risk_explanation}")
    say(f"    {row.action}")
