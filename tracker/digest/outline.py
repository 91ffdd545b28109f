"""A digest's text, ordered and shortened. Every channel renders this same outline."""

from dataclasses import dataclass, replace

from tracker.digest.facts import Digest, Totals
from tracker.digest.lines import Line
from tracker.digest.sections import Closes, Listing, Total, failing_but_not_broken, listings
from tracker.filters import Filter
from tracker.formats import plain
from tracker.presentation import wording
from tracker.presentation.wording import NO_RESULTS
from tracker.reports.findings.audit import Finding
from tracker.reports.service.health import SOURCE_NOTICE
from tracker.text import one_line, plural, shorten, web_link
from tracker.times import iso, readable

MOST_LINES = 8
_DETAIL_WIDTH = 200
_FINDING_WIDTH = 500  # its advice comes last, and is useless if it is cut


@dataclass(frozen=True, slots=True)
class Phrase:
    """Part of a sentence, which may be a link. It never contains untrusted text."""

    text: str
    url: str = ""


Sentence = list[Phrase]


@dataclass(frozen=True, slots=True)
class Section:
    """One section of a digest, shortened to the lines that are shown."""

    title: str
    advice: str
    count: int  # all its items, shown or not
    lines: list[Line]
    url: str  # the page that lists all its items

    @property
    def more(self) -> int:
        """How many items the lines do not show."""
        return self.count - sum(line.size for line in self.lines)

    @property
    def more_url(self) -> str:
        """The page that lists the items that are not shown."""
        if not self.url:
            return ""
        return f"{self.url}&after={len(self.lines)}"

    def cut_to(self, most_lines: int) -> "Section":
        return replace(self, lines=self.lines[:most_lines])


@dataclass(frozen=True, slots=True)
class Outline:
    """A digest's words, with no markup. Its links to pages are empty without a `public_url`."""

    subject: str
    period: str
    notices: list[str]
    totals: list[Sentence]
    sections: list[Section]
    url: str
    changes_url: str
    owner_url: str  # also empty unless the filter has exactly one owner
    triage_url: str  # also empty if there are no results
    hint: str  # how to get results, if there are none
    is_quiet: bool


def outline(digest: Digest, public_url: str | None, digest_id: int | None = None) -> Outline:
    """Put a digest's facts into words. If `digest_id` is given, links lead to its stored rows."""
    changes_url = _changes_url(digest, public_url, digest_id)
    has_one_owner = len(digest.filters.owners) == 1
    return Outline(
        subject=_subject(digest),
        period=_period(digest),
        notices=digest.notices,
        totals=_totals(digest, changes_url),
        sections=_sections(digest, changes_url),
        url=_page_url(digest, public_url, ""),
        changes_url=changes_url,
        owner_url=_page_url(digest, public_url, "owner") if has_one_owner else "",
        triage_url=_page_url(digest, public_url, "triage") if digest.has_results else "",
        hint="" if digest.has_results else NO_RESULTS.replace("`", ""),
        is_quiet=digest.is_quiet,
    )


def _subject(digest: Digest) -> str:
    """The total and the news, such as `nn: 40 tests disabled; 12 new, 9 re-enabled`."""
    total = wording.total(by_issue=digest.totals.end, in_source=digest.in_source.end)
    news = ", ".join(_main_news(digest) or _other_news(digest))
    if digest.trusted:
        return f"{digest.name}: {total}; {news or 'no changes'}"
    return f"{digest.name}: DATA NOT CURRENT; {total}; {news}".removesuffix("; ")


def _main_news(digest: Digest) -> list[str]:
    ends = Closes.of(digest.reenabled)
    counts = {
        "new": len(digest.new),
        "disabled again": len(digest.again),
        "re-enabled": len(ends.came_back),
        "removed or renamed": len(ends.removed_or_renamed),
        "moved to source": len(digest.skipped_in_source),
        "newly skipped": len(digest.skips_added),
        "no longer skipped": len(digest.skips_removed),
        "found in source": len(digest.skips_found),
        "became ready": len(digest.became_ready),
        "began failing": len(failing_but_not_broken(digest.began_failing, digest.became_broken)),
        "became broken": len(digest.became_broken),
        "flaky again": len(digest.relapses),
        "newly flaky": len(digest.candidates),
    }
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def _other_news(digest: Digest) -> list[str]:
    counts = {
        "job change": len(digest.jobs.changes),
        "platform change": len(digest.platform_changes),
        "new finding": len(digest.findings),
        "other change": len(Closes.of(digest.reenabled).left_the_filter)
        + len(digest.stability_changes),
    }
    return [plural(count, noun) for noun, count in counts.items() if count]


