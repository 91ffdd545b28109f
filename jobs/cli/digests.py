"""`digest preview`, `digest send` and `digest retry`. None of them changes the schedule."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jobs.cli.options import choice_option, instant_option, period, with_filter
from jobs.cli.output import print_stderr, say, write
from jobs.cli.session import Session, session_of
from tracker.errors import TrackerError, UsageError
from tracker.filters import Filter
from tracker.formats import to_json
from tracker.times import iso, wall_clock

if TYPE_CHECKING:
    from tracker.digest.facts import Digest
    from tracker.store.outbox import DigestDestination
    from tracker.subscription import Subscription

app = typer.Typer(help="Render, send or retry a digest now.", no_args_is_help=True)

From = Annotated[datetime | None, instant_option("--from", "By default, one period before --to.")]
To = Annotated[datetime | None, instant_option("--to", "By default, now.")]


@app.command(epilog="Example: flaky-tracker digest preview rocm --from 2026-05-25 --format html")
@with_filter
def preview(
    context: typer.Context,
    filters: Filter,
    name: Annotated[
        str | None,
        typer.Argument(help="A digest in the settings. By default, one week with no filter."),
    ] = None,
    start: From = None,
    end: To = None,
    form: Annotated[Literal["markdown", "html", "json"], choice_option("--format")] = "markdown",
    whole: Annotated[bool, typer.Option("--all", help="Show every row and action.")] = False,
) -> None:
    """Print a digest. A filter replaces the same filter of the named digest."""
    from tracker.digest import render

    session = session_of(context)
    subscription = _subscription_named(session, name)
    filters = Filter.read(subscription.filters.parameters() | filters.parameters())
    digest = _compose(session, subscription, period(filters, start, end))
    public_url = session.settings.public_url

    if form == "html":
        message = render.render(digest, public_url, whole=whole)
        write(render.standalone(message.html, message.chart))
        return
    content = render.text_of(digest, public_url, whole=whole)
    if form == "json":
        write(to_json(render.to_facts(digest, content)))
    else:
        write(render.to_markdown(content))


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
    runtime = session.runtime
    subscription = _subscription_named(session, name)
    check_subscription(runtime.settings, subscription)

    digest = _compose(session, subscription, period(subscription.filters, start, end))
    message = render(digest, runtime.settings.public_url)
    to = destinations(subscription)
    with runtime.db.write() as connection:
        digest_id = archive(connection, digest, message, runtime.clock.now(), to)

    failures = deliver_due(runtime, digest_id)
    if failures:
        raise TrackerError("\n".join(failures))
    if not to:
        print_stderr(f"{name} has no channel, so it was only kept for the dashboard.")


@app.command(epilog="Example: flaky-tracker digest retry rocm")
def retry(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="By default, every digest.")] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Send failed digests to this address, which replaced theirs in the settings.",
        ),
    ] = None,
) -> None:
    """Retry failed deliveries now, with the current settings."""
    from jobs.digest import redirect_failed, retry_failed
    from jobs.digest.delivery import REDIRECT_HINT

    session = session_of(context)
    subscription = _subscription_named(session, name)  # refuses a name that the settings lack
    if to is None:
        attempts = retry_failed(session.runtime, name)
    elif name is None:
        raise UsageError("--to needs the digest's name: `digest retry NAME --to ADDRESS`.")
    else:
        attempts = redirect_failed(session.runtime, name, _destination_at(subscription, to))

    outcomes = []
    for outcome in attempts:
        outcomes.append(outcome)
        if not outcome.failed:
            say(outcome.text)

    failures = [outcome.text for outcome in outcomes if outcome.failed]
    if failures:
        raise TrackerError("\n".join(failures))
    if not outcomes:
        say("There is no failed delivery to try again.")
        if to is None:
            print_stderr(REDIRECT_HINT)


def _destination_at(subscription: "Subscription", address: str) -> "DigestDestination":
    """The subscription's destination with this mail address, folder or variable."""
    from tracker.digest.channels import destinations

    for destination in destinations(subscription):
        if destination.address in (address, str(Path(address).absolute())):
            return destination
    raise UsageError(
        f"The digest {subscription.name} does not go to {address}. "
        "Check the spelling, or add it to that digest in the settings first."
    )


def _subscription_named(session: Session, name: str | None) -> "Subscription":
    """The subscription with this name. With no name, a weekly subscription with no filter."""
    from tracker.subscription import Subscription

    by_name = {subscription.name: subscription for subscription in session.settings.digests}
    if name is None:
        return Subscription(name="weekly")
    if name not in by_name:
        raise UsageError(f"No digest is called {name!r}. The settings have: {', '.join(by_name)}.")
    return by_name[name]


def _compose(session: Session, subscription: "Subscription", filters: Filter) -> "Digest":
    """The digest of the filter's date range, regardless of what was already sent."""
    from tracker.digest.compose import Composer

    start = filters.since
    with session.reading(filters) as reader:
        composer = Composer(reader, session.settings, filters, clock=wall_clock())
        if start is None:
            start = subscription.period_before(composer.now)
        elif start > composer.now:
            raise UsageError(f"The data ends at {iso(composer.now)}. Give an earlier --from.")
        return composer.between(subscription.name, since=start)
