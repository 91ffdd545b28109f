"""`digest preview` and `digest send`. Neither moves the schedule."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jobs.cli.options import instant_option, period
from jobs.cli.output import print_stderr, write
from jobs.cli.session import Session, session_of
from tracker.errors import TrackerError, UsageError
from tracker.formats import to_json
from tracker.times import iso, wall_clock

if TYPE_CHECKING:
    from tracker.digest.facts import Digest
    from tracker.subscription import Subscription

app = typer.Typer(help="Render or send a digest now.", no_args_is_help=True)

From = Annotated[datetime | None, instant_option("--from", "By default, one period before --to.")]
To = Annotated[datetime | None, instant_option("--to", "By default, now.")]


@app.command(epilog="Example: flaky-tracker digest preview rocm --from 2026-05-25 --format html")
def preview(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="By default, a week of everything.")] = None,
    start: From = None,
    end: To = None,
    form: Annotated[Literal["markdown", "html", "json"], typer.Option("--format")] = "markdown",
) -> None:
    """Print a digest."""
    from tracker.digest import render
    from tracker.digest.outline import outline

    session = session_of(context)
    digest, url = _compose(session, _find(session, name), start, end), session.settings.public_url
    if form == "html":
        message = render.render(digest, url)
        write(render.standalone(message.html, message.chart))
    elif form == "json":
        write(to_json(render.to_facts(digest, outline(digest, url))))
    else:
        write(render.to_markdown(outline(digest, url)))


@app.command(epilog="Example: flaky-tracker digest send rocm")
def send(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A digest in the settings.")],
    start: From = None,
    end: To = None,
) -> None:
    """Send a digest to its channels."""
    from jobs.digest import archive, check_subscription, deliver_due
    from tracker.digest.channels import destinations
    from tracker.digest.render import render

    session = session_of(context)
    runtime, subscription = session.runtime, _find(session, name)
    check_subscription(runtime.settings, subscription)
    digest, to = _compose(session, subscription, start, end), destinations(subscription)
    message = render(digest, runtime.settings.public_url)
    with runtime.db.write() as connection:
        digest_id = archive(connection, digest, message, runtime.clock.now(), to)
    if failures := deliver_due(runtime, digest_id):
        raise TrackerError("\n".join(failures))
    if not to:
        print_stderr(f"{name} has no channel, so it was only kept for the dashboard.")


def _find(session: Session, name: str | None) -> Subscription:
    from tracker.subscription import Subscription

    named = {subscription.name: subscription for subscription in session.settings.digests}
    if name is None:
        return Subscription(name="weekly")
    if name not in named:
        raise UsageError(f"No digest is called {name!r}. The settings have: {', '.join(named)}.")
    return named[name]


def _compose(
    session: Session, subscription: Subscription, start: datetime | None, end: datetime | None
) -> Digest:
    from tracker.digest.compose import Composer, filter_of

    where = period(filter_of(subscription), start, end)
    with session.reading(where) as reader:
        composer = Composer(reader, session.settings, where, wall_clock())
        if start and start > composer.now:
            raise UsageError(f"The data ends at {iso(composer.now)}. Give an earlier --from.")
        return composer.between(
            subscription.name, start or subscription.period_before(composer.now)
        )
