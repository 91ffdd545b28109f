"""What a page has to work with during one run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st

from tracker.reports.findings.audit import Finding, Limits, all_findings, narrow
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, reading
from tracker.reports.service.health import Health, data_version, health
from tracker.settings import Settings
from tracker.store.database import Database
from tracker.times import DAY, WEEK, midnight, wall_clock

P = ParamSpec("P")
T = TypeVar("T")

DESTINATION = "_destination"


@dataclass(frozen=True)
class Site:
    settings: Settings
    db: Database


@dataclass(frozen=True)
class PageContext:
    site: Site
    reader: Reader
    health: list[Health]
    where: Filter

    @classmethod
    def begin(cls, site: Site, reader: Reader) -> "PageContext":
        return cls(site, reader, health(reader, site.settings, wall_clock()), Filter())

    @property
    def now(self) -> datetime:
        return self.reader.now(self.where)

    def recent(self, weeks: int) -> Filter:
        """The filter, starting that many Mondays ago if the viewer has chosen no start."""
        monday = midnight(self.now) - self.now.weekday() * DAY
        return replace(self.where, since=self.where.since or monday - weeks * WEEK)

    def cached(
        self, report: Callable[Concatenate[Reader, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        """Run a report, or reuse what any viewer got from the same version of the data."""
        key = (self.site.db.name, data_version(self.reader), report.__qualname__, args, named)
        answer: T = _remember(repr(key), lambda: report(self.reader, *args, **named))
        return answer

    def findings(self) -> list[Finding]:
        """In two steps, so that a new filter reuses the slow one."""
        found = self.cached(all_findings, self.where.unfiltered, Limits.of(self.site.settings))
        return narrow(self.reader, self.where, found)

    def on_demand(self, make: Callable[[Reader], str]) -> Callable[[], str]:
        """For a download, which is made only when clicked, after this run has ended."""

        def made() -> str:
            with reading(self.site.db) as reader:
                return make(reader)

        return made


@st.cache_resource(max_entries=200, show_spinner=False)
def _remember(key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()


def go_to(page: str, query: Mapping[str, str] | None = None, **filters: Any) -> None:
    """From a callback: set these filters, and open that page when the run starts."""
    st.session_state.update(filters)
    st.session_state[DESTINATION] = page, dict(query or {})
    st.rerun()  # the whole app, though the click was in a fragment
