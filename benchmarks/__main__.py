import compileall
import os
import platform
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import clicks, commands, parsing
from benchmarks.generated import generated_api
from benchmarks.rig import Figure, Rig

PARTS = ("parse", "commands", "clicks", "load")


def main(
    api_url: Annotated[str | None, typer.Option(help="Serves pytorch/pytorch.")] = None,
    large_api_url: Annotated[
        str | None, typer.Option(help="The same at ten times the size.")
    ] = None,
    part: Annotated[list[str] | None, typer.Option(help=f"Only: {', '.join(PARTS)}.")] = None,
    keep: Annotated[Path | None, typer.Option(help="Keep and reuse the databases here.")] = None,
) -> None:
    """Print the figures as a Markdown table. With no URL, serve generated data."""
    for package in ("tracker", "jobs", "benchmarks"):
        compileall.compile_dir(package, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| What | Measured | Floor | Ratio | Target | |\n|---|---|---|---|---|---|", flush=True)
    with ExitStack() as stack:
        folder = keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if api_url is None:
            api_url, large_api_url = (stack.enter_context(generated_api(n)) for n in (1, 10))
        small = Rig(api_url, folder / "small.db")
        large = Rig(large_api_url, folder / "large.db") if large_api_url else None
        measures = (parsing.measure, commands.measure, clicks.measure, clicks.measure_under_load)
        for name, measure in zip(PARTS, measures, strict=True):
            if not part or name in part:
                for figure in measure(small, large):
                    print(_row(figure), flush=True)


def _row(figure: Figure) -> str:
    def amount(value: float) -> str:
        return f"{value:,.{1 if figure.unit == 's' or 0 < value < 3 else 0}f} {figure.unit}".strip()

    ratio = figure.value / figure.floor if figure.floor else None
    met = figure.most is not None and round(ratio or figure.value, 2) <= figure.most
    cells = [
        figure.what,
        amount(figure.value),
        amount(figure.floor) if figure.floor else "",
        f"{ratio:.2f}" if ratio else "",
        *(
            ("", "")
            if figure.most is None
            else (f"{figure.most:g}", "met" if met else "**missed**")
        ),
    ]
    return f"| {' | '.join(cells)} |"


typer.run(main)
