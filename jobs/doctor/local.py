"""Checks the database, the settings for reading the source, and the digest channels."""

import shutil
from collections.abc import Iterator
from contextlib import closing

from sqlalchemy import inspect, text

from jobs.digest import unmatched_names
from jobs.doctor.check import Check, CheckSkippedError, skipped
from jobs.runtime import Clock
from tracker.digest.channels import CHANNELS, destinations
from tracker.errors import TrackerError
from tracker.reports.reader import reading
from tracker.reports.service.health import health, notices
from tracker.settings import Settings
from tracker.store.database import Database, missing_file
from tracker.store.opening import open_database
from tracker.store.schema import VERSIONS, check_health

_WITHOUT_DEEP = "Run `doctor` without --deep."


def database(settings: Settings, *, may_write: bool) -> Iterator[Check]:
    try:
        db = open_database(settings) if may_write else _existing_database(settings)
        with closing(db):
            if may_write:
                check_health(db)
                message = f"{db.name} is sound and can be written"
            else:
                _check_format(db)
                message = f"{db.name} can be read, and has format {VERSIONS[-1]}"
            with reading(db) as reader:
                states = health(reader, settings, Clock().now())
                warnings_by_name = unmatched_names(reader, settings)
    except CheckSkippedError as error:
        yield skipped("database", str(error))
        return
    except TrackerError as error:
        yield Check("database", "failed", str(error))
        return
    yield Check("database", "ok", message)
    for notice in notices(states):
        if notice.level != "info":
            yield Check("data", "warning", f"{notice.text} Run `flaky-tracker sync`.")
    for name, warnings in warnings_by_name.items():
        for warning in warnings:
            yield Check(f"digest {name}, filter", "warning", warning)


def _existing_database(settings: Settings) -> Database:
    """Open the database without creating or migrating it."""
    address = settings.database_url.get_secret_value()
    if file := missing_file(address):
        raise CheckSkippedError(f"There is no {file} yet. {_WITHOUT_DEEP}")
    return Database(address)


def _check_format(db: Database) -> None:
    """Raise unless the database can be read as it is, with no migration."""
    with db.read() as connection:
        if not inspect(connection).has_table("alembic_version"):
            raise CheckSkippedError(f"{db.name} is not set up. {_WITHOUT_DEEP}")
        version = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if version != VERSIONS[-1]:
        raise CheckSkippedError(
            f"{db.name} has format {version}, not {VERSIONS[-1]}. {_WITHOUT_DEEP}"
        )


def sources(settings: Settings) -> Iterator[Check]:
    for repo in settings.repos:
        path = settings.checkout_of(repo)
        url = settings.source_url_of(repo)
        if path and path.is_dir():
            yield Check(f"checkout {repo}", "ok", str(path))
        elif path:
            yield Check(
                f"checkout {repo}", "failed", f"{path} is not a folder. Correct `checkout`."
            )
        elif url and shutil.which("git"):
            yield Check(f"source {repo}", "ok", f"git is there to read {url}")
        elif url:
            yield Check(f"source {repo}", "warning", "There is no git to read it. Install git.")


def channels(settings: Settings, *, may_write: bool) -> Iterator[Check]:
    for subscription in settings.digests:
        name = f"digest {subscription.name}"
        if not destinations(subscription):
            yield Check(name, "ok", "has no channel; it is kept for the dashboard")
        for channel, destination in destinations(subscription):
            if channel == "folder" and not may_write:
                yield skipped(
                    f"{name}, {channel}", f"The check would write a file. {_WITHOUT_DEEP}"
                )
                continue
            try:
                answer = CHANNELS[channel](settings, destination).probe()
            except TrackerError as error:
                yield Check(f"{name}, {channel}", "failed", str(error))
            else:
                yield Check(f"{name}, {channel}", "ok", f"{destination}: {answer}")
