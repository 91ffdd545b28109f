"""The `flaky-tracker` command.

Commands import what they need when they run, so that `--help` and `parse` start at once.
"""

import logging
import os
import signal
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from jobs.cli import act, collect, digests, explain, report, run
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
for commands in (run.app, act.app, collect.app, report.app, explain.app):
    app.add_typer(commands)
app.add_typer(digests.app, name="digest", rich_help_panel="Run")


def _print_version(wanted: bool) -> None:
    if wanted:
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
    """Track the tests and CI jobs that GitHub issues disable or mark unstable."""
    _set_up_logging(verbose=verbose)
    context.obj = context.with_resource(Session(config, demo=demo))


def _set_up_logging(*, verbose: bool) -> None:
    # Only our own loggers go below WARNING: httpx would log whole URLs, webhooks included.
    logging.basicConfig(
        level=logging.WARNING, format="%(message)s", handlers=[LogHandler()], force=True
    )
    level = logging.DEBUG if verbose else logging.INFO
    for package in ("tracker", "jobs"):
        logging.getLogger(package).setLevel(level)


def _stop(*_: object) -> None:
    """Raise on SIGTERM, so that leases are released and the database is closed."""
    raise StoppedError


def main() -> None:
    """Run the command. An expected error is shown as one message, with no traceback."""
    signal.signal(signal.SIGTERM, _stop)
    try:
        app()
    except TrackerError as error:
        print_stderr(str(error))
        sys.exit(error.exit_code)
    except BrokenPipeError:
        # The pipe was closed, as in `flaky-tracker list | head`. Python flushes standard output
        # once more as it exits, and that must not fail too.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
