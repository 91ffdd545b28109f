"""What a page has to work with during one run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st

from tracker.filters import Filter
from tracker.history.state import WITH_OPEN_ISSUE, Status
from tracker.reports.change.weeks import monday_of
from tracker.reports.findings.audit import Finding, Limits, all_findings, narrow
from tracker.reports.reader import Reader, reading
from tracker.reports.service.health import Health, data_version, health
from tracker.settings import Settings
from tracker.store.database import Database
from tracker.times import WEEK, wall_clock

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    """What all viewers share for as long as the server runs."""

    settings: Settings
    db: Database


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
        return self.reader.now(self.where)

    def recent(self, weeks: int) -> Filter:
        """The filter, starting that many Mondays ago if the viewer has chosen no start."""
        if self.where.since:
            return self.where
        return replace(self.where, since=monday_of(self.now) - weeks * WEEK)

    @property
    def with_skips(self) -> Filter:
        """The filter, widened to the tests skipped in source if the viewer has chosen no status."""
        if self.where.statuses:
            return self.where
        return replace(self.where, statuses=(*WITH_OPEN_ISSUE, Status.SKIPPED_IN_SOURCE))

    def cached(
        self, report: Callable[Concatenate[Reader, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a report, or reuse what any viewer got from the same version of the data.

        Viewers share the answer, so a page must not change it.
        """
        version = data_version(self.reader)
        key = (self.site.db.name, version, report.__module__, report.__qualname__, args, kwargs)
        answer: T = _remember(repr(key), lambda: report(self.reader, *args, **kwargs))
        return answer

    def findings(self) -> list[Finding]:
        """The audit's findings that match the filter."""
        # The audit is slow and narrowing it is quick, so every filter shares one audit.
        limits = Limits.of(self.site.settings)
        everything = self.cached(all_findings, self.where.unfiltered, limits)
        return narrow(self.reader, self.where, everything)

    def on_demand(self, make_text: Callable[[Reader], str]) -> Callable[[], str]:
        """A download that is made only when clicked, by which time this run's reader is closed."""

        def download() -> str:
            with reading(self.site.db, self.site.settings) as reader:
                return make_text(reader)

        return download


@st.cache_resource(max_entries=200, show_spinner=False)
def _remember(key: str, _compute: Callable[[], Any]) -> Any:
    """Compute once for each key. Streamlit ignores an argument that starts with an underscore."""
    return _compute()
