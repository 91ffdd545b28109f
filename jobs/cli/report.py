"""The commands that answer questions."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from jobs.cli.options import (
    At,
    FormatOption,
    Repo,
    Since,
    choice_option,
    comma_separated,
    listed,
    period,
    repo_names,
    with_filter,
)
from jobs.cli.output import Format, emit, print_stderr, write
from jobs.cli.session import session_of
from tracker.conventions.platforms import normalise
from tracker.errors import TrackerError
from tracker.filters import Filter
from tracker.formats import to_json
from tracker.history.state import Status
from tracker.parsing import Kind
from tracker.text import plural
from tracker.times import iso, parse_instant

app = typer.Typer()

Grouping = Literal["platform", "suite", "owner"]


@app.command("list", **listed("Ask", "list --platform rocm --at 2026-05-20"))
@with_filter
def list_(
    context: typer.Context,
    filters: Filter,
    at: At = None,
    status: Annotated[
        list[str] | None, typer.Option(metavar="STATUS", help="A status, `not_running` or `all`.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List tests and jobs; by default those that have an open issue."""
    from jobs.cli import printing
    from tracker.reports.lookup import answer_search, unanswered
    from tracker.reports.rows import TargetRow, list_targets

    statuses = Filter.read({"status": comma_separated(status)}).statuses
    filters = replace(filters, until=at, statuses=statuses)
    with session_of(context).reading(filters) as reader:
        printing.search_answer(answer_search(reader, filters))
        if no_answer := unanswered(reader, filters):
            print_stderr(str(no_answer))
        rows = list_targets(reader, filters)
        now = reader.now(filters)
        unlisted = []
        if filters.search and not filters.statuses:
            unlisted = list_targets(reader, replace(filters, statuses=(Status.SKIPPED_IN_SOURCE,)))
    emit(rows, TargetRow, form, show=lambda: printing.targets(rows, now))

    if unlisted:
        print_stderr(
            f"The search also finds {plural(len(unlisted), 'test')} skipped in source. "
            "Add `--status not_running`."
        )


@app.command(
    **listed("Ask", "show test/test_nn.py::TestNNCUDA::test_conv_cuda_float32 --platform rocm")
)
def show(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help="A test, a job, an issue, a line of a log or a test command.")
    ],
    platform: Annotated[list[str] | None, typer.Option(help="Answer for this platform.")] = None,
    suite: Annotated[str | None, typer.Option(help="The suite of a bare name.")] = None,
    repo: Repo = None,
    at: At = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Show the history and results of a test or a job, and where CI skips it."""
    from jobs.cli import printing
    from tracker.reports.lookup import SkipStatus, look_up, unanswered

    filters = Filter(
        repos=repo_names([repo]),
        platforms=normalise(platform or ()),
        suites=(suite,) if suite else (),
        until=at,
    )
    with session_of(context).reading(filters) as reader:
        answer = look_up(reader, filters, name)
        # Of several tests in a log, only some may have an issue.
        if answer.targets and (no_answer := unanswered(reader, replace(filters, search=name))):
            print_stderr(no_answer.reason)
    if form is Format.JSON:
        write(to_json(answer))
    else:
        emit(answer.skipped, SkipStatus, form, show=lambda: printing.show(answer))


@app.command("compare", **listed("Ask", "compare 2026-05-01 2026-06-01 --owner inductor"))
@with_filter
def compare_(
    context: typer.Context,
    filters: Filter,
    start: Annotated[datetime, typer.Argument(metavar="FROM", parser=parse_instant)],
    end: Annotated[datetime | None, typer.Argument(metavar="TO", parser=parse_instant)] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List what was disabled, re-enabled, widened and narrowed between two instants."""
    from jobs.cli import printing
    from tracker.reports.query import Query, What, count_by
    from tracker.reports.rows import Transition, transitions
    from tracker.reports.waves import waves_in

    filters = period(filters, start, end)
    query = Query(filters, What.DIFFERENCES)
    with session_of(context).reading(filters) as reader:
        counts = count_by(reader, query, "change")
        folded = waves_in(reader, query) if form is Format.TABLE else []
        rows = transitions(reader, replace(query, without_waves=bool(folded)))
    emit(rows, Transition, form, show=lambda: printing.differences(counts, folded, rows))


