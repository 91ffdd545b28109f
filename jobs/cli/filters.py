"""The filter options, which most reports take."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from jobs.cli.options import choice_option, comma_separated, repo_names
from tracker.filters import Filter, Parameters

Command = Callable[..., None]

_PANEL = "Filters"


def _names_option(text: str) -> Any:
    return typer.Option(help=text, metavar="NAME", rich_help_panel=_PANEL)


def _flag_option(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=_PANEL)


def _build_filter(
    repo: Annotated[list[str] | None, _names_option("In this repository.")] = None,
    kind: Annotated[
        Literal["test", "job"] | None, choice_option(help="Tests or jobs.", rich_help_panel=_PANEL)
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
            rich_help_panel=_PANEL,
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
