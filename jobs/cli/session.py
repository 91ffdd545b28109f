"""The settings and the database of one command, loaded when first needed."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from tracker.errors import UsageError
from tracker.times import iso, wall_clock

if TYPE_CHECKING:
    from jobs.runtime import Runtime
    from tracker.filters import Filter
    from tracker.reports.reader import Reader
    from tracker.settings import Settings
    from tracker.store.database import Database

log = logging.getLogger(__name__)


class Session(ExitStack):
    """The settings and the database of one command. Exiting the session closes the database."""

    def __init__(self, config: Path | None, *, demo: bool) -> None:
        super().__init__()
        self.config = config
        self.demo = demo

    @cached_property
    def settings(self) -> Settings:
        from tracker.settings import demo_settings, load_settings

        if self.demo:
            return demo_settings()
        return load_settings(self.config)

    @cached_property
    def db(self) -> Database:
        from tracker.store.opening import open_database

        db = open_database(self.settings)
        self.callback(db.close)
        if self.demo:
            from jobs.demo import fill

            fill(db, self.settings, wall_clock())
        return db

    @cached_property
    def runtime(self) -> Runtime:
        """The runtime, for a command that writes."""
        from jobs.runtime import Runtime

        if self.demo:
            raise UsageError("The sample data is only for reading. Leave out --demo.")
        return Runtime(self.settings, self.db)

    @contextmanager
    def reading(self, filters: Filter) -> Iterator[Reader]:
        """Open a reader, check the filter, and log any warnings about the data."""
        from tracker.reports.choices import check
        from tracker.reports.reader import reading
        from tracker.reports.service.health import health, notices

        with reading(self.db, self.settings) as reader:
            states = health(reader, self.settings, wall_clock())
            for notice in notices(states, filters.repos):
                log.warning(notice.text)
            for warning in check(reader, filters):
                log.warning(warning)
            now = reader.now(filters)
            if filters.until and filters.until > now:
                log.warning("The data ends at %s, so this shows that instant.", iso(now))
            yield reader


def session_of(context: typer.Context) -> Session:
    """The session that the global options set up."""
    session: Session = context.obj
    return session
