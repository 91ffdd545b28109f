"""The options that commands share, including the filter options."""

import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from jobs.cli.output import Format
from tracker.errors import UsageError
from tracker.filters import Filter, Parameters
from tracker.times import parse_instant

Command = Callable[..., None]

_FILTER_PANEL = "Filters"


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


# The filter options


def _names_option(text: str) -> Any:
    return typer.Option(help=text, metavar="NAME", rich_help_panel=_FILTER_PANEL)


def _flag_option(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=_FILTER_PANEL)


def _build_filter(
    repo: Annotated[list[str] | None, _names_option("In this repository.")] = None,
    kind: Annotated[
        Literal["test", "job"] | None,
        choice_option(help="Tests or jobs.", rich_help_panel=_FILTER_PANEL),
    ] = None,
    platform: Annotated[list[str] | None, _names_option("Disabled on this platform.")] = None,
    named_only: Annotated[
        bool, _flag_option("--named-only", "With --platform: the issue itself lists that platform.")
    ] = False,
    only: Annotated[
        bool, _flag_option("--only", "With --platform: the issues list that platform and no other.")
    ] = False,
    everywhere: Annotated[
        bool, _flag_option("--everywhere", "Disabled on every platform.")
    ] = False,
    suite: Annotated[list[str] | None, _names_option("In this suite.")] = None,
    owner: Annotated[list[str] | None, _names_option("With this owner, or `none`.")] = None,
    assignee: Annotated[list[str] | None, _names_option("With this assignee, or `none`.")] = None,
    label: Annotated[list[str] | None, _names_option("With this label.")] = None,
    triaged: Annotated[
        bool | None, _flag_option("--triaged/--untriaged", "With or without the label `triaged`.")
    ] = None,
    verdict: Annotated[list[str] | None, _names_option("With this verdict.")] = None,
    search: Annotated[
        str,
        typer.Option(
            help="With these words in the name, suite, file or issue number.",
            metavar="WORDS",
            rich_help_panel=_FILTER_PANEL,
        ),
    ] = "",
) -> Filter:
    """The filter that these options describe. Its parameters are the options themselves."""
    parameters: Parameters = {
        "repo": repo_names([*comma_separated(repo)]),
        "kind": [kind or ""],
        "platform": comma_separated(platform),
        "named_only": [str(named_only)],
        "only": [str(only)],
        "everywhere": [str(everywhere)],
        "suite": comma_separated(suite),
        "owner": comma_separated(owner),
        "assignee": comma_separated(assignee),
        "label": label or [],  # a label may hold a comma
        "triaged": [] if triaged is None else [str(triaged)],
        "verdict": comma_separated(verdict),
        "search": [search],
    }
    return Filter.read(parameters)


def with_filter(command: Command) -> Command:
    """Add the filter options to a command, which receives the result as `filters`."""
    filter_parameters = inspect.signature(_build_filter).parameters
    own_parameters = dict(inspect.signature(command).parameters)
    del own_parameters["filters"]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        filter_arguments = {name: arguments.pop(name) for name in filter_parameters}
        command(filters=_build_filter(**filter_arguments), **arguments)

    # Typer finds a command's options in its signature and its annotations.
    parameters = [*own_parameters.values(), *filter_parameters.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = command.__annotations__ | _build_filter.__annotations__
    return wrapper
