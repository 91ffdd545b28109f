"""The commands that add data to the database, or delete it."""

import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from jobs.cli.options import (
    FormatOption,
    Repo,
    checked_repo,
    choice_option,
    comma_separated,
    instant_option,
    listed,
    repo_names,
)
from jobs.cli.output import Format, emit, print_stderr, table, write
from jobs.cli.session import session_of
from tracker.conventions.platforms import normalise
from tracker.errors import TrackerError, UsageError
from tracker.filters import Filter
from tracker.formats import columns, to_json
from tracker.records import Citation
from tracker.text import plural
from tracker.times import readable

app = typer.Typer()

_LONGEST_RUN_NAME = 200


@app.command(**listed("Collect", "sync --full"))
def sync(
    context: typer.Context,
    full: Annotated[
        bool, typer.Option("--full", help="Scan everything again, and find deletions.")
    ] = False,
) -> None:
    """Poll GitHub once. The first time, fetch the whole history."""
    from jobs import poll
    from jobs.cli.progress import showing_progress
    from tracker.reports.reader import reading

    runtime = session_of(context).runtime
    with showing_progress() as progress:
        poll.sync(replace(runtime, progress=progress), full=full)

    with reading(runtime.db) as reader:
        for name in runtime.settings.repos:
            as_of = reader.now(Filter(repos=(name,)))
            print_stderr(f"{name} is up to date as of {readable(as_of)}.")
    if not runtime.settings.github_token:
        print_stderr(
            "With no token the history is approximate. Set GITHUB_TOKEN to add reopens and edits."
        )


@app.command(**listed("Collect", "collect --repo pytorch/pytorch"))
def collect(context: typer.Context, repo: Repo = None) -> None:
    """Read the skips in the source, and CI's results from GitHub Actions."""
    from jobs.collect import collect as collect_repos

    runtime = session_of(context).runtime
    collect_repos(runtime, list(repo_names([repo])) or runtime.settings.repos)


@app.command("import", **listed("Collect", "import issues.json --repo pytorch/pytorch"))
def import_(
    context: typer.Context,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="JSON, CSV or TSV; - for standard input.")
    ],
    repo: Repo = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, choice_option(help="How to read a date such as 01/02/2026.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="List the invalid rows, and import the others.")
    ] = False,
) -> None:
    """Import issues from saved files. If any row is invalid, nothing is imported."""
    from jobs.imports import import_files

    repo_name = checked_repo(repo) if repo else None
    runtime = session_of(context).runtime
    report = import_files(
        runtime, files, repo=repo_name, date_order=date_order, skip_bad_rows=skip_bad_rows
    )
    for line in report:
        print_stderr(line)


@app.command("import-results", **listed("Collect", "import-results reports/ --platform linux"))
def import_results_(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="JUnit files, folders or zips.")
    ],
    repo: Repo = None,
    platform: Annotated[
        list[str] | None,
        typer.Option(help="The tests' platform. By default the report's, or else this machine's."),
    ] = None,
    run: Annotated[
        str | None, typer.Option(help="Count all files as this run. By default each PATH is a run.")
    ] = None,
    at: Annotated[
        datetime | None,
        instant_option("--at", "When the tests ran. By default the report's time, or now."),
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Import test results. Importing the same run again changes nothing."""
    from jobs.import_results import Imported, Overrides, import_results

    session = session_of(context)
    runtime = session.runtime
    filters = Filter(repos=repo_names([repo]), platforms=normalise(comma_separated(platform)))
    with session.reading(filters) as reader:
        repository = reader.repo(filters)
    if run and len(run) > _LONGEST_RUN_NAME:
        raise UsageError(f"--run takes a name of up to {_LONGEST_RUN_NAME} characters.")

    overrides = Overrides(platforms=filters.platforms, run=run, at=at)
    imported = import_results(runtime, repository, paths, overrides)
    if imported.failures:
        stored = f"The other {plural(imported.files, 'file')} were read." if imported.files else ""
        raise TrackerError("\n".join([*imported.failures, stored]).strip())
    if imported.known_files:
        print_stderr(f"Skipped {plural(imported.known_files, 'file')} that the run already had.")
    if form is Format.JSON:
        write(to_json(imported))
    else:
        counts = [imported.files, imported.passed, imported.failed, imported.skipped]
        emit([imported], Imported, form, show=lambda: table(columns(Imported), [counts]))


@app.command("scan-source", **listed("Collect", "scan-source ~/src/pytorch"))
def scan_source(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(exists=True, help="The root of a checkout.")],
    repo: Repo = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Scan even if the checkout has none of the files with stored skips."
        ),
    ] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Find the skips in a checkout that cite tracked issues. This replaces the last scan."""
    from jobs.scan import scan_checkout

    session = session_of(context)
    filters = Filter(repos=repo_names([repo]))
    with session.reading(filters) as reader:
        repository = reader.repo(filters)
    citations = scan_checkout(session.db, repository, path, force=force)
    rows = [[f"#{citation.issue}", f"{citation.path}:{citation.line}"] for citation in citations]
    emit(citations, Citation, form, show=lambda: table(["issue", "skip"], rows))


@app.command(**listed("Collect", "forget pytorch/executorch"))
def forget(
    context: typer.Context,
    repo: Annotated[str, typer.Argument(metavar="OWNER/NAME")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete everything that is stored about a repository, and the digests that covered it."""
    from jobs.digest.forgetting import forget_digests
    from tracker.sources.git.clone import cache_folder
    from tracker.store import repos

    db = session_of(context).runtime.db
    name = checked_repo(repo)
    with db.read() as connection:
        stored = [repository.name for repository in repos.all_repos(connection)]
    if name not in stored:
        raise UsageError(f"{name} is not stored. The database has: {', '.join(stored) or 'none'}.")
    if not yes:
        question = f"Delete the history of {name}, and the digests that covered it?"
        typer.confirm(question, abort=True, err=True)

    with db.write() as connection:
        repos.remove(connection, name)
        digest_count = forget_digests(connection, name)
    shutil.rmtree(cache_folder(name), ignore_errors=True)
    digests = plural(digest_count, "digest")
    print_stderr(f"Deleted the history of {name}, and {digests} that covered it.")
