"""What a page has to work with during one run."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Concatenate, ParamSpec, Self, TypeVar

from tracker.filters import Filter
from tracker.history.state import WITH_OPEN_ISSUE, Status
from tracker.parsing import Kind
from tracker.presentation.wording import NO_JOB_RESULTS, NO_RESULTS
from tracker.reports.evidence.results import kinds_with_results
from tracker.reports.findings.audit import Finding, Limits, audit
from tracker.reports.query import Query, count
from tracker.reports.reader import Cache, Reader, reading
from tracker.reports.service.archive import Schedule, schedules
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
    started_at: datetime = field(default_factory=wall_clock)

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
    def unfiltered(cls, site: Site, reader: Reader) -> Self:
        """The context of the banners and the sidebar, which no filter changes."""
        states = health(reader, site.settings, wall_clock())
        return cls(site=site, reader=reader, health=states, filters=Filter())

    @property
    def now(self) -> datetime:
        """The instant that the page describes."""
        return self.reader.now(self.filters)

    @property
    def with_skips(self) -> Filter:
        """The filter, widened to the tests skipped in source if the viewer has chosen no status."""
        if self.filters.statuses:
            return self.filters
        return replace(self.filters, statuses=(*WITH_OPEN_ISSUE, Status.SKIPPED_IN_SOURCE))

    @property
    def undated(self) -> Self:
        """The same look at the database, without the viewer's From and To."""
        return self.under(self.filters.between(None, None))

    def under(self, filters: Filter) -> Self:
        """The same look at the database, through another filter."""
        return replace(self, filters=filters)

    def start(self, *, weeks: int) -> datetime:
        """The viewer's From date, or by default the Monday that many weeks ago."""
        return self.filters.since or monday_of(self.now) - weeks * WEEK

    def repo_label(self, name: str) -> str:
        """A repository's name, or nothing if it is the only repository."""
        return name if len(self.health) > 1 else ""

    def cached(
        self, report: Callable[Concatenate[Reader, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a report, or reuse the answer that any viewer got from this version of the data.

        Viewers share the answer, so a page must not change it.
        """
        key = (report, args, tuple(kwargs.items()))
        return self.reader.remember(key, lambda: report(self.reader, *args, **kwargs))

    def count(self, query: Query) -> int:
        return count(self.reader, query)

    def findings(self) -> list[Finding]:
        """The audit's findings that match the filter."""
        return audit(self.reader, self.filters, Limits.of(self.site.settings))

    def schedules(self) -> list[Schedule]:
        """When each subscription's next digest is due."""
        wanted = self.site.settings.digests
        return schedules(self.reader, wanted, now=wall_clock(), known_since=self.site.started_at)

    def why_no_results(self, kind: Kind | None = None) -> str:
        """Why there are no results of tests, of jobs or of either. Empty if there are some."""
        filters = self.filters.unfiltered
        wanted = {kind} if kind else {Kind.TEST, Kind.JOB}
        if wanted & kinds_with_results(self.reader, filters):
            return ""
        if wanted & kinds_with_results(self.reader, filters.at(None)):
            return "The stored results are all newer than the To date. Clear it to see them."
        return NO_JOB_RESULTS if kind is Kind.JOB else NO_RESULTS
