"""The content of the site's front page, from the same reports that the commands print."""

import io
from dataclasses import dataclass, replace
from datetime import datetime

from PIL import Image

from tracker.conventions.platforms import SYSTEMS, canonical, spellings
from tracker.digest.render import data_url
from tracker.filters import Filter
from tracker.presentation import chart
from tracker.reports.choices import own_platforms
from tracker.reports.evidence.failures import OutageRow, by_run
from tracker.reports.evidence.public import NO_TYPE, holds_url, public_error
from tracker.reports.evidence.triage import Triage, triage
from tracker.reports.export import open_issues
from tracker.reports.quarantine import ignored_issues
from tracker.reports.reader import Reader
from tracker.reports.service.health import Notice, health, notices
from tracker.reports.today import Todo, today
from tracker.reports.trend import Headlines, Trend, daily_counts, headlines
from tracker.reports.trust import untrusted_issues
from tracker.reports.waves import WaveRow, largest_waves
from tracker.settings import Settings
from tracker.site.listing import RowGroup, row_groups
from tracker.times import WEEK

# The chart's width and height for a desktop, a tablet and a phone. One image scaled to fit all
# three would have labels too small to read on the phone.
_CHART_SIZES = ((1000, 270), (600, 220), (340, 210))
_CHART_COLOURS = 64  # the images would be most of the page, and a palette halves them
_MOST_WAVES = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Chart:
    """The history chart at each of its sizes."""

    urls: dict[tuple[int, int], str]  # data: URLs by width and height, the widest first
    description: str


@dataclass(frozen=True, slots=True, kw_only=True)
class FrontPage:
    """Everything that index.html shows about one repository."""

    made_at: datetime
    as_of: datetime
    notices: list[Notice]
    numbers: Headlines
    chart: Chart | None  # None if no test was ever disabled
    waves_this_week: list[str]
    largest_waves: list[str]
    today: list[Todo]
    issue_urls: dict[int, str]  # of the open issues
    triage: Triage
    outages: list[list[OutageRow]]  # by the run in which they began
    publish_errors: bool
    groups: list[RowGroup]
    platforms: dict[str, str]  # by each way to write them
    untrusted: set[int]  # the issues that the plugin ignores


def front_page(
    reader: Reader, filters: Filter, settings: Settings, *, made_at: datetime
) -> FrontPage:
    """`filters` names one repository, and `made_at` is this machine's time."""
    as_of = reader.now(filters)
    repo = reader.repo(filters)
    report = triage(reader, filters)
    platforms = own_platforms(reader, repo)
    words = {word: canonical(word) for word in sorted({*spellings(platforms), *SYSTEMS})}
    return FrontPage(
        made_at=made_at,
        as_of=as_of,
        notices=_public_notices(reader, filters, settings, made_at),
        numbers=headlines(reader, filters),
        chart=_chart(daily_counts(reader, filters.tests)),
        waves_this_week=_wave_lines(reader, replace(filters, since=as_of - WEEK)),
        largest_waves=_wave_lines(reader, filters),
        today=today(reader, filters, public=True),
        issue_urls={issue.number: issue.url for issue in open_issues(reader, repo, as_of)},
        triage=_without_untrusted_errors(report, set(untrusted_issues(reader, repo))),
        outages=by_run(report.outages),
        publish_errors=reader.publishes_errors(repo.name),
        groups=row_groups(reader, filters),
        platforms={word: name for word, name in words.items() if name in platforms},
        untrusted=ignored_issues(reader, repo, as_of),
    )


def _without_untrusted_errors(report: Triage, untrusted: set[int]) -> Triage:
    """A cause's error may have been quoted from any of its tests' issues."""
    causes = [
        cause for cause in report.causes if all(untrusted.isdisjoint(t.issues) for t in cause.tests)
    ]
    return replace(report, causes=causes)


def _chart(trend: Trend) -> Chart | None:
    if not trend.times:
        return None
    urls = {}
    for width, height in _CHART_SIZES:
        urls[width, height] = data_url(_with_palette(chart.png(trend, width=width, height=height)))
    return Chart(urls=urls, description=chart.describe(trend))


def _with_palette(png: bytes) -> bytes:
    smaller = io.BytesIO()
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(_CHART_COLOURS, Image.Quantize.FASTOCTREE).save(smaller, "png")
    return smaller.getvalue()


def _wave_lines(reader: Reader, filters: Filter) -> list[str]:
    """The largest waves of the filter's date range, oldest first."""
    waves = largest_waves(reader, filters.tests, _MOST_WAVES)
    return [_public_line(wave) for wave in sorted(waves, key=lambda wave: wave.start)]


def _public_line(wave: WaveRow) -> str:
    """The line of a wave of disables quotes the error, suite or file that its tests share."""
    if wave.shared != "error" and not holds_url(wave.value):
        return wave.line
    # The error comes from issues, whose authors may not be trusted.
    error = public_error(wave.value, publish_errors=False)
    how = "together" if error == NO_TYPE else f"with {error}"
    return f"{wave.count:,} tests disabled {how} on {wave.start.day} {wave.start:%B %Y}"


def _public_notices(
    reader: Reader, filters: Filter, settings: Settings, now: datetime
) -> list[Notice]:
    """The notices about the data, without a poll's error, which may name a host or an account."""
    (state,) = [state for state in health(reader, settings, now) if state.repo in filters.repos]
    found = notices([replace(state, error="", waiting_until=None)])
    if state.error:
        found.insert(0, Notice("error", "The last poll failed."))
    return found