@app.command(**listed("Ask", "trend --by platform --since 2026-01-01 --format csv"))
@with_filter
def trend(
    context: typer.Context,
    filters: Filter,
    by: Annotated[Grouping | None, choice_option(help="Count separately by this field.")] = None,
    since: Since = None,
    at: At = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Count the tests that are not running at each midnight."""
    from jobs.cli import printing
    from tracker.reports.trend import Point, daily_counts, points

    filters = period(filters, since, at)
    with session_of(context).reading(filters) as reader:
        rows = points(daily_counts(reader, filters, by))
    emit(rows, Point, form, show=lambda: printing.points(rows, by, filters.kind or Kind.TEST))


@app.command(**listed("Ask", "stats --platform rocm --since 2026-01-01"))
@with_filter
def stats(
    context: typer.Context,
    filters: Filter,
    since: Since = None,
    at: At = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Measure how soon tests are re-enabled, and how often they are disabled again."""
    from jobs.cli import printing
    from tracker.reports.stats import Measure, all_stats, measures

    filters = period(filters, since, at)
    with session_of(context).reading(filters) as reader:
        figures = all_stats(reader, filters)
    if form is Format.JSON:
        write(to_json(figures))
    else:
        emit(measures(figures), Measure, form, show=lambda: printing.stats(figures))


@app.command(**listed("Ask", "waves --since 2026-01-01"))
@with_filter
def waves(
    context: typer.Context,
    filters: Filter,
    since: Since = None,
    at: At = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Group bursts of disables and closes into incidents."""
    from jobs.cli import printing
    from tracker.reports.waves import WaveRow, find_waves, linked_waves

    filters = period(filters, since, at)
    with session_of(context).reading(filters) as reader:
        rows = find_waves(reader, filters)
        closed_in = {row.key: linked_waves(reader, row) for row in rows if row.kind == "disabled"}
    emit(rows, WaveRow, form, show=lambda: printing.waves(rows, closed_in))


@app.command(**listed("Ask", "audit --against disabled-tests-condensed.json --check"))
@with_filter
def audit(
    context: typer.Context,
    filters: Filter,
    against: Annotated[
        str | None,
        typer.Option(metavar="FILE_OR_URL", help="Compare with this published test list instead."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if anything is found.")] = False,
    at: At = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the open issues that need attention, each with its fix."""
    from jobs.cli import printing
    from tracker.reports.findings import audit as audits
    from tracker.reports.findings import published
    from tracker.sources.published import read_published

    session = session_of(context)
    filters = filters.at(at)
    with session.reading(filters) as reader:
        if against:
            rows = published.against(reader, filters, read_published(against))
        else:
            rows = audits.audit(reader, filters, audits.Limits.of(session.settings))
    emit(rows, audits.Finding, form, show=lambda: printing.findings(rows))
    if check and rows:
        raise typer.Exit(1)


@app.command(**listed("Ask", "export lists/ --at 2026-05-20"))
def export(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to write the lists to.")
    ],
    at: At = None,
    repo: Repo = None,
) -> None:
    """Write the three lists that CI reads."""
    from tracker.files import write_all
    from tracker.reports.export import list_files

    filters = Filter(repos=repo_names([repo]), until=at)
    with session_of(context).reading(filters) as reader:
        files = list_files(reader, filters)
        now = reader.now(filters)

    try:
        write_all({folder / name: text.encode() for name, text in files.items()})
    except OSError as error:
        raise TrackerError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from None
    print_stderr(f"Wrote the lists of {iso(now)} to {folder}.")


@app.command("triage", **listed("Ask", "triage --owner inductor"))
@with_filter
def triage_(
    context: typer.Context,
    filters: Filter,
    at: At = None,
    in_full: Annotated[bool, typer.Option("--all", help="Print every list in full.")] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Say what to do today, and count what can come back, what is flaky and what is broken."""
    from jobs.cli import printing
    from tracker.presentation.wording import NO_RESULTS
    from tracker.reports.evidence.triage import Step, steps
    from tracker.reports.today import advice

    filters = filters.at(at)
    with session_of(context).reading(filters) as reader:
        report = advice(reader, filters)
    if not report.has_results:
        print_stderr(NO_RESULTS)
    if form is Format.JSON:
        write(to_json(report))
    else:
        emit(steps(report), Step, form, show=lambda: printing.triage(report, in_full=in_full))
