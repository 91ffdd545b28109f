"""The `flaky-tracker` command.

Commands import what they need when they run, so that `--help` and `parse` start at once.
"""

import atexit
import gc
import logging
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from jobs.cli import collect, digests, explain, report, run
from jobs.cli.output import LogHandler, print_stderr
from jobs.cli.session import Session
from tracker.errors import StoppedError, TrackerError

app = typer.Typer(
    name="flaky-tracker",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=(
        "Examples:\n\nflaky-tracker demo\n\nflaky-tracker serve\n\n"
        "flaky-tracker list --platform rocm --at 2026-05-20"
    ),
)
for commands in (run.app, collect.app, report.app, explain.app):
    app.add_typer(commands)
app.add_typer(digests.app, name="digest", rich_help_panel="Run")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"flaky-tracker {version('flaky-tracker')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Option(help="The settings file.", show_default="tracker.toml")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Use the made-up sample data.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log in detail.")] = False,
    _version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Track the tests and CI jobs that DISABLED and UNSTABLE GitHub issues switch off."""
    # Only our own loggers go below WARNING: httpx would log whole URLs, webhooks included.
    logging.basicConfig(
        level=logging.WARNING, format="%(message)s", handlers=[LogHandler()], force=True
    )
    for package in ("tracker", "jobs"):
        logging.getLogger(package).setLevel(logging.DEBUG if verbose else logging.INFO)
    context.obj = context.with_resource(Session(config, demo=demo))


def _stop(*_: object) -> None:
    raise StoppedError


def main() -> None:
    gc.set_threshold(200_000, 3, 3)  # rows by the thousand would set off a collection every few ms
    atexit.register(gc.freeze)  # collecting the libraries' objects takes a tenth of a second
    signal.signal(signal.SIGTERM, _stop)
    try:
        app()
    except TrackerError as error:
        print_stderr(str(error))
        sys.exit(error.exit_code)
    except BrokenPipeError:  # as in `flaky-tracker list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