def _period(digest: Digest) -> str:
    start = readable(digest.start).removesuffix(" UTC")
    return f"{start} to {readable(digest.end)}"


def _totals(digest: Digest, changes_url: str) -> list[Sentence]:
    """The tests that are not running, their two parts, and jobs if there is anything to say."""

    def number(text: str, total: Total, count: int) -> Phrase:
        """The words of a total, linked to its rows if it has any."""
        return Phrase(text, _section_url(changes_url, total) if count else "")

    by_issue, in_source = digest.totals.end, digest.in_source.end
    tests = [number(f"{plural(by_issue, 'test')} disabled", Total.BY_ISSUE, by_issue)]
    if in_source:
        both = by_issue + in_source
        tests = [
            number(f"{plural(both, 'test')} not running", Total.NOT_RUNNING, both),
            Phrase(" ("),
            number(f"{by_issue:,} {wording.BY_ISSUE}", Total.BY_ISSUE, by_issue),
            Phrase(", "),
            number(f"{in_source:,} {wording.IN_SOURCE}", Total.IN_SOURCE, in_source),
            Phrase(")"),
        ]
    if digest.is_quiet:
        if digest.trusted:
            opening = f"No changes from {_period(digest)}; "
        else:
            opening = f"What changed after {readable(digest.end)} is not known. At that time: "
        return [[Phrase(opening), *tests, Phrase(".")]]

    sentences = [[*tests, Phrase(f", {_movement(digest.not_running)}")]]
    jobs = digest.jobs.totals
    if jobs.end or digest.jobs.changes:
        total = number(f"{plural(jobs.end, 'job')} disabled or unstable", Total.JOBS, jobs.end)
        sentences.append([total, Phrase(f", {_movement(jobs)}")])
    if not digest.source_read:
        sentences.append([Phrase(SOURCE_NOTICE.removesuffix("."))])
    return sentences


def _movement(totals: Totals) -> str:
    if totals.end > totals.start:
        return f"up {totals.end - totals.start:,} from {totals.start:,}"
    if totals.end < totals.start:
        return f"down {totals.start - totals.end:,} from {totals.start:,}"
    return "as before"


def _sections(digest: Digest, changes_url: str) -> list[Section]:
    if digest.is_quiet:
        return []
    return [_section(listing, changes_url) for listing in listings(plain(digest))]


def _section(listing: Listing, changes_url: str) -> Section:
    url = _section_url(changes_url, listing.name)
    shown = []
    for number, line in enumerate(listing.lines()[:MOST_LINES], start=1):
        safe_line = _made_safe(line)
        if url and line.size > 1:
            # A line for several rows links to those rows, and not to the first row's issue.
            safe_line = replace(safe_line, url=f"{url}&line={number}")
        shown.append(safe_line)
    return Section(
        title=listing.title, advice=listing.advice, count=len(listing.rows), lines=shown, url=url
    )


def _section_url(changes_url: str, name: str) -> str:
    return f"{changes_url}&section={name}" if changes_url else ""


def _made_safe(line: Line) -> Line:
    """Clean a line's untrusted text, so that it cannot break the markup of any format."""
    width = _FINDING_WIDTH if isinstance(line.rows[0], Finding) else _DETAIL_WIDTH
    return replace(
        line,
        text=one_line(line.text),
        detail=shorten(one_line(line.detail), width),
        url=web_link(line.url),
        evidence_url=web_link(line.evidence_url),
    )


def _changes_url(digest: Digest, public_url: str | None, digest_id: int | None) -> str:
    """The URL of all the digest's rows: the stored rows, or else the rows of its date range."""
    if not public_url:
        return ""
    if digest_id is not None:
        return Filter().link(public_url, "changes", digest=str(digest_id))
    # The shared `from` and `to` hold only days, so `start` and `end` give the instants.
    period = {
        "from": f"{digest.start:%Y-%m-%d}",
        "to": f"{digest.end:%Y-%m-%d}",
        "start": iso(digest.start),
        "end": iso(digest.end),
    }
    return _page_url(digest, public_url, "changes", **period)


def _page_url(digest: Digest, public_url: str | None, page: str, **query: str) -> str:
    """The address of a dashboard page under the digest's filter."""
    if not public_url:
        return ""
    return digest.filters.link(public_url, page, **query)
