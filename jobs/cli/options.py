"""The options that commands share."""

from datetime import datetime
from typing import Annotated, Any

import typer

from jobs.cli.output import Format
from tracker.errors import UsageError
from tracker.filters import Filter
from tracker.times import parse_instant


def listed(panel: str, example: str) -> dict[str, Any]:
    """The settings that put a command in a panel of the help, and give it an example."""
    return {"rich_help_panel": panel, "epilog": f"Example: flaky-tracker {example}"}


def instant_option(name: str, text: str) -> Any:
    """An option that takes a date or a time."""
    return typer.Option(name, parser=parse_instant, metavar="DATE", help=text)


def choice_option(*names: str, **settings: Any) -> Any:
    """An option that takes one of a few words, in any case."""
    return typer.Option(*names, case_sensitive=False, **settings)


FormatOption = Annotated[Format, choice_option("--format", help="The output format.")]
At = Annotated[datetime | None, instant_option("--at", "The instant to look at, instead of now.")]
Since = Annotated[
    datetime | None, instant_option("--since", "Leave out everything before this date.")
]
Repo = Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="The repository.")]


def checked_repo(text: str) -> str:
    """A repository's name as it is stored. Raises UsageError if the text is not a valid name."""
    from tracker.settings_types import repo_name

    try:
        return repo_name(text)
    except ValueError as error:
        raise UsageError(f"--repo: {error}.") from None


def repo_names(names: list[str | None]) -> tuple[str, ...]:
    """The checked repository names, from the options that were given."""
    return tuple(checked_repo(name) for name in names if name)


def period(filters: Filter, since: datetime | None, until: datetime | None) -> Filter:
    """The filter between two instants. Raises UsageError if they are in the wrong order."""
    between = filters.between(since, until)
    between.check_period()
    return between


def comma_separated(values: list[str] | None) -> list[str]:
    """The values of a repeatable option, each of which may list several."""
    parts = []
    for value in values or []:
        for part in value.split(","):
            if part.strip():
                parts.append(part.strip())
    return parts
