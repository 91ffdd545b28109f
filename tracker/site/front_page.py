"""The content of the site's front page, from the same reports that the commands print."""

from dataclasses import dataclass, replace
from datetime import datetime

from tracker.digest.render import data_url
from tracker.filters import Filter
from tracker.history.state import WITH_VERDICT, Status
from tracker.parsing import Kind
from tracker.presentation import chart, wording
from tracker.reports.evidence.triage import Triage, triage
from tracker.reports.quarantine import ignored_issues
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, list_targets
from tracker.reports.service.health import Notice, health, notices
from tracker.reports.trend import Headlines, Trend, daily_counts, headlines
from tracker.settings import Settings

# The chart's width and height for a desktop, a tablet and a phone. One image scaled to fit all
# three would have labels too small to read on the phone.
_CHART_SIZES = ((1000, 270), (600, 220), (340, 210))


@dataclass(frozen=True, slots=True, kw_only=True)
class Chart:
    """The history chart at each of its sizes."""

    urls: dict[tuple[int, int], str]  # data: URLs by width and height, the widest first
    description: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RowGroup:
    """The rows behind one of the headline numbers."""

    anchor: str
    title: str
    rows: list[TargetRow]


@dataclass(frozen=True, slots=True, kw_only=True)
class FrontPage:
    """Everything that index.html shows about one repository."""

    made_at: datetime
    as_of: datetime
    notices: list[Notice]
    numbers: Headlines
    chart: Chart | None  # None if no test was ever disabled
    triage: Triage
    publish_errors: bool
    groups: list[RowGroup]
    untrusted: set[int]  # the issues that the plugin ignores


def front_page(
    reader: Reader, filters: Filter, settings: Settings, *, made_at: datetime
) -> FrontPage:
    """`filters` names one repository, and `made_at` is this machine's time."""
    as_of = reader.now(filters)
    return FrontPage(
        made_at=made_at,
        as_of=as_of,
        notices=_public_notices(reader, filters, settings, made_at),
        numbers=headlines(reader, filters),
        chart=_chart(daily_counts(reader, filters.tests)),
        triage=triage(reader, filters),
        publish_errors=reader.publishes_errors(reader.repo(filters).name),
        groups=_groups(list_targets(reader, replace(filters, statuses=WITH_VERDICT))),
        untrusted=ignored_issues(reader, reader.repo(filters), as_of),
    )


def _chart(trend: Trend) -> Chart | None:
    if not trend.times:
        return None
    urls = {}
    for width, height in _CHART_SIZES:
        urls[width, height] = data_url(chart.png(trend, width=width, height=height))
    return Chart(urls=urls, description=chart.describe(trend))


def _public_notices(
    reader: Reader, filters: Filter, settings: Settings, now: datetime
) -> list[Notice]:
    """The notices about the data, without a poll's error, which may name a host or an account."""
    (state,) = [state for state in health(reader, settings, now) if state.repo in filters.repos]
    found = notices([replace(state, error="", waiting_until=None)])
    if state.error:
        found.insert(0, Notice("error", "The last poll failed."))
    return found


def _groups(rows: list[TargetRow]) -> list[RowGroup]:
    by_issue = RowGroup(anchor="by-issue", title=f"Tests {wording.BY_ISSUE}", rows=[])
    in_source = RowGroup(anchor="in-source", title=f"Tests {wording.IN_SOURCE}", rows=[])
    unstable = RowGroup(anchor="unstable-jobs", title="Unstable jobs", rows=[])
    disabled = RowGroup(anchor="disabled-jobs", title="Disabled jobs", rows=[])
    failing = RowGroup(anchor="unstable-tests", title="Tests that run and may fail", rows=[])
    for row in rows:
        if row.kind is Kind.JOB:
            group = unstable if row.status is Status.UNSTABLE else disabled
        elif row.status is Status.SKIPPED_IN_SOURCE:
            group = in_source
        elif row.status is Status.UNSTABLE:
            group = failing
        else:
            group = by_issue
        group.rows.append(row)

    # An empty list of skips would be misleading if the source code was not checked.
    optional = [group for group in (in_source, failing) if group.rows]
    return [by_issue, *optional, unstable, disabled]
