"""The options that commands share."""

import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from jobs.cli.output import Format
from tracker.conventions.platforms import normalise
from tracker.errors import UsageError
from tracker.parsing import Kind
from tracker.reports.query.filter import Filter
from tracker.times import iso, parse_instant

Command = Callable[..., None]


class TargetKind(StrEnum):
    TEST = "test"
    JOB = "job"


def listed(panel: str, example: str) -> dict[str, Any]:
    """Where a command stands in the help, and the example under its own."""
    return {"rich_help_panel": panel, "epilog": f"Example: flaky-tracker {example}"}


def instant_option(name: str, text: str) -> Any:
    return typer.Option(name, parser=parse_instant, metavar="DATE", help=text)


def _filter_option(text: str, *names: str, metavar: str | None = "NAME") -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Filters")


FormatOption = Annotated[Format, typer.Option("--format", help="How to print it.")]
At = Annotated[datetime | None, instant_option("--at", "The instant to look at, instead of now.")]
Since = Annotated[datetime | None, instant_option("--since", "Leave out what came before.")]
Repo = Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="The repository.")]


def repo_names(names: list[str | None]) -> tuple[str, ...]:
    from tracker.settings import repo_name

    try:
        return tuple(repo_name(name) for name in names if name)
    except ValueError as error:
        raise UsageError(f"--repo: {error}.") from None


def period(where: Filter, since: datetime | None, until: datetime | None) -> Filter:
    if since and until and since > until:
        raise UsageError(f"{iso(since)} is after {iso(until)}. Give the earlier date first.")
    return where.between(since, until)


def comma_separated(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _build_filter(
    repo: Annotated[list[str] | None, _filter_option("In this repository.")] = None,
    kind: Annotated[TargetKind | None, _filter_option("Tests or jobs.", metavar=None)] = None,
    platform: Annotated[list[str] | None, _filter_option("Off on this platform.")] = None,
    named_only: Annotated[
        bool,
        _filter_option("Only where the issue names that platform.", "--named-only", metavar=None),
    ] = False,
    suite: Annotated[list[str] | None, _filter_option("In this suite.")] = None,
    owner: Annotated[list[str] | None, _filter_option("With this owner, or `none`.")] = None,
    label: Annotated[list[str] | None, _filter_option("With this label.")] = None,
    triaged: Annotated[
        bool | None, _filter_option("By triage.", "--triaged/--untriaged", metavar=None)
    ] = None,
    search: Annotated[
        str, _filter_option("In the name, suite, file or issue number.", metavar="WORDS")
    ] = "",
) -> Filter:
    return Filter(
        repos=repo_names([*comma_separated(repo)]),
        kind=Kind(kind) if kind else None,
        platforms=normalise(comma_separated(platform)),
        named_only=named_only,
        suites=tuple(comma_separated(suite)),
        owners=tuple(comma_separated(owner)),
        labels=tuple(label or ()),
        triaged=triaged,
        search=search,
    )


def with_filter(command: Command) -> Command:
    """Give a command the filter options, and hand it the result as `where`."""
    shared = inspect.signature(_build_filter).parameters
    own = [p for name, p in inspect.signature(command).parameters.items() if name != "where"]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        where = _build_filter(**{name: arguments.pop(name) for name in shared})
        command(where=where, **arguments)

    wrapper.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    wrapper.__annotations__ = command.__annotations__ | _build_filter.__annotations__
    return wrapper
