"""The benchmarks' command line."""

import compileall
import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import (
    api,
    clicks,
    commands,
    parsing,
    plugin,
    requests,
    results,
    risk,
    saved,
    source,
    triage,
)
from benchmarks.figure import Figure, report
from benchmarks.generated import generated_api
from benchmarks.rig import Plan, Rig


class Part(StrEnum):
    """The groups of figures that can be measured separately."""

    PARSE = "parse"
    REQUESTS = "requests"
    COMMANDS = "commands"
    CLICKS = "clicks"
    LOAD = "load"
    API = "api"
    SOURCE = "source"
    RESULTS = "results"
    TRIAGE = "triage"
    IMPORT = "import"
    PLUGIN = "plugin"
    RISK = "risk"


_MEASURES = {
    Part.PARSE: parsing.measure,
    Part.REQUESTS: requests.measure,
    Part.COMMANDS: commands.measure,
    Part.CLICKS: clicks.measure,
    Part.LOAD: clicks.measure_under_load,
    Part.API: api.measure,
    Part.SOURCE: source.measure,
    Part.RESULTS: results.measure,
    Part.TRIAGE: triage.measure,
    Part.IMPORT: saved.measure,
    Part.PLUGIN: plugin.measure,
    Part.RISK: risk.measure,
}


def main(
    api_url: Annotated[str | None, typer.Option(help="Serves pytorch/pytorch.")] = None,
    large_api_url: Annotated[
        str | None, typer.Option(help="An API with ten times the data.")
    ] = None,
    part: Annotated[list[Part] | None, typer.Option(help="Only this part. Repeatable.")] = None,
    page: Annotated[
        list[str] | None, typer.Option(help="Click only on this page, such as /jobs. Repeatable.")
    ] = None,
    repeats: Annotated[
        int,
        typer.Option(min=1, max=clicks.MOST_REPEATS, help="Report the median of this many runs."),
    ] = 7,
    keep: Annotated[Path | None, typer.Option(help="Keep and reuse the databases here.")] = None,
) -> None:
    """Print the figures as a Markdown table, and exit with 1 if any misses its target.

    With no URL, serve generated data at both scales.
    """
    pages = page or list(clicks.PAGES)
    for path in pages:
        if path not in clicks.PAGES:
            raise typer.BadParameter(f"{path} is no page. Choose from: {' '.join(clicks.PAGES)}")

    # An installed tracker is already compiled to bytecode, so compiling must not be timed.
    for package in ("tracker", "jobs", "benchmarks"):
        compileall.compile_dir(package, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")

    with ExitStack() as stack:
        folder = keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        if api_url is None:
            api_url = stack.enter_context(generated_api(scale=1))
            large_api_url = stack.enter_context(generated_api(scale=10))

        small = Rig(api_url, folder / "small.db")
        large = Rig(large_api_url, folder / "large.db") if large_api_url else None
        plan = Plan(small=small, large=large, repeats=repeats, pages=pages)
        exit_status = report(_figures(plan, parts=part or list(Part)))
    raise typer.Exit(exit_status)


def _figures(plan: Plan, parts: list[Part]) -> Iterator[Figure]:
    for part, measure in _MEASURES.items():
        if part in parts:
            yield from measure(plan)


if __name__ == "__main__":
    typer.run(main)
