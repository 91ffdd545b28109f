"""The commands that put data in, or take it out."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from jobs.cli.options import FormatOption, Repo, listed, repo_names
from jobs.cli.output import Format, emit, print_stderr, progress_bars, table
from jobs.cli.session import session_of
from tracker.errors import UsageError
from tracker.records import Citation
from tracker.reports.query.filter import Filter
from tracker.times import readable

app = typer.Typer()


@app.command(**listed("Collect", "sync --full"))
def sync(
    context: typer.Context,
    full: Annotated[
        bool, typer.Option("--full", help="Scan everything again, and find deletions.")
    ] = False,
) -> None:
    """Poll GitHub once. The first time, fetch the whole past."""
    from jobs import poll
    from tracker.reports.query.reader import reading

    runtime = session_of(context).runtime
    with progress_bars() as progress:
        poll.sync(replace(runtime, progress=progress), full=full)
    with reading(runtime.db) as reader:
        for name in runtime.settings.repos:
            print_stderr(
                f"{name} is up to date as of {readable(reader.now(Filter(repos=(name,))))}."
            )
    if not runtime.settings.github_token:
        print_stderr(
            "With no token the history is approximate. GITHUB_TOKEN adds reopens and edits."
        )


@app.command("import", **listed("Collect", "import issues.json --repo pytorch/pytorch"))
def import_(
    context: typer.Context,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="JSON, CSV or TSV; - for standard input.")
    ],
    repo: Repo = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read a date such as 01/02/2026.")
    ] = None,
) -> None:
    """Read saved issues: all of them, or none if any is faulty."""
    from jobs.imports import import_files

    named = next(iter(repo_names([repo])), None)
    for line in import_files(session_of(context).runtime, files, named, date_order):
        print_stderr(line)


@app.command("scan-source", **listed("Collect", "scan-source ~/src/pytorch"))
def scan_source(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(exists=True, help="The root of a checkout.")],
    repo: Repo = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Record the skips in a checkout that cite tracked issues, in place of the last scan's."""
    from jobs.scan import scan_checkout

    session, where = session_of(context), Filter(repos=repo_names([repo]))
    with session.reading(where) as reader:
        repository = reader.repo(where)
    found = scan_checkout(session.db, repository, path)
    rows = ([f"#{citation.issue}", f"{citation.path}:{citation.line}"] for citation in found)
    emit(found, Citation, form, lambda: table(["issue", "skip"], rows))


@app.command(**listed("Collect", "forget pytorch/executorch"))
def forget(
    context: typer.Context,
    repo: Annotated[str, typer.Argument(metavar="OWNER/NAME")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete all that is stored about a repository."""
    from tracker.store import repos

    db, (name,) = session_of(context).runtime.db, repo_names([repo])
    with db.read() as connection:
        stored = [repository.name for repository in repos.all_repos(connection)]
    if name not in stored:
        raise UsageError(f"{name} is not stored. The database has: {', '.join(stored) or 'none'}.")
    if yes or typer.confirm(f"Delete the history of {name}?", abort=True, err=True):
        with db.write() as connection:
            repos.remove(connection, name)
