"""The commands that run the tracker: `serve`, `demo`, `worker`, `doctor` and `publish`."""

from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.options import FormatOption, Repo, listed, repo_names
from jobs.cli.output import Format, emit, print_stderr, table
from jobs.cli.session import session_of
from tracker.errors import StoppedError, TrackerError, UsageError
from tracker.files import remove_drafts, write_all
from tracker.filters import Filter
from tracker.times import iso, wall_clock

app = typer.Typer()

_SITE_BRANCH = "flaky-tracker-site"

Host = Annotated[
    str | None, typer.Option(help="The address to listen on.", show_default="loopback")
]
Port = Annotated[int | None, typer.Option(min=0, max=65_535, help="The port.", show_default="8501")]
Deep = Annotated[
    bool,
    typer.Option(
        "--deep",
        help="Also try each query, Actions, the bucket and git. Write nothing, and hide secrets.",
    ),
]


@app.command(**listed("Run", "serve --port 8080"))
def serve(
    context: typer.Context,
    host: Host = None,
    port: Port = None,
    no_jobs: Annotated[
        bool, typer.Option("--no-jobs", help="Do not poll GitHub or send digests.")
    ] = False,
) -> None:
    """Run the dashboard, the poller and the digests."""
    from jobs.digest import check_subscriptions
    from jobs.scheduler import running_jobs
    from tracker.dashboard.context import Site
    from tracker.dashboard.server import run_server

    session = session_of(context)
    settings = session.settings
    if port is None:  # not `if not port`: 0 means any free port
        port = settings.port

    jobs: AbstractContextManager[None] = nullcontext()
    if not no_jobs and not session.demo:
        check_subscriptions(settings)
        jobs = running_jobs(session.runtime)

    with suppress(StoppedError, KeyboardInterrupt):
        run_server(Site(settings, session.db), host or settings.host, port, jobs)


@app.command(**listed("Run", "demo"))
def demo(context: typer.Context, host: Host = None, port: Port = None) -> None:
    """Run the dashboard on made-up sample data, with no network."""
    session_of(context).demo = True
    serve(context, host, port)


@app.command(**listed("Run", "worker --once"))
def worker(
    context: typer.Context,
    once: Annotated[bool, typer.Option("--once", help="Poll, send what is due, and exit.")] = False,
    no_collect: Annotated[
        bool, typer.Option("--no-collect", help="With --once, only poll and send digests.")
    ] = False,
) -> None:
    """Run the poller and the digests, with no dashboard."""
    from jobs.digest import check_subscriptions
    from jobs.scheduler import run_once, running_jobs

    if no_collect and not once:
        raise UsageError("--no-collect needs --once.")
    session = session_of(context)
    check_subscriptions(session.settings)
    if once:
        run_once(session.runtime, collecting=not no_collect)
        return

    with suppress(StoppedError, KeyboardInterrupt), running_jobs(session.runtime):
        print_stderr(f"Polling every {session.settings.poll_minutes:g} minutes. Ctrl-C stops it.")
        while True:  # the jobs run in threads of their own
            session.runtime.clock.sleep(1)


@app.command(**listed("Run", "doctor --deep"))
def doctor(context: typer.Context, deep: Deep = False, form: FormatOption = Format.TABLE) -> None:
    """Check the settings, the database, GitHub and the channels. It sends no digest."""
    from jobs.doctor import Check, examine

    checks = examine(session_of(context).config, deep=deep)
    rows = [[check.result, check.check, check.message] for check in checks]
    emit(checks, Check, form, show=lambda: table(["result", "check", "message"], rows))

    settings_check = checks[0]
    if settings_check.result == "failed":
        raise typer.Exit(UsageError.exit_code)
    if any(check.result == "failed" for check in checks):
        raise typer.Exit(TrackerError.exit_code)


@app.command(**listed("Run", "publish site/"))
def publish(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write the site to.")],
    repo: Repo = None,
    push: Annotated[
        str | None, typer.Option(metavar="URL", help="Also push the site to this git repository.")
    ] = None,
    branch: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The branch to push to.", show_default=_SITE_BRANCH),
    ] = None,
) -> None:
    """Write a static site: a page, the quarantine list, a badge, CI's lists and the digests."""
    from jobs.branch import push_site
    from tracker.site.build import site_files

    if branch is not None and push is None:
        raise UsageError("--branch needs --push URL, which names the git repository.")
    session = session_of(context)
    filters = Filter(repos=repo_names([repo]))
    with session.reading(filters) as reader:
        files = site_files(reader, filters, session.settings, made_at=wall_clock())
        name = reader.repo(filters).name
        now = reader.now(filters)

    try:
        # A digest that a killed run was writing may no longer be among the site's files.
        remove_drafts(folder / "digests", "????-??-??-*.html")
        write_all({folder / path: content for path, content in files.items()})
    except OSError as error:
        raise TrackerError(
            f"Cannot write to {folder}: {error.strerror}. Fix that, or choose another folder."
        ) from None
    print_stderr(f"Published {name} as of {iso(now)}. Open {folder / 'index.html'}.")

    if push is not None:
        branch = branch or _SITE_BRANCH
        if push_site(session.settings, folder, files, now, url=push, branch=branch):
            print_stderr(f"Pushed it to the branch {branch}.")
        else:
            print_stderr(f"The branch {branch} already has a newer site, so it was not changed.")
