"""The `act` command."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from jobs.cli.options import FormatOption, comma_separated, listed, with_filter
from jobs.cli.output import Format, emit, print_stderr, say
from jobs.cli.session import session_of
from tracker.conventions.markers import Operation
from tracker.errors import NoDataError, SourceError, TrackerError, UsageError
from tracker.filters import Filter
from tracker.text import plural

if TYPE_CHECKING:
    from jobs.act import ActionResult

app = typer.Typer()


@app.command(**listed("Run", "act --owner inductor --do close --apply"))
@with_filter
def act(
    context: typer.Context,
    filters: Filter,
    apply: Annotated[bool, typer.Option("--apply", help="Write to GitHub.")] = False,
    do: Annotated[
        list[str] | None,
        typer.Option(metavar="ACTION", help="Only this action: open, reopen, update or close."),
    ] = None,
    status: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only what has this status.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Open, reopen, update and close issues. Without --apply, only print the plan."""
    from jobs.act import ActionResult, act_now, problems_of
    from tracker.reports.evidence.actions import plan

    operations = _operations(do)
    filters = replace(filters, statuses=Filter.read({"status": comma_separated(status)}).statuses)
    session = session_of(context)
    with session.reading(filters) as reader:
        names = [repo.name for repo in reader.repos(filters)]
        planned = [] if apply else plan(reader, filters, operations)

    results = [ActionResult.of(action) for action in planned]
    failures = []
    if form is Format.TABLE:
        for result in results:
            _print(result)
    for name in names if apply else ():
        try:
            for result in act_now(session.runtime, name, filters, operations):
                results.append(result)
                if form is Format.TABLE and result.done:
                    _print(result)
        except (SourceError, NoDataError) as error:
            failures.append(str(error))

    emit(results, ActionResult, form, show=lambda: None)
    if results or not failures:
        print_stderr(_summary(results, apply=apply))
    if failures := problems_of(results) + failures:
        raise TrackerError("\n".join(failures))


def _operations(words: list[str] | None) -> list[Operation]:
    try:
        return [Operation(word.lower()) for word in comma_separated(words)] or list(Operation)
    except ValueError:
        raise UsageError(f"--do takes one of: {', '.join(Operation)}.") from None


def _print(result: "ActionResult") -> None:
    issue = f" {result.repo}#{result.issue}" if result.issue else f" in {result.repo}"
    say(f"{result.action}{issue}: {result.title}", f"  {result.reason}")


def _summary(results: "list[ActionResult]", *, apply: bool) -> str:
    if not results:
        return "There is nothing to do."
    total = plural(len(results), "action")
    if apply:
        return f"Took {sum(result.done for result in results):,} of {total}."
    return f"The plan has {total}. Nothing was written; add --apply to carry it out."
