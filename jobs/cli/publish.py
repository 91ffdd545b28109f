"""`publish`: a site that needs no server."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.options import Repo, listed, repo_names
from jobs.cli.output import print_stderr
from jobs.cli.session import session_of
from tracker.errors import TrackerError
from tracker.files import remove_drafts, write_all
from tracker.filters import Filter
from tracker.times import iso, wall_clock

app = typer.Typer()


@app.command(**listed("Run", "publish site/"))
def publish(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write the site to.")],
    repo: Repo = None,
) -> None:
    """Write a static site: a page, the quarantine list, a badge, CI's lists and the digests."""
    from tracker.site.build import site_files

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
