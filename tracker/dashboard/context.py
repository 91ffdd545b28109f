"""What a page has to work with during one run."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar

from tracker.filters import Filter
from tracker.history.state import WITH_OPEN_ISSUE, Status
from tracker.reports.findings.audit import Finding, Limits, audit
from tracker.reports.reader import Cache, Reader, reading
from tracker.reports.service.health import Health, health
from tracker.settings import Settings
from tracker.store.database import Database
from tracker.times import WEEK, monday_of, wall_clock

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    """What all viewers share for as long as the server runs."""

    settings: Settings
    db: Database
    cache: Cache = field(default_factory=Cache)

    def reading(self) -> AbstractContextManager[Reader]:
        """One look at the database, which shares its answers with every other."""
        return reading(self.db, self.settings, self.cache)


@dataclass(frozen=True)
class PageContext:
    """One look at the database, through one viewer's filter."""

    site: Site
    reader: Reader
    health: list[Health]
    filters: Filter

    @classmethod
    def unfiltered(cls, site: Site, reader: Reader) -> "PageContext":
        """The context of what surrounds a page, which no filter changes."""
        states = health(reader, site.settings, wall_clock())
        return cls(site=site, reader=reader, health=states, filters=Filter())

    @property
    def now(self) -> datetime:
        """The instant that the page describes."""
        return self.reader.now(self.filters)

    def recent(self, weeks: int) -> Filter:
        """The filter, starting that many Mondays ago if the viewer has chosen no start."""
        if self.filters.since:
            return self.filters
        return replace(self.filters, since=monday_of(self.now) - weeks * WEEK)

    @property
    def with_skips(self) -> Filter:
        """The filter, widened to the tests skipped in source if the viewer has chosen no status."""
        if self.filters.statuses:
            return self.filters
        return replace(self.filters, statuses=(*WITH_OPEN_ISSUE, Status.SKIPPED_IN_SOURCE))

    def cached(
        self, report: Callable[Concatenate[Reader, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a report, or reuse what any viewer got from the same version of the data.

        Viewers share the answer, so a page must not change it.
        """
        key = (report, args, tuple(kwargs.items()))
        return self.reader.remember(key, lambda: report(self.reader, *args, **kwargs))

    def findings(self) -> list[Finding]:
        """The audit's findings that match the filter."""
        return audit(self.reader, self.filters, Limits.of(self.site.settings))

    def on_demand(self, make_text: Callable[[Reader], str]) -> Callable[[], str]:
        """A download that is made only when clicked, by which time this run's reader is closed."""

        def download() -> str:
            with self.site.reading() as reader:
                return make_text(reader)

        return download
